// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Allocates and maps the memory that client and worker share: the control pages and two rings. */

#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "svmdev_shared.h"

static_assert(DRM_SVMDEV_CONTROL_SIZE == PAGE_SIZE, "svmdev needs pages of 4 KiB");
static_assert(sizeof(struct drm_svmdev_control) <= DRM_SVMDEV_CONTROL_STRIDE);

/* @args has been checked. */
int svmdev_shared_init(struct svmdev_shared *shared, const struct drm_svmdev_context_init *args)
{
	shared->queue_count = args->extra_queues + 1;
	shared->stream_size = args->stream_size;
	shared->kernel_size =
		PAGE_ALIGN(shared->queue_count * DRM_SVMDEV_CONTROL_STRIDE) + args->stream_size;
	shared->size = shared->kernel_size + args->command_size;
	xa_init_flags(&shared->command_pages, XA_FLAGS_ACCOUNT);
	shared->control = __vmalloc(shared->kernel_size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	return shared->control ? 0 : -ENOMEM;
}

void svmdev_shared_fini(struct svmdev_shared *shared)
{
	unsigned long index;
	struct page *page;

	xa_for_each(&shared->command_pages, index, page)
		put_page(page);
	xa_destroy(&shared->command_pages);
	vfree(shared->control);
}

size_t svmdev_shared_resident_size(const struct svmdev_shared *shared)
{
	return shared->kernel_size + atomic_read(&shared->command_page_count) * PAGE_SIZE;
}

/* Allocates the page at its first touch. It then stays until the context is freed. */
static struct page *svmdev_shared_command_page(struct svmdev_shared *shared, pgoff_t index)
{
	struct page *page = xa_load(&shared->command_pages, index), *old;

	if (page)
		return page;
	page = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	if (!page)
		return NULL;

	/* Client and worker may fault on the page at the same time. */
	old = xa_cmpxchg(&shared->command_pages, index, NULL, page, GFP_KERNEL_ACCOUNT);
	if (old) {
		put_page(page);
		return xa_is_err(old) ? NULL : old;
	}
	atomic_inc(&shared->command_page_count);
	return page;
}

/* drm_dev_unplug() zaps the client's mapping. Faults still succeed, so the client survives that. */
static vm_fault_t svmdev_shared_fault(struct vm_fault *vmf)
{
	struct svmdev_shared *shared = vmf->vma->vm_private_data;

	if (vmf->pgoff >= shared->size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;
	if (vmf->pgoff < shared->kernel_size >> PAGE_SHIFT)
		vmf->page = vmalloc_to_page((void *)shared->control + (vmf->pgoff << PAGE_SHIFT));
	else
		vmf->page = svmdev_shared_command_page(shared, vmf->pgoff);
	if (!vmf->page)
		return VM_FAULT_OOM;
	get_page(vmf->page);
	return 0;
}

static void svmdev_shared_client_open(struct vm_area_struct *vma)
{
	struct svmdev_shared *shared = vma->vm_private_data;

	atomic_inc(&shared->client_mappings);
}

static void svmdev_shared_client_close(struct vm_area_struct *vma)
{
	struct svmdev_shared *shared = vma->vm_private_data;

	atomic_dec(&shared->client_mappings);
}

static const struct vm_operations_struct svmdev_shared_client_ops = {
	.open = svmdev_shared_client_open,
	.close = svmdev_shared_client_close,
	.fault = svmdev_shared_fault,
};

static const struct vm_operations_struct svmdev_shared_worker_ops = {
	.fault = svmdev_shared_fault,
};

static int svmdev_shared_mmap(struct svmdev_shared *shared, struct vm_area_struct *vma,
			      const struct vm_operations_struct *ops)
{
	if (vma->vm_pgoff != DRM_SVMDEV_SHARED_OFFSET >> PAGE_SHIFT ||
	    vma->vm_end - vma->vm_start != shared->size ||
	    (vma->vm_flags & (VM_SHARED | VM_EXEC)) != VM_SHARED)
		return -EINVAL;

	/* A forked child must not inherit the command ring. VM_IO makes MADV_DOFORK fail. */
	vm_flags_mod(vma, VM_IO | VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP, VM_MAYEXEC);
	vma->vm_private_data = shared;
	vma->vm_ops = ops;
	if (ops->open)
		ops->open(vma);
	return 0;
}

int svmdev_shared_mmap_client(struct svmdev_shared *shared, struct vm_area_struct *vma)
{
	return svmdev_shared_mmap(shared, vma, &svmdev_shared_client_ops);
}

int svmdev_shared_mmap_worker(struct svmdev_shared *shared, struct vm_area_struct *vma)
{
	return svmdev_shared_mmap(shared, vma, &svmdev_shared_worker_ops);
}

/* Copies from the stream ring, wrapping at its end. @size must not exceed the ring's size. */
void svmdev_shared_read_stream(const struct svmdev_shared *shared, u64 position, void *to,
			       size_t size)
{
	const void *ring = (void *)shared->control + shared->kernel_size - shared->stream_size;
	size_t offset = position & (shared->stream_size - 1);
	size_t first = min(size, shared->stream_size - offset);

	memcpy(to, ring + offset, first);
	memcpy(to + first, ring, size - first);
}

void svmdev_shared_read_running(const struct svmdev_shared *shared, u32 queue,
				char name[DRM_SVMDEV_NAME_SIZE + 1])
{
	memcpy(name, svmdev_shared_control(shared, queue)->running, DRM_SVMDEV_NAME_SIZE);
	name[DRM_SVMDEV_NAME_SIZE] = '\0';
}

struct svmdev_progress svmdev_queue_progress(const struct svmdev_shared *shared, u32 queue)
{
	const struct drm_svmdev_control *control = svmdev_shared_control(shared, queue);
	struct svmdev_progress progress;

	/* Read this first, so that a busy queue never shows more completed than submitted. */
	progress.completed = smp_load_acquire(&control->completed);
	progress.submitted = READ_ONCE(control->submitted);
	return progress;
}

struct svmdev_progress svmdev_total_progress(const struct svmdev_shared *shared)
{
	struct svmdev_progress total = {};

	for (u32 queue = 0; queue < shared->queue_count; queue++) {
		struct svmdev_progress progress = svmdev_queue_progress(shared, queue);

		total.submitted += progress.submitted;
		total.completed += progress.completed;
	}
	return total;
}
