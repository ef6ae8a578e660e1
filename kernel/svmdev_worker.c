// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creates a worker's descriptor, attaches a process to it, and handles the loss of that process. */

#include <linux/anon_inodes.h>
#include <linux/cleanup.h>
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/sched/coredump.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "svmdev_context.h"
#include "svmdev_drv.h"
#include "svmdev_trace.h"
#include "svmdev_window.h"
#include "svmdev_worker.h"

bool svmdev_worker_is_lost(const struct svmdev_worker *worker)
{
	return READ_ONCE(worker->ctx->worker) != worker;
}

/*
 * A worker that exits or faults may only be reacting to its client's death, or to an access that
 * the driver refused. Returns that cause if there is one.
 */
static struct svmdev_loss svmdev_worker_root_cause(struct svmdev_worker *worker,
						   struct svmdev_loss loss)
{
	if (loss.reason != DRM_SVMDEV_LOSS_EXITED && !svmdev_loss_is_fault(loss.reason))
		return loss;
	if (svmdev_mirror_is_dying(&worker->ctx->mirror))
		return (struct svmdev_loss){ .reason = DRM_SVMDEV_LOSS_CLOSED };
	return svmdev_refusals_explain_loss(&worker->refusals, loss);
}

/* Spares a process that has called exec: it is no longer the worker, and may have privileges. */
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

/*
 * Kills the context's current worker and takes away its access. The event is sent last, so that the
 * client sees it only after the MMU is empty and the log is written.
 */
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

void svmdev_worker_lose(struct svmdev_worker *worker, struct svmdev_loss loss)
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
int svmdev_worker_claim(struct file *file)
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
	/* Whoever maps the command ring drives the device, so the driver must know whom to kill. */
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
 * Linux keeps dumpability per task, and it is the same for all tasks of an address space. So ask
 * any thread of @pid that still runs in @mm. If all have exited or called exec, assume that the
 * process is not dumpable.
 */
static bool svmdev_process_is_dumpable(struct pid *pid, const struct mm_struct *mm)
{
	struct task_struct *leader, *thread;

	guard(rcu)();
	leader = pid_task(pid, PIDTYPE_TGID);
	if (!leader)
		return false;
	for_each_thread(leader, thread) {
		/* An exec changes the address space and dumpability under this lock. */
		guard(task_lock)(thread);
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

/* Whether another process of the same user could reach the client's memory through the caller. */
static bool svmdev_worker_is_exposed(const struct svmdev_worker *worker)
{
	return svmdev_task_is_dumpable(current) ||
	       (current->ptrace && !svmdev_client_is_dumpable(worker->ctx));
}

int svmdev_worker_attach(struct svmdev_worker *worker)
{
	int err;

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

/* Each window holds a reference to the file, so both are unmapped by now. */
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
