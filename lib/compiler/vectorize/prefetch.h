/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A processor prefetches well for scalar code, which walks each array in order. Vector code often
 * does not: it loads the lines of a block in any order, loads under a mask, or takes one line from
 * each page in a loop. So it asks for the memory that later vectors of its row will need.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_PREFETCH_H
#define SVMDEV_COMPILER_VECTORIZE_PREFETCH_H

#include "lanes.h"

/* Returns the set of the accesses that are worth a prefetch, in vectors of @lanes. */
struct map prefetch_choose(const struct shapes *shapes, unsigned int lanes);

/* Builds the prefetch for one of those. */
void prefetch_build(const struct lanes *lanes, LLVMValueRef access);

#endif
