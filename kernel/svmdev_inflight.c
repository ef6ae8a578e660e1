// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracks each invalidation from its start to its end. In between, the client's page table may
 * still show pages that are about to go, so a device fault must not map anything in that range.
 */

#include <linux/cleanup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "svmdev_inflight.h"

struct svmdev_invalidation {
	struct list_head link;
	/* Linux passes the same structure to the start and the end. It is only ever compared. */
	const struct mmu_notifier_range *range;
	struct svmdev_span span;
};

void svmdev_inflight_init(struct svmdev_inflight *inflight)
{
	spin_lock_init(&inflight->lock);
	INIT_LIST_HEAD(&inflight->active);
	INIT_LIST_HEAD(&inflight->spare);
	init_waitqueue_head(&inflight->ended);
}

/* Frees the entries and ends all waits. Call it once the notifier is unregistered. */
void svmdev_inflight_clear(struct svmdev_inflight *inflight)
{
	struct svmdev_invalidation *entry, *next;
	LIST_HEAD(entries);

	scoped_guard(spinlock, &inflight->lock) {
		list_splice_init(&inflight->active, &entries);
		list_splice_init(&inflight->spare, &entries);
		inflight->overflow = 0;
	}
	wake_up_all(&inflight->ended);
	list_for_each_entry_safe(entry, next, &entries, link)
		kfree(entry);
}

static struct svmdev_invalidation *svmdev_inflight_get_entry(struct svmdev_inflight *inflight)
{
	struct svmdev_invalidation *entry;

	lockdep_assert_held(&inflight->lock);
	entry = list_first_entry_or_null(&inflight->spare, struct svmdev_invalidation, link);
	/* Reclaim invalidates pages too, so this must not wait for memory. */
	if (!entry)
		return kmalloc_obj(*entry, GFP_NOWAIT | __GFP_NOWARN);
	list_del(&entry->link);
	return entry;
}

/* Records that the invalidation @range has started, and changes the pages of @span. */
void svmdev_inflight_add(struct svmdev_inflight *inflight, const struct mmu_notifier_range *range,
			 struct svmdev_span span)
{
	struct svmdev_span *overflow = &inflight->overflow_span;
	struct svmdev_invalidation *entry;

	guard(spinlock)(&inflight->lock);
	entry = svmdev_inflight_get_entry(inflight);
	if (entry) {
		entry->range = range;
		entry->span = span;
		list_add(&entry->link, &inflight->active);
	} else if (inflight->overflow++) {
		overflow->start = min(overflow->start, span.start);
		overflow->end = max(overflow->end, span.end);
	} else {
		*overflow = span;
	}
}

static void svmdev_inflight_put_entry(struct svmdev_inflight *inflight,
				      const struct mmu_notifier_range *range)
{
	struct svmdev_invalidation *entry;

	guard(spinlock)(&inflight->lock);
	list_for_each_entry(entry, &inflight->active, link) {
		if (entry->range == range) {
			list_move(&entry->link, &inflight->spare);
			return;
		}
	}
	if (!WARN_ON_ONCE(!inflight->overflow))
		inflight->overflow--;
}

/* Records that @range has ended, and wakes the faults that wait for it. */
void svmdev_inflight_remove(struct svmdev_inflight *inflight,
			    const struct mmu_notifier_range *range)
{
	svmdev_inflight_put_entry(inflight, range);
	if (wq_has_sleeper(&inflight->ended))
		wake_up_all(&inflight->ended);
}

/* Trims every invalidation out of @span. Returns false if one of them covers @address. */
bool svmdev_inflight_trim(struct svmdev_inflight *inflight, struct svmdev_span *span,
			  unsigned long address)
{
	struct svmdev_invalidation *entry;

	guard(spinlock)(&inflight->lock);
	list_for_each_entry(entry, &inflight->active, link)
		svmdev_span_trim(span, address, entry->span);
	if (inflight->overflow)
		svmdev_span_trim(span, address, inflight->overflow_span);
	return !svmdev_span_is_empty(*span);
}

static bool svmdev_inflight_covers(struct svmdev_inflight *inflight, unsigned long address)
{
	struct svmdev_span page = svmdev_span_of_bytes(address, address + 1);

	return !svmdev_inflight_trim(inflight, &page, address);
}

/* Sleeps until the page at @address is not being invalidated. Returns 0 or -EINTR. */
int svmdev_inflight_wait(struct svmdev_inflight *inflight, unsigned long address)
{
	if (wait_event_killable(inflight->ended, !svmdev_inflight_covers(inflight, address)))
		return -EINTR;
	return 0;
}
