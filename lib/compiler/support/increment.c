// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "context.h"
#include "increment.h"

#define DEPTH_MAX 5

/* Whether @value follows from the arguments alone, and not from the ids in the context. */
static bool is_from_arguments(LLVMValueRef value, unsigned int depth)
{
	if (LLVMIsAArgument(value)) {
		for (int i = 0; i < CONTEXT_FIELDS; i++)
			if (value == context_param(LLVMGetParamParent(value), i))
				return false;
		return true;
	}
	if (depth > DEPTH_MAX || !(LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value)) ||
	    LLVMGetNumOperands(value) > 2)
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (!is_from_arguments(LLVMGetOperand(value, i), depth + 1))
			return false;
	return true;
}

static bool only_indexes(LLVMValueRef value, unsigned int depth)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		if (ir_address(user) == value)
			continue;
		if (depth > DEPTH_MAX ||
		    !(LLVMIsACastInst(user) || LLVMIsAGetElementPtrInst(user) ||
		      LLVMGetInstructionOpcode(user) == LLVMAdd))
			return false;
		for (int i = 0; i < LLVMGetNumOperands(user); i++)
			if (LLVMGetOperand(user, i) != value &&
			    !is_from_arguments(LLVMGetOperand(user, i), 0))
				return false;
		if (!only_indexes(user, depth + 1))
			return false;
	}
	return true;
}

bool increment_is_factor_of(LLVMValueRef product)
{
	return (is_from_arguments(LLVMGetOperand(product, 0), 0) ||
		is_from_arguments(LLVMGetOperand(product, 1), 0)) &&
	       only_indexes(product, 0);
}
