/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_POOL_H
#define SVMDEV_POOL_H

#include <linux/list.h>
#include <linux/spinlock.h>

/**
 * struct svmdev_pool - One device's free backing pages.
 */
struct svmdev_pool {
	/** @shrinker: Frees the pages when Linux is short of memory. */
	struct shrinker *shrinker;
	/** @lock: Guards what follows. It nests in page table locks. */
	spinlock_t lock;
	/** @pages: The pages, the most recently used first. */
	struct list_head pages;
	/** @count: How many there are. */
	unsigned long count;
};

/**
 * struct svmdev_pool_batch - Pages that leave or join a pool together, to save on locking.
 */
struct svmdev_pool_batch {
	/** @pool: The pool that they come from, and return to. */
	struct svmdev_pool *pool;
	/** @pages: Linked through &page.lru. */
	struct list_head pages;
	/** @count: How many there are. */
	unsigned long count;
};

int svmdev_pool_init(struct svmdev_pool *pool, unsigned int device);
void svmdev_pool_fini(struct svmdev_pool *pool);

struct page *svmdev_pool_batch_copy(struct svmdev_pool_batch *batch, struct page *source);
void svmdev_pool_batch_add(struct svmdev_pool_batch *batch, struct page *page);
void svmdev_pool_batch_release(struct svmdev_pool_batch *batch);

#endif
