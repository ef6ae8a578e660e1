/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_MIRROR_H
#define SVMDEV_MIRROR_H

#include <linux/mmu_notifier.h>
#include <linux/mutex.h>

#include "svmdev_inflight.h"
#include "svmdev_role.h"

struct svmdev_fault;
struct svmdev_mmu;

/**
 * struct svmdev_mirror - Keeps the device's MMU a subset of the client's page table.
 */
struct svmdev_mirror {
	/** @mm: The client's address space. The mirror holds it with mmgrab(), not mmget(). */
	struct mm_struct *mm;
	/** @role: Marks @mm as a client's, while the notifiers are registered. */
	struct svmdev_role role;
	/** @notifier: Is called at the start and at the end of each invalidation. */
	struct mmu_notifier notifier;
	/** @interval: Covers all of @mm. It reports the client's death, and HMM needs one. */
	struct mmu_interval_notifier interval;
	/** @inflight: The invalidations that have started and not yet ended. */
	struct svmdev_inflight inflight;
	/** @dying: The client is exiting, or the OOM reaper is at work on it. */
	bool dying;

	/**
	 * @lock: The notifier lock. It guards @mmu and its entries, @faults, and
	 * &svmdev_fault.valid. Reclaim takes it, so nothing may allocate under it.
	 */
	struct mutex lock;
	/** @mmu: The attached worker's MMU, or NULL. */
	struct svmdev_mmu *mmu;
	/** @faults: The device faults that hold a snapshot of the client's page table. */
	struct list_head faults;
};

void svmdev_mirror_init(struct svmdev_mirror *mirror);
void svmdev_mirror_fini(struct svmdev_mirror *mirror);
int svmdev_mirror_start(struct svmdev_mirror *mirror);
void svmdev_mirror_stop(struct svmdev_mirror *mirror);

void svmdev_mirror_attach(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu);
bool svmdev_mirror_detach(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu);
void svmdev_mirror_empty(struct svmdev_mirror *mirror);
void svmdev_mirror_invalidate(struct svmdev_mirror *mirror, unsigned long start, unsigned long end);

int svmdev_mirror_read(struct svmdev_mirror *mirror, unsigned long start, unsigned long end,
		       unsigned long *pfns);
bool svmdev_mirror_track(struct svmdev_mirror *mirror, struct svmdev_fault *fault,
			 struct svmdev_span span);
void svmdev_mirror_untrack(struct svmdev_mirror *mirror, struct svmdev_fault *fault);
long svmdev_mirror_commit(struct svmdev_mirror *mirror, struct svmdev_mmu *mmu,
			  struct svmdev_fault *fault);

unsigned long svmdev_mirror_pages(struct svmdev_mirror *mirror);
void svmdev_mirror_snapshot(struct svmdev_mirror *mirror, unsigned long start, unsigned long end,
			    u8 *states);

static inline bool svmdev_mirror_is_attached(const struct svmdev_mirror *mirror,
					     const struct svmdev_mmu *mmu)
{
	return READ_ONCE(mirror->mmu) == mmu;
}

static inline bool svmdev_mirror_is_dying(const struct svmdev_mirror *mirror)
{
	return READ_ONCE(mirror->dying) || !atomic_read(&mirror->mm->mm_users);
}

#endif
