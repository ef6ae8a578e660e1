/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * LLVM's code generator moves the constant term of a sum to its end. In a long chain of dependent
 * instructions, such as the rounds of a hash, each addition that it moves makes the chain longer.
 */
#ifndef SVMDEV_COMPILER_LOWER_SUMS_H
#define SVMDEV_COMPILER_LOWER_SUMS_H

#include "support/ir.h"

/*
 * Keeps such constants of vector sums in their places, by loading them from memory. Only the code
 * generator may follow, as LLVM's passes would fold the loads.
 */
void sums_pin_constants(LLVMValueRef function);

#endif
