// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "doubling.h"
#include "support/ir.h"

#define REGISTER_BYTES 64

/* LLVM's passes write each doubling as a shift, whose unused amounts may be poison. */
static bool doubles_bytes(LLVMValueRef instruction)
{
	LLVMTypeRef type = LLVMTypeOf(instruction);
	LLVMValueRef amounts;

	if (LLVMGetInstructionOpcode(instruction) != LLVMShl || ir_element(type) != ir.i8 ||
	    ir_element_count(type) % REGISTER_BYTES)
		return false;
	amounts = LLVMGetOperand(instruction, 1);
	if (!LLVMIsConstant(amounts))
		return false;
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		LLVMValueRef amount = LLVMGetAggregateElement(amounts, i);

		if (amount != ir_int(ir.i8, 1) && !LLVMIsAUndefValue(amount))
			return false;
	}
	return true;
}

static void shift_pairs_instead(LLVMValueRef shift)
{
	unsigned int count = ir_element_count(LLVMTypeOf(shift)) / 2;
	LLVMTypeRef pair = ir_integer_type(16);
	LLVMValueRef value;

	ir_before(shift);
	/* A byte that is poison would otherwise spoil the other of its pair. */
	value = LLVMBuildFreeze(ir.builder, LLVMGetOperand(shift, 0), "");
	value = LLVMBuildBitCast(ir.builder, value, LLVMVectorType(pair, count), "");
	value = LLVMBuildShl(ir.builder, value, ir_splat(ir_int(pair, 1), count), "");
	value = LLVMBuildAnd(ir.builder, value, ir_splat(ir_int(pair, 0xfefe), count), "");
	ir_replace(shift, LLVMBuildBitCast(ir.builder, value, LLVMTypeOf(shift), ""));
}

void doubling_avoid_bytes(void)
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++) {
		struct value_list all = ir_instructions(functions.items[i]);

		for (size_t j = 0; j < all.count; j++)
			if (doubles_bytes(all.items[j]))
				shift_pairs_instead(all.items[j]);
	}
}
