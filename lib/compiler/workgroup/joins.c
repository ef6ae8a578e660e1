// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/calls.h"
#include "support/context.h"
#include "lower/primitives.h"
#include "lower/subgroup.h"
#include "joins.h"

/* A block that more regions than this reach becomes a join. */
#define COPIES_MAX 3
/* The end of a kernel is cheaper to copy than to run as a region, up to this many instructions. */
#define COPIED_TAIL_MAX 16

static bool block_calls(LLVMBasicBlockRef block, const char *name)
{
	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
		if (ir_calls(i, name))
			return true;
	return false;
}

/*
 * Returns the index of the first block of the tail. From there on, no block leads to a work-group
 * or sub-group barrier.
 */
static size_t start_of_tail(const struct flow *flow)
{
	size_t start = 0;

	for (const struct flow_block *b = flow->blocks; b < flow->blocks + flow->count; b++) {
		bool leads = block_calls(b->block, BARRIER_NAME) ||
			     block_calls(b->block, SUBGROUP_BARRIER_NAME);

		for (unsigned int i = 0; i < b->successor_count; i++)
			leads |= b->successors[i] < start;
		if (leads)
			start = b->index + 1;
	}
	return start;
}

/* Returns the index from which the rest of the @tail has at most COPIED_TAIL_MAX instructions. */
static size_t start_of_short_tail(const struct flow *flow, size_t tail)
{
	size_t size = 0;

	for (size_t i = flow->count; i-- > tail;)
		for (LLVMValueRef value = LLVMGetFirstInstruction(flow->blocks[i].block); value;
		     value = LLVMGetNextInstruction(value))
			if (++size > COPIED_TAIL_MAX)
				return i + 1;
	return tail;
}

static LLVMValueRef add_barrier(LLVMBasicBlockRef block)
{
	ir_before(ir_first_after_phis(block));
	return ir_call(LLVMGetNamedFunction(ir.module, BARRIER_NAME), VALUES());
}

/* Stops once @to has more than COPIES_MAX members, which is all that the caller needs to know. */
static void add_regions(struct value_set *to, const struct value_set *from)
{
	for (size_t i = 0; i < from->list.count && to->list.count <= COPIES_MAX; i++)
		value_set_add(to, from->list.items[i]);
}

struct value_list joins_add(LLVMValueRef item)
{
	struct flow flow = shapes_find(item, (struct shape_scope){ .whole_group = true }).flow;
	struct value_set *regions = allocate(flow.count, sizeof(*regions)); /* that reach a block */
	size_t tail = start_of_tail(&flow), end = start_of_short_tail(&flow, tail);
	struct value_list joins = {};

	for (size_t i = 0; i < end; i++) {
		const struct flow_block *block = &flow.blocks[i];

		/*
		 * The barrier at a join must not separate work-items that will later synchronize
		 * with each other, so no other work-item may be waiting before the tail.
		 */
		if (regions[i].list.count > COPIES_MAX && flow_first_waiting(&flow, block) >= tail)
			list_add(&joins, add_barrier(block->block));
		if (!i || block_calls(block->block, BARRIER_NAME)) {
			regions[i] = (struct value_set){};
			value_set_add(&regions[i], LLVMBasicBlockAsValue(block->block));
		}
		for (unsigned int j = 0; j < block->successor_count; j++)
			add_regions(&regions[block->successors[j]], &regions[i]);
	}
	return joins;
}

static LLVMValueRef item_count(LLVMValueRef group)
{
	LLVMValueRef count = ir_i64(1);

	for (unsigned int i = 0; i < 3; i++)
		count = LLVMBuildMul(ir.builder, count,
				     group_integer(group, GROUP_FIELD(local_size), i), "");
	return count;
}

/* It subtracts 1 from each number, so that the 0 of a finished work-item becomes the greatest. */
LLVMValueRef joins_next_region(const struct barrier_plan *plan, LLVMValueRef group)
{
	LLVMValueRef scratch = group_pointer(group, GROUP_FIELD(scratch), ir.pointer);
	LLVMValueRef numbers = ir_offset(scratch, ir_i64(plan->progress->offset));
	LLVMValueRef count = item_count(group), index, least, number, next;
	LLVMBasicBlockRef before = LLVMGetInsertBlock(ir.builder);
	LLVMBasicBlockRef loop = ir_new_block();
	LLVMBasicBlockRef after = ir_new_block();

	LLVMBuildBr(ir.builder, loop);
	ir_at_end(loop);
	index = LLVMBuildPhi(ir.builder, ir.i64, "");
	least = LLVMBuildPhi(ir.builder, ir.i32, "");
	number = ir_load(ir.i32, LLVMBuildGEP2(ir.builder, ir.i32, numbers, &index, 1, ""), 1);
	number = LLVMBuildSub(ir.builder, number, ir_i32(1), "");
	number = ir_call_intrinsic("llvm.umin", ir.i32, least, number);
	next = LLVMBuildAdd(ir.builder, index, ir_i64(1), "");
	ir_add_incoming(index, ir_i64(0), before);
	ir_add_incoming(index, next, loop);
	ir_add_incoming(least, ir_i32(-1), before);
	ir_add_incoming(least, number, loop);
	LLVMBuildCondBr(ir.builder, LLVMBuildICmp(ir.builder, LLVMIntULT, next, count, ""), loop,
			after);
	ir_at_end(after);
	return LLVMBuildAdd(ir.builder, number, ir_i32(1), "");
}
