// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "guard.h"

#define CONDITION_DEPTH_MAX 8

static bool has_one_predecessor(LLVMBasicBlockRef block)
{
	return !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
}

static bool changes_nothing(LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block);

	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i != last;
	     i = LLVMGetNextInstruction(i))
		if (!ir_is_pure(i) && !LLVMIsAAllocaInst(i) && !LLVMIsAPHINode(i) &&
		    !(LLVMIsALoadInst(i) && ir_is_plain_access(i)))
			return false;
	return true;
}

/* Whether @condition is made of comparisons of ids, and can be @wanted in all lanes at once. */
static bool compares_ids(const struct shapes *shapes, LLVMValueRef condition, bool wanted,
			 unsigned int depth)
{
	bool is_comparison = LLVMIsAICmpInst(condition);

	if (shape_is_uniform(shapes, condition))
		return true;
	if (depth > CONDITION_DEPTH_MAX ||
	    !(is_comparison || LLVMIsASelectInst(condition) || LLVMIsABinaryOperator(condition)))
		return false;
	if (is_comparison && LLVMGetICmpPredicate(condition) == (wanted ? LLVMIntEQ : LLVMIntNE))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(condition); i++) {
		LLVMValueRef operand = LLVMGetOperand(condition, i);

		if (is_comparison ? shape_of(shapes, operand).kind == SHAPE_VARYING :
				    !compares_ids(shapes, operand, wanted, depth + 1))
			return false;
	}
	return true;
}

/* The successor that does the work, where the other one is the way around it. */
static LLVMBasicBlockRef guarded_block(LLVMValueRef branch)
{
	LLVMBasicBlockRef guarded = NULL;

	for (unsigned int i = 0; i < LLVMGetNumSuccessors(branch); i++) {
		if (!has_one_predecessor(LLVMGetSuccessor(branch, i)))
			continue;
		if (guarded)
			return NULL;
		guarded = LLVMGetSuccessor(branch, i);
	}
	return guarded;
}

struct map guards_find(const struct shapes *shapes)
{
	LLVMBasicBlockRef block = shapes->flow.blocks[0].block;
	struct map guards = {};

	while (block && changes_nothing(block)) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
		LLVMBasicBlockRef next = guarded_block(branch);

		if (next && shape_branch_diverges(shapes, flow_block_of(&shapes->flow, block))) {
			if (!compares_ids(shapes, LLVMGetCondition(branch),
					  next == LLVMGetSuccessor(branch, 0), 0))
				break;
			map_put(&guards, block, next);
		}
		block = next;
	}
	return guards;
}
