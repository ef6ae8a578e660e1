/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* cl_intel_unified_shared_memory, over the same allocations as SVM. */
#ifndef SVMDEV_OPENCL_USM_H
#define SVMDEV_OPENCL_USM_H

#include "opencl/handle.h"

/* What the device offers for a @type of memory. CL_MEM_TYPE_UNKNOWN_INTEL is the system's. */
cl_bitfield usm_capabilities(const struct device *device, cl_uint type);

/* As clSetKernelExecInfo(), for the names that the extension adds. */
cl_int usm_validate_exec_info(struct context *context, cl_kernel_exec_info name, size_t size,
			      const void *value);

#endif
