/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Enforces a time limit. CUDA has no call that stops a kernel, so we launch one that faults. That
 * ends every kernel, and loses the GPU.
 */
#ifndef SVMDEV_DEVICE_CUDA_STOP_H
#define SVMDEV_DEVICE_CUDA_STOP_H

/*
 * Loads the faulting kernel ahead of need, as loading waits for all running kernels. Call it after
 * gpu_enter(@gpu). Returns 0 or the driver's error.
 */
int stop_prepare(unsigned int gpu);

/* It has no effect while other kernels leave the GPU no room for one more thread. */
void stop_all_kernels(unsigned int gpu);

#endif
