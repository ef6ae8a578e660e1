// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The views of a context, in debugfs and fdinfo, and what root can force on one. */

#include <drm/drm_file.h>
#include <drm/drm_print.h>
#include <linux/cleanup.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>

#include "svmdev_context.h"
#include "svmdev_debugfs.h"
#include "svmdev_drv.h"
#include "svmdev_inject.h"
#include "svmdev_log_file.h"
#include "svmdev_place.h"
#include "svmdev_worker.h"

struct svmdev_progress {
	u64 submitted;
	u64 completed;
};

static struct svmdev_progress svmdev_queue_progress(struct svmdev_context *ctx, u32 queue)
{
	const struct drm_svmdev_control *control = svmdev_shared_control(&ctx->shared, queue);
	struct svmdev_progress progress;

	/* Read this first, so that a busy queue never shows more completed than submitted. */
	progress.completed = smp_load_acquire(&control->completed);
	progress.submitted = READ_ONCE(control->submitted);
	return progress;
}

static struct svmdev_progress svmdev_total_progress(struct svmdev_context *ctx)
{
	struct svmdev_progress total = {};

	for (u32 queue = 0; queue < ctx->shared.queue_count; queue++) {
		struct svmdev_progress progress = svmdev_queue_progress(ctx, queue);

		total.submitted += progress.submitted;
		total.completed += progress.completed;
	}
	return total;
}

static void svmdev_show_used_queues(struct drm_printer *p, struct svmdev_context *ctx)
{
	for (u32 queue = 0; queue < ctx->shared.queue_count; queue++) {
		struct svmdev_progress progress = svmdev_queue_progress(ctx, queue);

		if (!progress.submitted)
			continue;
		drm_printf(p, "svmdev-queue%u-submitted:\t%llu\n", queue, progress.submitted);
		drm_printf(p, "svmdev-queue%u-completed:\t%llu\n", queue, progress.completed);
	}
}

void svmdev_show_fdinfo(struct drm_printer *p, struct drm_file *file)
{
	struct svmdev_context *ctx = svmdev_context_of(file);
	struct drm_svmdev_counters counters;
	struct svmdev_progress total;
	unsigned long vram_kib;

	if (!ctx)
		return;

	total = svmdev_total_progress(ctx);
	vram_kib = READ_ONCE(ctx->lru.pages) * (PAGE_SIZE / SZ_1K);
	svmdev_context_read_counters(ctx, &counters);
	drm_printf(p, "drm-total-memory:\t%zu KiB\n", ctx->shared.size / SZ_1K);
	drm_printf(p, "drm-resident-memory:\t%zu KiB\n",
		   svmdev_shared_resident_size(&ctx->shared) / SZ_1K);
	drm_printf(p, "drm-total-vram:\t%lu KiB\n", vram_kib);
	drm_printf(p, "drm-resident-vram:\t%lu KiB\n", vram_kib);
	drm_printf(p, "svmdev-mirrored:\t%lu KiB\n",
		   svmdev_mirror_pages(&ctx->mirror) * (PAGE_SIZE / SZ_1K));
	drm_printf(p, "svmdev-submitted:\t%llu\n", total.submitted);
	drm_printf(p, "svmdev-completed:\t%llu\n", total.completed);
	drm_printf(p, "svmdev-faults:\t%llu\n", counters.faults);
	drm_printf(p, "svmdev-pages-mapped:\t%llu\n", counters.pages_mapped);
	drm_printf(p, "svmdev-invalidations:\t%llu\n", counters.invalidations);
	drm_printf(p, "svmdev-doorbells:\t%llu\n", counters.doorbells);
	drm_printf(p, "svmdev-resets:\t%llu\n", counters.resets);
	drm_printf(p, "svmdev-pages-to-vram:\t%llu\n", counters.pages_to_vram);
	drm_printf(p, "svmdev-pages-to-ram:\t%llu\n", counters.pages_to_ram);
	drm_printf(p, "svmdev-pages-evicted:\t%llu\n", counters.pages_evicted);
	drm_printf(p, "svmdev-cpu-faults:\t%llu\n", counters.cpu_faults);
	drm_printf(p, "svmdev-bounces:\t%llu\n", counters.bounces);
	drm_printf(p, "svmdev-pages-from-peers:\t%llu\n", counters.pages_from_peers);
	drm_printf(p, "svmdev-pages-to-peers:\t%llu\n", counters.pages_to_peers);
	svmdev_show_used_queues(p, ctx);
}

static pid_t svmdev_worker_pid(struct svmdev_context *ctx)
{
	guard(mutex)(&ctx->lock);
	return ctx->worker ? pid_nr(ctx->worker->pid) : 0;
}

static void svmdev_show_client(struct seq_file *m, struct svmdev_context *ctx)
{
	const struct svmdev_log_author *author = &ctx->stream.author;
	struct svmdev_progress total = svmdev_total_progress(ctx);
	struct drm_svmdev_counters counters;

	svmdev_context_read_counters(ctx, &counters);
	seq_printf(m, "%llu %d ", ctx->id, author->pid);
	seq_escape_str(m, *author->comm ? author->comm : "-",
		       ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, "\\ ");
	seq_printf(m, " %u %d %llu %llu %lu", from_kuid_munged(seq_user_ns(m), author->uid),
		   svmdev_worker_pid(ctx), total.submitted, total.completed,
		   svmdev_mirror_pages(&ctx->mirror));
	seq_printf(m, " %llu %llu %llu %llu %llu", counters.faults, counters.pages_mapped,
		   counters.invalidations, counters.doorbells, counters.resets);
	seq_printf(m, " %lu %llu %llu %llu %llu %llu", READ_ONCE(ctx->lru.pages),
		   counters.pages_to_vram, counters.pages_to_ram, counters.pages_evicted,
		   counters.cpu_faults, counters.bounces);
	seq_printf(m, " %llu %llu\n", counters.pages_from_peers, counters.pages_to_peers);
}

static int svmdev_clients_show(struct seq_file *m, void *unused)
{
	struct svmdev_device *sdev = m->private;
	struct svmdev_context *ctx = NULL;

	seq_puts(m, "id pid command uid worker submitted completed mirrored");
	seq_puts(m, " faults pages_mapped invalidations doorbells resets");
	seq_puts(m, " vram pages_to_vram pages_to_ram pages_evicted cpu_faults bounces");
	seq_puts(m, " pages_from_peers pages_to_peers\n");
	while ((ctx = svmdev_context_next(sdev, ctx)))
		if (!READ_ONCE(ctx->ended))
			svmdev_show_client(m, ctx);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(svmdev_clients);

/* Calls @action for the context with this client id, or for all if that is 0. */
static int svmdev_for_clients(struct svmdev_device *sdev, u64 id,
			      int (*action)(struct svmdev_context *ctx))
{
	struct svmdev_context *ctx = NULL;
	bool found = !id;
	int err = 0;

	while ((ctx = svmdev_context_next(sdev, ctx))) {
		if ((id && id != ctx->id) || READ_ONCE(ctx->ended))
			continue;
		found = true;
		err = action(ctx) ?: err;
	}
	return found ? err : -ESRCH;
}

static int svmdev_reset_client(struct svmdev_context *ctx)
{
	svmdev_context_reset(ctx, DRM_SVMDEV_LOSS_FORCED);
	return 0;
}

static int svmdev_force_reset(void *sdev, u64 id)
{
	return svmdev_for_clients(sdev, id, svmdev_reset_client);
}
DEFINE_DEBUGFS_ATTRIBUTE(svmdev_reset_fops, NULL, svmdev_force_reset, "%llu\n");

static int svmdev_invalidate_client(struct svmdev_context *ctx)
{
	svmdev_mirror_invalidate(&ctx->mirror, 0, TASK_SIZE_MAX);
	return 0;
}

static int svmdev_force_invalidate(void *sdev, u64 id)
{
	return svmdev_for_clients(sdev, id, svmdev_invalidate_client);
}
DEFINE_DEBUGFS_ATTRIBUTE(svmdev_invalidate_fops, NULL, svmdev_force_invalidate, "%llu\n");

static int svmdev_force_evict(void *sdev, u64 id)
{
	return svmdev_for_clients(sdev, id, svmdev_place_evict);
}
DEFINE_DEBUGFS_ATTRIBUTE(svmdev_evict_fops, NULL, svmdev_force_evict, "%llu\n");

/* DRM removes the files with its directory. */
void svmdev_debugfs_init(struct svmdev_device *sdev)
{
	struct dentry *root = sdev->drm.debugfs_root;

	debugfs_create_file("clients", 0400, root, sdev, &svmdev_clients_fops);
	debugfs_create_file_unsafe("evict", 0200, root, sdev, &svmdev_evict_fops);
	debugfs_create_file_unsafe("invalidate", 0200, root, sdev, &svmdev_invalidate_fops);
	debugfs_create_file_unsafe("reset", 0200, root, sdev, &svmdev_reset_fops);
	debugfs_create_file("stream_log", 0400, root, sdev, &svmdev_stream_log_fops);
	debugfs_create_file("stream_pipe", 0400, root, sdev, &svmdev_stream_pipe_fops);
	svmdev_inject_debugfs_init(root);
}
