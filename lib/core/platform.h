/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The devices on offer. Those of one back end make up a platform. */
#ifndef SVMDEV_CORE_PLATFORM_H
#define SVMDEV_CORE_PLATFORM_H

#include "core/object.h"
#include "device/device.h"

/* A device or a sub-device. Only the references of a sub-device are counted. */
struct platform_device {
	struct object object; /* the cl_device_id */
	struct platform *platform;
	struct platform_device *parent; /* a reference, for a sub-device; else NULL */
	struct device info; /* its SVM capabilities are already cut down to SVMDEV_SVM */
	char label[32]; /* for messages: "host", or if there are several "host 1" and "host 1.0" */
	atomic_uint parts_made;

	/* For the OpenCL front end. They come from malloc(), and go with the sub-device. */
	cl_device_partition_property *properties;
	size_t properties_size;
};

/* Platforms last as long as the process, and their references are not counted. */
struct platform {
	struct object object; /* the cl_platform_id */
	const struct device_ops *ops;
	unsigned int timeout_ms; /* SVMDEV_TIMEOUT_MS, or 0 */
	const struct checker_ops *checker;
	char target[32]; /* as svmdev-cc names it */
	unsigned int device_count;
	struct platform_device devices[DEVICES_MAX];
};

/*
 * Returns platform number @index, or NULL past the last. If there are none, error_reason() says
 * why.
 */
struct platform *platform_at(unsigned int index);

/* Returns the platform of the back end @name, or for NULL the first that starts; or refuses. */
struct platform *platform_find(const char *name);

/* Runs the slow part of the device's probe, which completes @info; or refuses. */
cl_int device_start(struct platform_device *device);

/* Returns a sub-device of a started device, with one reference; or NULL if there is no memory. */
struct platform_device *device_partition(struct platform_device *parent,
					 unsigned int compute_units);

static inline void device_retain(struct platform_device *device)
{
	if (device->parent)
		object_retain(&device->object);
}

static inline void device_release(struct platform_device *device)
{
	if (device->parent)
		object_release(&device->object);
}

static inline uint64_t alloc_size_max(const struct device *device)
{
	return device->memory_size / 2;
}

#endif
