// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "ternary.h"
#include "vectorize/lanes.h"

#define INPUTS 3

/* Enough for the usual ways to write any function of three values. */
#define DEPTH_MAX 3

#define REGISTER_BITS 512

/* Values from which bitwise operations alone compute a result. */
struct cut {
	LLVMValueRef inputs[INPUTS];
	unsigned int input_count;
	unsigned int operations;
	bool shares; /* an operation before the last has other uses too */
};

DECLARE_LIST(cut_list, struct cut);

/* The instruction takes a truth table. These are the tables of its inputs themselves. */
static const uint8_t input_tables[INPUTS] = { 0xf0, 0xcc, 0xaa };

static bool is_bitwise(LLVMValueRef value)
{
	LLVMOpcode opcode = LLVMIsABinaryOperator(value) ? LLVMGetInstructionOpcode(value) : 0;

	return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor;
}

static bool is_all_ones(LLVMValueRef value)
{
	return value == LLVMConstAllOnes(LLVMTypeOf(value));
}

static int position_in(const struct cut *cut, LLVMValueRef value)
{
	for (unsigned int i = 0; i < cut->input_count; i++)
		if (cut->inputs[i] == value)
			return i;
	return -1;
}

/* Adds @other to @cut, and returns whether their inputs fit. */
static bool merge(struct cut *cut, const struct cut *other)
{
	for (unsigned int i = 0; i < other->input_count; i++) {
		if (position_in(cut, other->inputs[i]) >= 0)
			continue;
		if (cut->input_count == INPUTS)
			return false;
		cut->inputs[cut->input_count++] = other->inputs[i];
	}
	cut->operations += other->operations;
	cut->shares |= other->shares;
	return true;
}

/*
 * Lists the cuts of @value, which lies @depth operations before @root. Constants and extended
 * values are never inputs, as LLVM makes better use of the bits that it knows of them.
 */
static struct cut_list cuts_of(LLVMValueRef value, LLVMValueRef root, unsigned int depth)
{
	struct cut_list cuts = {}, left, right;

	if (is_all_ones(value))
		list_add(&cuts, (struct cut){});
	else if (!LLVMIsAConstant(value) && !LLVMIsASExtInst(value) && !LLVMIsAZExtInst(value))
		list_add(&cuts, ((struct cut){ .inputs = { value }, .input_count = 1 }));
	if (depth == DEPTH_MAX || !is_bitwise(value) ||
	    LLVMGetInstructionParent(value) != LLVMGetInstructionParent(root))
		return cuts;
	left = cuts_of(LLVMGetOperand(value, 0), root, depth + 1);
	right = cuts_of(LLVMGetOperand(value, 1), root, depth + 1);
	for (size_t i = 0; i < left.count * right.count; i++) {
		struct cut cut = left.items[i / right.count];

		cut.operations++;
		cut.shares |= depth && LLVMGetNextUse(LLVMGetFirstUse(value));
		if (merge(&cut, &right.items[i % right.count]))
			list_add(&cuts, cut);
	}
	return cuts;
}

static uint8_t truth_table(const struct cut *cut, LLVMValueRef value)
{
	uint8_t left, right;

	if (is_all_ones(value))
		return UINT8_MAX;
	if (position_in(cut, value) >= 0)
		return input_tables[position_in(cut, value)];
	left = truth_table(cut, LLVMGetOperand(value, 0));
	right = truth_table(cut, LLVMGetOperand(value, 1));
	if (LLVMGetInstructionOpcode(value) == LLVMAnd)
		return left & right;
	return LLVMGetInstructionOpcode(value) == LLVMOr ? left | right : left ^ right;
}

/* The vectors fill @registers. */
static LLVMValueRef build_instructions(const struct cut *cut, uint8_t table, unsigned int registers)
{
	LLVMValueRef function = ir_intrinsic("llvm.x86.avx512.pternlog.d.512", NULL, 0);
	LLVMValueRef *parts = allocate(registers, sizeof(LLVMValueRef)), words[INPUTS];
	const unsigned int width = REGISTER_BITS / 32;

	for (int i = 0; i < INPUTS; i++)
		words[i] = LLVMBuildBitCast(ir.builder, cut->inputs[i],
					    LLVMVectorType(ir.i32, registers * width), "");
	for (unsigned int i = 0; i < registers; i++)
		parts[i] = ir_call(function,
				   VALUES(vector_slice(words[0], i * width, width),
					  vector_slice(words[1], i * width, width),
					  vector_slice(words[2], i * width, width), ir_i32(table)));
	return vector_concatenate(parts, registers);
}

static void combine(LLVMValueRef root)
{
	LLVMTypeRef type = LLVMTypeOf(root);
	unsigned int bits = ir_element_count(type) * ir_bits_of(ir_element(type));
	struct cut best = {};
	struct cut_list cuts;
	LLVMValueRef result;

	if (!ir_is_kind(type, LLVMVectorTypeKind) || ir_element(type) == ir.i1 ||
	    bits < REGISTER_BITS || !powerof2(bits))
		return;
	cuts = cuts_of(root, root, 0);
	for (size_t i = 0; i < cuts.count; i++)
		if (cuts.items[i].input_count == INPUTS &&
		    cuts.items[i].operations > best.operations)
			best = cuts.items[i];
	if (best.operations <= 2 && !best.shares)
		return;
	ir_before(root);
	result = build_instructions(&best, truth_table(&best, root), bits / REGISTER_BITS);
	ir_replace(root, LLVMBuildBitCast(ir.builder, result, type, ""));
}

void ternary_combine(void)
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++) {
		struct value_list all = ir_instructions(functions.items[i]);

		/* Going backwards meets the last operation of each expression first. */
		for (size_t j = all.count; j--;) {
			if (!is_bitwise(all.items[j]))
				continue;
			if (LLVMGetFirstUse(all.items[j]))
				combine(all.items[j]);
			else
				LLVMInstructionEraseFromParent(all.items[j]);
		}
	}
}
