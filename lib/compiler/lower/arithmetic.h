/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Rewrites the arithmetic on which a CPU's instructions differ from OpenCL's rules. */
#ifndef SVMDEV_COMPILER_LOWER_ARITHMETIC_H
#define SVMDEV_COMPILER_LOWER_ARITHMETIC_H

#include "support/ir.h"

/*
 * Gives some value to what OpenCL leaves unspecified, and LLVM undefined: division by zero,
 * INT_MIN / -1, and the conversion of a real to a char or a short that cannot hold it.
 */
void arithmetic_define_results(LLVMValueRef function);

/* Replaces llvm.fma by calls to the builtin library. Returns whether there were any. */
bool arithmetic_soften_fma(void);

#endif
