/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Kernels with vector types often compare them one element at a time, as in
 * "a.s0 == b.s0 || a.s1 == b.s1". Moving each element out of its register costs more than comparing
 * the whole vectors, and LLVM does not combine the comparisons if branches lie between them.
 */
#ifndef SVMDEV_COMPILER_LOWER_COMPARISONS_H
#define SVMDEV_COMPILER_LOWER_COMPARISONS_H

#include "support/ir.h"

/* Turns each series of such comparisons into one comparison of vectors, and tests of its bits. */
void comparisons_combine(LLVMValueRef function);

#endif
