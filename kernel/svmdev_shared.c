// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The control page and the two rings. */

#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "svmdev_shared.h"

static_assert(DRM_SVMDEV_CONTROL_SIZE == PAGE_SIZE);
static_assert(sizeof(struct drm_svmdev_control) <= DRM_SVMDEV_CONTROL_SIZE);

int svmdev_shared_init(struct svmdev_shared *shared, u32 stream_size, u32 command_size)
{
	shared->stream_size = stream_size;
	shared->size = DRM_SVMDEV_CONTROL_SIZE + stream_size + command_size;
	shared->control = __vmalloc(shared->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO);
	return shared->control ? 0 : -ENOMEM;
}

void svmdev_shared_fini(struct svmdev_shared *shared)
{
	vfree(shared->control);
}

/* Unplugging empties the client's mapping. Faulting the pages back in lets the client live on. */
static vm_fault_t svmdev_shared_fault(struct vm_fault *vmf)
{
	struct svmdev_shared *shared = vmf->vma->vm_private_data;

	if (vmf->pgoff >= shared->size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;
	vmf->page = vmalloc_to_page((void *)shared->control + (vmf->pgoff << PAGE_SHIFT));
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

	/* Whoever maps the command ring drives the device. VM_IO makes MADV_DOFORK fail. */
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

/* Any @position is safe. @size is at most the ring's. */
void svmdev_shared_read_stream(const struct svmdev_shared *shared, u64 position, void *to,
			       size_t size)
{
	const void *ring = (void *)shared->control + DRM_SVMDEV_CONTROL_SIZE;
	size_t offset = position & (shared->stream_size - 1);
	size_t first = min(size, shared->stream_size - offset);

	memcpy(to, ring + offset, first);
	memcpy(to + first, ring, size - first);
}

void svmdev_shared_read_running(const struct svmdev_shared *shared,
				char name[DRM_SVMDEV_NAME_SIZE + 1])
{
	memcpy(name, shared->control->running, DRM_SVMDEV_NAME_SIZE);
	name[DRM_SVMDEV_NAME_SIZE] = '\0';
}
