// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/context.h"
#include "guard.h"

#define CONDITION_DEPTH_MAX 8
#define SEARCHED_VALUES_MAX 64

static bool has_one_predecessor(LLVMBasicBlockRef block)
{
	return !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
}

static bool has_effect(LLVMValueRef instruction)
{
	if (LLVMIsALoadInst(instruction))
		return !ir_is_plain_access(instruction);
	return !ir_is_pure(instruction) && !LLVMIsAAllocaInst(instruction) &&
	       !LLVMIsAPHINode(instruction) && !LLVMIsATerminatorInst(instruction);
}

static bool changes_nothing(LLVMBasicBlockRef block)
{
	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
		if (has_effect(i))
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

static bool uses_global_position(LLVMValueRef function, LLVMValueRef value, struct map *seen)
{
	if (value == context_param(function, CONTEXT_GLOBAL_X) ||
	    value == context_param(function, CONTEXT_GLOBAL_X32))
		return true;
	for (unsigned int dimension = 0; dimension < 3; dimension++)
		if (context_is_group_id(value, dimension))
			return true;
	if (!LLVMIsAInstruction(value) || seen->count > SEARCHED_VALUES_MAX ||
	    !map_add(seen, value))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (uses_global_position(function, LLVMGetOperand(value, i), seen))
			return true;
	return false;
}

/* In "for (i = id; i < n; i += size)", n is seldom below the group's size unless it is data. */
static bool enters_loop_of_fixed_length(const struct shapes *shapes, LLVMValueRef test,
					LLVMBasicBlockRef guarded)
{
	const struct flow_block *block = flow_block_of(&shapes->flow, guarded);

	if (block->successor_count != 1 ||
	    !shapes->flow.blocks[block->successors[0]].is_loop_header)
		return false;
	for (int i = 0; LLVMIsAICmpInst(test) && i < 2; i++) {
		LLVMValueRef limit = LLVMGetOperand(test, i);

		limit = LLVMIsACastInst(limit) ? LLVMGetOperand(limit, 0) : limit;
		if (!LLVMIsAInstruction(limit) && shape_is_uniform(shapes, limit))
			return true;
	}
	return false;
}

static bool seldom_fails(const struct shapes *shapes, LLVMValueRef test, LLVMBasicBlockRef guarded)
{
	return uses_global_position(shapes->function, test, &(struct map){}) ||
	       enters_loop_of_fixed_length(shapes, test, guarded);
}

/* The successor that only this branch reaches, if the other one bypasses it. Otherwise NULL. */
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

struct map guards_find(const struct shapes *shapes, bool takes_all)
{
	LLVMBasicBlockRef block = shapes->flow.blocks[0].block;
	struct map guards = {};

	while (block && changes_nothing(block)) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
		LLVMBasicBlockRef next = guarded_block(branch);

		if (next && shape_branch_diverges(shapes, flow_block_of(&shapes->flow, block))) {
			LLVMValueRef test = LLVMGetCondition(branch);

			if (!compares_ids(shapes, test, next == LLVMGetSuccessor(branch, 0), 0) ||
			    !(takes_all || seldom_fails(shapes, test, next)))
				break;
			map_put(&guards, block, next);
		}
		block = next;
	}
	return guards;
}

bool guard_id_is_increasing(const struct shapes *shapes, LLVMValueRef id, bool is_signed)
{
	LLVMValueRef function = shapes->function;
	struct shape shape = shape_of(shapes, id);

	if (LLVMIsATruncInst(id) && LLVMGetNSW(id))
		id = LLVMGetOperand(id, 0);
	return id == context_param(function, CONTEXT_X) ||
	       id == context_param(function, CONTEXT_LINEAR) ||
	       id == context_param(function, CONTEXT_GLOBAL_X) ||
	       id == context_param(function, CONTEXT_GLOBAL_X32) ||
	       (is_signed && shape.no_wrap && shape.stride > 0);
}

struct bound guard_bound(const struct shapes *shapes, const struct flow_block *block)
{
	static const struct {
		LLVMIntPredicate predicate;
		int id_operand;
		int bypass; /* the successor of those beyond the bound */
		LLVMIntPredicate order;
	} forms[] = {
		{ LLVMIntSLT, 0, 1, LLVMIntSLT }, { LLVMIntSGT, 1, 1, LLVMIntSLT },
		{ LLVMIntULT, 0, 1, LLVMIntULT }, { LLVMIntUGT, 1, 1, LLVMIntULT },
		{ LLVMIntSGT, 0, 0, LLVMIntSLT }, { LLVMIntSLT, 1, 0, LLVMIntSLT },
		{ LLVMIntUGT, 0, 0, LLVMIntULT }, { LLVMIntULT, 1, 0, LLVMIntULT },
		{ LLVMIntEQ, 0, 1, LLVMIntULT },  { LLVMIntEQ, 1, 1, LLVMIntULT },
	};
	LLVMValueRef test = LLVMGetCondition(LLVMGetBasicBlockTerminator(block->block));

	for (size_t i = 0; LLVMIsAICmpInst(test) && i < ARRAY_SIZE(forms); i++) {
		const struct flow_block *bypass =
			&shapes->flow.blocks[block->successors[forms[i].bypass]];
		struct bound bound = { LLVMGetOperand(test, forms[i].id_operand),
				       LLVMGetOperand(test, !forms[i].id_operand), forms[i].order,
				       forms[i].predicate == LLVMIntEQ };

		if (LLVMGetICmpPredicate(test) == forms[i].predicate &&
		    flow_is_converged(&shapes->flow, bypass) &&
		    shape_is_uniform(shapes, bound.limit) &&
		    guard_id_is_increasing(shapes, bound.id, bound.order == LLVMIntSLT))
			return bound;
	}
	return (struct bound){ .order = LLVMIntULT };
}

static bool does_the_same_for_all(const struct shapes *shapes, LLVMBasicBlockRef block)
{
	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
		if (has_effect(i) && !shape_is_uniform(shapes, i))
			return false;
	return true;
}

/* Lanes can diverge not only at a branch, but also in a loop that they enter together. */
static bool diverges_only_at_bound(const struct shapes *shapes, const struct flow_block *block)
{
	if (shape_branch_diverges(shapes, block))
		return guard_bound(shapes, block).id;
	for (unsigned int i = 0; i < block->successor_count; i++)
		if (!flow_is_converged(&shapes->flow, &shapes->flow.blocks[block->successors[i]]))
			return false;
	return true;
}

bool guards_bound_all_work(const struct shapes *shapes)
{
	/* What is uniform in one sub-group may differ in the next. */
	if (shapes->scope.sub_group_size > 1)
		return false;
	for (size_t i = 0; i < shapes->flow.count; i++) {
		const struct flow_block *block = &shapes->flow.blocks[i];

		if (flow_is_converged(&shapes->flow, block) &&
		    (!does_the_same_for_all(shapes, block->block) ||
		     !diverges_only_at_bound(shapes, block)))
			return false;
	}
	return true;
}

bool guards_admit_one_item(const struct shapes *shapes)
{
	for (size_t i = 0; i < shapes->flow.count; i++) {
		const struct flow_block *block = &shapes->flow.blocks[i];

		if (flow_is_converged(&shapes->flow, block) &&
		    shape_branch_diverges(shapes, block) && !guard_bound(shapes, block).admits_one)
			return false;
	}
	return guards_bound_all_work(shapes);
}
