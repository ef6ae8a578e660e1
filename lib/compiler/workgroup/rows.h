/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The work-item loops, which run one region for every work-item of a group. A row is the work-items
 * that differ only in the dimension of the lanes.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_ROWS_H
#define SVMDEV_COMPILER_WORKGROUP_ROWS_H

#include "support/context.h"
#include "support/kernel.h"
#include "vectorize/vectorize.h"

struct rows {
	const struct kernel *kernel;
	struct value_list args; /* of the region, before its context */
	LLVMValueRef group;
	LLVMValueRef stack_top;
	unsigned int alternative; /* the region's bit in abi_group.alternatives, if it has one */
};

/*
 * Builds the loops at the builder's position. @code is what vectorize() made of @region, or all
 * zeros for scalar code.
 */
void rows_run(const struct rows *rows, LLVMValueRef region, const struct vectorized *code);

#endif
