// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Waits for commands, and the client's DRM events. There is no dma_fence, because work that takes
 * recoverable page faults cannot promise to end in finite time.
 */

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "svmdev_event.h"
#include "svmdev_shared.h"
#include "svmdev_trace.h"

/*
 * Event space that is held back, so that less important events cannot crowd out vital ones. Loss
 * events leave room for one stream event and one attention event, which the worker's signals send.
 * Completion events leave room for those and for 16 loss events.
 */
#define SVMDEV_SPARE_FOR_SIGNALS (2 * sizeof(struct drm_event))
#define SVMDEV_SPARE_FOR_LOSSES \
	(SVMDEV_SPARE_FOR_SIGNALS + 16 * sizeof(struct drm_svmdev_event_worker_lost))

/* A thread in the WAIT ioctl, or a request for a completion event. */
struct svmdev_waiter {
	struct list_head link;
	u64 seqno;
	/* The sleeping thread, or NULL if this is part of an event. */
	struct task_struct *task;
	int result;
};

struct svmdev_event {
	/* DRM frees the event through this member, so it comes first. */
	struct drm_pending_event pending;
	struct svmdev_waiter waiter;
	union {
		struct drm_event base;
		struct drm_svmdev_event_complete complete;
		struct drm_svmdev_event_worker_lost lost;
	};
};

static struct drm_device *svmdev_events_drm(struct svmdev_events *events)
{
	return events->file->minor->dev;
}

static struct drm_pending_event *svmdev_waiter_event(struct svmdev_waiter *waiter)
{
	return &container_of(waiter, struct svmdev_event, waiter)->pending;
}

static struct svmdev_event *svmdev_event_alloc(u32 type, u32 length, gfp_t gfp)
{
	struct svmdev_event *event = kzalloc_obj(*event, GFP_KERNEL_ACCOUNT | gfp);

	if (event)
		event->base = (struct drm_event){ .type = type, .length = length };
	return event;
}

/* Reserves room for @event if that leaves @spare bytes free. Otherwise it frees @event. */
static int svmdev_events_reserve(struct svmdev_events *events, struct svmdev_event *event,
				 int spare)
{
	struct drm_file *file = events->file;
	int err = file ? -ENOMEM : -ENODEV;

	lockdep_assert_held(&events->lock);
	if (file) {
		struct drm_device *drm = svmdev_events_drm(events);

		guard(spinlock_irq)(&drm->event_lock);
		if (file->event_space - spare >= (int)event->base.length)
			err = drm_event_reserve_init_locked(drm, file, &event->pending,
							    &event->base);
	}
	if (err)
		kfree(event);
	return err;
}

/* Gives a new file room for DRM_SVMDEV_EVENTS_MAX completion events, and for the spares. */
void svmdev_events_set_space(struct drm_file *file)
{
	file->event_space = DRM_SVMDEV_EVENTS_MAX * sizeof(struct drm_svmdev_event_complete) +
			    SVMDEV_SPARE_FOR_LOSSES;
}

void svmdev_events_init(struct svmdev_events *events, const struct svmdev_shared *shared,
			struct drm_file *file)
{
	events->shared = shared;
	events->file = file;
	mutex_init(&events->read_lock);
	spin_lock_init(&events->lock);
	for (u32 queue = 0; queue < shared->queue_count; queue++) {
		INIT_LIST_HEAD(&events->waiters[queue]);
		svmdev_shared_control(shared, queue)->signal_at = U64_MAX;
	}
}

static void svmdev_events_finish(struct svmdev_events *events, struct svmdev_waiter *waiter,
				 int result)
{
	lockdep_assert_held(&events->lock);
	list_del_init(&waiter->link);
	if (waiter->task) {
		WRITE_ONCE(waiter->result, result);
		wake_up_process(waiter->task);
	} else if (result) {
		drm_event_cancel_free(svmdev_events_drm(events), svmdev_waiter_event(waiter));
	} else {
		drm_send_event(svmdev_events_drm(events), svmdev_waiter_event(waiter));
	}
}

/*
 * Asks the worker to signal when it completes @seqno. Commands do not pass through the driver, so
 * while they are traced it asks for a signal after each.
 */
static void svmdev_signal_at(struct drm_svmdev_control *control, u64 seqno)
{
	/* Pairs with the worker's barrier between its write of completed and its read of this. */
	smp_store_mb(control->signal_at, trace_svmdev_launch_enabled() ? 0 : seqno);
}

static void svmdev_events_update_locked(struct svmdev_events *events, u32 queue)
{
	struct drm_svmdev_control *control = svmdev_shared_control(events->shared, queue);
	struct svmdev_waiter *waiter, *next;

	lockdep_assert_held(&events->lock);
	list_for_each_entry_safe(waiter, next, &events->waiters[queue], link) {
		svmdev_signal_at(control, waiter->seqno);
		if (READ_ONCE(control->completed) < waiter->seqno)
			return;
		svmdev_events_finish(events, waiter, 0);
	}
	svmdev_signal_at(control, U64_MAX);
}

static void svmdev_events_update_all_locked(struct svmdev_events *events)
{
	for (u32 queue = 0; queue < events->shared->queue_count; queue++)
		svmdev_events_update_locked(events, queue);
}

/* Finishes the waiters whose commands have ended, and tells the worker when to signal next. */
void svmdev_events_update(struct svmdev_events *events, u32 queue)
{
	guard(spinlock)(&events->lock);
	svmdev_events_update_locked(events, queue);
}

static void svmdev_events_add(struct svmdev_events *events, u32 queue, struct svmdev_waiter *waiter)
{
	struct svmdev_waiter *before;

	lockdep_assert_held(&events->lock);
	list_for_each_entry_reverse(before, &events->waiters[queue], link)
		if (before->seqno <= waiter->seqno)
			break;
	list_add(&waiter->link, &before->link);
	svmdev_events_update_locked(events, queue);
}

static int svmdev_waiter_sleep(const struct svmdev_waiter *waiter, s64 deadline_ns)
{
	ktime_t deadline = ns_to_ktime(max(deadline_ns, 0));
	int err = 0;

	while (!err) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (READ_ONCE(waiter->result) != -EINPROGRESS)
			break;
		if (signal_pending(current))
			err = -ERESTARTSYS;
		else if (!schedule_hrtimeout_range(deadline == KTIME_MAX ? NULL : &deadline,
						   current->timer_slack_ns, HRTIMER_MODE_ABS))
			err = -ETIME;
	}
	__set_current_state(TASK_RUNNING);
	return err;
}

int svmdev_events_wait(struct svmdev_events *events, u32 queue, u64 seqno, s64 deadline_ns)
{
	struct svmdev_waiter waiter = { .seqno = seqno, .task = current, .result = -EINPROGRESS };
	int err;

	spin_lock(&events->lock);
	svmdev_events_add(events, queue, &waiter);
	if (!events->has_worker && waiter.result == -EINPROGRESS)
		svmdev_events_finish(events, &waiter, -EPIPE);
	spin_unlock(&events->lock);

	err = svmdev_waiter_sleep(&waiter, deadline_ns);

	guard(spinlock)(&events->lock);
	svmdev_events_update_locked(events, queue);
	if (waiter.result != -EINPROGRESS)
		return waiter.result;
	list_del(&waiter.link);
	svmdev_events_update_locked(events, queue);
	return err;
}

int svmdev_events_notify(struct svmdev_events *events, u32 queue, u64 seqno, u64 user_data)
{
	struct svmdev_event *event;
	int err;

	event = svmdev_event_alloc(DRM_SVMDEV_EVENT_COMPLETE, sizeof(event->complete), 0);
	if (!event)
		return -ENOMEM;
	event->complete.seqno = seqno;
	event->complete.user_data = user_data;
	event->waiter.seqno = seqno;

	guard(spinlock)(&events->lock);
	err = svmdev_events_reserve(events, event, SVMDEV_SPARE_FOR_LOSSES);
	if (!err)
		svmdev_events_add(events, queue, &event->waiter);
	return err;
}

static bool svmdev_events_has_unread(struct svmdev_events *events, u32 type)
{
	struct drm_pending_event *pending;

	guard(spinlock_irq)(&svmdev_events_drm(events)->event_lock);
	list_for_each_entry(pending, &events->file->event_list, link)
		if (pending->event->type == type)
			return true;
	return false;
}

/* Sends an event that has nothing but its type, unless one of that type is still unread. */
void svmdev_events_send_once(struct svmdev_events *events, u32 type)
{
	struct svmdev_event *event;

	/* The worker does not repeat a signal, so a dropped event could hang it and its client. */
	event = svmdev_event_alloc(type, sizeof(event->base), __GFP_NOFAIL);

	guard(spinlock)(&events->lock);
	if (!events->file || svmdev_events_has_unread(events, type))
		kfree(event);
	else if (!svmdev_events_reserve(events, event, 0))
		drm_send_event(svmdev_events_drm(events), &event->pending);
}

/* Reserves the event that reports the new worker's loss, for svmdev_events_worker_lost(). */
struct svmdev_event *svmdev_events_worker_created(struct svmdev_events *events)
{
	struct svmdev_event *event;
	int err;

	event = svmdev_event_alloc(DRM_SVMDEV_EVENT_WORKER_LOST, sizeof(event->lost), 0);
	if (!event)
		return ERR_PTR(-ENOMEM);

	guard(spinlock)(&events->lock);
	err = svmdev_events_reserve(events, event, SVMDEV_SPARE_FOR_SIGNALS);
	if (err)
		return ERR_PTR(err);
	events->has_worker = true;
	/* The client may have marked the lost worker's commands as completed itself. */
	svmdev_events_update_all_locked(events);
	return event;
}

void svmdev_events_worker_lost(struct svmdev_events *events, struct svmdev_event *event,
			       const struct svmdev_loss *loss)
{
	struct svmdev_waiter *waiter, *next;

	event->lost.address = loss->address;
	event->lost.reason = loss->reason;
	event->lost.flags = loss->flags;

	guard(spinlock)(&events->lock);
	events->has_worker = false;
	svmdev_events_update_all_locked(events);
	/* Send the event first, so that a thread whose wait fails with EPIPE can read it. */
	drm_send_event(svmdev_events_drm(events), &event->pending);
	for (u32 queue = 0; queue < events->shared->queue_count; queue++)
		list_for_each_entry_safe(waiter, next, &events->waiters[queue], link)
			if (waiter->task)
				svmdev_events_finish(events, waiter, -EPIPE);
}

/* Cancels all waits and requests for events, and wakes the readers. The worker is already lost. */
void svmdev_events_close(struct svmdev_events *events)
{
	struct svmdev_waiter *waiter, *next;
	struct drm_file *file;

	guard(spinlock)(&events->lock);
	file = events->file;
	if (!file)
		return;
	for (u32 queue = 0; queue < events->shared->queue_count; queue++)
		list_for_each_entry_safe(waiter, next, &events->waiters[queue], link)
			svmdev_events_finish(events, waiter, -ENODEV);
	/* Pairs with the acquire in svmdev_events_are_closed(). */
	smp_store_release(&events->file, NULL);
	wake_up_all(&file->event_wait);
}

/* Returns 1 if there is an event, 0 if one may come, or -ENODEV. */
static int svmdev_events_peek(struct svmdev_events *events, struct drm_file *file)
{
	bool closed = svmdev_events_are_closed(events);

	if (!list_empty(&file->event_list))
		return 1;
	return closed ? -ENODEV : 0;
}

/* drm_read() would sleep through the end of the context, so the waiting is done here. */
ssize_t svmdev_events_read(struct svmdev_events *events, struct file *filp, char __user *buffer,
			   size_t count, loff_t *offset)
{
	struct drm_file *file = filp->private_data;
	ssize_t ret;

	if (filp->f_flags & O_NONBLOCK) {
		ret = svmdev_events_peek(events, file);
		return ret < 0 ? ret : drm_read(filp, buffer, count, offset);
	}

	if (mutex_lock_interruptible(&events->read_lock))
		return -ERESTARTSYS;
	ret = wait_event_interruptible(file->event_wait, svmdev_events_peek(events, file));
	if (!ret)
		ret = svmdev_events_peek(events, file);
	if (ret >= 0)
		ret = drm_read(filp, buffer, count, offset);
	mutex_unlock(&events->read_lock);
	return ret;
}
