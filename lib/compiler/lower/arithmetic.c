// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "arithmetic.h"

static bool is_safe_divisor(LLVMValueRef divisor)
{
	return LLVMIsAConstantInt(divisor) && !LLVMIsNull(divisor) &&
	       divisor != LLVMConstAllOnes(LLVMTypeOf(divisor));
}

static LLVMValueRef equals(LLVMValueRef value, int64_t constant)
{
	return LLVMBuildICmp(ir.builder, LLVMIntEQ, value, ir_int(LLVMTypeOf(value), constant), "");
}

/*
 * Divides by 1 in place of 0 or -1. The new divisor does not depend on the dividend, so a uniform
 * divisor stays uniform.
 */
static void guard(LLVMValueRef division)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(division);
	LLVMTypeRef type = LLVMTypeOf(division);
	LLVMValueRef one = ir_int(type, 1);
	LLVMValueRef divisor, unsafe, negates = NULL, result;

	ir_before(division);
	divisor = LLVMBuildFreeze(ir.builder, LLVMGetOperand(division, 1), "");
	unsafe = equals(divisor, 0);
	if (opcode == LLVMSDiv || opcode == LLVMSRem) {
		negates = equals(divisor, -1);
		unsafe = LLVMBuildOr(ir.builder, unsafe, negates, "");
	}
	divisor = LLVMBuildSelect(ir.builder, unsafe, one, divisor, "");
	result = LLVMBuildBinOp(ir.builder, opcode, LLVMGetOperand(division, 0), divisor, "");
	if (opcode == LLVMSDiv)
		result = LLVMBuildSelect(ir.builder, negates, LLVMBuildNeg(ir.builder, result, ""),
					 result, "");
	ir_replace(division, result);
}

static bool converts_to_narrow_integer(LLVMValueRef instruction)
{
	return (LLVMIsAFPToSIInst(instruction) || LLVMIsAFPToUIInst(instruction)) &&
	       ir_bits_of(ir_element(LLVMTypeOf(instruction))) < 32;
}

/* LLVM takes the result to be in range, and would let a uchar index far past a table of 256. */
static void convert_through_int(LLVMValueRef conversion)
{
	LLVMTypeRef type = LLVMTypeOf(conversion);
	LLVMValueRef wide;

	ir_before(conversion);
	wide = LLVMBuildFPToSI(ir.builder, LLVMGetOperand(conversion, 0),
			       ir_with_element(type, ir.i32), "");
	wide = LLVMBuildFreeze(ir.builder, wide, "");
	ir_replace(conversion, LLVMBuildTrunc(ir.builder, wide, type, ""));
}

void arithmetic_define_results(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef instruction = instructions.items[i];

		if (converts_to_narrow_integer(instruction))
			convert_through_int(instruction);
		else if (ir_is_integer_division(instruction) &&
			 !is_safe_divisor(LLVMGetOperand(instruction, 1)))
			guard(instruction);
	}
}

static LLVMValueRef call_soft_fma(LLVMTypeRef type, const struct value_list *args)
{
	const char *name = type == ir.f32 ? "__svmdev_soft_fmaf" : "__svmdev_soft_fma";

	return ir_call(ir_get_function(name, type, TYPES(type, type, type)), args);
}

static LLVMValueRef soft_fma(LLVMValueRef call)
{
	LLVMTypeRef type = LLVMTypeOf(call);
	LLVMValueRef result = LLVMGetPoison(type);
	struct value_list args = ir_call_args(call);

	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return call_soft_fma(type, &args);
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		for (size_t j = 0; j < args.count; j++)
			args.items[j] = LLVMBuildExtractElement(ir.builder, LLVMGetOperand(call, j),
								ir_i32(i), "");
		result = LLVMBuildInsertElement(ir.builder, result,
						call_soft_fma(ir_element(type), &args), ir_i32(i),
						"");
	}
	return result;
}

bool arithmetic_soften_fma(void)
{
	bool found = false;

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f)) {
		struct value_list calls = {};

		if (starts_with(ir_name(f), "llvm.fma."))
			calls = ir_users(f);
		for (size_t i = 0; i < calls.count; i++) {
			ir_before(calls.items[i]);
			ir_replace(calls.items[i], soft_fma(calls.items[i]));
			found = true;
		}
	}
	return found;
}
