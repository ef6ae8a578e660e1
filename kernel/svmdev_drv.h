/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_DRV_H
#define SVMDEV_DRV_H

#include <drm/drm_device.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "svmdev_log.h"

/**
 * DOC: Objects and locks
 *
 * svmdev is an accelerator with no hardware. An ordinary process, the worker, runs the commands,
 * and its page table is the device's MMU. The driver keeps that page table a subset of the page
 * table of another process, the client. Commands pass from client to worker through shared memory,
 * so the driver sees only doorbells, interrupts and page faults.
 *
 * Objects
 * ~~~~~~~
 *
 * &struct svmdev_device is a DRM device. It has a set of contexts, a stream log
 * (&struct svmdev_log) and, with CONFIG_DEVICE_PRIVATE, device memory (&struct svmdev_vram). The
 * module makes one or more. A process that uses several has a context on each.
 *
 * &struct svmdev_context belongs to one open file, and joins a client to one worker after another.
 * It ends when the client closes it or dies, or when the device is unbound. It is freed later, with
 * the last descriptor of the client and of its workers. Its parts are:
 *
 * - &struct svmdev_shared: a control structure for each queue, and the rings. User space may change
 *   any byte at any time, so the driver copies a value before it checks it.
 * - &struct svmdev_events: each queue's waits, and the DRM events.
 * - &struct svmdev_stream: copies the kernels' output from the stream ring to the log.
 * - &struct svmdev_mirror: the MMU notifiers on the client. It orders each device fault
 *   (&struct svmdev_fault) against the invalidations under way (&struct svmdev_inflight).
 * - &struct svmdev_advice and &struct svmdev_lru: when pages move to device memory, and the
 *   context's share of it.
 *
 * &struct svmdev_worker is a worker's descriptor. A worker is created, then attached, and at last
 * lost, which is final. While it is attached, the mirror points to its MMU (&struct svmdev_mmu).
 * &struct svmdev_refusals remembers its bad accesses, until it reports them.
 *
 * Locks
 * ~~~~~
 *
 * From the outermost to the innermost:
 *
 * 1. An mmap lock: the worker's or the client's, never both. A device fault drops the worker's
 *    before it takes the client's, and holds neither while it waits for an invalidation.
 * 2. &svmdev_lru.migrate_lock, while pages move to device memory.
 * 3. &svmdev_context.lock, for the current worker; or &svmdev_device.lock, for the set of contexts.
 * 4. &svmdev_stream.lock or &svmdev_refusals.lock.
 * 5. &svmdev_log.lock.
 * 6. &svmdev_mirror.lock, for the MMU and the faults in flight. Reclaim takes it through the
 *    notifier, so nothing may allocate under it.
 * 7. Spinlocks: the worker's page table lock, &svmdev_events.lock, &svmdev_vram.lock,
 *    &svmdev_advice.lock, &svmdev_inflight.lock and that of the arrivals. The locks of two
 *    devices' memories never nest.
 */

struct svmdev_vram;

/**
 * struct svmdev_device - One accelerator.
 */
struct svmdev_device {
	/** @drm: The base class. Each context and each open log file holds a reference. */
	struct drm_device drm;
	/** @number: Counts the module's devices from 0. */
	unsigned int number;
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
