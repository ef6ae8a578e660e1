// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "calls.h"

void value_set_add(struct value_set *set, LLVMValueRef value)
{
	if (map_add(&set->members, value))
		list_add(&set->list, value);
}

bool value_set_has(const struct value_set *set, LLVMValueRef value)
{
	return map_get(&set->members, value);
}

void value_set_add_users(struct value_set *set, LLVMValueRef value)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		if (LLVMIsAInstruction(user))
			value_set_add(set, ir_function_of(user));
		else if (!LLVMIsAGlobalValue(user))
			value_set_add_users(set, user);
	}
}

void value_set_add_users_of_name(struct value_set *set, const char *function_name)
{
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, function_name);

	if (function)
		value_set_add_users(set, function);
}

void value_set_add_callers(struct value_set *set)
{
	for (size_t i = 0; i < set->list.count; i++)
		value_set_add_users(set, set->list.items[i]);
}

bool calls_address_is_taken(LLVMValueRef function)
{
	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		if (!LLVMIsACallInst(user) ||
		    use != LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
			return true;
	}
	return false;
}

void value_set_add_callees(struct value_set *set)
{
	for (size_t i = 0; i < set->list.count; i++) {
		struct value_list callees = calls_made_by(set->list.items[i]);

		for (size_t j = 0; j < callees.count; j++)
			value_set_add(set, callees.items[j]);
	}
}

struct value_list calls_made_by(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);
	struct value_list callees = {};

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef callee = ir_callee(instructions.items[i]);

		if (callee && !LLVMIsDeclaration(callee))
			list_add(&callees, callee);
	}
	return callees;
}

static uint64_t frame_size(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);
	uint64_t size = 0;

	for (size_t i = 0; i < instructions.count; i++)
		if (LLVMIsAAllocaInst(instructions.items[i]))
			size += smaller(ir_size_of(LLVMGetAllocatedType(instructions.items[i])),
					1ULL << 40);
	return size;
}

static uint64_t private_size(struct map *sizes, LLVMValueRef function)
{
	uint64_t *size = map_get(sizes, function);
	uint64_t deepest = 0;
	struct value_list callees;

	if (size)
		return *size;
	size = allocate(1, sizeof(*size));
	map_put(sizes, function, size);
	callees = calls_made_by(function);
	for (size_t i = 0; i < callees.count; i++)
		deepest = larger(deepest, private_size(sizes, callees.items[i]));
	*size = deepest + frame_size(function);
	return *size;
}

uint64_t calls_private_size(LLVMValueRef function)
{
	return private_size(&(struct map){}, function);
}

/* A function is marked unbounded while its callees are visited, so a recursive call finds that. */
static bool is_bounded(struct map *verdicts, LLVMValueRef function)
{
	bool *verdict = map_get(verdicts, function);
	struct value_list instructions;

	if (verdict)
		return *verdict;
	verdict = allocate(1, sizeof(*verdict));
	map_put(verdicts, function, verdict);
	instructions = ir_instructions(function);
	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef call = LLVMIsACallInst(instructions.items[i]);
		LLVMValueRef callee = call ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;

		if (call && (!callee || !is_bounded(verdicts, callee)))
			return false;
	}
	*verdict = true;
	return true;
}

bool calls_are_bounded(LLVMValueRef function)
{
	return is_bounded(&(struct map){}, function);
}
