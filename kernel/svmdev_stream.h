/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_STREAM_H
#define SVMDEV_STREAM_H

#include <linux/mutex.h>

#include "svmdev_log.h"
#include "svmdev_loss.h"

struct svmdev_shared;

/**
 * struct svmdev_stream - Copies a context's stream ring to the log.
 */
struct svmdev_stream {
	/** @shared: The shared memory, which holds the ring. */
	const struct svmdev_shared *shared;
	/** @log: The device's log, which receives the records. */
	struct svmdev_log *log;
	/** @author: The client. */
	struct svmdev_log_author author;

	/** @lock: Guards what follows, and keeps the context's records in order. */
	struct mutex lock;
	/** @position: The bytes that the driver has read. The client keeps its own count. */
	u64 position;
	/** @kernel: The compute kernel's name, from the last DRM_SVMDEV_RECORD_NAME. */
	char kernel[DRM_SVMDEV_NAME_SIZE + 1];
	/** @staged: Checked copies of records, on their way to the log. */
	void *staged;
	/** @staged_size: The bytes used in @staged. */
	size_t staged_size;
};

int svmdev_stream_init(struct svmdev_stream *stream, const struct svmdev_shared *shared,
		       struct svmdev_log *log);
void svmdev_stream_fini(struct svmdev_stream *stream);
void svmdev_stream_drain(struct svmdev_stream *stream);
void svmdev_stream_log_failure(struct svmdev_stream *stream, u32 queue,
			       const struct svmdev_loss *loss);
void svmdev_stream_log_loss(struct svmdev_stream *stream, const struct svmdev_loss *loss);
int svmdev_stream_log_check(struct svmdev_stream *stream, const struct drm_svmdev_log *report);

#endif
