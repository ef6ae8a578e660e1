/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_EVENT_H
#define SVMDEV_EVENT_H

#include <linux/mutex.h>
#include <linux/spinlock.h>

#include "svmdev_loss.h"

struct drm_file;
struct file;
struct svmdev_event;
struct svmdev_shared;

/**
 * struct svmdev_events - Tells a client of progress, through waits and DRM events.
 */
struct svmdev_events {
	/** @shared: The shared memory, which holds the queues' sequence numbers. */
	const struct svmdev_shared *shared;
	/** @read_lock: Serialises blocking readers, so none takes an event another has seen. */
	struct mutex read_lock;
	/** @lock: Guards what follows, and orders the writes to signal_at. */
	spinlock_t lock;
	/** @file: Receives the events. NULL once the context has ended. */
	struct drm_file *file;
	/** @waiters: Each queue's sleeping threads and requests for events, by sequence number. */
	struct list_head waiters[DRM_SVMDEV_QUEUES_MAX];
	/** @has_worker: The context has a worker. Without one, waits fail with -EPIPE. */
	bool has_worker;
};

void svmdev_events_init(struct svmdev_events *events, const struct svmdev_shared *shared,
			struct drm_file *file);
void svmdev_events_close(struct svmdev_events *events);
void svmdev_events_update(struct svmdev_events *events, u32 queue);
int svmdev_events_wait(struct svmdev_events *events, u32 queue, u64 seqno, s64 deadline_ns);
int svmdev_events_notify(struct svmdev_events *events, u32 queue, u64 seqno, u64 user_data);
void svmdev_events_send_once(struct svmdev_events *events, u32 type);
struct svmdev_event *svmdev_events_worker_created(struct svmdev_events *events);
void svmdev_events_worker_lost(struct svmdev_events *events, struct svmdev_event *event,
			       const struct svmdev_loss *loss);
void svmdev_events_set_space(struct drm_file *file);
ssize_t svmdev_events_read(struct svmdev_events *events, struct file *filp, char __user *buffer,
			   size_t count, loff_t *offset);

/* Whether the context has ended. If so, no more events will be added to the file. */
static inline bool svmdev_events_are_closed(const struct svmdev_events *events)
{
	/* Pairs with the release in svmdev_events_close(). */
	return !smp_load_acquire(&events->file);
}

#endif
