/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_SHARED_H
#define SVMDEV_SHARED_H

#include <linux/atomic.h>

#include "svmdev_accel.h"

struct vm_area_struct;

/**
 * struct svmdev_shared - The memory that client and worker map. Any byte may change at any time.
 */
struct svmdev_shared {
	/** @control: The start of the memory. */
	struct drm_svmdev_control *control;
	/** @size: Of the control page and both rings. */
	size_t size;
	/** @stream_size: Of the stream ring; a power of two. */
	u32 stream_size;
	/** @client_mappings: VMAs made from the client's descriptor. */
	atomic_t client_mappings;
};

int svmdev_shared_init(struct svmdev_shared *shared, u32 stream_size, u32 command_size);
void svmdev_shared_fini(struct svmdev_shared *shared);
int svmdev_shared_mmap_client(struct svmdev_shared *shared, struct vm_area_struct *vma);
int svmdev_shared_mmap_worker(struct svmdev_shared *shared, struct vm_area_struct *vma);
void svmdev_shared_read_stream(const struct svmdev_shared *shared, u64 position, void *to,
			       size_t size);
void svmdev_shared_read_running(const struct svmdev_shared *shared,
				char name[DRM_SVMDEV_NAME_SIZE + 1]);

static inline bool svmdev_shared_client_has_mapping(const struct svmdev_shared *shared)
{
	return atomic_read(&shared->client_mappings);
}

#endif
