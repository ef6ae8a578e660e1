/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Unroll-and-jam of the loop over rows. Where rows are short, their lanes are too few to hide the
 * latency of a loop. Several rows then run in lockstep, and do only once what they have in common.
 */
#ifndef SVMDEV_COMPILER_JAM_H
#define SVMDEV_COMPILER_JAM_H

#include "support/shape.h"

/* Whether all rows take the same path through the function, apart from the @guards. */
bool jam_is_possible(LLVMValueRef function, const struct map *guards);

/*
 * Returns a copy of @function that also runs the work-items at the same place in the next rows, up
 * to @rows in all. It passes one of the @guards only if they all do, so those branches must be
 * speculated. This replaces @guards by those of the copy.
 */
LLVMValueRef jam_rows(LLVMValueRef function, struct map *guards, unsigned int rows,
		      unsigned int lane_dimension);

#endif
