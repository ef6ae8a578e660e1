// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "events.h"

static bool is_event(LLVMValueRef value)
{
	return ir_is_kind(LLVMTypeOf(value), LLVMTargetExtTypeKind);
}

bool events_are_passed_by(LLVMValueRef function)
{
	LLVMTypeRef result = ir_return_type(function);

	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		if (is_event(LLVMGetParam(function, i)))
			return true;
	return ir_is_kind(result, LLVMTargetExtTypeKind);
}

void events_erase(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef value = instructions.items[i];

		if (is_event(value) && !LLVMIsACallInst(value))
			ir_replace(value, LLVMGetPoison(LLVMTypeOf(value)));
		else if (LLVMIsAStoreInst(value) && is_event(LLVMGetOperand(value, 0)))
			LLVMInstructionEraseFromParent(value);
	}
}
