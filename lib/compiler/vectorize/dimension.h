/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Lanes are fastest when they use neighbouring addresses. Most kernels have those along dimension
 * 0, but some take the row of a matrix from that dimension, and the column from the next.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_DIMENSION_H
#define SVMDEV_COMPILER_VECTORIZE_DIMENSION_H

#include "support/kernel.h"

/*
 * Sets the lane dimension in @kernel's flags, and has its item take that dimension's id where it
 * took dimension 0's, and the other way round. It must run after inlining and before simplify().
 */
void dimension_choose(struct kernel *kernel);

#endif
