/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Calls that need an idle GPU.
 *
 * To free, unpin, load or unload, the driver waits for every kernel, and meanwhile blocks the calls
 * of all other threads. A kernel may be waiting for one of those threads, to take its output or to
 * launch its partner. So we do the waiting ourselves, and make such calls only when no kernel runs.
 * Pinned pages are shared by all GPUs, so that means no kernel on any of them.
 */
#ifndef SVMDEV_DEVICE_CUDA_QUIESCE_H
#define SVMDEV_DEVICE_CUDA_QUIESCE_H

#include <sys/queue.h>

#include "device/cuda/gpu.h"

/* Any number of threads share this lock to launch kernels. To quiesce is to hold it alone. */
void launch_lock(void);
bool launch_trylock(void);
void launch_unlock(void);

/*
 * Waits until no kernel runs or the GPU is lost, and runs the deferred work. No kernel starts until
 * gpu_resume(). The second returns false at its deadline, and then needs no gpu_resume().
 */
void gpu_quiesce(void);
bool gpu_quiesce_until(uint64_t deadline_ns);
void gpu_resume(void);

/* Work, such as a free, that nobody needs to wait for. */
struct deferred {
	SLIST_ENTRY(deferred) link;
	void (*run)(struct deferred *work);
	unsigned int gpu;
};

/* @run is called in @gpu when the GPUs are next quiesced, or never if they are lost. */
void defer(struct deferred *work, unsigned int gpu, void (*run)(struct deferred *work));
bool deferred_exists(void);

/* Runs the deferred work, unless a kernel is running. */
void deferred_try_run(void);

#endif
