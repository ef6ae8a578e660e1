// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "private.h"

struct value_list private_variables(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function), variables = {};

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef variable = LLVMIsAAllocaInst(instructions.items[i]);

		if (variable && LLVMGetOperand(variable, 0) != ir_i32(1) &&
		    LLVMGetOperand(variable, 0) != ir_i64(1))
			fail(STATUS_BUILD_ERROR, "alloca() is not supported");
		if (variable)
			list_add(&variables, variable);
	}
	return variables;
}

uint64_t private_size_of(LLVMValueRef variable)
{
	return align_up(larger(ir_size_of(LLVMGetAllocatedType(variable)), 1),
			LLVMGetAlignment(variable));
}

void private_remove_hints(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef instruction = instructions.items[i];

		ir_remove_metadata(instruction, "alias.scope");
		ir_remove_metadata(instruction, "noalias");
		if (ir_calls(instruction, "llvm.lifetime.") ||
		    ir_calls(instruction, "llvm.assume") ||
		    ir_calls(instruction, "llvm.experimental.noalias."))
			LLVMInstructionEraseFromParent(instruction);
	}
}
