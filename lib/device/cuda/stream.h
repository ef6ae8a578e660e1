/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * CUDA streams, and waiting for them. The GPU reports a stream's progress by writing counters in
 * pinned memory, so to look at it takes no call to the driver.
 *
 * Every few dozen streams, the driver waits for all kernels as it creates one. So streams are made
 * ahead of need while the GPU is idle, kept in a pool for each GPU, and never destroyed.
 */
#ifndef SVMDEV_DEVICE_CUDA_STREAM_H
#define SVMDEV_DEVICE_CUDA_STREAM_H

#include <stdalign.h>

#include "base/arch/cpu.h"
#include "device/cuda/gpu.h"

#define GPU_FOREVER UINT64_MAX

struct gpu_stream {
	/* The GPU writes these two. */
	alignas(CACHE_LINE) uint64_t completed; /* the seqno of a command */
	uint64_t passed_fence;

	alignas(CACHE_LINE) struct cu_stream *handle;
	unsigned int gpu;
	uint64_t last_launch; /* its seqno, which is set under the launch lock */
	uint64_t last_fence;
	struct gpu_stream *next; /* of all streams */
	struct gpu_stream *next_spare;
};

/* Waits for the running kernels if the pool is empty. Returns 0 or the driver's error. */
int stream_get(unsigned int gpu, struct gpu_stream **stream);

/* For a caller that can do without. It never waits, and may return NULL. */
struct gpu_stream *stream_try_get(unsigned int gpu);

/* The stream must be idle, or the GPU lost. */
void stream_put(struct gpu_stream *stream);

/* All streams of all GPUs, spare or not. The list only grows, so it is read without a lock. */
const struct gpu_stream *stream_first(void);

/* How many unfinished commands a stream may have, so that issuing one more cannot block. */
unsigned int stream_depth(const struct gpu_stream *stream);

/* Asks the driver whether the GPU has faulted, and so updates gpu_lost(). */
void stream_check(const struct gpu_stream *stream);

/* Returns once command @seqno has completed or the time is up. False means that the GPU is lost. */
bool stream_await(const struct gpu_stream *stream, uint64_t seqno, uint64_t timeout_ns);

/*
 * A fence marks a point within a command. Only the thread that issues to the stream uses these.
 * Unlike the driver's own waits, they end if a kernel that cannot be stopped is given up for lost.
 * Each returns 0 or the driver's error.
 */
int stream_add_fence(struct gpu_stream *stream, uint64_t *fence);
int stream_await_fence(const struct gpu_stream *stream, uint64_t fence);
int stream_finish(struct gpu_stream *stream);

#endif
