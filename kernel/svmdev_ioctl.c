// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The client's ioctls. Each checks its caller and its arguments, and other files do the work. */

#include <drm/drm_file.h>
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "svmdev_context.h"
#include "svmdev_drv.h"
#include "svmdev_ioctl.h"
#include "svmdev_place.h"
#include "svmdev_trace.h"
#include "svmdev_window.h"
#include "svmdev_worker.h"

static bool svmdev_aperture_is_valid(u64 start, u64 size)
{
	return PAGE_ALIGNED(start | size) && size && start > DRM_SVMDEV_WINDOW_START &&
	       start < SVMDEV_WINDOW_END && size < SVMDEV_WINDOW_END - start;
}

static bool svmdev_rings_are_valid(u32 stream_size, u32 command_size, u32 queue_count)
{
	return is_power_of_2(stream_size) && stream_size >= SZ_16K &&
	       stream_size <= DRM_SVMDEV_RING_SIZE_MAX && PAGE_ALIGNED(command_size) &&
	       command_size <= queue_count * DRM_SVMDEV_RING_SIZE_MAX;
}

static int svmdev_ioctl_context_init(struct drm_device *drm, void *data, struct drm_file *file)
{
	const struct drm_svmdev_context_init *args = data;

	if (args->flags || args->extra_queues >= DRM_SVMDEV_QUEUES_MAX ||
	    !svmdev_aperture_is_valid(args->aperture_start, args->aperture_size) ||
	    !svmdev_rings_are_valid(args->stream_size, args->command_size, args->extra_queues + 1))
		return -EINVAL;
	return svmdev_context_create(file, args);
}

static int svmdev_ioctl_worker_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	struct drm_svmdev_worker_create *args = data;
	int fd;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags)
		return -EINVAL;

	fd = svmdev_worker_create(ctx);
	if (fd < 0)
		return fd;
	args->fd = fd;
	return 0;
}

static int svmdev_ioctl_doorbell(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	struct drm_svmdev_doorbell *args = data;
	const struct drm_svmdev_control *control;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (!svmdev_shared_check_queue(&ctx->shared, &args->queue) || !args->flags ||
	    args->flags & ~(DRM_SVMDEV_DOORBELL_WAKE | DRM_SVMDEV_DOORBELL_LOG))
		return -EINVAL;

	atomic64_inc(&ctx->counters.doorbells);
	control = svmdev_shared_control(&ctx->shared, args->queue);
	trace_svmdev_doorbell(ctx->id, READ_ONCE(control->submitted), args->flags, args->queue);
	if (args->flags & DRM_SVMDEV_DOORBELL_LOG)
		svmdev_stream_drain(&ctx->stream);
	if (args->flags & DRM_SVMDEV_DOORBELL_WAKE) {
		svmdev_events_update(&ctx->events, args->queue);
		wake_up_all(&ctx->doorbells[args->queue]);
	}
	return 0;
}

static int svmdev_ioctl_wait(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	struct drm_svmdev_wait *args = data;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags || !svmdev_shared_check_queue(&ctx->shared, &args->queue))
		return -EINVAL;
	return svmdev_events_wait(&ctx->events, args->queue, args->seqno, args->deadline_ns);
}

static int svmdev_ioctl_notify(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	struct drm_svmdev_notify *args = data;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags || !svmdev_shared_check_queue(&ctx->shared, &args->queue))
		return -EINVAL;
	return svmdev_events_notify(&ctx->events, args->queue, args->seqno, args->user_data);
}

static int svmdev_ioctl_reset(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	const struct drm_svmdev_reset *args = data;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->pad ||
	    (args->reason != DRM_SVMDEV_LOSS_CLOSED && args->reason != DRM_SVMDEV_LOSS_TIMEOUT))
		return -EINVAL;
	svmdev_context_reset(ctx, args->reason);
	return 0;
}

static int svmdev_ioctl_counters(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	svmdev_context_read_counters(ctx, data);
	return 0;
}

static int svmdev_ioctl_snapshot(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	const struct drm_svmdev_snapshot *args = data;
	int err = 0;
	u8 *states;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags || !args->count || args->count > DRM_SVMDEV_SNAPSHOT_PAGES_MAX ||
	    !PAGE_ALIGNED(args->start) || args->start >= SVMDEV_WINDOW_END)
		return -EINVAL;

	states = kzalloc(args->count, GFP_KERNEL);
	if (!states)
		return -ENOMEM;
	svmdev_mirror_snapshot(&ctx->mirror, args->start, args->start + args->count * PAGE_SIZE,
			       states);
	if (copy_to_user(u64_to_user_ptr(args->states), states, args->count))
		err = -EFAULT;
	kfree(states);
	return err;
}

static int svmdev_ioctl_address_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_svmdev_address_info *args = data;

	args->window_end = SVMDEV_WINDOW_END;
	args->page_size = PAGE_SIZE;
	args->address_bits = order_base_2(SVMDEV_WINDOW_END);
	return 0;
}

static int svmdev_ioctl_vram_info(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_vram *vram = to_svmdev(drm)->vram;
	struct drm_svmdev_vram_info *args = data;

	args->size = vram ? vram->size << PAGE_SHIFT : 0;
	args->used = vram ? READ_ONCE(vram->used) << PAGE_SHIFT : 0;
	args->device = to_svmdev(drm)->number;
	return 0;
}

/* Checks that the whole range is mapped, and sets @span to the pages that it touches. */
static int svmdev_check_range(u64 start, u64 size, struct svmdev_span *span)
{
	VMA_ITERATOR(vmi, current->mm, start);
	struct vm_area_struct *vma;
	u64 end;

	if (check_add_overflow(start, size, &end) || end > SVMDEV_WINDOW_END)
		return -EINVAL;
	*span = svmdev_span_of_bytes(start, end);
	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	while (start < end && (vma = vma_next(&vmi)) && vma->vm_start <= start)
		start = vma->vm_end;
	mmap_read_unlock(current->mm);
	return start < end ? -EFAULT : 0;
}

static int svmdev_ioctl_migrate(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	const struct drm_svmdev_migrate *args = data;
	struct svmdev_span span;
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags || args->place > DRM_SVMDEV_PLACE_VRAM)
		return -EINVAL;
	err = svmdev_check_range(args->start, args->size, &span);
	if (err || !args->size || !ctx->sdev->vram)
		return err;
	return svmdev_place_migrate(ctx, span, args->place);
}

static int svmdev_ioctl_advise(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	const struct drm_svmdev_advise *args = data;
	struct svmdev_span span;
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags || args->advice > DRM_SVMDEV_ADVICE_ON_FAULT)
		return -EINVAL;
	err = svmdev_check_range(args->start, args->size, &span);
	if (err || !args->size || !ctx->sdev->vram)
		return err;
	return svmdev_place_advise(ctx, span, args->advice);
}

static int svmdev_ioctl_locate(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	struct drm_svmdev_locate *args = data;
	struct svmdev_span span;
	int err;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags || args->pad)
		return -EINVAL;
	args->in_vram = 0;
	args->devices = 0;
	err = svmdev_check_range(args->start, args->size, &span);
	if (err || !args->size || !ctx->sdev->vram)
		return err;
	return svmdev_place_locate(ctx, span, args);
}

static int svmdev_ioctl_log(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of_caller(file);
	const struct drm_svmdev_log *args = data;

	if (IS_ERR(ctx))
		return PTR_ERR(ctx);
	if (args->flags & ~DRM_SVMDEV_RECORD_CUT || args->length > DRM_SVMDEV_RECORD_LENGTH_MAX)
		return -EINVAL;
	return svmdev_stream_log_check(&ctx->stream, args);
}

const struct drm_ioctl_desc svmdev_ioctls[] = {
	DRM_IOCTL_DEF_DRV(SVMDEV_CONTEXT_INIT, svmdev_ioctl_context_init, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_WORKER_CREATE, svmdev_ioctl_worker_create, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_DOORBELL, svmdev_ioctl_doorbell, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_WAIT, svmdev_ioctl_wait, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_NOTIFY, svmdev_ioctl_notify, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_RESET, svmdev_ioctl_reset, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_COUNTERS, svmdev_ioctl_counters, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_SNAPSHOT, svmdev_ioctl_snapshot, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_VRAM_INFO, svmdev_ioctl_vram_info, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_MIGRATE, svmdev_ioctl_migrate, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_ADVISE, svmdev_ioctl_advise, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_LOCATE, svmdev_ioctl_locate, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_LOG, svmdev_ioctl_log, 0),
	DRM_IOCTL_DEF_DRV(SVMDEV_ADDRESS_INFO, svmdev_ioctl_address_info, 0),
};
