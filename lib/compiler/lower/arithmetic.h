/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Arithmetic that a CPU does otherwise than OpenCL asks. */
#ifndef SVMDEV_COMPILER_LOWER_ARITHMETIC_H
#define SVMDEV_COMPILER_LOWER_ARITHMETIC_H

#include "support/ir.h"

/* Integer division by zero, and the overflow of a signed one, give some value and do not trap. */
void arithmetic_guard_divisions(LLVMValueRef function);

/* Replaces llvm.fma by calls to the builtin library. Returns whether there were any. */
bool arithmetic_soften_fma(void);

#endif
