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
#include "svmdev_fault.h"
#include "svmdev_trace.h"
#include "svmdev_window.h"
#include "svmdev_worker.h"

static bool svmdev_worker_is_lost(const struct svmdev_worker *worker)
{
	return READ_ONCE(worker->ctx->worker) != worker;
}

void svmdev_worker_keep_refusal(struct svmdev_worker *worker, const struct svmdev_fault *fault,
				unsigned long address)
{
	guard(spinlock)(&worker->refusal_lock);
	if (worker->refusal.reason)
		return;
	worker->refusal.address = address;
	worker->refusal.reason = fault->refusal;
	worker->refusal.flags = fault->write ? DRM_SVMDEV_FAULT_WRITE : 0;
}

/* A worker that ends by itself often does so for a reason that the driver knows better. */
static struct svmdev_loss svmdev_worker_root_cause(struct svmdev_worker *worker,
						   struct svmdev_loss loss)
{
	if (loss.reason != DRM_SVMDEV_LOSS_EXITED && !svmdev_loss_is_fault(loss.reason))
		return loss;
	if (svmdev_mirror_is_dying(&worker->ctx->mirror))
		return (struct svmdev_loss){ .reason = DRM_SVMDEV_LOSS_CLOSED };

	guard(spinlock)(&worker->refusal_lock);
	return worker->refusal.reason ? worker->refusal : loss;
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
	wake_up_all(&ctx->doorbell);

	atomic64_inc(&ctx->counters.resets);
	trace_svmdev_worker_lost(ctx->id, &loss);
	svmdev_stream_harvest(&ctx->stream);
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

/* Whether another process of the user could reach the client through the caller. */
static bool svmdev_worker_is_exposed(const struct svmdev_worker *worker)
{
	return get_dumpable(worker->mm) == SUID_DUMP_USER ||
	       (current->ptrace && get_dumpable(worker->ctx->mirror.mm) != SUID_DUMP_USER);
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

static bool svmdev_worker_may_wake(const struct svmdev_worker *worker, const u64 *counter, u64 seen)
{
	return READ_ONCE(*counter) != seen || svmdev_worker_is_lost(worker);
}

static int svmdev_worker_sleep(struct svmdev_worker *worker,
			       const struct drm_svmdev_worker_sleep *args)
{
	struct svmdev_context *ctx = worker->ctx;
	const u64 *counter;
	int err;

	if (args->pad)
		return -EINVAL;
	if (args->counter == DRM_SVMDEV_COUNTER_SUBMITTED)
		counter = &ctx->shared.control->submitted;
	else if (args->counter == DRM_SVMDEV_COUNTER_STREAM_TAIL)
		counter = &ctx->shared.control->stream_tail;
	else
		return -EINVAL;

	svmdev_stream_harvest(&ctx->stream);
	err = wait_event_interruptible(ctx->doorbell,
				       svmdev_worker_may_wake(worker, counter, args->seen));
	return svmdev_worker_is_lost(worker) ? -EPIPE : err;
}

static void svmdev_worker_trace_launch(struct svmdev_context *ctx)
{
	char name[DRM_SVMDEV_NAME_SIZE + 1];

	svmdev_shared_read_running(&ctx->shared, name);
	/* The trace is text too. */
	for (char *c = name; *c; c++)
		if (!isascii(*c) || !isgraph(*c))
			*c = '?';
	trace_svmdev_launch(ctx->id, READ_ONCE(ctx->shared.control->completed), name);
}

static int svmdev_worker_signal(struct svmdev_worker *worker,
				const struct drm_svmdev_worker_signal *args)
{
	struct svmdev_context *ctx = worker->ctx;

	if (args->pad || !args->flags ||
	    args->flags & ~(DRM_SVMDEV_SIGNAL_COMPLETE | DRM_SVMDEV_SIGNAL_STREAM))
		return -EINVAL;

	if (args->flags & DRM_SVMDEV_SIGNAL_STREAM) {
		svmdev_stream_harvest(&ctx->stream);
		svmdev_events_send_stream(&ctx->events);
	}
	if (args->flags & DRM_SVMDEV_SIGNAL_COMPLETE) {
		if (trace_svmdev_launch_enabled())
			svmdev_worker_trace_launch(ctx);
		svmdev_events_update(&ctx->events);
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
	svmdev_worker_lose(worker, loss);
	return 0;
}

union svmdev_worker_args {
	struct drm_svmdev_worker_attach attach;
	struct drm_svmdev_worker_sleep sleep;
	struct drm_svmdev_worker_signal signal;
	struct drm_svmdev_worker_fault fault;
};

static long svmdev_worker_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct svmdev_worker *worker = file->private_data;
	unsigned int number = _IOC_NR(cmd) - DRM_COMMAND_BASE;
	union svmdev_worker_args args = {};
	int err;

	if (_IOC_TYPE(cmd) != DRM_IOCTL_BASE || _IOC_DIR(cmd) != _IOC_WRITE ||
	    number < DRM_SVMDEV_WORKER_ATTACH || number > DRM_SVMDEV_WORKER_FAULT)
		return -ENOTTY;
	err = svmdev_worker_claim(file);
	if (err)
		return err;
	if (svmdev_worker_is_lost(worker))
		return -EPIPE;
	/* As drm_ioctl() does, take a structure of any size. */
	if (copy_from_user(&args, (void __user *)arg, min_t(size_t, _IOC_SIZE(cmd), sizeof(args))))
		return -EFAULT;

	if (number == DRM_SVMDEV_WORKER_ATTACH)
		return svmdev_worker_attach(worker, &args.attach);
	if (!READ_ONCE(worker->pid))
		return -ENXIO;
	if (number == DRM_SVMDEV_WORKER_SLEEP)
		return svmdev_worker_sleep(worker, &args.sleep);
	if (number == DRM_SVMDEV_WORKER_SIGNAL)
		return svmdev_worker_signal(worker, &args.signal);
	return svmdev_worker_fault(worker, &args.fault);
}

/* Each window holds the file, so none is left. */
static int svmdev_worker_release(struct inode *inode, struct file *file)
{
	struct svmdev_worker *worker = file->private_data;

	svmdev_worker_exited(worker);
	if (worker->pid)
		svmdev_windows_unwatch(worker);
	cancel_work_sync(&worker->lose_work);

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
	struct svmdev_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL_ACCOUNT);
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
	spin_lock_init(&worker->refusal_lock);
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
