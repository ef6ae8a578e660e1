/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_BACKING_H
#define SVMDEV_BACKING_H

#include <linux/list.h>
#include <linux/spinlock.h>

/**
 * struct svmdev_backing - One device's backing pages that are not in use.
 */
struct svmdev_backing {
	/** @shrinker: Gives them back to Linux when that is short of memory. */
	struct shrinker *shrinker;
	/** @lock: Guards what follows. It nests in page table locks. */
	spinlock_t lock;
	/** @spares: The pages, the most recently used first. */
	struct list_head spares;
	/** @count: How many there are. */
	unsigned long count;
};

/**
 * struct svmdev_stock - Backing pages that a caller has at hand, so that it seldom takes the lock.
 */
struct svmdev_stock {
	/** @backing: Where they come from, and return to. */
	struct svmdev_backing *backing;
	/** @pages: Linked through &page.lru. */
	struct list_head pages;
	/** @count: How many there are. */
	unsigned long count;
};

int svmdev_backing_init(struct svmdev_backing *backing, unsigned int device);
void svmdev_backing_fini(struct svmdev_backing *backing);

struct page *svmdev_stock_copy(struct svmdev_stock *stock, struct page *source);
void svmdev_stock_add(struct svmdev_stock *stock, struct page *page);
void svmdev_stock_return(struct svmdev_stock *stock);

#endif
