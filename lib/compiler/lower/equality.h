/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * In a series such as "if (a == 0) ...; if (a == 1) ...;", LLVM's simplifycfg gives each branch a
 * switch over all the later tests. The number of edges then grows with the square of the length.
 */
#ifndef SVMDEV_COMPILER_LOWER_EQUALITY_H
#define SVMDEV_COMPILER_LOWER_EQUALITY_H

#include "support/ir.h"

/*
 * An intrinsic that generates no code. simplifycfg folds a test only if nothing else is in its
 * block, so this call prevents the folding.
 */
#define EQUALITY_MARKER_NAME "llvm.sideeffect"

/* Puts the marker before each test of a long series. Chains of "else if" still become a switch. */
void equality_prevent_folding(LLVMValueRef function);

#endif
