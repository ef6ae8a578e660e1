/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Programs on the GPU, and their launches. */
#ifndef SVMDEV_DEVICE_CUDA_PROGRAM_H
#define SVMDEV_DEVICE_CUDA_PROGRAM_H

#include "device/cuda_gpu.h"

/* These are the operations of a device. Loading waits for running kernels. */
struct device_program *module_load(struct device_context *dc, const struct image *image, char *why);
void module_unload(struct device_context *dc, struct device_program *program);

/* Where and as what a launch runs. */
struct launch_site {
	const struct device *device;
	struct cu_stream *stream;
	void *output;
	uint64_t seqno;
};

/* Whether it is so few operations that the driver's queue is sure to have room. */
bool launch_is_direct(const struct device *device, const struct device_launch *launch);
bool launch_has_output(const struct device_launch *launch);

/* Inside the gate. Returns 0 or the driver's error. */
int launch_issue(const struct launch_site *site, const struct device_launch *launch);

/* Loads the kernel that stop_all_kernels() needs. */
int stop_prepare(void);

/* The only way to end a kernel is a fault, which loses the GPU. It needs room to run a thread. */
void stop_all_kernels(void);

#endif
