// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "rsqrt.h"
#include "vectorize/lanes.h"

static const char *const builtin_names[] = { "_Z5rsqrt", "_Z10half_rsqrt", "_Z12native_rsqrt" };

static bool divides_floats(LLVMValueRef instruction)
{
	LLVMTypeRef element = ir_element(LLVMTypeOf(instruction));

	return LLVMGetInstructionOpcode(instruction) == LLVMFDiv &&
	       (element == ir.f32 || element == ir.f64);
}

static void mark(LLVMValueRef instruction)
{
	if (!divides_floats(instruction))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(builtin_names); i++)
		if (starts_with(ir_name(ir_function_of(instruction)), builtin_names[i]))
			LLVMSetFastMathFlags(instruction, LLVMFastMathAllowReciprocal);
}

void rsqrt_mark(void)
{
	ir_visit_instructions(mark);
}

/* Every width of the instruction gives the same estimates, so scalar and vector code agree. */
static LLVMValueRef estimate(LLVMValueRef vector)
{
	unsigned int count = LLVMGetVectorSize(LLVMTypeOf(vector));
	unsigned int bits = ir_bits_of(ir_element(LLVMTypeOf(vector)));
	unsigned int width = (count * bits <= 128 ? 128 : count * bits <= 256 ? 256 : 512) / bits;
	unsigned int part_count = align_up(count, width) / width;
	LLVMValueRef *parts = allocate(part_count, sizeof(LLVMValueRef));
	const char *name =
		text_of("llvm.x86.avx512.rsqrt14.%s.%u", bits == 32 ? "ps" : "pd", bits * width);
	LLVMValueRef function = ir_intrinsic(name, NULL, 0);

	for (unsigned int i = 0; i < part_count; i++) {
		LLVMValueRef part = vector_slice(vector, i * width, width);
		LLVMValueRef all_lanes = ir_int(ir_integer_type(larger(width, 8)), -1);

		parts[i] = ir_call(function, VALUES(part, part, all_lanes));
	}
	return vector_slice(vector_concatenate(parts, part_count), 0, count);
}

static LLVMValueRef fused(LLVMValueRef a, LLVMValueRef b, LLVMValueRef c)
{
	LLVMTypeRef type = LLVMTypeOf(a);

	return ir_call(ir_intrinsic("llvm.fma", &type, 1), VALUES(a, b, c));
}

/* One step of Newton's method, which doubles the number of right bits in @y. */
static LLVMValueRef refine(LLVMValueRef x, LLVMValueRef y)
{
	LLVMTypeRef type = LLVMTypeOf(x);
	LLVMValueRef root = LLVMBuildFMul(ir.builder, x, y, "");
	LLVMValueRef error = fused(LLVMBuildFNeg(ir.builder, root, ""), y, LLVMConstReal(type, 1));

	return fused(LLVMBuildFMul(ir.builder, y, LLVMConstReal(type, 0.5), ""), error, y);
}

static LLVMValueRef refined_estimate(LLVMValueRef x)
{
	LLVMTypeRef type = LLVMTypeOf(x);
	LLVMTypeRef vector = LLVMVectorType(ir_element(type), ir_element_count(type));
	LLVMValueRef first = estimate(LLVMBuildBitCast(ir.builder, x, vector, "")), y;

	first = LLVMBuildBitCast(ir.builder, first, type, "");
	y = refine(x, first);
	if (ir_element(type) == ir.f64)
		y = refine(x, y);
	/* The estimates for zero and infinity are exact, and refining them gives NaN. */
	return LLVMBuildSelect(ir.builder, LLVMBuildFCmp(ir.builder, LLVMRealORD, y, y, ""), y,
			       first, "");
}

static void lower(LLVMValueRef division)
{
	LLVMValueRef root, factor;

	if (!divides_floats(division) ||
	    !(LLVMGetFastMathFlags(division) & LLVMFastMathAllowReciprocal))
		return;
	root = LLVMGetOperand(division, 1);
	if (!ir_calls(root, "llvm.sqrt.")) {
		/* The code generator would use an estimate of its own, which is wrong at zero. */
		if (LLVMGetFastMathFlags(division) == LLVMFastMathAllowReciprocal)
			LLVMSetFastMathFlags(division, LLVMFastMathNone);
		return;
	}
	ir_before(division);
	factor = refined_estimate(LLVMGetOperand(root, 0));
	ir_replace(division, LLVMBuildFMul(ir.builder, LLVMGetOperand(division, 0), factor, ""));
}

void rsqrt_lower(void)
{
	ir_visit_instructions(lower);
}
