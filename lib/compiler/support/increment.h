/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * BLAS and its like take the distance between a vector's elements as an argument, the increment,
 * and index with "x[id * increment + offset]". Nearly every caller passes 1.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_INCREMENT_H
#define SVMDEV_COMPILER_SUPPORT_INCREMENT_H

#include "ir.h"

/*
 * Whether @product has a kernel argument as a factor, and indexes memory with nothing added to it
 * but arguments. The start of a matrix's row has a column added to it, and so does not count.
 */
bool increment_is_factor_of(LLVMValueRef product);

#endif
