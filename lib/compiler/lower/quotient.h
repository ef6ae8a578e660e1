/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A CPU divides no integer vectors, but a quotient of small integers is exact in floating point. */
#ifndef SVMDEV_COMPILER_LOWER_QUOTIENT_H
#define SVMDEV_COMPILER_LOWER_QUOTIENT_H

#include "support/ir.h"

/* Builds @a / @b, or else the @remainder, for vectors whose elements are below 2^52. */
LLVMValueRef quotient_by_reals(LLVMValueRef a, LLVMValueRef b, bool is_signed, bool remainder);

/* Does that for the long vectors of 32 bits or fewer that the scalar code of @function divides. */
void quotients_lower_vectors(LLVMValueRef function);

#endif
