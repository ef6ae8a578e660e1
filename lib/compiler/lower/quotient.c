// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "quotient.h"

/* Fewer elements are divided as fast one by one. */
#define ELEMENTS_MIN 4

LLVMValueRef quotient_by_reals(LLVMValueRef a, LLVMValueRef b, bool is_signed, bool remainder)
{
	LLVMTypeRef type = LLVMTypeOf(a);
	LLVMTypeRef real =
		ir_with_element(type, LLVMGetIntTypeWidth(ir_element(type)) > 16 ? ir.f64 : ir.f32);
	LLVMOpcode to_real = is_signed ? LLVMSIToFP : LLVMUIToFP;
	LLVMValueRef result = LLVMBuildCast(ir.builder, to_real, a, real, "");

	result = LLVMBuildFDiv(ir.builder, result, LLVMBuildCast(ir.builder, to_real, b, real, ""),
			       "");
	result = LLVMBuildCast(ir.builder, is_signed ? LLVMFPToSI : LLVMFPToUI, result, type, "");
	return remainder ?
		       LLVMBuildSub(ir.builder, a, LLVMBuildMul(ir.builder, result, b, ""), "") :
		       result;
}

void quotients_lower_vectors(LLVMValueRef function)
{
	struct value_list all = ir_instructions(function);

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef division = all.items[i];
		LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
		LLVMTypeRef type = LLVMTypeOf(division);

		if (!ir_is_integer_division(division) || ir_element_count(type) < ELEMENTS_MIN ||
		    LLVMGetIntTypeWidth(ir_element(type)) > 32 ||
		    LLVMIsAConstant(LLVMGetOperand(division, 1)))
			continue;
		ir_before(division);
		ir_replace(division, quotient_by_reals(LLVMGetOperand(division, 0),
						       LLVMGetOperand(division, 1),
						       opcode == LLVMSDiv || opcode == LLVMSRem,
						       opcode == LLVMSRem || opcode == LLVMURem));
	}
}
