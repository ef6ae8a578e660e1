/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The last steps for NVIDIA's GPUs, where a work-item is a thread and a group is a block. */
#ifndef SVMDEV_COMPILER_TARGET_PTX_H
#define SVMDEV_COMPILER_TARGET_PTX_H

#include "support/util.h"

/*
 * Turns the functions of work-items into PTX, which it returns with a zero at its end, and
 * completes each kernel's description. With @has_constructor, that is the last of @kernels.
 */
struct binary_bytes ptx_build(const struct kernel_list *kernels, bool has_constructor,
			      bool optimize);

#endif
