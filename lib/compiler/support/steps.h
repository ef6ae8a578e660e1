/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A value's step estimates how much it changes when a work-item's id or a loop's counter goes up by
 * one. Unlike a shape, a step may be wrong, so it serves only cost decisions.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_STEPS_H
#define SVMDEV_COMPILER_SUPPORT_STEPS_H

#include "ir.h"

/* Stands for any step that is large, or not known until run time. */
#define STEP_FAR (1 << 20)

/* A value that is in neither map has a step of 0. */
struct steps {
	struct map given;
	struct map found;
	/* A remainder, a minimum and the like then have STEP_FAR, and not their operand's step. */
	bool is_linear_only;
};

void steps_give(struct steps *steps, LLVMValueRef value, int64_t step);

/* Finds the steps of @instructions from the given ones. */
void steps_find(struct steps *steps, const struct value_list *instructions);

/* The constant that each iteration adds to @value, if that is a loop's counter. Otherwise 0. */
int64_t steps_increment_of(LLVMValueRef value);

uint64_t step_of(const struct steps *steps, LLVMValueRef value);

#endif
