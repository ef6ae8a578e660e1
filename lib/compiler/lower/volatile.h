/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Kernels for GPUs put an index in a volatile variable so that the compiler keeps it out of the
 * registers. On a CPU that would hide that the index is linear, and each lane would load it alone.
 */
#ifndef SVMDEV_COMPILER_LOWER_VOLATILE_H
#define SVMDEV_COMPILER_LOWER_VOLATILE_H

#include "support/ir.h"

/*
 * Finds the volatile private integers of a kernel's @item that are assigned once, from local ids
 * and constants. Their readers get the assigned value, but the store stays. Others are left alone,
 * since programs make them volatile to change what is computed, as when a sum must wrap around.
 */
void volatile_forward_indices(LLVMValueRef item);

#endif
