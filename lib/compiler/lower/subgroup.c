// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/context.h"
#include "subgroup.h"

void subgroup_add_users(struct value_set *set)
{
	value_set_add_users_of_name(set, SUBGROUP_BARRIER_NAME);
	value_set_add_users_of_name(set, SUBGROUP_BALLOT_NAME);
	value_set_add_users_of_name(set, SUBGROUP_SIZE_NAME);
}

bool subgroup_is_used_only_by(const struct kernel_list *kernels)
{
	struct value_set users = {};
	size_t count = 0;

	subgroup_add_users(&users);
	for (size_t i = 0; i < kernels->count; i++)
		count += value_set_has(&users, kernels->items[i]->item);
	return count == users.list.count;
}

static LLVMValueRef to_i16(LLVMValueRef value)
{
	return LLVMBuildTrunc(ir.builder, value, LLVMInt16TypeInContext(ir.context), "");
}

void subgroup_flatten(LLVMValueRef function)
{
	LLVMValueRef ids[3], group, rest, global_x;

	ir_at_start(function);
	group = context_get(CONTEXT_GROUP);
	rest = to_i16(context_get(CONTEXT_LINEAR));
	for (int i = 0; i < 2; i++) {
		LLVMValueRef size = to_i16(group_integer(group, GROUP_FIELD(local_size), i));

		ids[i] = LLVMBuildURem(ir.builder, rest, size, "");
		rest = LLVMBuildUDiv(ir.builder, rest, size, "");
	}
	ids[2] = rest;
	for (int i = 0; i < 3; i++) {
		ids[i] = LLVMBuildZExt(ir.builder, ids[i], ir.i64, "");
		LLVMReplaceAllUsesWith(context_get(CONTEXT_X + i), ids[i]);
	}

	global_x = LLVMBuildAdd(ir.builder, group_first_global_id(group, 0), ids[0], "");
	LLVMReplaceAllUsesWith(context_get(CONTEXT_GLOBAL_X), global_x);
	LLVMReplaceAllUsesWith(context_get(CONTEXT_GLOBAL_X32),
			       LLVMBuildTrunc(ir.builder, global_x, ir.i32, ""));
}

static void lower_ballot_of_one(LLVMValueRef ballot)
{
	ir_before(ballot);
	ir_replace(ballot, LLVMBuildZExt(ir.builder, LLVMGetOperand(ballot, 0), ir.i64, ""));
}

void subgroup_set_size(LLVMValueRef function, unsigned int size)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++) {
		if (ir_calls(instructions.items[i], SUBGROUP_SIZE_NAME))
			ir_replace(instructions.items[i], ir_i32(size));
		else if (size == 1 && ir_calls(instructions.items[i], SUBGROUP_BARRIER_NAME))
			LLVMInstructionEraseFromParent(instructions.items[i]);
		else if (size == 1 && ir_calls(instructions.items[i], SUBGROUP_BALLOT_NAME))
			lower_ballot_of_one(instructions.items[i]);
	}
}
