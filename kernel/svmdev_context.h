/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_CONTEXT_H
#define SVMDEV_CONTEXT_H

#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "svmdev_advice.h"
#include "svmdev_chunk.h"
#include "svmdev_event.h"
#include "svmdev_mirror.h"
#include "svmdev_shared.h"
#include "svmdev_stream.h"

struct drm_file;
struct svmdev_device;
struct svmdev_worker;

/* See &struct drm_svmdev_counters. */
struct svmdev_counters {
	atomic64_t faults;
	atomic64_t pages_mapped;
	atomic64_t invalidations;
	atomic64_t doorbells;
	atomic64_t resets;
	atomic64_t pages_to_vram;
	atomic64_t pages_to_ram;
	atomic64_t pages_evicted;
	atomic64_t cpu_faults;
	atomic64_t bounces;
	atomic64_t pages_from_peers;
	atomic64_t pages_to_peers;
};

/**
 * struct svmdev_context - A client's use of a device. It has at most one worker at a time.
 */
struct svmdev_context {
	/** @ref: Held by the client's file, by each worker's file, and by svmdev_context_next(). */
	struct kref ref;
	/** @sdev: The device. The context holds a reference to it. */
	struct svmdev_device *sdev;
	/** @id: DRM's client id. */
	u64 id;
	/** @pid: The client's process. */
	struct pid *pid;
	/** @fd_table: The client's descriptor table. It is only ever compared. */
	fl_owner_t fd_table;
	/** @aperture_start: The end of the low window. */
	unsigned long aperture_start;
	/** @aperture_end: The start of the high window. */
	unsigned long aperture_end;

	/** @lock: Guards @worker and @ended, and is held throughout a worker's loss. */
	struct mutex lock;
	/** @worker: The current worker, or NULL. Losing the worker clears this. */
	struct svmdev_worker *worker;
	/** @ended: The client or the device is gone, and no worker can be created. */
	bool ended;
	/** @end_work: Ends the context of a dying client. */
	struct work_struct end_work;
	/** @doorbells: Where the worker's threads sleep, for each queue. */
	wait_queue_head_t doorbells[DRM_SVMDEV_QUEUES_MAX];

	/** @shared: The control pages and the rings. */
	struct svmdev_shared shared;
	/** @mirror: The client's memory, as the device sees it. */
	struct svmdev_mirror mirror;
	/** @advice: When the client's pages move to device memory. */
	struct svmdev_advice advice;
	/** @lru: The context's pages in device memory. */
	struct svmdev_lru lru;
	/** @events: Waits and events. */
	struct svmdev_events events;
	/** @stream: Feeds the stream log. */
	struct svmdev_stream stream;
	/** @counters: Totals over all workers. */
	struct svmdev_counters counters;
};

int svmdev_context_create(struct drm_file *file, const struct drm_svmdev_context_init *args);
struct svmdev_context *svmdev_context_of(struct drm_file *file);
struct svmdev_context *svmdev_context_of_caller(struct drm_file *file);
struct svmdev_context *svmdev_context_get(struct svmdev_context *ctx);
void svmdev_context_put(struct svmdev_context *ctx);
struct svmdev_context *svmdev_context_next(struct svmdev_device *sdev, struct svmdev_context *last);
void svmdev_context_reset(struct svmdev_context *ctx, u32 reason);
void svmdev_context_end(struct svmdev_context *ctx, u32 reason);
void svmdev_context_end_async(struct svmdev_context *ctx);
void svmdev_context_unplug_all(struct svmdev_device *sdev);
void svmdev_context_drain_all(struct svmdev_device *sdev);
void svmdev_context_read_counters(struct svmdev_context *ctx, struct drm_svmdev_counters *counters);

#endif
