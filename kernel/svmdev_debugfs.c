// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The debugfs files that list contexts, and force resets, invalidations and evictions. */

#include <linux/cleanup.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "svmdev_context.h"
#include "svmdev_debugfs.h"
#include "svmdev_drv.h"
#include "svmdev_inject.h"
#include "svmdev_log_file.h"
#include "svmdev_place.h"
#include "svmdev_worker.h"

static pid_t svmdev_worker_pid(struct svmdev_context *ctx)
{
	guard(mutex)(&ctx->lock);
	return ctx->worker ? pid_nr(ctx->worker->pid) : 0;
}

static void svmdev_show_client(struct seq_file *m, struct svmdev_context *ctx)
{
	const struct svmdev_log_author *author = &ctx->stream.author;
	struct svmdev_progress total = svmdev_total_progress(&ctx->shared);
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
