/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Programs on the GPU. */
#ifndef SVMDEV_DEVICE_CUDA_PROGRAM_H
#define SVMDEV_DEVICE_CUDA_PROGRAM_H

#include "device/cuda/quiesce.h"

struct module {
	struct deferred unload;
	struct cu_module *handle;
	const struct binary_kernel *kernels;
	struct cu_function *constructor;
	pthread_mutex_t construct_lock; /* held while @constructor runs */
	bool constructed;
	struct cu_function *functions[];
};

/* These are the operations of a device. Loading waits for running kernels. */
struct device_program *module_load(struct device_context *dc, const struct binary *binary,
				   struct binary_bytes symbols, char *why);
void module_unload(struct device_context *dc, struct device_program *program);

#endif
