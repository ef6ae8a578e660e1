/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_VRAM_H
#define SVMDEV_VRAM_H

#include <linux/hmm.h>
#include <linux/memremap.h>
#include <linux/migrate.h>
#include <linux/workqueue.h>

#include "svmdev_pool.h"
#include "svmdev_span.h"

struct svmdev_chunk;

/**
 * struct svmdev_frame - The state of 4 KiB of device memory.
 *
 * A huge page uses a frame for each of its small pages, so splitting it changes none of them.
 */
struct svmdev_frame {
	/** @backing: The page of RAM that holds its data. */
	struct page *backing;
	/** @chunk: The chunk that it belongs to, or NULL while it is free. */
	struct svmdev_chunk *chunk;
};

/**
 * struct svmdev_vram - One device's memory.
 *
 * While any page is in use it holds a reference to the module, because a CPU fault on that page
 * calls into the driver.
 */
struct svmdev_vram {
	/** @pagemap: Its device-private pages. Their owner is svmdev_vram_owner(). */
	struct dev_pagemap pagemap;
	/** @device: The device's number. */
	unsigned int device;
	/** @size: The number of pages. */
	unsigned long size;
	/** @frames: One for each page. */
	struct svmdev_frame *frames;
	/** @orphan_work: Evicts the chunks in @orphans. */
	struct delayed_work orphan_work;
	/** @pool: Where the frames get their backing pages. */
	struct svmdev_pool pool;

	/**
	 * @lock: Guards what follows, each &struct svmdev_lru, the chunks and &svmdev_frame.chunk.
	 * Linux frees pages under page table locks, so this lock nests inside those.
	 */
	spinlock_t lock;
	/** @used: The number of bits set in @in_use. */
	unsigned long used;
	/** @cursor: Where the search for a free page starts. */
	unsigned long cursor;
	/** @lrus: The &struct svmdev_lru of each context on the device. */
	struct list_head lrus;
	/** @orphans: The chunks that no longer belong to a context. */
	struct list_head orphans;
	/** @in_use: A bit for each page. */
	unsigned long in_use[];
};

#if IS_ENABLED(CONFIG_DEVICE_PRIVATE)

void *svmdev_vram_owner(void);
struct svmdev_vram *svmdev_vram_create(unsigned int device, u64 bytes);
void svmdev_vram_destroy(struct svmdev_vram *vram);
struct svmdev_vram *svmdev_vram_of(const struct page *page);
struct folio *svmdev_vram_alloc_folio(struct svmdev_vram *vram, struct svmdev_chunk *chunk,
				      unsigned int order);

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

static inline struct svmdev_vram *svmdev_vram_of(const struct page *page)
{
	return NULL;
}

#endif

static inline unsigned long svmdev_vram_first_pfn(const struct svmdev_vram *vram)
{
	return PHYS_PFN(vram->pagemap.range.start);
}

/* @page is in device memory. The caller keeps it from being freed, or holds &svmdev_vram.lock. */
static inline struct svmdev_frame *svmdev_frame_of(const struct page *page)
{
	struct svmdev_vram *vram = svmdev_vram_of(page);

	return &vram->frames[page_to_pfn(page) - svmdev_vram_first_pfn(vram)];
}

/* The page that has the data of @page, which is in RAM or on one of the devices. */
static inline struct page *svmdev_page_data(struct page *page)
{
	return is_device_private_page(page) ? svmdev_frame_of(page)->backing : page;
}

/* Returns the device memory that holds the page of an HMM entry, or NULL. */
static inline struct svmdev_vram *svmdev_pfn_vram(unsigned long pfn)
{
	return pfn & HMM_PFN_VALID ? svmdev_vram_of(hmm_pfn_to_page(pfn)) : NULL;
}

/* Whether the page of an HMM entry is in @vram, which may be NULL. */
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

#endif
