// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Creates, ends and frees contexts. A context ends with its client or its device, and is freed when
 * the last file that refers to it is released.
 */

#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <linux/cleanup.h>
#include <linux/slab.h>

#include "svmdev_context.h"
#include "svmdev_drv.h"
#include "svmdev_worker.h"

/* Returns NULL until the file has a context. */
struct svmdev_context *svmdev_context_of(struct drm_file *file)
{
	/* Pairs with the release in svmdev_context_publish(). */
	return smp_load_acquire(&file->driver_priv);
}

/* Returns the file's context if it is the caller's and has not ended. */
struct svmdev_context *svmdev_context_of_caller(struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of(file);

	if (!ctx)
		return ERR_PTR(-ENXIO);
	if (ctx->mirror.mm != current->mm)
		return ERR_PTR(-EPERM);
	return READ_ONCE(ctx->ended) ? ERR_PTR(-ENODEV) : ctx;
}

static void svmdev_context_free(struct kref *ref)
{
	struct svmdev_context *ctx = container_of(ref, struct svmdev_context, ref);

	cancel_work_sync(&ctx->end_work);
	svmdev_stream_fini(&ctx->stream);
	/* After a second CONTEXT_INIT on a file, the id belongs to the first context. Keep it. */
	scoped_guard(mutex, &ctx->sdev->lock)
		xa_cmpxchg(&ctx->sdev->contexts, ctx->id, ctx, NULL, 0);
	svmdev_lru_fini(&ctx->lru);
	svmdev_advice_fini(&ctx->advice);
	svmdev_mirror_fini(&ctx->mirror);
	svmdev_shared_fini(&ctx->shared);
	mutex_destroy(&ctx->lock);
	put_pid(ctx->pid);
	drm_dev_put(&ctx->sdev->drm);
	kfree(ctx);
}

struct svmdev_context *svmdev_context_get(struct svmdev_context *ctx)
{
	kref_get(&ctx->ref);
	return ctx;
}

void svmdev_context_put(struct svmdev_context *ctx)
{
	kref_put(&ctx->ref, svmdev_context_free);
}

/*
 * Returns the context after @last, or the first for NULL, with a reference. Drops the reference to
 * @last. Returns NULL after the last context.
 */
struct svmdev_context *svmdev_context_next(struct svmdev_device *sdev, struct svmdev_context *last)
{
	unsigned long id = last ? last->id + 1 : 0;
	struct svmdev_context *ctx;

	if (last)
		svmdev_context_put(last);
	guard(mutex)(&sdev->lock);
	xa_for_each_start(&sdev->contexts, id, ctx, id)
		if (kref_get_unless_zero(&ctx->ref))
			return ctx;
	return NULL;
}

static void svmdev_context_reset_locked(struct svmdev_context *ctx, u32 reason)
{
	if (ctx->worker)
		svmdev_worker_lose_locked(ctx->worker, (struct svmdev_loss){ .reason = reason });
}

void svmdev_context_reset(struct svmdev_context *ctx, u32 reason)
{
	guard(mutex)(&ctx->lock);
	svmdev_context_reset_locked(ctx, reason);
}

/*
 * Kills the worker and stops the mirror. It may be called more than once. Whichever call returns,
 * the worker is lost and the context no longer uses the client's drm_file.
 */
void svmdev_context_end(struct svmdev_context *ctx, u32 reason)
{
	bool first;

	mutex_lock(&ctx->lock);
	first = !ctx->ended;
	WRITE_ONCE(ctx->ended, true);
	svmdev_context_reset_locked(ctx, reason);
	svmdev_stream_drain(&ctx->stream);
	svmdev_events_close(&ctx->events);
	mutex_unlock(&ctx->lock);

	if (first)
		svmdev_mirror_stop(&ctx->mirror);
}

static void svmdev_context_end_work(struct work_struct *work)
{
	struct svmdev_context *ctx = container_of(work, struct svmdev_context, end_work);

	/* Unblock the OOM reaper first, because whoever holds ctx->lock may wait for memory. */
	svmdev_mirror_empty(&ctx->mirror);
	svmdev_context_end(ctx, DRM_SVMDEV_LOSS_CLOSED);
}

void svmdev_context_end_async(struct svmdev_context *ctx)
{
	queue_work(ctx->sdev->teardown, &ctx->end_work);
}

static struct svmdev_context *svmdev_context_alloc(struct drm_file *file,
						   const struct drm_svmdev_context_init *args)
{
	struct svmdev_context *ctx = kzalloc_obj(*ctx, GFP_KERNEL_ACCOUNT);
	struct svmdev_device *sdev = to_svmdev(file->minor->dev);

	if (!ctx)
		return NULL;
	if (svmdev_shared_init(&ctx->shared, args))
		goto err_free;
	if (svmdev_stream_init(&ctx->stream, &ctx->shared, &sdev->log))
		goto err_free_shared;

	kref_init(&ctx->ref);
	drm_dev_get(&sdev->drm);
	ctx->sdev = sdev;
	ctx->id = file->client_id;
	ctx->pid = get_pid(task_tgid(current));
	ctx->fd_table = current->files;
	ctx->aperture_start = args->aperture_start;
	ctx->aperture_end = args->aperture_start + args->aperture_size;
	mutex_init(&ctx->lock);
	INIT_WORK(&ctx->end_work, svmdev_context_end_work);
	for (u32 queue = 0; queue < ctx->shared.queue_count; queue++)
		init_waitqueue_head(&ctx->doorbells[queue]);
	svmdev_mirror_init(&ctx->mirror);
	svmdev_advice_init(&ctx->advice);
	svmdev_lru_init(&ctx->lru, sdev->vram);
	svmdev_events_init(&ctx->events, &ctx->shared, file);
	return ctx;

err_free_shared:
	svmdev_shared_fini(&ctx->shared);
err_free:
	kfree(ctx);
	return NULL;
}

static int svmdev_context_check_limits(struct svmdev_device *sdev, kuid_t user)
{
	unsigned int of_device = 0, of_user = 0;
	struct svmdev_context *ctx;
	unsigned long id;

	lockdep_assert_held(&sdev->lock);
	xa_for_each(&sdev->contexts, id, ctx) {
		of_device++;
		of_user += uid_eq(ctx->stream.author.uid, user);
	}
	if (of_user >= DRM_SVMDEV_USER_CONTEXTS_MAX)
		return -EDQUOT;
	return of_device >= DRM_SVMDEV_CONTEXTS_MAX ? -ENOSPC : 0;
}

static int svmdev_context_publish(struct svmdev_context *ctx, struct drm_file *file)
{
	struct svmdev_device *sdev = ctx->sdev;
	int err;

	guard(mutex)(&sdev->lock);
	if (sdev->unplugged)
		return -ENODEV;
	if (file->driver_priv)
		return -EEXIST;
	err = svmdev_context_check_limits(sdev, ctx->stream.author.uid);
	if (err)
		return err;
	err = xa_insert(&sdev->contexts, ctx->id, ctx, GFP_KERNEL);
	if (err)
		return err;

	svmdev_events_set_space(file);
	/* Pairs with the acquire in svmdev_context_of(). */
	smp_store_release(&file->driver_priv, ctx);
	return 0;
}

/* Makes the caller the client of @file. @args has been checked. */
int svmdev_context_create(struct drm_file *file, const struct drm_svmdev_context_init *args)
{
	struct svmdev_context *ctx = svmdev_context_alloc(file, args);
	int err;

	if (!ctx)
		return -ENOMEM;

	err = svmdev_mirror_start(&ctx->mirror);
	if (err)
		goto err_put;
	err = svmdev_context_publish(ctx, file);
	if (err)
		goto err_end;
	return 0;

err_end:
	svmdev_context_end(ctx, DRM_SVMDEV_LOSS_CLOSED);
err_put:
	svmdev_context_put(ctx);
	return err;
}

void svmdev_context_unplug_all(struct svmdev_device *sdev)
{
	struct svmdev_context *ctx = NULL;

	scoped_guard(mutex, &sdev->lock)
		sdev->unplugged = true;
	while ((ctx = svmdev_context_next(sdev, ctx)))
		svmdev_context_end(ctx, DRM_SVMDEV_LOSS_UNPLUGGED);
}

void svmdev_context_drain_all(struct svmdev_device *sdev)
{
	struct svmdev_context *ctx = NULL;

	while ((ctx = svmdev_context_next(sdev, ctx)))
		svmdev_stream_drain(&ctx->stream);
}

void svmdev_context_read_counters(struct svmdev_context *ctx, struct drm_svmdev_counters *counters)
{
	counters->faults = atomic64_read(&ctx->counters.faults);
	counters->pages_mapped = atomic64_read(&ctx->counters.pages_mapped);
	counters->invalidations = atomic64_read(&ctx->counters.invalidations);
	counters->doorbells = atomic64_read(&ctx->counters.doorbells);
	counters->resets = atomic64_read(&ctx->counters.resets);
	counters->pages_to_vram = atomic64_read(&ctx->counters.pages_to_vram);
	counters->pages_to_ram = atomic64_read(&ctx->counters.pages_to_ram);
	counters->pages_evicted = atomic64_read(&ctx->counters.pages_evicted);
	counters->cpu_faults = atomic64_read(&ctx->counters.cpu_faults);
	counters->bounces = atomic64_read(&ctx->counters.bounces);
	counters->pages_from_peers = atomic64_read(&ctx->counters.pages_from_peers);
	counters->pages_to_peers = atomic64_read(&ctx->counters.pages_to_peers);
}
