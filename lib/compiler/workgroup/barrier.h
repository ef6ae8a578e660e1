/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Barriers cut a kernel into regions. Every work-item of a group runs one region before any starts
 * the next. This finds the regions, and plans where each value that is live across a barrier is
 * kept.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_BARRIER_H
#define SVMDEV_COMPILER_WORKGROUP_BARRIER_H

#include "support/kernel.h"
#include "support/shape.h"
#include "debug/variables.h"

enum storage_kind {
	STORAGE_RECOMPUTED, /* it is cheaper to compute again */
	STORAGE_SHARED, /* once for the group, among its shared values */
	STORAGE_PER_ITEM, /* in an array in scratch memory */
};

struct storage {
	enum storage_kind kind;
	uint64_t offset;
	unsigned int cost; /* instructions to compute it again */
	bool is_allocated;
};

struct region_start {
	size_t number; /* 0 is the kernel's entry */
	LLVMBasicBlockRef block; /* begins with the barrier */
	struct value_list live; /* operands come before the values that are computed from them */
	struct map is_live;
};

DECLARE_LIST(start_list, const struct region_start *);

/*
 * The shared values are a block of memory with one copy of each STORAGE_SHARED value. Its first
 * word is the number of the next region to run, or 0 when the kernel has ended.
 */
struct barrier_plan {
	struct kernel *kernel;
	struct shapes shapes;
	struct start_list starts;
	struct map start_by_block;
	struct map storage_by_value;
	uint64_t shared_size;
	uint64_t scratch_size;
	/*
	 * If work-items may return before a barrier that others reach, an array with the number of
	 * the region that each waits for, or 0 if it has returned. Otherwise NULL.
	 */
	struct storage *progress;
	/*
	 * Whether work-items may wait for different regions at once. One that is on its way to an
	 * early return can stop at a join (see joins.h) while the others stop at a barrier.
	 */
	bool may_wait_apart;
	struct record_list invariant_variables; /* see variables_invariant() */
};

/* Returns NULL for a kernel without barriers. */
struct barrier_plan *barrier_plan(struct kernel *kernel);

/*
 * Whether the instruction @value can be rematerialized: run again after a barrier, cheaply and with
 * the same result.
 */
bool barrier_can_recompute(LLVMValueRef value);

/* Builds the address of the current work-item's element of the scratch array at @offset. */
LLVMValueRef barrier_item_address(uint64_t offset, uint64_t element_size);

#endif
