// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A context's memory use and counters, in /proc/PID/fdinfo. */

#include <drm/drm_print.h>
#include <linux/sizes.h>

#include "svmdev_context.h"
#include "svmdev_fdinfo.h"

static void svmdev_show_used_queues(struct drm_printer *p, struct svmdev_context *ctx)
{
	for (u32 queue = 0; queue < ctx->shared.queue_count; queue++) {
		struct svmdev_progress progress = svmdev_queue_progress(&ctx->shared, queue);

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

	total = svmdev_total_progress(&ctx->shared);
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
