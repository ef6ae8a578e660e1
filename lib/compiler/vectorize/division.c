// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <float.h>

#include "lanes.h"
#include "lower/quotient.h"

#define EXACT_IN_DOUBLE_MAX ((1LL << 52) - 1)

static LLVMValueRef estimate_quotient(LLVMValueRef a, LLVMValueRef inverse)
{
	LLVMValueRef real = LLVMBuildUIToFP(ir.builder, a, LLVMTypeOf(inverse), "");

	return LLVMBuildFPToUI(ir.builder, LLVMBuildFMul(ir.builder, real, inverse, ""),
			       LLVMTypeOf(a), "");
}

/*
 * Divides unsigned integers of a full 64 bits. The inverse of @b is made a little too small, by
 * more than all rounding errors, so that no estimate is too high. The first leaves a quotient of
 * under 2^16, and the second is then at most 1 too low.
 */
static LLVMValueRef divide_in_steps(LLVMValueRef a, LLVMValueRef b, bool remainder)
{
	LLVMTypeRef type = LLVMTypeOf(a), real = ir_with_element(type, ir.f64);
	LLVMValueRef inverse =
		ir_splat(LLVMConstReal(ir.f64, 1 - 4 * DBL_EPSILON), ir_element_count(type));
	LLVMValueRef quotient = ir_int(type, 0), step;

	inverse = LLVMBuildFDiv(ir.builder, inverse, LLVMBuildUIToFP(ir.builder, b, real, ""), "");
	for (int i = 0; i < 2; i++) {
		step = estimate_quotient(a, inverse);
		quotient = LLVMBuildAdd(ir.builder, quotient, step, "");
		a = LLVMBuildSub(ir.builder, a, LLVMBuildMul(ir.builder, step, b, ""), "");
	}
	step = LLVMBuildICmp(ir.builder, LLVMIntUGE, a, b, "");
	if (remainder)
		return LLVMBuildSelect(ir.builder, step, LLVMBuildSub(ir.builder, a, b, ""), a, "");
	return LLVMBuildAdd(ir.builder, quotient, LLVMBuildZExt(ir.builder, step, type, ""), "");
}

static LLVMValueRef negate_where_negative(LLVMValueRef value, LLVMValueRef sign)
{
	sign = LLVMBuildICmp(ir.builder, LLVMIntSLT, sign, ir_int(LLVMTypeOf(sign), 0), "");
	return LLVMBuildSelect(ir.builder, sign, LLVMBuildNeg(ir.builder, value, ""), value, "");
}

static LLVMValueRef divide_large(const struct lanes *lanes, LLVMOpcode opcode, LLVMValueRef a,
				 LLVMValueRef b)
{
	bool remainder = opcode == LLVMSRem || opcode == LLVMURem;
	LLVMValueRef magnitude;

	if (!lanes->target->converts_longs) {
		if (!LLVMIsAConstant(b))
			b = vector_blend(lanes->mask, b, ir_int(LLVMTypeOf(b), 1));
		return LLVMBuildBinOp(ir.builder, opcode, a, b, "");
	}
	if (opcode == LLVMUDiv || opcode == LLVMURem)
		return divide_in_steps(a, b, remainder);
	magnitude = divide_in_steps(negate_where_negative(a, a), negate_where_negative(b, b),
				    remainder);
	return negate_where_negative(magnitude, remainder ? a : LLVMBuildXor(ir.builder, a, b, ""));
}

/* Most 64-bit operands are ids and sizes, which a double holds exactly. */
static LLVMValueRef divide_longs(const struct lanes *lanes, LLVMValueRef division, bool remainder)
{
	LLVMValueRef a = form_vector(lanes, LLVMGetOperand(division, 0));
	LLVMValueRef b = form_vector(lanes, LLVMGetOperand(division, 1));
	bool is_wide = lanes->target->converts_longs;
	LLVMTypeRef type = LLVMTypeOf(a), narrow = is_wide ? type : ir_with_element(type, ir.i32);
	LLVMValueRef bits =
		vector_blend(lanes->mask, LLVMBuildOr(ir.builder, a, b, ""), ir_int(type, 0));
	LLVMValueRef is_large =
		LLVMBuildICmp(ir.builder, LLVMIntUGT, LLVMBuildFreeze(ir.builder, bits, ""),
			      ir_int(type, is_wide ? EXACT_IN_DOUBLE_MAX : INT32_MAX), "");
	LLVMBasicBlockRef small = ir_add_block(lanes->function);
	LLVMBasicBlockRef large = ir_add_block(lanes->function);
	LLVMBasicBlockRef after = ir_add_block(lanes->function);
	LLVMValueRef of_small, of_large;

	LLVMBuildCondBr(ir.builder, mask_any(is_large), large, small);
	ir_at_end(small);
	of_small = quotient_by_reals(LLVMBuildTrunc(ir.builder, a, narrow, ""),
				     LLVMBuildTrunc(ir.builder, b, narrow, ""), true, remainder);
	of_small = LLVMBuildZExt(ir.builder, of_small, type, "");
	LLVMBuildBr(ir.builder, after);
	ir_at_end(large);
	of_large = divide_large(lanes, LLVMGetInstructionOpcode(division), a, b);
	LLVMBuildBr(ir.builder, after);
	ir_at_end(after);
	return ir_phi(of_small, small, of_large, large);
}

static bool is_power_of_two(LLVMValueRef value)
{
	return LLVMIsAConstantInt(value) &&
	       __builtin_popcountl(LLVMConstIntGetZExtValue(value)) == 1;
}

LLVMValueRef widen_division(const struct lanes *lanes, LLVMValueRef division)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
	bool remainder = opcode == LLVMSRem || opcode == LLVMURem;
	LLVMTypeRef element = ir_element(LLVMTypeOf(division));
	LLVMValueRef a, b;

	if (element == ir.i64 && !is_power_of_two(LLVMGetOperand(division, 1)))
		return divide_longs(lanes, division, remainder);
	a = form_vector(lanes, LLVMGetOperand(division, 0));
	b = form_vector(lanes, LLVMGetOperand(division, 1));
	if (LLVMIsAConstant(b))
		return LLVMBuildBinOp(ir.builder, opcode, a, b, "");
	if (LLVMGetIntTypeWidth(element) > 32)
		return LLVMBuildBinOp(ir.builder, opcode, a,
				      vector_blend(lanes->mask, b, ir_int(LLVMTypeOf(b), 1)), "");
	return quotient_by_reals(a, b, opcode == LLVMSDiv || opcode == LLVMSRem, remainder);
}
