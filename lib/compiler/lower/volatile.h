/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Kernels for GPUs put an index in a volatile variable so that the compiler keeps it out of the
 * registers. On a CPU that would hide that the index is linear, and each lane would load it alone.
 */
#ifndef SVMDEV_COMPILER_LOWER_VOLATILE_H
#define SVMDEV_COMPILER_LOWER_VOLATILE_H

#include "support/ir.h"

/*
 * Finds the volatile private integers that have one assignment, and whose address is not taken.
 * Their readers get the assigned value, but the store stays. Constants, reals and the counters of
 * delay loops are left alone, since programs make those volatile to change what is computed.
 */
void volatile_forward_integers(LLVMValueRef function);

#endif
