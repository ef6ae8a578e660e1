/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_FAULT_H
#define SVMDEV_FAULT_H

#include <linux/types.h>

#include "svmdev_span.h"

struct svmdev_block;
struct svmdev_context;
struct svmdev_mmu;

/**
 * struct svmdev_fault - One page fault of the device.
 */
struct svmdev_fault {
	/** @address: The address of the page that was touched. */
	unsigned long address;
	/** @write: The access was a write. */
	bool write;
	/** @refusal: Why the access is not allowed, as an &enum drm_svmdev_loss; or 0. */
	u32 refusal;
	/** @advice: The &enum drm_svmdev_advice for @address. */
	u32 advice;
	/** @bounds: The part of the block that has this advice. The fault stays within it. */
	struct svmdev_span bounds;
	/** @pfns: HMM's entries for the block around @address, indexed by pte_index(). */
	unsigned long *pfns;
	/** @spare_block: Allocated in advance, in case this is the first entry in its block. */
	struct svmdev_block *spare_block;

	/** @link: In &svmdev_mirror.faults. */
	struct list_head link;
	/** @valid: The part of @pfns that can be trusted. Invalidations trim it. */
	struct svmdev_span valid;
};

long svmdev_fault_resolve(struct svmdev_context *ctx, struct svmdev_mmu *mmu,
			  struct svmdev_fault *fault);

#endif
