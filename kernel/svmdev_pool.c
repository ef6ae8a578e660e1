// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Backing pages
 *
 * A backing page that falls out of use goes to a pool, and is reused for the next page that
 * migrates in. On most distributions the page allocator would zero it again, which costs as much as
 * the copy that follows. A shrinker empties the pool when memory is short.
 */

#include <linux/cleanup.h>
#include <linux/highmem.h>
#include <linux/shrinker.h>

#include "svmdev_inject.h"
#include "svmdev_pool.h"

/* The fewest entries that QEMU's TLB has. Each of its other sizes is a multiple. */
#define SVMDEV_TLB_ENTRIES 64

/* How many pages to take from the pool each time that it is locked. */
#define SVMDEV_POOL_BATCH_PAGES 64

static void svmdev_pool_batch_refill(struct svmdev_pool_batch *batch, unsigned long most)
{
	struct svmdev_pool *pool = batch->pool;
	struct list_head *last = &pool->pages;

	guard(spinlock)(&pool->lock);
	batch->count = min(most, pool->count);
	for (unsigned long i = 0; i < batch->count; i++)
		last = last->next;
	list_cut_position(&batch->pages, &pool->pages, last);
	WRITE_ONCE(pool->count, pool->count - batch->count);
}

static struct page *svmdev_pool_batch_take(struct svmdev_pool_batch *batch)
{
	struct page *page;

	if (svmdev_should_fail_allocation())
		return NULL;
	if (!batch->count)
		svmdev_pool_batch_refill(batch, SVMDEV_POOL_BATCH_PAGES);
	/* A migration is only a hint, so it is not worth an OOM kill. */
	if (!batch->count)
		return alloc_page(GFP_HIGHUSER | __GFP_NORETRY | __GFP_NOWARN);
	page = list_first_entry(&batch->pages, struct page, lru);
	list_del(&page->lru);
	batch->count--;
	return page;
}

void svmdev_pool_batch_add(struct svmdev_pool_batch *batch, struct page *page)
{
	list_add(&page->lru, &batch->pages);
	batch->count++;
}

/*
 * Returns a copy of @source, or a zeroed page if @source is NULL. Returns NULL without memory.
 *
 * The driver mostly runs under QEMU, whose emulated TLB is direct-mapped. A copy between two pages
 * that share a TLB entry is several times slower. Two devices tend to use their pages in the same
 * order, so every page of a migration between them could collide. Skipping one page ends that.
 */
struct page *svmdev_pool_batch_copy(struct svmdev_pool_batch *batch, struct page *source)
{
	struct page *page = svmdev_pool_batch_take(batch), *skipped = page;

	if (page && source && !((page_to_pfn(page) ^ page_to_pfn(source)) % SVMDEV_TLB_ENTRIES)) {
		page = svmdev_pool_batch_take(batch);
		svmdev_pool_batch_add(batch, skipped);
	}
	if (page && source)
		copy_highpage(page, source);
	else if (page)
		clear_highpage(page);
	return page;
}

/* Returns the batch's pages to the pool. */
void svmdev_pool_batch_release(struct svmdev_pool_batch *batch)
{
	struct svmdev_pool *pool = batch->pool;

	guard(spinlock)(&pool->lock);
	list_splice(&batch->pages, &pool->pages);
	WRITE_ONCE(pool->count, pool->count + batch->count);
}

static unsigned long svmdev_pool_free(struct svmdev_pool *pool, unsigned long most)
{
	struct svmdev_pool_batch batch = { pool, LIST_HEAD_INIT(batch.pages) };
	struct page *page, *next;

	svmdev_pool_batch_refill(&batch, most);
	list_for_each_entry_safe(page, next, &batch.pages, lru)
		__free_page(page);
	return batch.count;
}

static unsigned long svmdev_pool_count(struct shrinker *shrinker, struct shrink_control *control)
{
	const struct svmdev_pool *pool = shrinker->private_data;

	return READ_ONCE(pool->count) ?: SHRINK_EMPTY;
}

static unsigned long svmdev_pool_scan(struct shrinker *shrinker, struct shrink_control *control)
{
	return svmdev_pool_free(shrinker->private_data, control->nr_to_scan) ?: SHRINK_STOP;
}

int svmdev_pool_init(struct svmdev_pool *pool, unsigned int device)
{
	spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->pages);
	pool->shrinker = shrinker_alloc(0, "drm-svmdev:%u", device);
	if (!pool->shrinker)
		return -ENOMEM;
	pool->shrinker->count_objects = svmdev_pool_count;
	pool->shrinker->scan_objects = svmdev_pool_scan;
	/* The pages hold no data, so they cost nothing to replace. */
	pool->shrinker->seeks = 0;
	pool->shrinker->private_data = pool;
	shrinker_register(pool->shrinker);
	return 0;
}

void svmdev_pool_fini(struct svmdev_pool *pool)
{
	shrinker_free(pool->shrinker);
	svmdev_pool_free(pool, ULONG_MAX);
}
