/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Lanes are fastest when they use neighbouring addresses. Most kernels have those along dimension
 * 0, but some take the row of a matrix from that dimension, and the column from the next.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_DIMENSION_H
#define SVMDEV_COMPILER_VECTORIZE_DIMENSION_H

#include "support/kernel.h"

/*
 * Chooses the dimension along which the lanes run, and records it in @kernel's flags. If that is
 * not dimension 0, the two dimensions' ids are swapped in the kernel's function. It must run after
 * inlining and before simplify().
 */
void dimension_choose(struct kernel *kernel);

/* After that choice, dimension 0 is that of the lanes. The program may number it differently. */
unsigned int dimension_in_program(const struct kernel *kernel, unsigned int dimension);

#endif
