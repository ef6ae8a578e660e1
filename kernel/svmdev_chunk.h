/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_CHUNK_H
#define SVMDEV_CHUNK_H

#include <linux/mutex.h>

#include "svmdev_vram.h"

/* Why pages move. */
enum svmdev_cause {
	SVMDEV_CAUSE_REQUEST,
	SVMDEV_CAUSE_DEVICE_FAULT,
	SVMDEV_CAUSE_CPU_FAULT,
	SVMDEV_CAUSE_EVICTION,
	SVMDEV_CAUSE_CLOSE,
};

/**
 * struct svmdev_lru - A context's chunks in device memory, in the order of eviction.
 */
struct svmdev_lru {
	/** @vram: The device's memory, or NULL if it has none. */
	struct svmdev_vram *vram;
	/**
	 * @migrate_lock: Held to migrate pages in, so that threads which fault on the same block
	 * migrate it only once.
	 */
	struct mutex migrate_lock;
	/** @link: In &svmdev_vram.lrus. */
	struct list_head link;
	/** @chunks: The chunks, the least recently requested first. */
	struct list_head chunks;
	/** @pages: The number of pages in all of the context's chunks. */
	unsigned long pages;
	/** @clock: Advances each time that a chunk is made or requested again. */
	u64 clock;
};

/**
 * struct svmdev_extent - Where a chunk's pages are, in terms that mremap() does not change.
 */
struct svmdev_extent {
	/** @chunk: Tells its pages from others in the same range. It is only ever compared. */
	const struct svmdev_chunk *chunk;
	/** @mm: The address space to search: at first, the one that the pages migrated in. */
	struct mm_struct *mm;
	/** @anon_root: The VMA's root anon_vma, which fork() keeps. It is only ever compared. */
	const struct anon_vma *anon_root;
	/** @first: The first page's offset, as linear_page_index() gives it. */
	pgoff_t first;
	/** @end: The offset after the last page. */
	pgoff_t end;
	/** @address: Where the first page was when it migrated, and most likely still is. */
	unsigned long address;
	/** @pages: How many of the chunk's pages are still in device memory. */
	unsigned int pages;
};

#if IS_ENABLED(CONFIG_DEVICE_PRIVATE)

void svmdev_lru_init(struct svmdev_lru *lru, struct svmdev_vram *vram);
void svmdev_lru_fini(struct svmdev_lru *lru);

struct svmdev_chunk *svmdev_chunk_alloc(struct svmdev_lru *lru);
void svmdev_chunk_count(struct svmdev_chunk *chunk, long change);
void svmdev_chunk_set_extent(struct svmdev_chunk *chunk, const struct migrate_vma *args,
			     enum svmdev_cause cause);
void svmdev_chunk_commit(struct svmdev_chunk *chunk);

u64 svmdev_lru_now(struct svmdev_lru *lru);
void svmdev_lru_touch(struct svmdev_lru *lru, const unsigned long *pfns, unsigned long count);
bool svmdev_lru_pick_own(struct svmdev_lru *lru, struct svmdev_extent *victim);
int svmdev_lru_pick_victim(struct svmdev_lru *lru, u64 since, struct svmdev_extent *victim);
bool svmdev_vram_pick_orphan(struct svmdev_vram *vram, struct svmdev_extent *victim);

struct svmdev_span svmdev_note_cpu_fault(const struct vm_fault *vmf);
u64 svmdev_note_migrated_out(const struct migrate_vma *args, enum svmdev_cause cause);
struct svmdev_span svmdev_extent_in(const struct svmdev_extent *extent, struct vm_area_struct *vma);

#else

static inline void svmdev_lru_init(struct svmdev_lru *lru, struct svmdev_vram *vram)
{
}

static inline void svmdev_lru_fini(struct svmdev_lru *lru)
{
}

#endif

#endif
