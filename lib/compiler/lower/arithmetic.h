/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Rewrites the arithmetic on which a CPU's instructions differ from OpenCL's rules. */
#ifndef SVMDEV_COMPILER_LOWER_ARITHMETIC_H
#define SVMDEV_COMPILER_LOWER_ARITHMETIC_H

#include "support/ir.h"

/* Keeps integer divisions from trapping. Division by zero, and INT_MIN / -1, give some value. */
void arithmetic_guard_divisions(LLVMValueRef function);

/* Replaces llvm.fma by calls to the builtin library. Returns whether there were any. */
bool arithmetic_soften_fma(void);

#endif
