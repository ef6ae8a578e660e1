/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Chooses the vectorization factor, and whether to scalarize the kernel's own vector types first.
 */
#ifndef SVMDEV_COMPILER_WIDTH_H
#define SVMDEV_COMPILER_WIDTH_H

#include "support/shape.h"
#include "target/target.h"

/* Whether the busiest code uses the elements of its vectors one by one. */
bool width_prefers_scalars(const struct shapes *shapes);

struct widths {
	unsigned int partial; /* the lanes that fill a register */
	unsigned int full; /* more, to hide a loop's latency, if registers allow */
	unsigned int rows; /* that the full variant should run at once */
};

struct widths width_choose(const struct shapes *shapes, const struct target *target,
			   unsigned int row_length, unsigned int row_multiple);

#endif
