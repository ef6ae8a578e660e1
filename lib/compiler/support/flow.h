/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Divergent control flow. The blocks of a function are put in an order in which only loop latches
 * branch backwards. Work-items that run in lockstep may be at different blocks. The earliest of
 * those blocks runs next, while the work-items at the others wait, so that they reconverge as soon
 * as they can.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_FLOW_H
#define SVMDEV_COMPILER_SUPPORT_FLOW_H

#include "ir.h"

#define FLOW_NONE SIZE_MAX

struct flow_block {
	LLVMBasicBlockRef block;
	size_t index;
	size_t *successors; /* at most two */
	unsigned int successor_count;
	unsigned int loop_depth;
	bool is_loop_header;
	/* A bit for each block at which work-items may wait while this one runs. */
	uint64_t *waiting;
};

struct flow {
	struct flow_block *blocks;
	size_t count;
	struct map by_block;
};

/* Gives @function simple loops, two-way branches and one return, as flow_order() needs. */
void flow_prepare(LLVMValueRef function);

/* Orders the blocks. Their sets of waiting blocks are empty until shapes_find() fills them. */
struct flow flow_order(LLVMValueRef function);

struct flow_block *flow_block_of(const struct flow *flow, LLVMBasicBlockRef block);
bool flow_may_wait(const struct flow_block *running, size_t index);
size_t flow_first_waiting(const struct flow *flow, const struct flow_block *running);

/* Whether all work-items are in @block whenever it runs, so that it needs no mask. */
bool flow_is_converged(const struct flow *flow, const struct flow_block *block);

/* The number of blocks at which work-items may wait while one runs, summed over all blocks. */
size_t flow_total_waiting(const struct flow *flow);
unsigned int flow_deepest_loop(const struct flow *flow);

/* The block that runs next when the work-items in @running go to @a and @b, which may be equal. */
size_t flow_next(const struct flow *flow, const struct flow_block *running, size_t a, size_t b);

/* Adds to the waiting set of the block that runs after such a branch. Returns whether it grew. */
bool flow_record_branch(struct flow *flow, const struct flow_block *running, size_t a, size_t b);

/* Whether it has a loop that runs under a mask. */
bool flow_has_divergent_loop(const struct flow *flow);

#endif
