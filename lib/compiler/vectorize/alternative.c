// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "alternative.h"
#include "retry.h"

/* A longer function gets no alternative, which would add too much to its build. */
#define INSTRUCTIONS_MAX 400

/* More is at stake if lanes leave a loop at different times, as most of them may then be idle. */
#define DIVERGENT_INSTRUCTIONS_MAX 1500

/* Some builtins have these flags in any build. They are cheap to do without. */
#define DISPENSABLE_FLAGS (LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract)

static LLVMFastMathFlags arithmetic_flags(LLVMValueRef instruction)
{
	bool is_arithmetic = LLVMIsABinaryOperator(instruction) || LLVMIsACallInst(instruction);

	return is_arithmetic && LLVMCanValueUseFastMathFlags(instruction) ?
		       LLVMGetFastMathFlags(instruction) :
		       LLVMFastMathNone;
}

static bool may_be_local(LLVMValueRef pointer)
{
	unsigned int space = ir_address_space(ir_underlying_object(pointer));

	return space == SPACE_LOCAL || space == SPACE_GENERIC;
}

/*
 * Work-items take turns in another order in scalar code. In global memory the order of atomics
 * differs from run to run anyway, as cores race for it.
 */
static bool shows_order_in_group(LLVMValueRef atomic)
{
	if (!may_be_local(ir_address(atomic)))
		return false;
	return LLVMGetFirstUse(atomic) || !LLVMIsAAtomicRMWInst(atomic) ||
	       LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpXchg ||
	       !ir_is_kind(LLVMTypeOf(atomic), LLVMIntegerTypeKind);
}

static bool has_local_argument(LLVMValueRef call)
{
	struct value_list args = ir_call_args(call);

	for (size_t i = 0; i < args.count; i++)
		if (ir_is_pointer(args.items[i]) && may_be_local(args.items[i]))
			return true;
	return false;
}

static bool may_differ(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMStore:
		/* Programs use volatile memory where they count on lockstep. */
		return LLVMGetVolatile(instruction);
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return shows_order_in_group(instruction);
	case LLVMFPToSI:
		/* Scalar and vector conversions overflow alike only from float to int. */
		return ir_element(LLVMTypeOf(instruction)) != ir.i32 ||
		       ir_element(LLVMTypeOf(LLVMGetOperand(instruction, 0))) != ir.f32;
	case LLVMFPToUI:
		return true;
	case LLVMCall:
		/* An indirect call is one to the engine, and its output would change order. */
		if (!ir_callee(instruction))
			return true;
		if (retry_is_extracted(ir_callee(instruction)))
			return has_local_argument(instruction);
		__attribute__((fallthrough));
	default:
		/* Relaxed maths is rounded as LLVM sees fit. */
		return arithmetic_flags(instruction) & ~DISPENSABLE_FLAGS;
	}
}

bool alternative_is_possible(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);

	for (size_t i = 0; i < all.count; i++)
		if (may_differ(all.items[i]))
			return false;
	return all.count <= (flow_has_divergent_loop(&shapes->flow) ? DIVERGENT_INSTRUCTIONS_MAX :
								      INSTRUCTIONS_MAX);
}

void alternative_fix_rounding(LLVMValueRef function)
{
	struct value_list all = ir_instructions(function);

	for (size_t i = 0; i < all.count; i++)
		if (arithmetic_flags(all.items[i]))
			LLVMSetFastMathFlags(all.items[i], LLVMFastMathNone);
}
