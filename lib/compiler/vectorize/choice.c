// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "choice.h"

struct choice choice_begin(LLVMValueRef condition)
{
	struct choice choice = {};
	LLVMBasicBlockRef fast;

	if (condition == ir_int(ir.i1, true))
		return choice;
	fast = ir_new_block();
	choice.slow = ir_new_block();
	choice.after = ir_new_block();
	ir_mark_likely(LLVMBuildCondBr(ir.builder, condition, fast, choice.slow));
	ir_at_end(fast);
	return choice;
}

bool choice_has_slow_path(struct choice *choice, LLVMValueRef fast_result)
{
	choice->fast_result = fast_result;
	if (!choice->slow)
		return false;
	choice->fast_end = LLVMGetInsertBlock(ir.builder);
	LLVMBuildBr(ir.builder, choice->after);
	ir_at_end(choice->slow);
	return true;
}

LLVMValueRef choice_end(const struct choice *choice, LLVMValueRef slow_result)
{
	LLVMBasicBlockRef slow_end = LLVMGetInsertBlock(ir.builder);

	LLVMBuildBr(ir.builder, choice->after);
	ir_at_end(choice->after);
	if (!choice->fast_result || !slow_result)
		return NULL;
	return ir_phi(choice->fast_result, choice->fast_end, slow_result, slow_end);
}
