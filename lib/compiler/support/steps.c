// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "steps.h"

/* Each pass carries the steps once more around a loop. Two nearly always reach a fixed point. */
#define PASSES 3

static uint64_t scaled(uint64_t step, int64_t factor)
{
	return smaller(step * smaller(factor < 0 ? -(uint64_t)factor : factor, STEP_FAR), STEP_FAR);
}

void steps_give(struct steps *steps, LLVMValueRef value, int64_t step)
{
	map_put(&steps->given, value, (void *)scaled(1, step));
}

int64_t steps_increment_of(LLVMValueRef value)
{
	for (unsigned int i = 0; LLVMIsAPHINode(value) && i < LLVMCountIncoming(value); i++) {
		LLVMValueRef next = LLVMGetIncomingValue(value, i);

		if (LLVMGetInstructionOpcode(next) == LLVMAdd && LLVMGetOperand(next, 0) == value &&
		    LLVMIsAConstantInt(LLVMGetOperand(next, 1)) &&
		    ir_bits_of(LLVMTypeOf(value)) <= 64)
			return LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1));
	}
	return 0;
}

uint64_t step_of(const struct steps *steps, LLVMValueRef value)
{
	return (uintptr_t)(map_get(&steps->given, value) ?: map_get(&steps->found, value));
}

static uint64_t largest_step(const struct steps *steps, LLVMValueRef user)
{
	uint64_t step = 0;

	for (int i = 0; i < LLVMGetNumOperands(user); i++)
		step = larger(step, step_of(steps, LLVMGetOperand(user, i)));
	return step;
}

static int64_t constant_or_far(LLVMValueRef value)
{
	return LLVMIsAConstantInt(value) && LLVMGetIntTypeWidth(LLVMTypeOf(value)) <= 64 ?
		       LLVMConstIntGetSExtValue(value) :
		       STEP_FAR;
}

static uint64_t address_step(const struct steps *steps, LLVMValueRef gep)
{
	uint64_t step = step_of(steps, LLVMGetOperand(gep, 0));

	for (int i = 1; i < LLVMGetNumOperands(gep); i++)
		step = larger(step, scaled(step_of(steps, LLVMGetOperand(gep, i)),
					   ir_gep_step(gep, i).scale));
	return step;
}

static uint64_t find_step(const struct steps *steps, LLVMValueRef value)
{
	uint64_t step = largest_step(steps, value), shift;

	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMGetElementPtr:
		return address_step(steps, value);
	case LLVMMul:
		return smaller(scaled(step, constant_or_far(LLVMGetOperand(value, 0))),
			       scaled(step, constant_or_far(LLVMGetOperand(value, 1))));
	case LLVMShl:
		shift = constant_or_far(LLVMGetOperand(value, 1));
		return scaled(step, shift < 32 ? 1L << shift : STEP_FAR);
	case LLVMLoad:
	case LLVMFPToSI:
	case LLVMFPToUI:
		return scaled(step, STEP_FAR);
	case LLVMAdd:
	case LLVMSub:
	case LLVMPHI:
		return step;
	default:
		return steps->is_linear_only && !LLVMIsACastInst(value) ? scaled(step, STEP_FAR) :
									  step;
	}
}

void steps_find(struct steps *steps, const struct value_list *instructions)
{
	for (size_t i = 0; i < PASSES * instructions->count; i++) {
		LLVMValueRef value = instructions->items[i % instructions->count];

		map_put(&steps->found, value, (void *)find_step(steps, value));
	}
}
