// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <math.h>
#include <stdlib.h>

#include "window.h"

#define VISITS_MAX    64
#define SUM_DEPTH_MAX 4
#define SLOPE_MIN     (1.0 / 64)

struct search {
	const struct shapes *shapes;
	bool has_row_term;
	unsigned int visits;
	bool may_descend;
	bool has_stride_argument;
};

static double slope_of(struct search *search, LLVMValueRef value);

/* The magnitude of @value's second operand, or @otherwise if that is no constant. */
static double constant_operand(LLVMValueRef value, double otherwise)
{
	LLVMValueRef operand = LLVMGetOperand(value, 1);
	LLVMBool is_rounded;

	if (LLVMIsAConstantFP(operand))
		return fabs(LLVMConstRealGetDouble(operand, &is_rounded));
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

/* Whether the sum @index has a term that is the start of a row, and is the same in all lanes. */
static bool has_row_term(const struct shapes *shapes, LLVMValueRef index, unsigned int depth)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(index);

	if (opcode == LLVMMul || opcode == LLVMShl)
		return shape_is_uniform(shapes, index);
	return opcode == LLVMAdd && depth < SUM_DEPTH_MAX &&
	       (has_row_term(shapes, LLVMGetOperand(index, 0), depth + 1) ||
		has_row_term(shapes, LLVMGetOperand(index, 1), depth + 1));
}

/*
 * An unknown integer factor is mostly the length of a row. But where another term picks the row,
 * it may be the stride of a convolution or a pooling, which is mostly 1 or 2.
 */
static double integer_factor(struct search *search, LLVMValueRef product)
{
	if (LLVMIsAConstant(LLVMGetOperand(product, 1)) || !search->has_row_term)
		return constant_operand(product, INFINITY);
	search->has_stride_argument = true;
	return 2;
}

static bool keeps_order(LLVMValueRef value)
{
	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMAnd:
	case LLVMFSub:
	case LLVMSRem:
	case LLVMSub:
	case LLVMURem:
	case LLVMXor:
		return false;
	default:
		return !ir_calls(value, "llvm.abs.");
	}
}

/* How much @value changes from one lane to the next. An unknown real factor is taken to be 1. */
static double slope_of(struct search *search, LLVMValueRef value)
{
	struct shape shape = shape_of(search->shapes, value);

	search->may_descend |= shape.stride < 0;
	if (shape.kind != SHAPE_VARYING)
		return labs(shape.stride);
	if (!LLVMIsAInstruction(value) || ++search->visits > VISITS_MAX)
		return INFINITY;
	search->may_descend |= !keeps_order(value);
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
		return steepest_operand(search, value, 0) * integer_factor(search, value);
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
	struct search search = { shapes };
	struct window window;
	uint64_t size;
	double step;

	if (!table_can_permute(shapes, load, target))
		return (struct window){};
	size = ir_access_size(load);
	window = index_of(shapes, load);
	if (!window.index || !window.scale || window.scale > target->vector_size ||
	    LLVMGetAlignment(load) < smaller(size, sizeof(uint32_t)))
		return (struct window){};
	search.has_row_term = has_row_term(shapes, window.index, 0);
	step = slope_of(&search, window.index) * window.scale;
	window.ascends = !search.may_descend;
	window.is_likely = !search.has_stride_argument;
	/* Bytes and shorts are permuted as words, so they may be as far apart as words are. */
	if (step > larger(size, sizeof(uint32_t)) * (window.ascends ? 2 : 1))
		return (struct window){};
	return window;
}
