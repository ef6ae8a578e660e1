// SPDX-License-Identifier: GPL-2.0 OR MIT
/**
 * DOC: Invalidations
 *
 * The mirror keeps the device's page table a subset of the client's. When an invalidation starts,
 * the mirror clears the worker's entries in that range and flushes its TLBs. It also cuts the range
 * out of the snapshot of each fault in flight, keeping the side that holds the faulting address. So
 * no stale page is mapped, and the device faults again only if that very page has changed.
 *
 * The usual way to order faults against invalidations is mmu_interval_read_begin(). It sleeps,
 * unkillably, until the whole address space has no invalidation under way, and busy threads can put
 * that off for seconds. So the mirror does as KVM does: a plain MMU notifier tells it when each
 * invalidation starts and ends, and a fault waits only for those that cover its own page.
 *
 * The mirror has an interval notifier as well, for two reasons. hmm_range_fault() needs one. And
 * the mirror must sometimes make the OOM reaper retry, which Linux does not allow a notifier that
 * has an invalidate_range_end() callback.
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

	/* This is the OOM reaper, which svmdev_mirror_client_dies() handles. */
	if (!mmu_notifier_range_blockable(range))
		return 0;

	/* Add the range first. A fault that starts after the loop below then finds it there. */
	svmdev_inflight_add(&mirror->inflight, range, span);
	if (svmdev_span_is_empty(span))
		return 0;
	if (range->event == MMU_NOTIFY_UNMAP)
		svmdev_advice_unmapped(&svmdev_mirror_context(mirror)->advice, span.start,
				       span.end);

	guard(mutex)(&mirror->lock);
	/* Keep the rest of each snapshot, so that a change to another page causes no retry. */
	list_for_each_entry(fault, &mirror->faults, link)
		svmdev_span_trim(&fault->valid, fault->address, span);
	/* Unmap for the driver's own migrations too, or the worker would go on using old pages. */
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
 * Handles the client's exit and the OOM reaper. The reaper is the only caller that may not block,
 * and it comes only to a dying process. In both cases, no fault maps anything from then on.
 *
 * This does not call mmu_interval_set_seq(). The mirror validates a snapshot by its range, and a
 * new sequence number would only make HMM start again after a change to any page at all.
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

	/*
	 * A zap can sleep, so make the reaper retry if the range has entries. The work item queued
	 * above empties the MMU meanwhile.
	 */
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
	 * Registration takes all of the mm's locks, so no invalidation is under way at that moment.
	 * The notifier therefore never sees an end without its start, and any deferred insertion of
	 * the interval notifier has completed.
	 */
	err = mmu_notifier_register(&mirror->notifier, mirror->mm);
	if (err)
		goto err_remove_interval;
	return 0;

err_remove_interval:
	mmu_interval_notifier_remove(&mirror->interval);
err_drop_role:
	svmdev_role_drop(&mirror->role);
	/* Any signal interrupts a registration. All is undone by now, so the call can restart. */
	return err == -EINTR ? -ERESTARTSYS : err;
}

/* Unregisters the notifiers. The worker must have been detached, and no other may attach. */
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

/* Clears all entries of @mmu, and lets no fault add any. Returns whether it was attached. */
bool svmdev_mirror_detach(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu)
{
	guard(mutex)(&mirror->lock);
	if (mirror->mmu != mmu)
		return false;
	svmdev_mmu_unmap(mmu, 0, TASK_SIZE_MAX);
	WRITE_ONCE(mirror->mmu, NULL);
	return true;
}

/* Clears all entries. The client is dying, so no fault adds new ones. */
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

/*
 * Reads the client's entries, without faulting. The caller holds the client's mmap lock. The result
 * may be stale at once, unless svmdev_mirror_track() was called first.
 */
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
 * Call this before taking a snapshot of @span. It sets &svmdev_fault.valid, and has current and
 * later invalidations trim that. Returns false if the fault's own page is being invalidated now.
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

/* Maps the fault's snapshot and stops tracking it. Returns the entries written, or -EPIPE. */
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
