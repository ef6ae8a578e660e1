// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The windows: two VM_PFNMAP mappings, below and above the aperture, through which a worker sees
 * its client's memory.
 */

#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "svmdev_context.h"
#include "svmdev_fault.h"
#include "svmdev_trace.h"
#include "svmdev_window.h"
#include "svmdev_worker.h"

/* How long a debugger's access may wait for the client's mmap lock. */
#define SVMDEV_ACCESS_TIMEOUT HZ

static unsigned long svmdev_window_start(const struct svmdev_context *ctx, int window)
{
	return window ? ctx->aperture_end : DRM_SVMDEV_WINDOW_START;
}

static unsigned long svmdev_window_end(const struct svmdev_context *ctx, int window)
{
	return window ? SVMDEV_WINDOW_END : ctx->aperture_start;
}

/* Runs with no mmap lock, because the client's must not nest in the worker's. */
static long svmdev_window_serve(struct svmdev_worker *worker, struct svmdev_fault *fault,
				const struct vm_fault *vmf)
{
	struct svmdev_context *ctx = worker->ctx;
	long ret;

	atomic64_inc(&ctx->counters.faults);
	ret = svmdev_fault_resolve(ctx, &worker->mmu, fault);
	trace_svmdev_fault(ctx->id, vmf->real_address, fault->write, max(ret, 0), fault->refusal);
	if (ret > 0)
		atomic64_add(ret, &ctx->counters.pages_mapped);
	/* A fault in a system call raises no signal, so the worker will not report it. */
	if (fault->refusal && vmf->flags & FAULT_FLAG_USER) {
		struct svmdev_loss cause = {
			.address = vmf->real_address,
			.reason = fault->refusal,
			.flags = fault->write ? DRM_SVMDEV_FAULT_WRITE : 0,
		};

		return svmdev_refusals_add(&worker->refusals, cause) ?: ret;
	}
	return ret;
}

static vm_fault_t svmdev_window_fault(struct vm_fault *vmf)
{
	const unsigned int mode = FAULT_FLAG_ALLOW_RETRY | FAULT_FLAG_RETRY_NOWAIT |
				  FAULT_FLAG_REMOTE | FAULT_FLAG_VMA_LOCK;
	struct svmdev_worker *worker = vmf->vma->vm_private_data;
	struct mm_struct *mm = vmf->vma->vm_mm;
	struct svmdev_fault fault = {
		.address = vmf->address,
		.write = vmf->flags & FAULT_FLAG_WRITE,
	};
	struct file *file;
	long ret;

	/* Serve only the worker's own faults, and only those that may drop its mmap lock. */
	if ((vmf->flags & mode) != FAULT_FLAG_ALLOW_RETRY ||
	    !svmdev_mirror_is_attached(&worker->ctx->mirror, &worker->mmu))
		return VM_FAULT_SIGBUS;

	ret = svmdev_mmu_prepare(mm, &fault);
	if (ret)
		return vmf_error(ret);

	file = get_file(vmf->vma->vm_file);
	mmap_read_unlock(mm);
	ret = svmdev_window_serve(worker, &fault, vmf);
	kfree(fault.spare_block);
	fput(file);

	/*
	 * VM_FAULT_RETRY tells the caller that the mmap lock was dropped. With an error it expects
	 * the lock to be held, so take it again. The VMA may be gone, but the caller no longer uses
	 * it.
	 */
	if (ret >= 0 || ret == -EINTR || mmap_read_lock_killable(mm))
		return VM_FAULT_RETRY;
	return vmf_error(ret);
}

/* Without VM_FAULT_NOPAGE the core would make the entry writable itself. */
static vm_fault_t svmdev_window_mkwrite(struct vm_fault *vmf)
{
	return svmdev_window_fault(vmf) | VM_FAULT_NOPAGE;
}

/* The caller holds the worker's mmap lock. Waiting for the client's could deadlock, so poll it. */
static struct page *svmdev_window_get_page(struct mm_struct *client, unsigned long address,
					   bool write)
{
	unsigned long deadline = jiffies + SVMDEV_ACCESS_TIMEOUT;
	struct page *page;
	long count;

	while (!mmap_read_trylock(client)) {
		if (fatal_signal_pending(current) || time_after(jiffies, deadline))
			return NULL;
		schedule_timeout_killable(1);
	}
	count = get_user_pages_remote(client, address, 1, write ? FOLL_WRITE : 0, &page, NULL);
	mmap_read_unlock(client);
	return count == 1 ? page : NULL;
}

/* Lets a debugger of the worker read and write the client's memory, up to a page in each call. */
static int svmdev_window_access(struct vm_area_struct *vma, unsigned long address, void *buffer,
				int size, int write)
{
	struct svmdev_worker *worker = vma->vm_private_data;
	struct mm_struct *client = worker->ctx->mirror.mm;
	unsigned long offset = offset_in_page(address);
	struct page *page;

	if (!svmdev_worker_is_debuggable(worker) || !mmget_not_zero(client))
		return -EACCES;
	page = svmdev_window_get_page(client, address, write);
	mmput_async(client);
	if (!page)
		return -EFAULT;

	size = min_t(int, size, PAGE_SIZE - offset);
	if (write) {
		memcpy_to_page(page, offset, buffer, size);
		set_page_dirty_lock(page);
	} else {
		memcpy_from_page(buffer, page, offset, size);
	}
	put_page(page);
	return size;
}

static int svmdev_window_may_split(struct vm_area_struct *vma, unsigned long address)
{
	return -EINVAL;
}

static int svmdev_window_mremap(struct vm_area_struct *vma)
{
	return -EINVAL;
}

static int svmdev_window_mprotect(struct vm_area_struct *vma, unsigned long start,
				  unsigned long end, unsigned long flags)
{
	return -EACCES;
}

static const struct vm_operations_struct svmdev_window_ops = {
	.fault = svmdev_window_fault,
	.pfn_mkwrite = svmdev_window_mkwrite,
	.access = svmdev_window_access,
	.may_split = svmdev_window_may_split,
	.mremap = svmdev_window_mremap,
	.mprotect = svmdev_window_mprotect,
};

int svmdev_window_mmap(struct svmdev_worker *worker, struct vm_area_struct *vma)
{
	const struct svmdev_context *ctx = worker->ctx;
	int window = vma->vm_start >= ctx->aperture_end;

	if (vma->vm_start != svmdev_window_start(ctx, window) ||
	    vma->vm_end != svmdev_window_end(ctx, window) ||
	    vma->vm_pgoff != vma->vm_start >> PAGE_SHIFT ||
	    (vma->vm_flags & (VM_ACCESS_FLAGS | VM_SHARED)) != (VM_READ | VM_WRITE | VM_SHARED))
		return -EINVAL;

	vm_flags_mod(vma, VM_PFNMAP | VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP,
		     VM_MAYEXEC);
	vma->vm_ops = &svmdev_window_ops;
	vma->vm_private_data = worker;
	return 0;
}

static bool svmdev_windows_overlap(const struct svmdev_context *ctx,
				   const struct mmu_notifier_range *range)
{
	for (int i = 0; i < SVMDEV_WINDOWS; i++)
		if (range->start < svmdev_window_end(ctx, i) &&
		    range->end > svmdev_window_start(ctx, i))
			return true;
	return false;
}

/*
 * Detaches the MMU when a window is unmapped or the worker exits. vm_ops->close would be too late,
 * because munmap() frees the window's page tables before it calls that.
 */
static bool svmdev_windows_invalidate(struct mmu_interval_notifier *notifier,
				      const struct mmu_notifier_range *range, unsigned long seq)
{
	struct svmdev_worker *worker = container_of(notifier, struct svmdev_worker, notifier);
	struct svmdev_mirror *mirror = &worker->ctx->mirror;

	/* The mirror's own zaps arrive here too, as MMU_NOTIFY_CLEAR and under its lock. */
	if (range->event != MMU_NOTIFY_UNMAP && range->event != MMU_NOTIFY_RELEASE)
		return true;
	if (!svmdev_windows_overlap(worker->ctx, range))
		return true;
	/*
	 * Only the OOM reaper cannot block. It skips VM_PFNMAP mappings, so it has found a mapping
	 * that replaced a window. Let it go on once the MMU is detached.
	 */
	if (!mmu_notifier_range_blockable(range))
		return !svmdev_mirror_is_attached(mirror, &worker->mmu);

	if (svmdev_mirror_detach(mirror, &worker->mmu))
		svmdev_worker_lose_async(worker);
	return true;
}

static const struct mmu_interval_notifier_ops svmdev_windows_notifier_ops = {
	.invalidate = svmdev_windows_invalidate,
};

/* Makes the caller's address space a worker's, and watches for the end of its windows. */
int svmdev_windows_watch(struct svmdev_worker *worker)
{
	int err = svmdev_role_take(&worker->role, worker->mm, SVMDEV_ROLE_WORKER);

	if (err)
		return err;

	err = mmu_interval_notifier_insert(&worker->notifier, worker->mm, 0, ULONG_MAX,
					   &svmdev_windows_notifier_ops);
	if (err) {
		svmdev_role_drop(&worker->role);
		return err;
	}
	/* Linux defers an insertion during an invalidation. Wait, or a munmap() could be missed. */
	mmu_interval_read_begin(&worker->notifier);
	return 0;
}

void svmdev_windows_unwatch(struct svmdev_worker *worker)
{
	mmu_interval_notifier_remove(&worker->notifier);
	svmdev_role_drop(&worker->role);
}

/* Hands the worker's windows to its MMU, which must be attached before the mmap lock is dropped. */
int svmdev_windows_find(struct svmdev_worker *worker)
{
	mmap_assert_locked(worker->mm);
	for (int i = 0; i < SVMDEV_WINDOWS; i++) {
		struct vm_area_struct *vma =
			vma_lookup(worker->mm, svmdev_window_start(worker->ctx, i));

		if (!vma || vma->vm_ops != &svmdev_window_ops || vma->vm_private_data != worker)
			return -EINVAL;
		worker->mmu.windows[i] = vma;
	}
	return 0;
}
