/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_VRAM_H
#define SVMDEV_VRAM_H

#include <linux/hmm.h>
#include <linux/memremap.h>
#include <linux/migrate.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "svmdev_pool.h"
#include "svmdev_span.h"

struct svmdev_chunk;

/* Why pages move. */
enum svmdev_cause {
	SVMDEV_CAUSE_REQUEST,
	SVMDEV_CAUSE_DEVICE_FAULT,
	SVMDEV_CAUSE_CPU_FAULT,
	SVMDEV_CAUSE_EVICTION,
	SVMDEV_CAUSE_CLOSE,
};

/**
 * struct svmdev_frame - One small page of device memory. Splitting a huge page changes none.
 */
struct svmdev_frame {
	/** @backing: The page of RAM that holds its data. */
	struct page *backing;
	/** @chunk: NULL while it is free. */
	struct svmdev_chunk *chunk;
};

/**
 * struct svmdev_vram - One device's memory. While any of it is in use, it holds the module.
 */
struct svmdev_vram {
	/** @pagemap: Its device-private pages. Their owner is svmdev_vram_owner(). */
	struct dev_pagemap pagemap;
	/** @device: The device's number. */
	unsigned int device;
	/** @size: In pages. */
	unsigned long size;
	/** @frames: One for each page. */
	struct svmdev_frame *frames;
	/** @orphan_work: Evicts the stranded chunks. */
	struct delayed_work orphan_work;
	/** @pool: Where the frames get their backing pages. */
	struct svmdev_pool pool;

	/**
	 * @lock: Guards what follows, the tenants' shares, the chunks and &svmdev_frame.chunk.
	 * Pages are freed under page table locks, so it nests in those.
	 */
	spinlock_t lock;
	/** @used: The number of bits set in @in_use. */
	unsigned long used;
	/** @cursor: Where the search for a free page starts. */
	unsigned long cursor;
	/** @lrus: All of them. */
	struct list_head lrus;
	/** @orphans: The chunks that have no tenant. */
	struct list_head orphans;
	/** @in_use: A bit for each page. */
	unsigned long in_use[];
};

/**
 * struct svmdev_lru - A context's share of device memory.
 */
struct svmdev_lru {
	/** @vram: NULL if there is none. */
	struct svmdev_vram *vram;
	/** @migrate_lock: Held to move pages in, so threads that fault together do it once. */
	struct mutex migrate_lock;
	/** @link: In &svmdev_vram.tenants. */
	struct list_head link;
	/** @chunks: In the order of eviction. */
	struct list_head chunks;
	/** @pages: Of all its chunks. */
	unsigned long pages;
	/** @clock: Counts the chunks that were made or asked for again. */
	u64 clock;
};

/**
 * struct svmdev_extent - Where a chunk's pages are, in terms that mremap() does not change.
 */
struct svmdev_extent {
	/** @chunk: Others' pages may lie between its own. It is only ever compared. */
	const struct svmdev_chunk *chunk;
	/** @mm: The address space that they arrived in. */
	struct mm_struct *mm;
	/** @anon_root: The mapping's root anon_vma, which fork() keeps. It is only ever compared. */
	const struct anon_vma *anon_root;
	/** @first: The first page's offset, as linear_page_index() gives it. */
	pgoff_t first;
	/** @end: The offset after the last page. */
	pgoff_t end;
	/** @address: Where the first page was when it arrived, and most likely still is. */
	unsigned long address;
	/** @pages: How many are left. */
	unsigned int pages;
};

#if IS_ENABLED(CONFIG_DEVICE_PRIVATE)
struct svmdev_vram *svmdev_vram_of(const struct page *page);
#else
static inline struct svmdev_vram *svmdev_vram_of(const struct page *page)
{
	return NULL;
}
#endif

/* For a device page. The caller keeps it from being freed, or holds &svmdev_vram.lock. */
static inline struct svmdev_frame *svmdev_frame_of(const struct page *page)
{
	struct svmdev_vram *vram = svmdev_vram_of(page);

	return &vram->frames[page_to_pfn(page) - PHYS_PFN(vram->pagemap.range.start)];
}

/* The page that has the data of @page, which is in RAM or on one of the devices. */
static inline struct page *svmdev_page_data(struct page *page)
{
	return is_device_private_page(page) ? svmdev_frame_of(page)->backing : page;
}

/* For an entry from svmdev_mirror_read(): the memory that has the page, or NULL. */
static inline struct svmdev_vram *svmdev_pfn_vram(unsigned long pfn)
{
	return pfn & HMM_PFN_VALID ? svmdev_vram_of(hmm_pfn_to_page(pfn)) : NULL;
}

/* @vram may be NULL. */
static inline bool svmdev_vram_has(const struct svmdev_vram *vram, unsigned long pfn)
{
	return vram && svmdev_pfn_vram(pfn) == vram;
}

/* How many small pages an entry of &migrate_vma.src stands for. */
static inline unsigned long svmdev_entry_pages(unsigned long entry)
{
	return entry & MIGRATE_PFN_COMPOUND ? SVMDEV_BLOCK_PAGES : 1;
}

static inline unsigned long svmdev_vram_room(const struct svmdev_vram *vram)
{
	return vram->size - READ_ONCE(vram->used);
}

#if IS_ENABLED(CONFIG_DEVICE_PRIVATE)

void *svmdev_vram_owner(void);
struct svmdev_vram *svmdev_vram_create(unsigned int device, u64 bytes);
void svmdev_vram_destroy(struct svmdev_vram *vram);
void svmdev_lru_init(struct svmdev_lru *lru, struct svmdev_vram *vram);
void svmdev_lru_fini(struct svmdev_lru *lru);

struct svmdev_chunk *svmdev_chunk_alloc(struct svmdev_lru *lru);
struct folio *svmdev_chunk_add_folio(struct svmdev_chunk *chunk, unsigned int order);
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

static inline void *svmdev_vram_owner(void)
{
	return NULL;
}

static inline struct svmdev_vram *svmdev_vram_create(unsigned int device, u64 bytes)
{
	return NULL;
}

static inline void svmdev_vram_destroy(struct svmdev_vram *vram)
{
}

static inline void svmdev_lru_init(struct svmdev_lru *lru, struct svmdev_vram *vram)
{
}

static inline void svmdev_lru_fini(struct svmdev_lru *lru)
{
}

#endif

#endif
