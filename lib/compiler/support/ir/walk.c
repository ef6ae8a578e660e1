// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lists of the functions, blocks, instructions and users in the module. */
#include "support/ir.h"

struct value_list ir_defined_functions(void)
{
	struct value_list functions = {};

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		if (!LLVMIsDeclaration(f))
			list_add(&functions, f);
	return functions;
}

struct value_list ir_variables(void)
{
	struct value_list variables = {};

	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v))
		list_add(&variables, v);
	return variables;
}

struct block_list ir_blocks(LLVMValueRef function)
{
	struct block_list blocks = {};

	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		list_add(&blocks, b);
	return blocks;
}

struct value_list ir_instructions(LLVMValueRef function)
{
	struct value_list instructions = {};

	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
			list_add(&instructions, i);
	return instructions;
}

bool ir_is_longer(LLVMValueRef function, size_t limit)
{
	size_t count = 0;

	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
			if (++count > limit)
				return true;
	return false;
}

void ir_visit_instructions(void (*visit)(LLVMValueRef instruction))
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++) {
		struct value_list instructions = ir_instructions(functions.items[i]);

		for (size_t j = 0; j < instructions.count; j++)
			visit(instructions.items[j]);
	}
}

struct value_list ir_users(LLVMValueRef value)
{
	struct value_list users = {};
	struct map seen = {};

	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		if (map_add(&seen, LLVMGetUser(use)))
			list_add(&users, LLVMGetUser(use));
	return users;
}

struct value_list ir_params(LLVMValueRef function)
{
	struct value_list params = {};

	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		list_add(&params, LLVMGetParam(function, i));
	return params;
}

struct value_list ir_call_args(LLVMValueRef call)
{
	struct value_list args = {};

	for (unsigned int i = 0; i < LLVMGetNumArgOperands(call); i++)
		list_add(&args, LLVMGetOperand(call, i));
	return args;
}

struct type_list ir_types_of(const struct value_list *values)
{
	struct type_list types = {};

	for (size_t i = 0; i < values->count; i++)
		list_add(&types, LLVMTypeOf(values->items[i]));
	return types;
}
