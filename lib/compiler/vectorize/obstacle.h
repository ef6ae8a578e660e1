/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Finds the reasons for which a function is not vectorized, and runs one work-item at a time. */
#ifndef SVMDEV_COMPILER_OBSTACLE_H
#define SVMDEV_COMPILER_OBSTACLE_H

#include "support/shape.h"
#include "target/target.h"

struct obstacle {
	const char *why;
	const char *place; /* as debug_place() gives it */
};

/* Each returns a reason for the build log, or NULL. The first needs no analysis of shapes. */
const struct obstacle *obstacle_in_size(LLVMValueRef function);
const struct obstacle *obstacle_in_branches(const struct shapes *shapes);
const struct obstacle *obstacle_in_types(const struct shapes *shapes);
const struct obstacle *obstacle_in_waiting(const struct shapes *shapes);

/*
 * Finds the plain cases in which vector code would be correct, but slower. @unmasked has the shapes
 * for lanes that pass all guards.
 */
const struct obstacle *obstacle_in_cost(const struct shapes *shapes, const struct shapes *unmasked,
					const struct target *target);

/* The reason to give when cost_compare() favours scalar code. It is never NULL. */
const struct obstacle *obstacle_in_scattering(const struct shapes *shapes);

#endif
