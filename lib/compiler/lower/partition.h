/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Chooses the parts into which outline.c cuts a long function. */
#ifndef SVMDEV_COMPILER_LOWER_PARTITION_H
#define SVMDEV_COMPILER_LOWER_PARTITION_H

#include "support/ir.h"

struct part {
	struct block_list blocks;
	size_t size; /* in instructions, where a memory access counts as several */
};

DECLARE_LIST(part_list, struct part);

/*
 * Returns the parts of @function, which has no unreachable block. Outside of loops, edges lead only
 * to later parts. A loop that fits in one part is never cut. Long blocks are split.
 */
struct part_list partition(LLVMValueRef function);

#endif
