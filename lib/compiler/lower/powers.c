// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "powers.h"
#include "support/ir.h"

/* Each factor adds at most 1 ulp to the error, and OpenCL allows 16 for floats and doubles. */
#define EXPONENT_MAX 8

/* Returns 0 if @exponent is not such a constant. */
static unsigned int small_exponent(LLVMValueRef exponent)
{
	LLVMTypeRef type = LLVMTypeOf(exponent);

	for (unsigned int n = 2; n <= EXPONENT_MAX; n++) {
		LLVMValueRef constant =
			ir_element(type) == ir.i32 ? ir_int(type, n) : LLVMConstReal(type, n);

		if (exponent == constant)
			return n;
	}
	return 0;
}

static LLVMValueRef power(LLVMValueRef x, unsigned int n)
{
	LLVMValueRef root;

	if (n == 1)
		return x;
	if (n % 2)
		return LLVMBuildFMul(ir.builder, power(x, n - 1), x, "");
	root = power(x, n / 2);
	return LLVMBuildFMul(ir.builder, root, root, "");
}

/* A program may declare functions of these names with any types. */
static bool is_builtin_power(LLVMValueRef call)
{
	LLVMTypeRef type = LLVMTypeOf(call);
	bool is_pown = ir_calls(call, "_Z4pown");

	return (is_pown || ir_calls(call, "_Z3pow")) && LLVMIsDeclaration(ir_callee(call)) &&
	       (ir_element(type) == ir.f32 || ir_element(type) == ir.f64) &&
	       LLVMGetNumArgOperands(call) == 2 && LLVMTypeOf(LLVMGetOperand(call, 0)) == type &&
	       LLVMTypeOf(LLVMGetOperand(call, 1)) ==
		       (is_pown ? ir_with_element(type, ir.i32) : type);
}

static void multiply_out(LLVMValueRef call)
{
	unsigned int n = is_builtin_power(call) ? small_exponent(LLVMGetOperand(call, 1)) : 0;

	if (!n)
		return;
	ir_before(call);
	ir_replace(call, power(LLVMGetOperand(call, 0), n));
}

void powers_multiply_out(void)
{
	ir_visit_instructions(multiply_out);
}
