// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Keeps a client's advice by range, and overrules it for blocks that thrash. */

#include <linux/cleanup.h>
#include <linux/interval_tree.h>
#include <linux/jiffies.h>
#include <linux/slab.h>

#include "svmdev_advice.h"
#include "svmdev_context.h"
#include "svmdev_trace.h"

/* A block with this many bounces is thrashing. The count expires this long after the latest. */
#define SVMDEV_THRASH_BOUNCES 3
#define SVMDEV_THRASH_TIME    (10 * HZ)

struct svmdev_advice_range {
	struct interval_tree_node node;
	u32 kind;
};

/* The lowest range that overlaps this one, or NULL. */
static struct svmdev_advice_range *svmdev_advice_first(struct svmdev_advice *advice,
						       unsigned long start, unsigned long end)
{
	struct interval_tree_node *node;

	lockdep_assert_held(&advice->lock);
	node = start < end ? interval_tree_iter_first(&advice->ranges, start, end - 1) : NULL;
	return node ? container_of(node, struct svmdev_advice_range, node) : NULL;
}

static struct svmdev_span svmdev_advice_range_span(const struct svmdev_advice_range *range)
{
	return (struct svmdev_span){ range->node.start, range->node.last + 1 };
}

static void svmdev_advice_insert(struct svmdev_advice *advice, struct svmdev_advice_range *range,
				 unsigned long start, unsigned long end, u32 kind)
{
	range->node.start = start;
	range->node.last = end - 1;
	range->kind = kind;
	interval_tree_insert(&range->node, &advice->ranges);
	WRITE_ONCE(advice->count, advice->count + 1);
}

/* Whether taking @span out would leave two ranges in the place of one. */
static bool svmdev_advice_splits(struct svmdev_advice *advice, struct svmdev_span span)
{
	struct svmdev_advice_range *range = svmdev_advice_first(advice, span.start, span.end);

	return range && range->node.start < span.start && range->node.last >= span.end;
}

/* Whether taking @span out would remove a whole range. */
static bool svmdev_advice_removes(struct svmdev_advice *advice, struct svmdev_span span)
{
	struct svmdev_advice_range *range = svmdev_advice_first(advice, span.start, span.end);

	if (range && range->node.start < span.start)
		range = svmdev_advice_first(advice, range->node.last + 1, span.end);
	return range && range->node.last < span.end;
}

/*
 * Removes all advice from @span. If that splits a range, its upper part uses up *@spare, or is
 * dropped if there is no spare.
 */
static void svmdev_advice_cut(struct svmdev_advice *advice, struct svmdev_span span,
			      struct svmdev_advice_range **spare)
{
	struct svmdev_advice_range *range;

	while ((range = svmdev_advice_first(advice, span.start, span.end))) {
		struct svmdev_span old = svmdev_advice_range_span(range);
		u32 kind = range->kind;

		interval_tree_remove(&range->node, &advice->ranges);
		WRITE_ONCE(advice->count, advice->count - 1);
		if (old.start < span.start) {
			svmdev_advice_insert(advice, range, old.start, span.start, kind);
			range = old.end > span.end ? no_free_ptr(*spare) : NULL;
		}
		if (range && old.end > span.end)
			svmdev_advice_insert(advice, range, span.end, old.end, kind);
		else
			kfree(range);
	}
}

/* Widens @span over the ranges of the same kind that it touches. */
static struct svmdev_span svmdev_advice_join(struct svmdev_advice *advice, struct svmdev_span span,
					     u32 kind)
{
	struct svmdev_advice_range *below = svmdev_advice_first(advice, span.start - 1, span.start);
	struct svmdev_advice_range *above = svmdev_advice_first(advice, span.end, span.end + 1);

	if (below && below->kind == kind)
		span.start = svmdev_advice_range_span(below).start;
	if (above && above->kind == kind)
		span.end = svmdev_advice_range_span(above).end;
	return span;
}

static struct svmdev_history *svmdev_advice_history(struct svmdev_advice *advice,
						    unsigned long address)
{
	struct svmdev_history *history =
		&advice->history[address / SVMDEV_BLOCK_SIZE % SVMDEV_HISTORY_SLOTS];

	lockdep_assert_held(&advice->lock);
	if ((u32)jiffies - history->last > SVMDEV_THRASH_TIME)
		history->bounces = 0;
	return history;
}

static void svmdev_advice_reset_bounces(struct svmdev_advice *advice, struct svmdev_span span)
{
	unsigned long block = svmdev_span_of_block(span.start).start;

	for (int i = 0; i < SVMDEV_HISTORY_SLOTS && block < span.end; i++) {
		svmdev_advice_history(advice, block)->bounces = 0;
		block += SVMDEV_BLOCK_SIZE;
	}
}

void svmdev_advice_init(struct svmdev_advice *advice)
{
	spin_lock_init(&advice->lock);
	advice->ranges = RB_ROOT_CACHED;
}

void svmdev_advice_fini(struct svmdev_advice *advice)
{
	svmdev_advice_unmapped(advice, 0, ULONG_MAX);
}

/* @kind is an &enum drm_svmdev_advice. New advice also resets the bounce counts of its blocks. */
int svmdev_advice_set(struct svmdev_advice *advice, struct svmdev_span span, u32 kind)
{
	struct svmdev_advice_range *range __free(kfree) = kmalloc_obj(*range, GFP_KERNEL_ACCOUNT);
	struct svmdev_advice_range *spare __free(kfree) = kmalloc_obj(*spare, GFP_KERNEL_ACCOUNT);
	bool adds = kind != DRM_SVMDEV_ADVICE_NONE;
	struct svmdev_span joined;

	if (!range || !spare)
		return -ENOMEM;

	guard(spinlock)(&advice->lock);
	joined = svmdev_advice_join(advice, span, kind);
	if (!svmdev_advice_removes(advice, joined) &&
	    advice->count + adds + svmdev_advice_splits(advice, joined) >
		    DRM_SVMDEV_ADVICE_RANGES_MAX)
		return -ENOSPC;

	svmdev_advice_cut(advice, joined, &spare);
	if (adds)
		svmdev_advice_insert(advice, no_free_ptr(range), joined.start, joined.end, kind);
	svmdev_advice_reset_bounces(advice, span);
	return 0;
}

/*
 * Ends the advice for an unmapped range. This runs in the MMU notifier, so it cannot wait for
 * memory. Without any, it also drops the advice above the range, which is only a hint.
 */
void svmdev_advice_unmapped(struct svmdev_advice *advice, unsigned long start, unsigned long end)
{
	struct svmdev_span span = { start, end };
	struct svmdev_advice_range *spare = NULL;

	if (!READ_ONCE(advice->count))
		return;

	guard(spinlock)(&advice->lock);
	if (svmdev_advice_splits(advice, span) && advice->count < DRM_SVMDEV_ADVICE_RANGES_MAX)
		spare = kmalloc_obj(*spare, GFP_NOWAIT | __GFP_ACCOUNT);
	svmdev_advice_cut(advice, span, &spare);
}

/* Returns the advice for @address, and narrows @span, which holds it, to where that applies. */
u32 svmdev_advice_at(struct svmdev_advice *advice, unsigned long address, struct svmdev_span *span)
{
	struct svmdev_advice_range *range;

	if (!READ_ONCE(advice->count))
		return DRM_SVMDEV_ADVICE_NONE;

	guard(spinlock)(&advice->lock);
	while ((range = svmdev_advice_first(advice, span->start, span->end))) {
		struct svmdev_span found = svmdev_advice_range_span(range);

		if (found.end <= address) {
			span->start = found.end;
		} else if (found.start > address) {
			span->end = found.start;
		} else {
			*span = svmdev_span_clip(*span, found.start, found.end);
			return range->kind;
		}
	}
	return DRM_SVMDEV_ADVICE_NONE;
}

/* Counts a bounce of the block at @address. User space sees only the one that starts thrashing. */
void svmdev_advice_note_bounce(struct svmdev_advice *advice, unsigned long address)
{
	struct svmdev_context *ctx = container_of(advice, struct svmdev_context, advice);
	struct svmdev_history *history;

	guard(spinlock)(&advice->lock);
	history = svmdev_advice_history(advice, address);
	history->last = jiffies;
	if (++history->bounces != SVMDEV_THRASH_BOUNCES)
		return;
	atomic64_inc(&ctx->counters.bounces);
	trace_svmdev_bounce(ctx->id, svmdev_span_of_block(address).start);
}

/* Whether device faults must leave the block at @address where it is. */
bool svmdev_advice_is_thrashing(struct svmdev_advice *advice, unsigned long address)
{
	guard(spinlock)(&advice->lock);
	return svmdev_advice_history(advice, address)->bounces >= SVMDEV_THRASH_BOUNCES;
}
