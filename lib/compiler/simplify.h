/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Optimizes a function as the code of one work-item, before it is cut at barriers or vectorized. */
#ifndef SVMDEV_COMPILER_SIMPLIFY_H
#define SVMDEV_COMPILER_SIMPLIFY_H

#include "support/ir.h"

/* A function that is too large for LLVM's slower passes gets only those that take linear time. */
void simplify(LLVMValueRef function);

/*
 * Runs the passes that suit scalar code, such as LLVM's loop vectorizer, on a function that our
 * vectorizer has turned down.
 */
void simplify_for_scalar_code(LLVMValueRef function);

#endif
