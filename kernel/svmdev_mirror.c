// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Orders the device's faults against changes to the client's memory. */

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

/* A fault loses only the side that changed, so no change to another page can make it repeat. */
static void svmdev_fault_trim(struct svmdev_fault *fault, unsigned long start, unsigned long end)
{
	if (end <= fault->address)
		fault->start = max(fault->start, end);
	else if (start > fault->address)
		fault->end = min(fault->end, start);
	else
		fault->end = 0;
}

static u64 svmdev_range_gap(const struct range *range, u64 start, u64 end)
{
	return start > range->end ? start - range->end : range->start - min(range->start, end);
}

/* Joins the range to one that it touches or, if there is no room, to the nearest. */
static void svmdev_recent_add(struct svmdev_recent *recent, unsigned long seq, u64 start, u64 end)
{
	struct range *nearest = NULL;
	u64 least = U64_MAX;

	if (recent->seq != seq)
		recent->count = 0;
	recent->seq = seq;

	for (unsigned int i = 0; i < recent->count; i++) {
		u64 gap = svmdev_range_gap(&recent->ranges[i], start, end);

		if (gap < least) {
			least = gap;
			nearest = &recent->ranges[i];
		}
	}
	if (least && recent->count < SVMDEV_RECENT_MAX)
		recent->ranges[recent->count++] = (struct range){ start, end };
	else
		*nearest = (struct range){ min(nearest->start, start), max(nearest->end, end) };
}

static bool svmdev_recent_covers(const struct svmdev_recent *recent, unsigned long address)
{
	for (unsigned int i = 0; i < recent->count; i++)
		if (address >= recent->ranges[i].start && address < recent->ranges[i].end)
			return true;
	return false;
}

static void svmdev_mirror_distrust(struct svmdev_mirror *mirror, unsigned long seq,
				   unsigned long start, unsigned long end)
{
	struct svmdev_fault *fault;

	lockdep_assert_held(&mirror->lock);
	svmdev_recent_add(&mirror->recent, seq, start, end);
	list_for_each_entry(fault, &mirror->faults, link)
		svmdev_fault_trim(fault, start, end);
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

static void svmdev_mirror_client_dies(struct svmdev_mirror *mirror)
{
	WRITE_ONCE(mirror->dying, true);
	svmdev_context_end_async(svmdev_mirror_context(mirror));
}

static bool svmdev_mirror_invalidate(struct mmu_interval_notifier *notifier,
				     const struct mmu_notifier_range *range, unsigned long seq)
{
	struct svmdev_mirror *mirror = container_of(notifier, struct svmdev_mirror, notifier);
	unsigned long start = range->start & PAGE_MASK;
	unsigned long end = PAGE_ALIGN(min(range->end, TASK_SIZE_MAX));
	bool blockable = mmu_notifier_range_blockable(range);
	bool done = true;

	/*
	 * Only a reaper may not block, and only a dying process is reaped. A zap can sleep, so a
	 * work item empties the MMU, and the reaper gets through when it tries again.
	 */
	if (!blockable || range->event == MMU_NOTIFY_RELEASE)
		svmdev_mirror_client_dies(mirror);

	if (range->event == MMU_NOTIFY_UNMAP)
		svmdev_advice_unmapped(&svmdev_mirror_context(mirror)->advice, start, end);

	/* The driver's own migrations get no exception: the worker would go on using old pages. */
	if (blockable)
		mutex_lock(&mirror->lock);
	else if (!mutex_trylock(&mirror->lock))
		return false;

	mmu_interval_set_seq(notifier, seq);
	if (start < end) {
		svmdev_mirror_distrust(mirror, seq, start, end);
		if (blockable)
			svmdev_mirror_unmap(mirror, start, end, range->event);
		else if (mirror->mmu)
			done = !svmdev_mmu_maps_any(mirror->mmu, start, end);
	}
	mutex_unlock(&mirror->lock);
	return done;
}

static const struct mmu_interval_notifier_ops svmdev_mirror_ops = {
	.invalidate = svmdev_mirror_invalidate,
};

/* Prepares to mirror the caller. */
void svmdev_mirror_init(struct svmdev_mirror *mirror)
{
	mirror->mm = current->mm;
	mmgrab(mirror->mm);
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
	err = mmu_interval_notifier_insert(&mirror->notifier, mirror->mm, 0, ULONG_MAX,
					   &svmdev_mirror_ops);
	if (err) {
		svmdev_role_drop(&mirror->role);
		return err;
	}
	/* Wait out the invalidations that began too early for the notifier to hear of. */
	mmu_interval_read_begin(&mirror->notifier);
	return 0;
}

/* No MMU may be attached, now or later. */
void svmdev_mirror_stop(struct svmdev_mirror *mirror)
{
	mmu_interval_notifier_remove(&mirror->notifier);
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
void svmdev_mirror_drop(struct svmdev_mirror *mirror, unsigned long start, unsigned long end)
{
	guard(mutex)(&mirror->lock);
	svmdev_mirror_unmap(mirror, start, end, MMU_NOTIFY_CLEAR);
}

/* Reads the client's entries under its mmap lock. Unless it is watched, the result may be stale. */
int svmdev_mirror_read(struct svmdev_mirror *mirror, unsigned long start, unsigned long end,
		       unsigned long *pfns)
{
	struct hmm_range range = {
		.notifier = &mirror->notifier,
		.start = start,
		.end = end,
		.hmm_pfns = pfns,
		.dev_private_owner = svmdev_mirror_context(mirror)->tenant.vram,
	};
	int err;

	do {
		if (fatal_signal_pending(current))
			return -EINTR;
		/* The mirror judges a snapshot by range, so HMM's own check need only pass. */
		range.notifier_seq = READ_ONCE(mirror->notifier.invalidate_seq);
		err = hmm_range_fault(&range);
	} while (err == -EBUSY);
	return err;
}

/*
 * Precedes a snapshot, and has invalidations trim the fault's range: those to come, and those that
 * may be under way. mmu_interval_read_begin() waits until the whole address space has none, which
 * busy threads can put off for long, so it is called only if the fault's own page is affected.
 */
void svmdev_mirror_watch(struct svmdev_mirror *mirror, struct svmdev_fault *fault,
			 unsigned long start, unsigned long end)
{
	struct svmdev_recent *recent = &mirror->recent;
	unsigned long ended;

	mutex_lock(&mirror->lock);
	fault->start = start;
	fault->end = end;
	list_move(&fault->link, &mirror->faults);
	if (svmdev_recent_covers(recent, fault->address)) {
		mutex_unlock(&mirror->lock);
		ended = mmu_interval_read_begin(&mirror->notifier);
		mutex_lock(&mirror->lock);
		if (recent->seq == ended)
			recent->count = 0;
	} else {
		for (unsigned int i = 0; i < recent->count; i++)
			svmdev_fault_trim(fault, recent->ranges[i].start, recent->ranges[i].end);
	}
	mutex_unlock(&mirror->lock);
}

void svmdev_mirror_forget(struct svmdev_mirror *mirror, struct svmdev_fault *fault)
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
