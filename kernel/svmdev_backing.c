// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Backing pages
 *
 * A backing page that falls out of use is kept for the next page that moves in, as a real device's
 * memory would be. The page allocator would zero it again on most distributions, which costs as
 * much as the copy that follows. A shrinker gives the spare pages back when memory is short.
 */

#include <linux/cleanup.h>
#include <linux/highmem.h>
#include <linux/shrinker.h>

#include "svmdev_backing.h"
#include "svmdev_inject.h"

/* The fewest entries that QEMU's TLB has. Each of its other sizes is a multiple. */
#define SVMDEV_TLB_ENTRIES 64

/* How many spare pages to take for one round of the lock. */
#define SVMDEV_STOCK_PAGES 64

static void svmdev_stock_refill(struct svmdev_stock *stock, unsigned long most)
{
	struct svmdev_backing *backing = stock->backing;
	struct list_head *last = &backing->spares;

	guard(spinlock)(&backing->lock);
	stock->count = min(most, backing->count);
	for (unsigned long i = 0; i < stock->count; i++)
		last = last->next;
	list_cut_position(&stock->pages, &backing->spares, last);
	WRITE_ONCE(backing->count, backing->count - stock->count);
}

static struct page *svmdev_stock_take(struct svmdev_stock *stock)
{
	struct page *page;

	if (svmdev_should_fail_allocation())
		return NULL;
	if (!stock->count)
		svmdev_stock_refill(stock, SVMDEV_STOCK_PAGES);
	/* A migration is only a hint, so it is not worth an OOM kill. */
	if (!stock->count)
		return alloc_page(GFP_HIGHUSER | __GFP_NORETRY | __GFP_NOWARN);
	page = list_first_entry(&stock->pages, struct page, lru);
	list_del(&page->lru);
	stock->count--;
	return page;
}

void svmdev_stock_add(struct svmdev_stock *stock, struct page *page)
{
	list_add(&page->lru, &stock->pages);
	stock->count++;
}

/*
 * Returns a copy of @source, or for NULL a page of zeros. Returns NULL without memory.
 *
 * The driver mostly runs under QEMU, whose emulated TLB is direct-mapped. A copy between two pages
 * that share an entry there is several times slower, and two devices tend to use their pages in
 * step, so that every page of a move would. Skipping one page takes them out of step.
 */
struct page *svmdev_stock_copy(struct svmdev_stock *stock, struct page *source)
{
	struct page *page = svmdev_stock_take(stock), *skipped = page;

	if (page && source && !((page_to_pfn(page) ^ page_to_pfn(source)) % SVMDEV_TLB_ENTRIES)) {
		page = svmdev_stock_take(stock);
		svmdev_stock_add(stock, skipped);
	}
	if (page && source)
		copy_highpage(page, source);
	else if (page)
		clear_highpage(page);
	return page;
}

/* Makes the stock's pages spares. */
void svmdev_stock_return(struct svmdev_stock *stock)
{
	struct svmdev_backing *backing = stock->backing;

	guard(spinlock)(&backing->lock);
	list_splice(&stock->pages, &backing->spares);
	WRITE_ONCE(backing->count, backing->count + stock->count);
}

static unsigned long svmdev_backing_free(struct svmdev_backing *backing, unsigned long most)
{
	struct svmdev_stock stock = { backing, LIST_HEAD_INIT(stock.pages) };
	struct page *page, *next;

	svmdev_stock_refill(&stock, most);
	list_for_each_entry_safe(page, next, &stock.pages, lru)
		__free_page(page);
	return stock.count;
}

static unsigned long svmdev_backing_count(struct shrinker *shrinker, struct shrink_control *control)
{
	const struct svmdev_backing *backing = shrinker->private_data;

	return READ_ONCE(backing->count) ?: SHRINK_EMPTY;
}

static unsigned long svmdev_backing_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	return svmdev_backing_free(shrinker->private_data, control->nr_to_scan) ?: SHRINK_STOP;
}

int svmdev_backing_init(struct svmdev_backing *backing, unsigned int device)
{
	spin_lock_init(&backing->lock);
	INIT_LIST_HEAD(&backing->spares);
	backing->shrinker = shrinker_alloc(0, "drm-svmdev:%u", device);
	if (!backing->shrinker)
		return -ENOMEM;
	backing->shrinker->count_objects = svmdev_backing_count;
	backing->shrinker->scan_objects = svmdev_backing_scan;
	/* Nothing has to be read to make one again. */
	backing->shrinker->seeks = 0;
	backing->shrinker->private_data = backing;
	shrinker_register(backing->shrinker);
	return 0;
}

void svmdev_backing_fini(struct svmdev_backing *backing)
{
	shrinker_free(backing->shrinker);
	svmdev_backing_free(backing, ULONG_MAX);
}
