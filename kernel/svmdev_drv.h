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
 * &struct svmdev_device is a DRM device. It has a set of contexts, a log of their output
 * (&struct svmdev_log) and, with CONFIG_DEVICE_PRIVATE, device memory (&struct svmdev_vram). The
 * module makes one or more devices. A process that uses several has a context on each.
 *
 * &struct svmdev_context belongs to one open file. It has one client and at most one worker at a
 * time. It ends when the client closes it or dies, or when the device is unbound. It is freed
 * later, when the client's file and the files of all its workers have been released. Its parts are:
 *
 * - &struct svmdev_shared: a control structure for each queue, and the rings. User space may change
 *   any byte at any time, so the driver copies a value before it checks it.
 * - &struct svmdev_events: the threads that wait for commands, and the DRM events.
 * - &struct svmdev_stream: copies the output of compute kernels from the stream ring to the log.
 * - &struct svmdev_mirror: the MMU notifiers on the client. It orders each device fault
 *   (&struct svmdev_fault) against the invalidations under way (&struct svmdev_inflight).
 * - &struct svmdev_advice: the client's policy for migrating each range to device memory.
 * - &struct svmdev_lru: the context's pages in device memory, in the order of eviction.
 *
 * &struct svmdev_worker belongs to a worker's descriptor. The client creates it, and the worker
 * process attaches to it. When that process is killed or ends, the worker is lost, which is final.
 * While it is attached, the mirror points to its MMU (&struct svmdev_mmu). &struct svmdev_refusals
 * remembers why its bad accesses failed, until it reports them.
 *
 * Locks
 * ~~~~~
 *
 * From the outermost to the innermost:
 *
 * 1. &svmdev_events.read_lock, or the lock of a reader of the log. Both are held across a copy to
 *    user space.
 * 2. An mmap lock. A device fault drops the worker's before it takes the client's, and holds
 *    neither while it waits for an invalidation. Eviction and a debugger's access need a second
 *    mmap lock, which they take with a trylock only.
 * 3. &svmdev_lru.migrate_lock, while pages move to device memory.
 * 4. &svmdev_context.lock, &svmdev_device.lock or svmdev_roles_lock.
 * 5. &svmdev_stream.lock or &svmdev_refusals.lock.
 * 6. &svmdev_log.lock.
 * 7. &svmdev_mirror.lock, for the MMU and the faults in flight. Reclaim takes it through the
 *    notifier, so nothing may allocate under it.
 * 8. A page table lock, or &svmdev_events.lock, under which DRM's event_lock is taken.
 * 9. &svmdev_vram.lock or &svmdev_pool.lock. Those of two devices never nest.
 * 10. &svmdev_advice.lock, &svmdev_inflight.lock or svmdev_inbound_lock.
 */

struct svmdev_vram;

/**
 * struct svmdev_device - One accelerator.
 */
struct svmdev_device {
	/** @drm: The base class. Each context and each open log file holds a reference. */
	struct drm_device drm;
	/** @number: The device's index among the module's devices, from 0. */
	unsigned int number;
	/** @lock: Guards @contexts and @unplugged. No client can make anyone hold it for long. */
	struct mutex lock;
	/** @contexts: All contexts by client id, including ended ones that are not yet freed. */
	struct xarray contexts;
	/** @unplugged: No context may be added. */
	bool unplugged;
	/**
	 * @teardown: Runs the cleanup that an MMU notifier cannot do itself. The OOM reaper depends
	 * on it to make progress, so it is WQ_MEM_RECLAIM.
	 */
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
