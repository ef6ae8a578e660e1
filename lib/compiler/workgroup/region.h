/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What one work-item runs from a barrier, or from the kernel's entry, to the next. */
#ifndef SVMDEV_COMPILER_WORKGROUP_REGION_H
#define SVMDEV_COMPILER_WORKGROUP_REGION_H

#include "barrier.h"

struct region {
	/*
	 * Its parameters are the kernel's arguments, a pointer to the shared values as they were at
	 * its start, a pointer to where it saves them for the next region, and the context.
	 */
	LLVMValueRef function;
	struct value_list restored; /* the values that it needs from earlier regions */
	struct start_list successors;
};

struct region region_build(const struct barrier_plan *plan, const struct region_start *start);

#endif
