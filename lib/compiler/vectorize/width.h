/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How many work-items to run at once, and whether to keep their own vector types whole. */
#ifndef SVMDEV_COMPILER_WIDTH_H
#define SVMDEV_COMPILER_WIDTH_H

#include "shape.h"
#include "target.h"

#define WIDTH_MAX 64

/* Whether the busiest code uses the elements of its vectors one by one. */
bool width_prefers_scalars(const struct shapes *shapes);

/* Whether gathering and scattering would cost more than vectors save. */
bool width_is_better_at_one(const struct shapes *shapes);

/* The lanes that fill a register. */
unsigned int width_natural(const struct shapes *shapes, const struct target *target);

/* At least @natural. More hide the latency of a loop, as far as there are registers for them. */
unsigned int width_unrolled(const struct shapes *shapes, const struct target *target,
			    unsigned int natural);

#endif
