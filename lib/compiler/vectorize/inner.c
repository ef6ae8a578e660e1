// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "cost.h"
#include "inner.h"
#include "recurrence.h"
#include "support/steps.h"

/* With rows shorter than a cache line, the loop is over before a vector has filled. */
#define ROW_BYTES_MIN 64

static LLVMValueRef next_value_of(LLVMValueRef phi)
{
	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++)
		if (LLVMGetIncomingBlock(phi, i) == LLVMGetInstructionParent(phi))
			return LLVMGetIncomingValue(phi, i);
	return NULL;
}

/* Returns 0 if @phi is no counter. */
static int64_t increment_of(LLVMValueRef phi)
{
	LLVMValueRef next = next_value_of(phi);
	LLVMOpcode opcode = LLVMGetInstructionOpcode(next);

	if ((opcode != LLVMAdd && opcode != LLVMGetElementPtr) || LLVMGetNumOperands(next) != 2 ||
	    LLVMGetOperand(next, 0) != phi || !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
		return 0;
	return LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1)) *
	       (opcode == LLVMAdd ? 1 : ir_gep_step(next, 1).scale);
}

/* Whether @phi is a reduction whose terms may be combined in any order. */
static bool is_reduction(LLVMValueRef phi)
{
	LLVMValueRef next = next_value_of(phi);
	struct value_list users = ir_users(phi);

	if (users.count != 1 || users.items[0] != next)
		return false;
	if (LLVMCanValueUseFastMathFlags(next))
		return LLVMGetFastMathFlags(next) & LLVMFastMathAllowReassoc;
	switch (LLVMGetInstructionOpcode(next)) {
	case LLVMAdd:
	case LLVMAnd:
	case LLVMOr:
	case LLVMXor:
		return true;
	default:
		return ir_calls(next, "llvm.smax.") || ir_calls(next, "llvm.smin.") ||
		       ir_calls(next, "llvm.umax.") || ir_calls(next, "llvm.umin.");
	}
}

static bool walks_own_row(const struct shapes *shapes, LLVMValueRef access)
{
	struct shape shape = shape_of(shapes, ir_address(access));

	return cost_is_scattered(shapes, access) &&
	       (shape.kind == SHAPE_VARYING || shape.stride >= ROW_BYTES_MIN);
}

/* Several work-items that made this store would race, so the kernel is meant for groups of one. */
static bool is_stored_by_whole_group(const struct shapes *shapes, LLVMValueRef access)
{
	const struct flow *flow = &shapes->flow;

	return LLVMIsAStoreInst(access) && shape_is_uniform(shapes, ir_address(access)) &&
	       flow_is_converged(flow, flow_block_of(flow, LLVMGetInstructionParent(access)));
}

/* @loop is one block. Sets @has_row if a work-item walks a row of its own there. */
static bool is_vectorizable(const struct shapes *shapes, LLVMBasicBlockRef loop, bool *has_row)
{
	struct steps steps = {};
	struct value_list body = {};

	for (LLVMValueRef i = LLVMGetFirstInstruction(loop); i; i = LLVMGetNextInstruction(i)) {
		if (ir_is_kind(LLVMTypeOf(i), LLVMVectorTypeKind))
			return false;
		if (!LLVMIsAPHINode(i))
			list_add(&body, i);
		else if (increment_of(i))
			steps_give(&steps, i, increment_of(i));
		else if (!is_reduction(i))
			return false;
	}
	steps_find(&steps, &body);
	for (size_t i = 0; i + 1 < body.count; i++) {
		LLVMValueRef value = body.items[i];
		uint64_t step = ir_is_plain_access(value) ? step_of(&steps, ir_address(value)) : 0;

		if (ir_is_pure(value) ||
		    (LLVMIsALoadInst(value) && ir_is_plain_access(value) && !step))
			continue;
		if (!step || step != ir_access_size(value))
			return false;
		*has_row |= walks_own_row(shapes, value) || is_stored_by_whole_group(shapes, value);
	}
	/* The number of iterations must be known at the start. */
	return step_of(&steps, LLVMGetBasicBlockTerminator(loop)) < STEP_FAR;
}

bool inner_loops_walk_rows(const struct shapes *shapes)
{
	const struct flow *flow = &shapes->flow;
	unsigned int deepest = flow_deepest_loop(flow);
	bool has_row = false;

	for (const struct flow_block *b = flow->blocks; deepest && b < flow->blocks + flow->count;
	     b++) {
		bool is_whole_loop = b->successor_count == 2 &&
				     (b->successors[0] == b->index || b->successors[1] == b->index);

		if (b->loop_depth == deepest && (!is_whole_loop || recurrence_is_in(b->block) ||
						 !is_vectorizable(shapes, b->block, &has_row)))
			return false;
	}
	return has_row;
}
