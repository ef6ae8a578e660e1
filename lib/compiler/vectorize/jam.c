// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "jam.h"
#include "support/calls.h"
#include "support/context.h"
#include "support/llvm_extras.h"

/* The ids that differ between rows, and all instructions that depend on them. */
static struct value_set differing_values(LLVMValueRef function)
{
	struct value_set set = {};

	value_set_add(&set, context_param(function, CONTEXT_Y));
	value_set_add(&set, context_param(function, CONTEXT_LINEAR));
	for (size_t i = 0; i < set.list.count; i++)
		for (LLVMUseRef use = LLVMGetFirstUse(set.list.items[i]); use;
		     use = LLVMGetNextUse(use))
			value_set_add(&set, LLVMGetUser(use));
	return set;
}

bool jam_is_possible(LLVMValueRef function, const struct map *guards)
{
	struct value_set differing = differing_values(function);
	struct value_list all = ir_instructions(function);

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef value = all.items[i];

		if (!LLVMIsATerminatorInst(value)) {
			if (!ir_is_pure(value) && !ir_is_plain_access(value) &&
			    !LLVMIsAPHINode(value))
				return false;
		} else if (value_set_has(&differing, value) &&
			   !map_get(guards, LLVMGetInstructionParent(value))) {
			return false;
		}
	}
	return true;
}

static LLVMValueRef in_row(const struct map *row, LLVMValueRef value)
{
	return map_get(row, value) ?: value;
}

/* Adds a copy of each of the @differing instructions for the row that lies @distance further on. */
static struct map add_row(LLVMValueRef function, const struct value_list *differing,
			  unsigned int distance, unsigned int lane_dimension)
{
	LLVMValueRef y = context_param(function, CONTEXT_Y), offset;
	LLVMValueRef linear = context_param(function, CONTEXT_LINEAR);
	struct value_list copies = {};
	struct map row = {};

	ir_at_start(function);
	offset = group_integer(context_get(CONTEXT_GROUP), GROUP_FIELD(local_size), lane_dimension);
	offset = LLVMBuildMul(ir.builder, offset, ir_i64(distance), "");
	map_put(&row, y, LLVMBuildAdd(ir.builder, y, ir_i64(distance), ""));
	map_put(&row, linear, LLVMBuildAdd(ir.builder, linear, offset, ""));
	for (size_t i = 0; i < differing->count; i++) {
		LLVMValueRef value = differing->items[i], copy;

		if (!LLVMIsAInstruction(value) || LLVMIsATerminatorInst(value))
			continue;
		copy = LLVMInstructionClone(value);
		ir_before(value);
		LLVMInsertIntoBuilder(ir.builder, copy);
		map_put(&row, value, copy);
		list_add(&copies, copy);
	}
	for (size_t i = 0; i < copies.count; i++)
		for (int j = 0; j < LLVMGetNumOperands(copies.items[i]); j++)
			LLVMSetOperand(copies.items[i], j,
				       in_row(&row, LLVMGetOperand(copies.items[i], j)));
	return row;
}

/* Makes @branch go to @guarded only if it would in each of the @count other @rows too. */
static void join_guard(LLVMValueRef branch, LLVMBasicBlockRef guarded, const struct map *rows,
		       unsigned int count)
{
	LLVMOpcode opcode = guarded == LLVMGetSuccessor(branch, 0) ? LLVMAnd : LLVMOr;
	LLVMValueRef own = LLVMGetCondition(branch), all = own;

	ir_before(branch);
	for (unsigned int i = 0; i < count; i++)
		all = LLVMBuildBinOp(ir.builder, opcode, all, in_row(&rows[i], own), "");
	LLVMSetCondition(branch, all);
}

LLVMValueRef jam_rows(LLVMValueRef function, struct map *guards, unsigned int rows,
		      unsigned int lane_dimension)
{
	LLVMValueRef copy = function_copy(function);
	struct block_list old_blocks = ir_blocks(function), blocks = ir_blocks(copy);
	struct value_set differing = differing_values(copy);
	struct map *others = allocate(rows - 1, sizeof(*others)), old_guards = *guards;

	for (unsigned int i = 1; i < rows; i++)
		others[i - 1] = add_row(copy, &differing.list, i, lane_dimension);
	*guards = (struct map){};
	for (size_t i = 0; i < blocks.count; i++) {
		LLVMValueRef old = LLVMGetBasicBlockTerminator(old_blocks.items[i]);
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(blocks.items[i]);
		LLVMBasicBlockRef guarded = map_get(&old_guards, old_blocks.items[i]);

		if (!guarded)
			continue;
		guarded = LLVMGetSuccessor(branch, guarded != LLVMGetSuccessor(old, 0));
		join_guard(branch, guarded, others, rows - 1);
		map_put(guards, blocks.items[i], guarded);
	}
	return copy;
}
