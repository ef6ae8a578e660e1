/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The passes for a CPU. They turn the function of one work-item into the kernel's abi_entry, which
 * runs a whole work-group.
 */
#ifndef SVMDEV_COMPILER_OPTIMIZE_H
#define SVMDEV_COMPILER_OPTIMIZE_H

#include "target/target.h"

/* Without a @target, nothing is optimized and work-items run one at a time. */
void optimize_kernels(const struct kernel_list *kernels, const struct target *target);

#endif
