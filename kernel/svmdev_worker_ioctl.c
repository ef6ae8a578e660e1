// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ioctls of a worker's descriptor. */

#include <linux/cleanup.h>
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "svmdev_context.h"
#include "svmdev_trace.h"
#include "svmdev_worker.h"

/* A thread in DRM_IOCTL_SVMDEV_WORKER_SLEEP. */
struct svmdev_sleeper {
	struct wait_queue_entry wait;
	const struct svmdev_worker *worker;
	const u64 *counter;
	u64 seen;
};

static bool svmdev_sleeper_is_done(const struct svmdev_sleeper *sleeper)
{
	return READ_ONCE(*sleeper->counter) != sleeper->seen ||
	       svmdev_worker_is_lost(sleeper->worker);
}

/*
 * Threads sleep on queue 0's doorbell for any of three counters. Wake only those whose counter has
 * changed, so that a launch does not wake the others.
 */
static int svmdev_sleeper_wake(struct wait_queue_entry *wait, unsigned int mode, int flags,
			       void *key)
{
	if (!svmdev_sleeper_is_done(container_of(wait, struct svmdev_sleeper, wait)))
		return 0;
	return autoremove_wake_function(wait, mode, flags, key);
}

/* Returns NULL if the queue has no such counter. */
static const u64 *svmdev_find_counter(const struct svmdev_shared *shared, u32 queue, u32 counter)
{
	switch (counter) {
	case DRM_SVMDEV_COUNTER_SUBMITTED:
		return &svmdev_shared_control(shared, queue)->submitted;
	case DRM_SVMDEV_COUNTER_STREAM_TAIL:
		return queue ? NULL : &shared->control->stream_tail;
	case DRM_SVMDEV_COUNTER_REQUESTS:
		return queue ? NULL : &shared->control->requests;
	default:
		return NULL;
	}
}

static int svmdev_worker_sleep(struct svmdev_worker *worker, struct drm_svmdev_worker_sleep *args)
{
	struct svmdev_sleeper sleeper = { .worker = worker, .seen = args->seen };
	struct svmdev_context *ctx = worker->ctx;
	int err = 0;

	if (!svmdev_shared_check_queue(&ctx->shared, &args->queue))
		return -EINVAL;
	sleeper.counter = svmdev_find_counter(&ctx->shared, args->queue, args->counter);
	if (!sleeper.counter)
		return -EINVAL;

	svmdev_stream_drain(&ctx->stream);
	init_wait(&sleeper.wait);
	sleeper.wait.func = svmdev_sleeper_wake;
	while (!err) {
		prepare_to_wait(&ctx->doorbells[args->queue], &sleeper.wait, TASK_INTERRUPTIBLE);
		if (svmdev_sleeper_is_done(&sleeper))
			break;
		if (signal_pending(current))
			err = -ERESTARTSYS;
		else
			schedule();
	}
	finish_wait(&ctx->doorbells[args->queue], &sleeper.wait);
	return svmdev_worker_is_lost(worker) ? -EPIPE : err;
}

/* Traces the command that @queue has just completed or, given a @cause, is aborting. */
static void svmdev_trace_command(struct svmdev_context *ctx, u32 queue,
				 const struct svmdev_loss *cause)
{
	u64 completed = READ_ONCE(svmdev_shared_control(&ctx->shared, queue)->completed);
	char name[DRM_SVMDEV_NAME_SIZE + 1];

	svmdev_shared_read_running(&ctx->shared, queue, name);
	/* The name comes from user space, so keep all but printable ASCII out of the trace. */
	for (char *c = name; *c; c++)
		if (!isascii(*c) || !isgraph(*c))
			*c = '?';
	if (cause)
		trace_svmdev_abort(ctx->id, completed + 1, name, queue, cause);
	else
		trace_svmdev_launch(ctx->id, completed, name, queue);
}

static int svmdev_worker_signal(struct svmdev_worker *worker, struct drm_svmdev_worker_signal *args)
{
	const u32 known =
		DRM_SVMDEV_SIGNAL_COMPLETE | DRM_SVMDEV_SIGNAL_STREAM | DRM_SVMDEV_SIGNAL_ATTENTION;
	struct svmdev_context *ctx = worker->ctx;

	if (!args->flags || args->flags & ~known ||
	    !svmdev_shared_check_queue(&ctx->shared, &args->queue))
		return -EINVAL;

	if (args->flags & DRM_SVMDEV_SIGNAL_STREAM) {
		svmdev_stream_drain(&ctx->stream);
		svmdev_events_send_once(&ctx->events, DRM_SVMDEV_EVENT_STREAM);
	}
	if (args->flags & DRM_SVMDEV_SIGNAL_ATTENTION)
		svmdev_events_send_once(&ctx->events, DRM_SVMDEV_EVENT_ATTENTION);
	if (args->flags & DRM_SVMDEV_SIGNAL_COMPLETE) {
		if (trace_svmdev_launch_enabled())
			svmdev_trace_command(ctx, args->queue, NULL);
		svmdev_events_update(&ctx->events, args->queue);
	}
	return 0;
}

static int svmdev_worker_fault(struct svmdev_worker *worker,
			       const struct drm_svmdev_worker_fault *args)
{
	struct svmdev_loss loss = {
		.address = args->address,
		.reason = args->reason,
		.flags = args->flags,
	};

	if (!svmdev_loss_is_fault(loss.reason) || loss.flags & ~DRM_SVMDEV_FAULT_WRITE)
		return -EINVAL;
	svmdev_worker_lose(worker, svmdev_refusals_explain_report(&worker->refusals, loss));
	return 0;
}

/* The result is copied back to @to, which has room for @size bytes. */
static int svmdev_worker_abort(struct svmdev_worker *worker, struct drm_svmdev_worker_abort *args,
			       void __user *to, size_t size)
{
	struct svmdev_context *ctx = worker->ctx;
	struct svmdev_loss cause = {
		.address = args->address,
		.reason = args->reason,
		.flags = args->flags,
	};

	if ((!svmdev_loss_is_fault(cause.reason) && cause.reason != DRM_SVMDEV_LOSS_TIMEOUT) ||
	    cause.flags & ~DRM_SVMDEV_FAULT_WRITE || args->pad ||
	    !svmdev_shared_check_queue(&ctx->shared, &args->queue))
		return -EINVAL;

	cause = svmdev_refusals_explain_report(&worker->refusals, cause);
	args->reason = cause.reason;
	args->flags = cause.flags;
	/* Copy first, so that a call which fails has had no effect. */
	if (copy_to_user(to, args, min(size, sizeof(*args))))
		return -EFAULT;

	guard(mutex)(&ctx->lock);
	/* Every access fails once the client is dying, and the command is not to blame for that. */
	if (svmdev_worker_is_lost(worker) || svmdev_mirror_is_dying(&ctx->mirror))
		return -EPIPE;
	svmdev_refusals_survived(&worker->refusals);
	if (trace_svmdev_abort_enabled())
		svmdev_trace_command(ctx, args->queue, &cause);
	svmdev_stream_drain(&ctx->stream);
	svmdev_stream_log_failure(&ctx->stream, args->queue, &cause);
	return 0;
}

union svmdev_worker_args {
	struct drm_svmdev_worker_attach attach;
	struct drm_svmdev_worker_sleep sleep;
	struct drm_svmdev_worker_signal signal;
	struct drm_svmdev_worker_fault fault;
	struct drm_svmdev_worker_abort abort;
};

long svmdev_worker_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct svmdev_worker *worker = file->private_data;
	unsigned int number = _IOC_NR(cmd) - DRM_COMMAND_BASE;
	unsigned int direction = _IOC_WRITE | (number == DRM_SVMDEV_WORKER_ABORT ? _IOC_READ : 0);
	void __user *user_args = (void __user *)arg;
	union svmdev_worker_args args;
	int err;

	if (_IOC_TYPE(cmd) != DRM_IOCTL_BASE || _IOC_DIR(cmd) != direction ||
	    number < DRM_SVMDEV_WORKER_ATTACH || number > DRM_SVMDEV_WORKER_ABORT)
		return -ENOTTY;
	err = svmdev_worker_claim(file);
	if (err)
		return err;
	if (svmdev_worker_is_lost(worker))
		return -EPIPE;
	/* As drm_ioctl() does, take a structure of any size. */
	memset(&args, 0, sizeof(args));
	if (copy_from_user(&args, user_args, min_t(size_t, _IOC_SIZE(cmd), sizeof(args))))
		return -EFAULT;

	if (number == DRM_SVMDEV_WORKER_ATTACH)
		return args.attach.flags || args.attach.pad ? -EINVAL :
							      svmdev_worker_attach(worker);
	if (!READ_ONCE(worker->pid))
		return -ENXIO;
	if (number == DRM_SVMDEV_WORKER_SLEEP)
		return svmdev_worker_sleep(worker, &args.sleep);
	if (number == DRM_SVMDEV_WORKER_SIGNAL)
		return svmdev_worker_signal(worker, &args.signal);
	if (number == DRM_SVMDEV_WORKER_FAULT)
		return svmdev_worker_fault(worker, &args.fault);
	return svmdev_worker_abort(worker, &args.abort, user_args, _IOC_SIZE(cmd));
}
