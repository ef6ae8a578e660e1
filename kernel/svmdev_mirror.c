// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Invalidations
 *
 * The mirror keeps the device's page table a subset of the client's. When an invalidation starts,
 * the mirror clears the worker's entries in that range and flushes its TLBs. It also trims each
 * fault in flight to the side that holds the faulting address, so that no stale page is committed
 * and only a change to that very page makes the device fault again.
 *
 * The usual way to order faults against invalidations is mmu_interval_read_begin(). It sleeps,
 * unkillably, until the whole address space has no invalidation under way, and busy threads can put
 * that off for seconds. So the mirror does as KVM does: a plain MMU notifier tells it when each
 * invalidation starts and ends, and a fault waits only for those that cover its own page.
 *
 * A notifier that hears of ends may not turn the OOM reaper away, and hmm_range_fault() takes only
 * an interval notifier. The mirror has one of those as well, for these two jobs.
 */

#include <linux/cleanup.h>
#include <linux/hmm.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "svmdev_context.h"
#include "svmdev_fault.h"
#include "svmdev_mirror.h"
#include "svmdev_mmu.h"
#include "svmdev_trace.h"

static struct svmdev_context *svmdev_mirror_context(struct svmdev_mirror *mirror)
{
	return container_of(mirror, struct svmdev_context, mirror);
}

static void svmdev_mirror_unmap(struct svmdev_mirror *mirror, unsigned long start,
				unsigned long end, enum mmu_notifier_event event)
{
	struct svmdev_context *ctx = svmdev_mirror_context(mirror);
	unsigned long pages;

	lockdep_assert_held(&mirror->lock);
	pages = mirror->mmu ? svmdev_mmu_unmap(mirror->mmu, start, end) : 0;
	if (!pages)
		return;
	atomic64_inc(&ctx->counters.invalidations);
	trace_svmdev_invalidate(ctx->id, start, end, event, pages);
}

static struct svmdev_span svmdev_span_of_range(const struct mmu_notifier_range *range)
{
	return svmdev_span_of_bytes(range->start, min(range->end, TASK_SIZE_MAX));
}

static int svmdev_mirror_invalidate_start(struct mmu_notifier *notifier,
					  const struct mmu_notifier_range *range)
{
	struct svmdev_mirror *mirror = container_of(notifier, struct svmdev_mirror, notifier);
	struct svmdev_span span = svmdev_span_of_range(range);
	struct svmdev_fault *fault;

	/* svmdev_mirror_client_dies() has dealt with this one. */
	if (!mmu_notifier_range_blockable(range))
		return 0;

	/* Before the lock, so that a fault which the loop below misses finds the range there. */
	svmdev_inflight_add(&mirror->inflight, range, span);
	if (svmdev_span_is_empty(span))
		return 0;
	if (range->event == MMU_NOTIFY_UNMAP)
		svmdev_advice_unmapped(&svmdev_mirror_context(mirror)->advice, span.start,
				       span.end);

	guard(mutex)(&mirror->lock);
	/* A fault loses only the side that changed, so another page cannot make it repeat. */
	list_for_each_entry(fault, &mirror->faults, link)
		svmdev_span_trim(&fault->valid, fault->address, span);
	/* The driver's own migrations get no exception: the worker would go on using old pages. */
	svmdev_mirror_unmap(mirror, span.start, span.end, range->event);
	return 0;
}

static void svmdev_mirror_invalidate_end(struct mmu_notifier *notifier,
					 const struct mmu_notifier_range *range)
{
	struct svmdev_mirror *mirror = container_of(notifier, struct svmdev_mirror, notifier);

	if (mmu_notifier_range_blockable(range))
		svmdev_inflight_remove(&mirror->inflight, range);
}

static const struct mmu_notifier_ops svmdev_mirror_notifier_ops = {
	.invalidate_range_start = svmdev_mirror_invalidate_start,
	.invalidate_range_end = svmdev_mirror_invalidate_end,
};

/*
 * Acts on the client's exit and on a reaper, which is the only caller that may not block and comes
 * only to a dying process. No fault maps anything from then on.
 *
 * This leaves the interval's sequence number alone. The mirror judges a snapshot by its range, and
 * a new number would only make HMM start again for a change to any page at all.
 */
static bool svmdev_mirror_client_dies(struct mmu_interval_notifier *interval,
				      const struct mmu_notifier_range *range, unsigned long seq)
{
	struct svmdev_mirror *mirror = container_of(interval, struct svmdev_mirror, interval);
	struct svmdev_span span = svmdev_span_of_range(range);
	bool done;

	if (mmu_notifier_range_blockable(range) && range->event != MMU_NOTIFY_RELEASE)
		return true;

	WRITE_ONCE(mirror->dying, true);
	svmdev_context_end_async(svmdev_mirror_context(mirror));
	if (mmu_notifier_range_blockable(range)) {
		svmdev_mirror_empty(mirror);
		return true;
	}

	/* A zap can sleep. The work item empties the MMU, and the reaper's next try succeeds. */
	if (!mutex_trylock(&mirror->lock))
		return false;
	done = !mirror->mmu || !svmdev_mmu_maps_any(mirror->mmu, span.start, span.end);
	mutex_unlock(&mirror->lock);
	return done;
}

static const struct mmu_interval_notifier_ops svmdev_mirror_interval_ops = {
	.invalidate = svmdev_mirror_client_dies,
};

/* Prepares to mirror the caller. */
void svmdev_mirror_init(struct svmdev_mirror *mirror)
{
	mirror->mm = current->mm;
	mmgrab(mirror->mm);
	mirror->notifier.ops = &svmdev_mirror_notifier_ops;
	svmdev_inflight_init(&mirror->inflight);
	INIT_LIST_HEAD(&mirror->faults);
	mutex_init(&mirror->lock);

	/* Show lockdep that reclaim takes the lock, without waiting for memory to run out. */
	fs_reclaim_acquire(GFP_KERNEL);
	might_lock(&mirror->lock);
	fs_reclaim_release(GFP_KERNEL);
}

void svmdev_mirror_fini(struct svmdev_mirror *mirror)
{
	mutex_destroy(&mirror->lock);
	mmdrop(mirror->mm);
}

int svmdev_mirror_start(struct svmdev_mirror *mirror)
{
	int err = svmdev_role_take(&mirror->role, mirror->mm, SVMDEV_ROLE_CLIENT);

	if (err)
		return err;
	err = mmu_interval_notifier_insert(&mirror->interval, mirror->mm, 0, ULONG_MAX,
					   &svmdev_mirror_interval_ops);
	if (err)
		goto err_drop_role;
	/*
	 * Registering shuts out every invalidation for a moment. So the notifier hears of no end
	 * without its start, and an insertion that was put off by one is complete afterwards.
	 */
	err = mmu_notifier_register(&mirror->notifier, mirror->mm);
	if (err)
		goto err_remove_interval;
	return 0;

err_remove_interval:
	mmu_interval_notifier_remove(&mirror->interval);
err_drop_role:
	svmdev_role_drop(&mirror->role);
	/* Any signal interrupts a registration, and nothing is left of it, so it can restart. */
	return err == -EINTR ? -ERESTARTSYS : err;
}

/* No MMU may be attached, now or later. */
void svmdev_mirror_stop(struct svmdev_mirror *mirror)
{
	mmu_notifier_unregister(&mirror->notifier, mirror->mm);
	svmdev_inflight_clear(&mirror->inflight);
	mmu_interval_notifier_remove(&mirror->interval);
	svmdev_role_drop(&mirror->role);
}

void svmdev_mirror_attach(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu)
{
	guard(mutex)(&mirror->lock);
	WRITE_ONCE(mirror->mmu, mmu);
}

/* Takes all access from @mmu, for good. Returns whether it was attached. */
bool svmdev_mirror_detach(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu)
{
	guard(mutex)(&mirror->lock);
	if (mirror->mmu != mmu)
		return false;
	svmdev_mmu_unmap(mmu, 0, TASK_SIZE_MAX);
	WRITE_ONCE(mirror->mmu, NULL);
	return true;
}

/* For a dying client, whose faults no longer commit. */
void svmdev_mirror_empty(struct svmdev_mirror *mirror)
{
	guard(mutex)(&mirror->lock);
	svmdev_mirror_unmap(mirror, 0, TASK_SIZE_MAX, MMU_NOTIFY_RELEASE);
}

/* Makes the device fault again on its next access to the range. */
void svmdev_mirror_invalidate(struct svmdev_mirror *mirror, unsigned long start, unsigned long end)
{
	guard(mutex)(&mirror->lock);
	svmdev_mirror_unmap(mirror, start, end, MMU_NOTIFY_CLEAR);
}

/* Reads the client's entries under its mmap lock. Unless it is watched, the result may be stale. */
int svmdev_mirror_read(struct svmdev_mirror *mirror, unsigned long start, unsigned long end,
		       unsigned long *pfns)
{
	struct hmm_range range = {
		.notifier = &mirror->interval,
		.notifier_seq = mirror->interval.invalidate_seq,
		.start = start,
		.end = end,
		.hmm_pfns = pfns,
		.dev_private_owner = svmdev_vram_owner(),
	};

	if (fatal_signal_pending(current))
		return -EINTR;
	/* The array is input too: HMM keeps each entry's flags about DMA. */
	memset(pfns, 0, ((end - start) >> PAGE_SHIFT) * sizeof(*pfns));
	return hmm_range_fault(&range);
}

/*
 * Precedes a snapshot of @span, and has invalidations trim it: those under way, and those to come.
 * Returns false if the fault's own page is being invalidated now.
 */
bool svmdev_mirror_track(struct svmdev_mirror *mirror, struct svmdev_fault *fault,
			 struct svmdev_span span)
{
	guard(mutex)(&mirror->lock);
	fault->valid = span;
	list_move(&fault->link, &mirror->faults);
	return svmdev_inflight_trim(&mirror->inflight, &fault->valid, fault->address);
}

void svmdev_mirror_untrack(struct svmdev_mirror *mirror, struct svmdev_fault *fault)
{
	guard(mutex)(&mirror->lock);
	list_del_init(&fault->link);
}

/* Maps the fault's snapshot and forgets it. Returns the entries written, or -EPIPE. */
long svmdev_mirror_commit(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu,
			  struct svmdev_fault *fault)
{
	guard(mutex)(&mirror->lock);
	list_del_init(&fault->link);
	if (mirror->mmu != mmu || READ_ONCE(mirror->dying))
		return -EPIPE;
	return svmdev_mmu_map(mmu, fault);
}

unsigned long svmdev_mirror_pages(struct svmdev_mirror *mirror)
{
	guard(mutex)(&mirror->lock);
	return mirror->mmu ? mirror->mmu->pages : 0;
}

void svmdev_mirror_snapshot(struct svmdev_mirror *mirror, unsigned long start, unsigned long end,
			    u8 *states)
{
	guard(mutex)(&mirror->lock);
	if (mirror->mmu)
		svmdev_mmu_snapshot(mirror->mmu, start, end, states);
}
