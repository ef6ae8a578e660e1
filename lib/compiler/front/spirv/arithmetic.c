// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Arithmetic, logic and comparisons. */
#include <float.h>
#include <math.h>

#include "module.h"

/* The smallest normal half. */
#define HALF_MIN (1.0 / 16384)

static const struct {
	uint32_t mask;
	LLVMFastMathFlags flags;
} fast_math[] = {
	{ SpvFPFastMathModeNotNaNMask, LLVMFastMathNoNaNs },
	{ SpvFPFastMathModeNotInfMask, LLVMFastMathNoInfs },
	{ SpvFPFastMathModeNSZMask, LLVMFastMathNoSignedZeros },
	{ SpvFPFastMathModeAllowRecipMask, LLVMFastMathAllowReciprocal },
	{ SpvFPFastMathModeFastMask, LLVMFastMathAll },
	{ SpvFPFastMathModeAllowContractFastINTELMask, LLVMFastMathAllowContract },
	{ SpvFPFastMathModeAllowReassocINTELMask, LLVMFastMathAllowReassoc },
};

static LLVMValueRef with_fast_math(LLVMValueRef value)
{
	const struct instruction *mode =
		decoration_of(spirv.at->result, SpvDecorationFPFastMathMode);
	LLVMFastMathFlags flags = 0;

	if (!mode || !LLVMIsAInstruction(value))
		return value;
	for (size_t i = 0; i < ARRAY_SIZE(fast_math); i++)
		if (word_in(mode, 2) & fast_math[i].mask)
			flags |= fast_math[i].flags;
	LLVMSetFastMathFlags(value, flags);
	return value;
}

/* The nsw and nuw flags are what lets the vectorizer see that an index is linear. */
static LLVMValueRef with_wrapping(LLVMValueRef value, LLVMOpcode opcode)
{
	if (!LLVMIsAInstruction(value) ||
	    (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMMul && opcode != LLVMShl))
		return value;
	LLVMSetNSW(value, !!decoration_of(spirv.at->result, SpvDecorationNoSignedWrap));
	LLVMSetNUW(value, !!decoration_of(spirv.at->result, SpvDecorationNoUnsignedWrap));
	return value;
}

static LLVMValueRef binary(LLVMOpcode opcode, LLVMValueRef a, LLVMValueRef b)
{
	return LLVMBuildBinOp(ir.builder, opcode, a, b, "");
}

/* The first operand, which must have the result's type. */
static LLVMValueRef first_in(enum type_class classes)
{
	return operand_as(0, type_in(result_type(), classes));
}

static LLVMValueRef integer_binary(const struct operation *operation)
{
	LLVMValueRef a = first_in(CLASS_INTEGER);

	return with_wrapping(binary(operation->code, a, operand_as(1, result_type())),
			     operation->code);
}

static LLVMValueRef float_binary(const struct operation *operation)
{
	LLVMValueRef a = first_in(CLASS_FLOAT);

	return with_fast_math(binary(operation->code, a, operand_as(1, result_type())));
}

/*
 * An optimizer writes (long)(int)id * 4 as id << 32 >> 30. The vectorizer knows the id only in the
 * first form. Returns NULL for any other shift.
 */
static LLVMValueRef as_sign_extension(LLVMValueRef base, LLVMValueRef count)
{
	LLVMValueRef low;

	if (!LLVMIsAConstantInt(count) || LLVMConstIntGetZExtValue(count) > 32 ||
	    !LLVMIsAInstruction(base) || LLVMGetInstructionOpcode(base) != LLVMShl ||
	    LLVMGetOperand(base, 1) != ir_i64(32))
		return NULL;
	low = LLVMBuildTrunc(ir.builder, LLVMGetOperand(base, 0), ir.i32, "");
	return binary(LLVMShl, LLVMBuildSExt(ir.builder, low, ir.i64, ""),
		      ir_i64(32 - LLVMConstIntGetZExtValue(count)));
}

static LLVMValueRef shift(const struct operation *operation)
{
	LLVMValueRef base = first_in(CLASS_INTEGER), count = operand_in(1, CLASS_INTEGER);

	value_as(count, ir_with_element(result_type(), ir_element(LLVMTypeOf(count))));
	count = LLVMBuildIntCast2(ir.builder, count, result_type(), false, "");
	if (operation->code == LLVMAShr)
		return as_sign_extension(base, count) ?: binary(LLVMAShr, base, count);
	return with_wrapping(binary(operation->code, base, count), operation->code);
}

static LLVMValueRef negate(const struct operation *operation)
{
	LLVMValueRef value = first_in(CLASS_INTEGER);

	return with_wrapping(binary(LLVMSub, LLVMConstNull(result_type()), value), LLVMSub);
}

static LLVMValueRef float_negate(const struct operation *operation)
{
	return with_fast_math(LLVMBuildFNeg(ir.builder, first_in(CLASS_FLOAT), ""));
}

static LLVMValueRef invert(const struct operation *operation)
{
	return LLVMBuildNot(ir.builder, first_in(CLASS_INTEGER), "");
}

static LLVMValueRef is_negative(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	type = ir_with_element(type, ir_integer_type(type_bits(type)));
	return LLVMBuildICmp(ir.builder, LLVMIntSLT, LLVMBuildBitCast(ir.builder, value, type, ""),
			     LLVMConstNull(type), "");
}

static LLVMValueRef signs_differ(LLVMValueRef a, LLVMValueRef b)
{
	LLVMValueRef first = is_negative(a);

	return binary(LLVMXor, first, is_negative(b));
}

/* The result has the sign of the divisor. */
static LLVMValueRef modulo(const struct operation *operation)
{
	LLVMValueRef rest = integer_binary(operation), divisor = operand_value(1);
	LLVMValueRef inexact =
		LLVMBuildICmp(ir.builder, LLVMIntNE, rest, LLVMConstNull(result_type()), "");
	LLVMValueRef wraps = binary(LLVMAnd, inexact, signs_differ(rest, divisor));

	return LLVMBuildSelect(ir.builder, wraps, binary(LLVMAdd, rest, divisor), rest, "");
}

static LLVMValueRef float_builtin(const struct operation *operation)
{
	LLVMValueRef a = operand_in(0, CLASS_FLOAT);
	const struct argument arguments[] = { { a }, { operand_as(1, LLVMTypeOf(a)) } };

	return builtin_call(operation->name,
			    operation->op == SpvOpDot ? ir_element(LLVMTypeOf(a)) : LLVMTypeOf(a),
			    arguments, 2);
}

static LLVMValueRef float_modulo(const struct operation *operation)
{
	LLVMValueRef rest = float_builtin(operation), divisor = operand_value(1);
	LLVMTypeRef type = LLVMTypeOf(rest);
	LLVMValueRef inexact =
		LLVMBuildFCmp(ir.builder, LLVMRealONE, rest, LLVMConstNull(type), "");
	LLVMValueRef wraps = binary(LLVMAnd, inexact, signs_differ(rest, divisor));

	rest = LLVMBuildSelect(ir.builder, wraps, binary(LLVMFAdd, rest, divisor), rest, "");
	return ir_call_intrinsic("llvm.copysign", type, rest, divisor);
}

static LLVMValueRef scale(const struct operation *operation)
{
	LLVMValueRef vector = first_in(CLASS_FLOAT);
	LLVMValueRef factors = composite_splat(operand_value(1), result_type());

	return with_fast_math(binary(LLVMFMul, vector, factors));
}

/* The result is the lower and the upper half of what twice the width gives. */
static LLVMValueRef extended(const struct operation *operation)
{
	LLVMTypeRef type = type_in(type_member(result_type(), 0), CLASS_INTEGER);
	LLVMTypeRef wide = ir_with_element(type, ir_integer_type(2 * type_bits(type)));
	LLVMTypeRef pair =
		LLVMStructTypeInContext(ir.context, (LLVMTypeRef[]){ type, type }, 2, false);
	bool is_signed = operation->op == SpvOpSMulExtended;
	LLVMValueRef a = LLVMBuildIntCast2(ir.builder, operand_as(0, type), wide, is_signed, "");
	LLVMValueRef b = LLVMBuildIntCast2(ir.builder, operand_as(1, type), wide, is_signed, "");
	LLVMValueRef whole = binary(operation->code, a, b), result = LLVMGetPoison(pair);

	for (unsigned int i = 0; i < 2; i++) {
		result = LLVMBuildInsertValue(ir.builder, result,
					      LLVMBuildTrunc(ir.builder, whole, type, ""), i, "");
		whole = binary(LLVMLShr, whole, ir_int(wide, type_bits(type)));
		if (operation->code != LLVMMul)
			whole = binary(LLVMAnd, whole, ir_int(wide, 1));
	}
	return result;
}

static LLVMValueRef on_bits(const struct operation *operation)
{
	LLVMValueRef value = operand_in(0, CLASS_INTEGER);
	LLVMTypeRef type = LLVMTypeOf(value);

	return LLVMBuildIntCast2(ir.builder, ir_call_intrinsic(operation->name, type, value, NULL),
				 ir_with_element(type,
						 ir_element(type_in(result_type(), CLASS_INTEGER))),
				 false, "");
}

static LLVMValueRef compare(const struct operation *operation)
{
	LLVMValueRef a = operand_in(0, CLASS_INTEGER | CLASS_POINTER);

	return LLVMBuildICmp(ir.builder, operation->code, a, operand_as(1, LLVMTypeOf(a)), "");
}

static LLVMValueRef float_compare(const struct operation *operation)
{
	LLVMValueRef a = operand_in(0, CLASS_FLOAT), b = operand_as(1, LLVMTypeOf(a));

	return with_fast_math(LLVMBuildFCmp(ir.builder, operation->code, a, b, ""));
}

static LLVMValueRef compare_magnitude(LLVMRealPredicate predicate, double limit)
{
	LLVMValueRef value = operand_in(0, CLASS_FLOAT);
	LLVMTypeRef type = LLVMTypeOf(value);

	return LLVMBuildFCmp(ir.builder, predicate,
			     ir_call_intrinsic("llvm.fabs", type, value, NULL),
			     LLVMConstReal(type, limit), "");
}

static LLVMValueRef classify(const struct operation *operation)
{
	return compare_magnitude(operation->code, INFINITY);
}

static LLVMValueRef is_normal(const struct operation *operation)
{
	LLVMValueRef finite = compare_magnitude(LLVMRealOLT, INFINITY);
	unsigned int bits = type_bits(LLVMTypeOf(operand_value(0)));
	double least = bits == 16 ? HALF_MIN : bits == 32 ? FLT_MIN : DBL_MIN;

	return binary(LLVMAnd, finite, compare_magnitude(LLVMRealOGE, least));
}

static LLVMValueRef sign_bit(const struct operation *operation)
{
	return is_negative(operand_in(0, CLASS_FLOAT));
}

const struct operation arithmetic_operations[] = {
	{ SpvOpIAdd, integer_binary, LLVMAdd },
	{ SpvOpISub, integer_binary, LLVMSub },
	{ SpvOpIMul, integer_binary, LLVMMul },
	{ SpvOpUDiv, integer_binary, LLVMUDiv },
	{ SpvOpSDiv, integer_binary, LLVMSDiv },
	{ SpvOpUMod, integer_binary, LLVMURem },
	{ SpvOpSRem, integer_binary, LLVMSRem },
	{ SpvOpSMod, modulo, LLVMSRem },
	{ SpvOpSNegate, negate },
	{ SpvOpIAddCarry, extended, LLVMAdd },
	{ SpvOpISubBorrow, extended, LLVMSub },
	{ SpvOpUMulExtended, extended, LLVMMul },
	{ SpvOpSMulExtended, extended, LLVMMul },

	{ SpvOpFAdd, float_binary, LLVMFAdd },
	{ SpvOpFSub, float_binary, LLVMFSub },
	{ SpvOpFMul, float_binary, LLVMFMul },
	{ SpvOpFDiv, float_binary, LLVMFDiv },
	{ SpvOpFRem, float_builtin, .name = "fmod" },
	{ SpvOpFMod, float_modulo, .name = "fmod" },
	{ SpvOpFNegate, float_negate },
	{ SpvOpDot, float_builtin, .name = "dot" },
	{ SpvOpVectorTimesScalar, scale },

	{ SpvOpShiftLeftLogical, shift, LLVMShl },
	{ SpvOpShiftRightLogical, shift, LLVMLShr },
	{ SpvOpShiftRightArithmetic, shift, LLVMAShr },
	{ SpvOpBitwiseAnd, integer_binary, LLVMAnd },
	{ SpvOpBitwiseOr, integer_binary, LLVMOr },
	{ SpvOpBitwiseXor, integer_binary, LLVMXor },
	{ SpvOpNot, invert },
	{ SpvOpBitCount, on_bits, .name = "llvm.ctpop" },
	{ SpvOpBitReverse, on_bits, .name = "llvm.bitreverse" },
	{ SpvOpLogicalAnd, integer_binary, LLVMAnd },
	{ SpvOpLogicalOr, integer_binary, LLVMOr },
	{ SpvOpLogicalNot, invert },

	{ SpvOpLogicalEqual, compare, LLVMIntEQ },
	{ SpvOpLogicalNotEqual, compare, LLVMIntNE },
	{ SpvOpPtrEqual, compare, LLVMIntEQ },
	{ SpvOpPtrNotEqual, compare, LLVMIntNE },
	{ SpvOpIEqual, compare, LLVMIntEQ },
	{ SpvOpINotEqual, compare, LLVMIntNE },
	{ SpvOpUGreaterThan, compare, LLVMIntUGT },
	{ SpvOpSGreaterThan, compare, LLVMIntSGT },
	{ SpvOpUGreaterThanEqual, compare, LLVMIntUGE },
	{ SpvOpSGreaterThanEqual, compare, LLVMIntSGE },
	{ SpvOpULessThan, compare, LLVMIntULT },
	{ SpvOpSLessThan, compare, LLVMIntSLT },
	{ SpvOpULessThanEqual, compare, LLVMIntULE },
	{ SpvOpSLessThanEqual, compare, LLVMIntSLE },

	{ SpvOpFOrdEqual, float_compare, LLVMRealOEQ },
	{ SpvOpFUnordEqual, float_compare, LLVMRealUEQ },
	{ SpvOpFOrdNotEqual, float_compare, LLVMRealONE },
	{ SpvOpFUnordNotEqual, float_compare, LLVMRealUNE },
	{ SpvOpFOrdLessThan, float_compare, LLVMRealOLT },
	{ SpvOpFUnordLessThan, float_compare, LLVMRealULT },
	{ SpvOpFOrdGreaterThan, float_compare, LLVMRealOGT },
	{ SpvOpFUnordGreaterThan, float_compare, LLVMRealUGT },
	{ SpvOpFOrdLessThanEqual, float_compare, LLVMRealOLE },
	{ SpvOpFUnordLessThanEqual, float_compare, LLVMRealULE },
	{ SpvOpFOrdGreaterThanEqual, float_compare, LLVMRealOGE },
	{ SpvOpFUnordGreaterThanEqual, float_compare, LLVMRealUGE },
	{ SpvOpLessOrGreater, float_compare, LLVMRealONE },
	{ SpvOpOrdered, float_compare, LLVMRealORD },
	{ SpvOpUnordered, float_compare, LLVMRealUNO },
	{ SpvOpIsNan, classify, LLVMRealUNO },
	{ SpvOpIsInf, classify, LLVMRealOEQ },
	{ SpvOpIsFinite, classify, LLVMRealOLT },
	{ SpvOpIsNormal, is_normal },
	{ SpvOpSignBitSet, sign_bit },
	{},
};
