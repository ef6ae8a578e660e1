/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* NVIDIA's driver, and for each GPU the one CUDA context that a process's device contexts share. */
#ifndef SVMDEV_DEVICE_CUDA_GPU_H
#define SVMDEV_DEVICE_CUDA_GPU_H

#include <pthread.h>
#include <string.h>

#include "base/futex.h"
#include "device/cuda/driver.h"
#include "device/device.h"

#define GPU_LOSS \
	"Every context has lost its GPU memory and programs. Only a new process can use the GPU again"

/* The driver queues some 1,000 operations and then blocks. A direct command takes up to seven. */
#define GPU_QUEUE_DEPTH 128

extern struct cu_calls cu;

/* Probing takes no time. Starting does, and is left until the device is wanted. */
unsigned int gpu_probe(struct device *devices, char *why);
bool gpu_start(struct device *device, char *why);

/* Fails in a child of fork(), and once the GPUs are lost. */
bool gpu_is_usable(char *why);

/* Makes the CUDA context of GPU @number, unless that is there. */
bool gpu_open(unsigned int number, char *why);

/*
 * Calls to the driver go between these. They make our CUDA context for a GPU the thread's current
 * one, and then restore the one before. They may nest.
 */
void gpu_enter(unsigned int number);
void gpu_leave(void);

/* Returns the GPU of the innermost gpu_enter(). Outside any, it returns some GPU that is open. */
unsigned int gpu_current(void);

const char *gpu_error_text(int error);

/* Writes the driver's text for @error to @why, and returns false. */
bool gpu_explain(char *why, int error);

/* The error after which all work is refused, on every GPU, until the process ends; or 0. */
int gpu_lost(void);
void gpu_lose(int error);

#endif
