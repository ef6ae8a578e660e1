/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Fine-grained memory is the program's heap, pinned. Coarse-grained memory is the GPU's, and a map
 * gives the host a copy at the same address. Memory that several GPUs will use is all fine-grained.
 */
#ifndef SVMDEV_DEVICE_CUDA_MEMORY_H
#define SVMDEV_DEVICE_CUDA_MEMORY_H

#include "device/device.h"

/* These are the operations of a device. */
void *memory_alloc(struct device_context *dc, const struct device_allocation *wanted);
void memory_free(struct device_context *dc, void *memory);
bool memory_attach(struct device_context *dc, void *start, size_t size, void **alias, char *why);
void memory_detach(struct device_context *dc, void *start, size_t size);

enum place {
	PLACE_HOST, /* the GPU cannot reach it, or not in one copy */
	PLACE_PINNED,
	PLACE_GPU,
	PLACE_OVERRUN, /* it starts in an allocation on the GPU, and passes its end */
};

/* While a range of coarse-grained memory is mapped, its address means the host's copy. */
enum place memory_place(const void *start, size_t size);

bool memory_is_coarse(const void *address);

/* The rest are for coarse-grained memory. They move no data. This one makes the host's copy. */
bool memory_prepare_map(const struct device_map *map);

/* Returns where the GPU can reach the host's copy of @address, or NULL if it cannot. */
void *memory_pinned_alias(const void *address);

bool memory_add_mapping(const struct device_map *map);

/* Returns how many bytes from @start the host may have changed. */
size_t memory_remove_mapping(const void *start);

#endif
