/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A function that the cost model is unsure of is compiled both as vector and as scalar code, and
 * the engine times one against the other. So the two must give the same results, bit for bit.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_ALTERNATIVE_H
#define SVMDEV_COMPILER_VECTORIZE_ALTERNATIVE_H

#include "support/shape.h"

bool alternative_is_possible(const struct shapes *shapes);

/*
 * Takes from LLVM the freedom to round @function's results in another way than its alternative's.
 */
void alternative_fix_rounding(LLVMValueRef function);

#endif
