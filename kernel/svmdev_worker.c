// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A worker's descriptor: its life, from creation to loss, and its ioctls. */

#include <linux/anon_inodes.h>
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/coredump.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "svmdev_context.h"
#include "svmdev_drv.h"
#include "svmdev_trace.h"
#include "svmdev_window.h"
#include "svmdev_worker.h"

static bool svmdev_worker_is_lost(const struct svmdev_worker *worker)
{
	return READ_ONCE(worker->ctx->worker) != worker;
}

/* A worker that ends by itself often does so for a reason that the driver knows better. */
static struct svmdev_loss svmdev_worker_root_cause(struct svmdev_worker *worker,
						   struct svmdev_loss loss)
{
	if (loss.reason != DRM_SVMDEV_LOSS_EXITED && !svmdev_loss_is_fault(loss.reason))
		return loss;
	if (svmdev_mirror_is_dying(&worker->ctx->mirror))
		return (struct svmdev_loss){ .reason = DRM_SVMDEV_LOSS_CLOSED };
	return svmdev_refusals_explain_loss(&worker->refusals, loss);
}

/* After an exec the process is no longer the worker, and may have gained privileges. */
static void svmdev_worker_kill(struct svmdev_worker *worker)
{
	struct task_struct *leader, *thread;

	guard(rcu)();
	leader = pid_task(worker->pid, PIDTYPE_TGID);
	if (!leader)
		return;
	for_each_thread(leader, thread) {
		if (READ_ONCE(thread->mm) == worker->mm) {
			kill_pid(worker->pid, SIGKILL, 1);
			return;
		}
	}
}

/* @worker is its context's current one. The client hears of the loss last, when all is done. */
void svmdev_worker_lose_locked(struct svmdev_worker *worker, struct svmdev_loss loss)
{
	struct svmdev_context *ctx = worker->ctx;

	lockdep_assert_held(&ctx->lock);
	loss = svmdev_worker_root_cause(worker, loss);
	svmdev_worker_kill(worker);
	svmdev_mirror_detach(&ctx->mirror, &worker->mmu);
	WRITE_ONCE(ctx->worker, NULL);
	for (u32 queue = 0; queue < ctx->shared.queue_count; queue++)
		wake_up_all(&ctx->doorbells[queue]);

	atomic64_inc(&ctx->counters.resets);
	trace_svmdev_worker_lost(ctx->id, &loss);
	svmdev_stream_drain(&ctx->stream);
	if (loss.reason != DRM_SVMDEV_LOSS_CLOSED)
		svmdev_stream_log_loss(&ctx->stream, &loss);
	svmdev_events_worker_lost(&ctx->events, worker->lost_event, &loss);
}

static void svmdev_worker_lose(struct svmdev_worker *worker, struct svmdev_loss loss)
{
	guard(mutex)(&worker->ctx->lock);
	if (!svmdev_worker_is_lost(worker))
		svmdev_worker_lose_locked(worker, loss);
}

static void svmdev_worker_exited(struct svmdev_worker *worker)
{
	svmdev_worker_lose(worker, (struct svmdev_loss){ .reason = DRM_SVMDEV_LOSS_EXITED });
}

static void svmdev_worker_lose_work(struct work_struct *work)
{
	svmdev_worker_exited(container_of(work, struct svmdev_worker, lose_work));
}

void svmdev_worker_lose_async(struct svmdev_worker *worker)
{
	queue_work(worker->ctx->sdev->teardown, &worker->lose_work);
}

/* Binds the descriptor to the caller at its first use, so that all its windows are in one mm. */
static int svmdev_worker_claim(struct file *file)
{
	struct svmdev_worker *worker = file->private_data;
	struct mm_struct *mm = current->mm;

	if (READ_ONCE(worker->mm) == mm)
		return 0;
	if (mm == worker->ctx->mirror.mm || !uid_eq(current_euid(), file->f_cred->euid) ||
	    cmpxchg(&worker->mm, NULL, mm))
		return READ_ONCE(worker->mm) == mm ? 0 : -EPERM;
	mmgrab(mm);
	return 0;
}

static int svmdev_worker_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct svmdev_worker *worker = file->private_data;
	int err = svmdev_worker_claim(file);

	if (err)
		return err;
	if (svmdev_worker_is_lost(worker))
		return -EPIPE;
	if (vma->vm_pgoff != DRM_SVMDEV_SHARED_OFFSET >> PAGE_SHIFT)
		return svmdev_window_mmap(worker, vma);
	/* Whoever has the command ring drives the device, so a loss must be able to kill it. */
	if (!READ_ONCE(worker->pid))
		return -ENXIO;
	return svmdev_shared_mmap_worker(&worker->ctx->shared, vma);
}

static int svmdev_worker_attach_mmu(struct svmdev_worker *worker)
{
	struct svmdev_context *ctx = worker->ctx;
	int err;

	if (mmap_read_lock_killable(worker->mm))
		return -EINTR;

	mutex_lock(&ctx->lock);
	err = svmdev_worker_is_lost(worker) ? -EPIPE : svmdev_windows_find(worker);
	if (!err) {
		svmdev_mirror_attach(&ctx->mirror, &worker->mmu);
		WRITE_ONCE(worker->pid, get_pid(task_tgid(current)));
	}
	mutex_unlock(&ctx->lock);
	mmap_read_unlock(worker->mm);
	return err;
}

static bool svmdev_task_is_dumpable(struct task_struct *task)
{
	return task_exec_state_get_dumpable(task) == TASK_DUMPABLE_OWNER;
}

/*
 * Dumpability belongs to tasks, and all that share an address space share it. So ask any thread of
 * @pid that still runs in @mm. If all have exited or called exec, assume the stricter answer.
 */
static bool svmdev_process_is_dumpable(struct pid *pid, const struct mm_struct *mm)
{
	struct task_struct *leader, *thread;

	guard(rcu)();
	leader = pid_task(pid, PIDTYPE_TGID);
	if (!leader)
		return false;
	for_each_thread(leader, thread) {
		/* This is task_lock(). An exec replaces address space and dumpability under it. */
		guard(spinlock)(&thread->alloc_lock);
		if (thread->mm == mm)
			return svmdev_task_is_dumpable(thread);
	}
	return false;
}

static bool svmdev_client_is_dumpable(const struct svmdev_context *ctx)
{
	return svmdev_process_is_dumpable(ctx->pid, ctx->mirror.mm);
}

/* A worker asks for a debugger by making itself dumpable again, once it has attached. */
bool svmdev_worker_is_debuggable(const struct svmdev_worker *worker)
{
	return !svmdev_worker_is_lost(worker) &&
	       svmdev_process_is_dumpable(READ_ONCE(worker->pid), worker->mm) &&
	       svmdev_client_is_dumpable(worker->ctx);
}

/* Whether another process of the user could reach the client through the caller. */
static bool svmdev_worker_is_exposed(const struct svmdev_worker *worker)
{
	return svmdev_task_is_dumpable(current) ||
	       (current->ptrace && !svmdev_client_is_dumpable(worker->ctx));
}

static int svmdev_worker_attach(struct svmdev_worker *worker,
				const struct drm_svmdev_worker_attach *args)
{
	int err;

	if (args->flags || args->pad)
		return -EINVAL;
	if (svmdev_worker_is_exposed(worker))
		return -EACCES;
	if (atomic_xchg(&worker->attach_taken, true))
		return -EBUSY;

	err = svmdev_windows_watch(worker);
	if (err)
		goto err_allow_retry;
	err = svmdev_worker_attach_mmu(worker);
	if (err)
		goto err_unwatch;
	return 0;

err_unwatch:
	svmdev_windows_unwatch(worker);
err_allow_retry:
	atomic_set_release(&worker->attach_taken, false);
	return err;
}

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

/* Queue 0's doorbell serves three counters. A launch must not wake the sleepers of the others. */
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
	/* The trace is text too. */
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

/* Copies the first @size bytes of @args back to @to. */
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

static long svmdev_worker_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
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
		return svmdev_worker_attach(worker, &args.attach);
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

/* Each window holds the file, so none is left. */
static int svmdev_worker_release(struct inode *inode, struct file *file)
{
	struct svmdev_worker *worker = file->private_data;

	svmdev_worker_exited(worker);
	if (worker->pid)
		svmdev_windows_unwatch(worker);
	cancel_work_sync(&worker->lose_work);

	svmdev_refusals_fini(&worker->refusals);
	put_pid(worker->pid);
	if (worker->mm)
		mmdrop(worker->mm);
	svmdev_context_put(worker->ctx);
	kfree(worker);
	return 0;
}

static const struct file_operations svmdev_worker_fops = {
	.owner = THIS_MODULE,
	.release = svmdev_worker_release,
	.mmap = svmdev_worker_mmap,
	.unlocked_ioctl = svmdev_worker_ioctl,
};

/* The file owns the worker, which counts as lost until it is installed. */
static struct file *svmdev_worker_open(struct svmdev_context *ctx)
{
	struct svmdev_worker *worker = kzalloc_obj(*worker, GFP_KERNEL_ACCOUNT);
	struct file *file;

	if (!worker)
		return ERR_PTR(-ENOMEM);

	file = anon_inode_getfile("[svmdev-worker]", &svmdev_worker_fops, worker, O_RDWR);
	if (IS_ERR(file)) {
		kfree(worker);
		return file;
	}
	worker->ctx = svmdev_context_get(ctx);
	worker->mmu.blocks = RB_ROOT;
	svmdev_refusals_init(&worker->refusals, ctx->shared.queue_count > 1);
	INIT_WORK(&worker->lose_work, svmdev_worker_lose_work);
	return file;
}

static int svmdev_worker_install(struct svmdev_worker *worker)
{
	struct svmdev_context *ctx = worker->ctx;

	guard(mutex)(&ctx->lock);
	if (ctx->ended)
		return -ENODEV;
	if (ctx->worker)
		return -EBUSY;

	worker->lost_event = svmdev_events_worker_created(&ctx->events);
	if (IS_ERR(worker->lost_event))
		return PTR_ERR(worker->lost_event);
	WRITE_ONCE(ctx->worker, worker);
	return 0;
}

/* Returns the new worker's descriptor. */
int svmdev_worker_create(struct svmdev_context *ctx)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;
	int err;

	if (fd < 0)
		return fd;

	file = svmdev_worker_open(ctx);
	if (IS_ERR(file)) {
		err = PTR_ERR(file);
		goto err_put_fd;
	}
	err = svmdev_worker_install(file->private_data);
	if (err)
		goto err_put_file;

	fd_install(fd, file);
	return fd;

err_put_file:
	fput(file);
err_put_fd:
	put_unused_fd(fd);
	return err;
}
