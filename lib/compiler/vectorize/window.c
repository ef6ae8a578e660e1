// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <math.h>
#include <stdlib.h>

#include "window.h"

#define VISITS_MAX 64
#define SLOPE_MIN  (1.0 / 64)

struct search {
	const struct shapes *shapes;
	unsigned int visits;
};

static double slope_of(struct search *search, LLVMValueRef value);

/* The magnitude of @value's second operand, or @otherwise if that is no constant. */
static double constant_operand(LLVMValueRef value, double otherwise)
{
	LLVMValueRef operand = LLVMGetOperand(value, 1);

	if (LLVMIsAConstantFP(operand))
		return fabs(LLVMConstRealGetDouble(operand, &(LLVMBool){ 0 }));
	if (LLVMIsAConstantInt(operand) && ir_bits_of(LLVMTypeOf(operand)) <= 64)
		return fabs((double)LLVMConstIntGetSExtValue(operand));
	return otherwise;
}

static double steepest_operand(struct search *search, LLVMValueRef value, int first)
{
	double slope = 0;

	for (int i = first; i < LLVMGetNumOperands(value); i++)
		slope = fmax(slope, slope_of(search, LLVMGetOperand(value, i)));
	/* A value that is not uniform does change, and a large factor must magnify that. */
	return fmax(slope, SLOPE_MIN);
}

/* These keep a value near where it was, or scale it by a real factor. */
static bool is_gentle_call(LLVMValueRef call)
{
	static const char *const names[] = {
		"llvm.abs.",   "llvm.ceil.",   "llvm.floor.",  "llvm.fma.",  "llvm.fmuladd.",
		"llvm.fptosi", "llvm.maxnum.", "llvm.minnum.", "llvm.rint.", "llvm.smax.",
		"llvm.smin.",  "llvm.umax.",   "llvm.umin.",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (ir_calls(call, names[i]))
			return true;
	return false;
}

/*
 * How much @value changes from one lane to the next, on average. An unknown integer factor is
 * taken to be large, as it is mostly the length of a row. An unknown real one is taken to be 1.
 */
static double slope_of(struct search *search, LLVMValueRef value)
{
	struct shape shape = shape_of(search->shapes, value);

	if (shape.kind != SHAPE_VARYING)
		return labs(shape.stride);
	if (!LLVMIsAInstruction(value) || ++search->visits > VISITS_MAX)
		return INFINITY;
	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMAdd:
	case LLVMSub:
	case LLVMOr:
	case LLVMAnd:
	case LLVMXor:
	case LLVMURem:
	case LLVMSRem:
	case LLVMFAdd:
	case LLVMFSub:
	case LLVMFreeze:
		return steepest_operand(search, value, 0);
	case LLVMSelect:
		return steepest_operand(search, value, 1);
	case LLVMMul:
		return steepest_operand(search, value, 0) * constant_operand(value, INFINITY);
	case LLVMFMul:
		return steepest_operand(search, value, 0) * constant_operand(value, 1);
	case LLVMUDiv:
	case LLVMSDiv:
	case LLVMFDiv:
		return steepest_operand(search, value, 0) / constant_operand(value, 1);
	case LLVMShl:
		return steepest_operand(search, value, 0) * exp2(constant_operand(value, INFINITY));
	case LLVMLShr:
	case LLVMAShr:
		return steepest_operand(search, value, 0) / exp2(constant_operand(value, 0));
	default:
		if (LLVMIsACastInst(value) || is_gentle_call(value))
			return steepest_operand(search, value, 0);
		return INFINITY;
	}
}

/* Returns -1 unless exactly one operand of @gep differs between the lanes. */
static int varying_operand(const struct shapes *shapes, LLVMValueRef gep)
{
	int found = -1, count = 0;

	for (int i = 0; i < LLVMGetNumOperands(gep); i++) {
		if (!shape_is_uniform(shapes, LLVMGetOperand(gep, i))) {
			found = i;
			count++;
		}
	}
	return count == 1 ? found : -1;
}

static struct window index_of(const struct shapes *shapes, LLVMValueRef load)
{
	LLVMValueRef gep = ir_address(load), index;
	int operand;

	for (;; gep = LLVMGetOperand(gep, 0)) {
		if (!LLVMIsAGetElementPtrInst(gep))
			return (struct window){};
		operand = varying_operand(shapes, gep);
		if (operand)
			break;
	}
	if (operand < 0 || LLVMTypeOf(LLVMGetOperand(gep, operand)) != ir.i64)
		return (struct window){};
	/* Half as many registers hold the lanes of a 32-bit index. */
	index = LLVMGetOperand(gep, operand);
	if ((LLVMIsASExtInst(index) || LLVMIsAZExtInst(index)) &&
	    LLVMTypeOf(LLVMGetOperand(index, 0)) == ir.i32)
		index = LLVMGetOperand(index, 0);
	return (struct window){ index, ir_gep_step(gep, operand).scale };
}

struct window window_of(const struct shapes *shapes, LLVMValueRef load, const struct target *target)
{
	struct window window;
	uint64_t size;

	if (!table_can_permute(shapes, load, target))
		return (struct window){};
	size = ir_access_size(load);
	window = index_of(shapes, load);
	if (!window.index || !window.scale || window.scale > target->vector_size ||
	    LLVMGetAlignment(load) < smaller(size, sizeof(uint32_t)))
		return (struct window){};
	/* Bytes and shorts are permuted as words, so they may be as far apart as words are. */
	if (slope_of(&(struct search){ shapes }, window.index) * window.scale >
	    larger(size, sizeof(uint32_t)))
		return (struct window){};
	return window;
}
