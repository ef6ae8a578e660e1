// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "equality.h"

#define SERIES_LENGTH_MAX 6

/* The value that @block ends by comparing with constants, or NULL. */
static LLVMValueRef tested_value(LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block), test;

	if (LLVMIsASwitchInst(last))
		return LLVMGetOperand(last, 0);
	if (!LLVMIsABranchInst(last) || !LLVMIsConditional(last))
		return NULL;
	test = LLVMIsAICmpInst(LLVMGetCondition(last));
	if (!test || LLVMGetICmpPredicate(test) > LLVMIntNE ||
	    !LLVMIsAConstant(LLVMGetOperand(test, 1)))
		return NULL;
	return LLVMGetOperand(test, 0);
}

/* The same, but NULL if the only way to @block is from another test of that value. */
static LLVMValueRef newly_tested_value(LLVMBasicBlockRef block)
{
	LLVMUseRef edge = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
	LLVMValueRef value = tested_value(block);

	if (edge && !LLVMGetNextUse(edge) && LLVMIsAInstruction(LLVMGetUser(edge)) &&
	    tested_value(LLVMGetInstructionParent(LLVMGetUser(edge))) == value)
		return NULL;
	return value;
}

void equality_prevent_folding(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function);
	struct map counts = {};

	for (size_t i = 0; i < blocks.count; i++) {
		LLVMValueRef value = newly_tested_value(blocks.items[i]);

		if (value)
			map_put(&counts, value, (void *)((uintptr_t)map_get(&counts, value) + 1));
	}
	for (size_t i = 0; i < blocks.count; i++) {
		LLVMValueRef value = newly_tested_value(blocks.items[i]);
		LLVMValueRef first = ir_first_after_phis(blocks.items[i]);

		if (!value || (uintptr_t)map_get(&counts, value) <= SERIES_LENGTH_MAX ||
		    ir_calls(first, EQUALITY_MARKER_NAME))
			continue;
		ir_before(first);
		ir_call(ir_intrinsic(EQUALITY_MARKER_NAME, NULL, 0), VALUES());
	}
}
