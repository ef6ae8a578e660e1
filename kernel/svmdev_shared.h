/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_SHARED_H
#define SVMDEV_SHARED_H

#include <linux/atomic.h>
#include <linux/nospec.h>
#include <linux/xarray.h>

#include "svmdev_accel.h"

struct vm_area_struct;

/**
 * struct svmdev_shared - The memory that client and worker map. Any byte may change at any time.
 */
struct svmdev_shared {
	/** @control: The kernel's mapping of the first @kernel_size bytes. Queue 0 comes first. */
	struct drm_svmdev_control *control;
	/** @queue_count: How many queues there are. */
	u32 queue_count;
	/** @size: The size in bytes of the control pages and both rings. */
	size_t size;
	/** @kernel_size: The size of what the driver reads: control pages and stream ring. */
	size_t kernel_size;
	/** @command_pages: The command ring's pages that have been touched, by file offset. */
	struct xarray command_pages;
	/** @command_page_count: How many those are. */
	atomic_t command_page_count;
	/** @stream_size: The size of the stream ring, a power of two. */
	u32 stream_size;
	/** @client_mappings: The number of VMAs made from the client's descriptor. */
	atomic_t client_mappings;
};

/* The sequence numbers of one queue, or their sums over all queues. */
struct svmdev_progress {
	u64 submitted;
	u64 completed;
};

int svmdev_shared_init(struct svmdev_shared *shared, const struct drm_svmdev_context_init *args);
void svmdev_shared_fini(struct svmdev_shared *shared);
size_t svmdev_shared_resident_size(const struct svmdev_shared *shared);
int svmdev_shared_mmap_client(struct svmdev_shared *shared, struct vm_area_struct *vma);
int svmdev_shared_mmap_worker(struct svmdev_shared *shared, struct vm_area_struct *vma);
void svmdev_shared_read_stream(const struct svmdev_shared *shared, u64 position, void *to,
			       size_t size);
void svmdev_shared_read_running(const struct svmdev_shared *shared, u32 queue,
				char name[DRM_SVMDEV_NAME_SIZE + 1]);
struct svmdev_progress svmdev_queue_progress(const struct svmdev_shared *shared, u32 queue);
struct svmdev_progress svmdev_total_progress(const struct svmdev_shared *shared);

/* Checks a queue's number from user space, and makes it safe to use as an index. */
static inline bool svmdev_shared_check_queue(const struct svmdev_shared *shared, u32 *queue)
{
	if (*queue >= shared->queue_count)
		return false;
	*queue = array_index_nospec(*queue, shared->queue_count);
	return true;
}

static inline struct drm_svmdev_control *svmdev_shared_control(const struct svmdev_shared *shared,
							       u32 queue)
{
	return (void *)shared->control + queue * DRM_SVMDEV_CONTROL_STRIDE;
}

static inline bool svmdev_shared_client_has_mapping(const struct svmdev_shared *shared)
{
	return atomic_read(&shared->client_mappings);
}

#endif
