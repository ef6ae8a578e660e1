/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_LOSS_H
#define SVMDEV_LOSS_H

#include "svmdev_accel.h"

/**
 * struct svmdev_loss - Why a worker is lost, or a command is aborted.
 */
struct svmdev_loss {
	/** @address: The address of the bad access, if there was one. */
	u64 address;
	/** @reason: An &enum drm_svmdev_loss. */
	u32 reason;
	/** @flags: DRM_SVMDEV_FAULT_WRITE or 0. */
	u32 flags;
};

/* Whether the command that ran on the device caused the loss. */
static inline bool svmdev_loss_is_fault(u32 reason)
{
	return reason >= DRM_SVMDEV_LOSS_UNMAPPED && reason <= DRM_SVMDEV_LOSS_SYSCALL;
}

/* Whether the reason is a bad memory access, which has an address. */
static inline bool svmdev_loss_is_access(u32 reason)
{
	return reason >= DRM_SVMDEV_LOSS_UNMAPPED && reason <= DRM_SVMDEV_LOSS_BAD_ADDRESS;
}

#endif
