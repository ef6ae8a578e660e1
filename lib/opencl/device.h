/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the queries of platforms and of devices share. */
#ifndef SVMDEV_OPENCL_DEVICE_H
#define SVMDEV_OPENCL_DEVICE_H

#include "opencl/info.h"

#define OPENCL_VENDOR	       "svmdev"
#define OPENCL_PROFILE	       "FULL_PROFILE"
#define OPENCL_VERSION	       "OpenCL 3.1 svmdev " SVMDEV_VERSION
#define OPENCL_NUMERIC_VERSION CL_MAKE_VERSION(3, 1, 0)

#define QUEUE_FLAGS_SUPPORTED (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)

/* All devices of a platform have one type. */
cl_device_type device_type(const struct platform *platform);

/* device_extensions.c. Handles the queries that device_info.c does not. @name is CL_DEVICE_NAME. */
cl_int device_extension_info(const struct device *device, const char *name,
			     const struct query *query);

/* partition.c. The most sub-devices that @device can be split into, or 0. */
cl_uint partitions_max(const struct device *device);

#endif
