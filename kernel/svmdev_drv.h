/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_DRV_H
#define SVMDEV_DRV_H

#include <drm/drm_device.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "svmdev_log.h"

struct svmdev_vram;

/**
 * struct svmdev_device - The accelerator.
 */
struct svmdev_device {
	/** @drm: The base class. Each context and each open log file holds a reference. */
	struct drm_device drm;
	/** @lock: Guards @contexts and @unplugged. No client can make anyone hold it for long. */
	struct mutex lock;
	/** @contexts: By id, until they are freed: one that has ended still has its memory. */
	struct xarray contexts;
	/** @unplugged: No context may be added. */
	bool unplugged;
	/** @teardown: Finishes what a notifier cannot do itself. The OOM reaper waits for it. */
	struct workqueue_struct *teardown;
	/** @vram: Device memory, or NULL. */
	struct svmdev_vram *vram;
	/** @log: The stream log. */
	struct svmdev_log log;
};

static inline struct svmdev_device *to_svmdev(struct drm_device *drm)
{
	return container_of(drm, struct svmdev_device, drm);
}

#endif
