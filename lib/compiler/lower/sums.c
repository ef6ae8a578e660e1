// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "sums.h"

/* A processor overlaps shorter chains with those of the next work-items. */
#define CHAIN_LENGTH_MIN 16

/* Bounds the time that is spent on each constant. */
#define LATER_TERMS_MAX 6

static bool is_addition(LLVMValueRef value)
{
	return LLVMIsABinaryOperator(value) && LLVMGetInstructionOpcode(value) == LLVMAdd;
}

static size_t chain_length(const struct map *chains, LLVMValueRef value)
{
	return (uintptr_t)map_get(chains, value);
}

/* Maps each instruction of @block to the length of the longest chain in the block that it ends. */
static struct map measure_chains(LLVMBasicBlockRef block)
{
	struct map chains = {};

	for (LLVMValueRef i = ir_first_after_phis(block); i; i = LLVMGetNextInstruction(i)) {
		uintptr_t longest = 0;

		for (int j = 0; j < LLVMGetNumOperands(i); j++)
			longest = larger(longest, chain_length(&chains, LLVMGetOperand(i, j)));
		map_put(&chains, i, (void *)(longest + 1));
	}
	return chains;
}

/* Whether the sum that @addition is part of must wait for another term, which ends a long chain. */
static bool waits_for_later_term(const struct map *chains, LLVMValueRef addition)
{
	LLVMValueRef sum = addition;

	for (size_t terms = 1; terms <= LATER_TERMS_MAX; terms++) {
		LLVMUseRef use = LLVMGetFirstUse(sum);

		if (!use || LLVMGetNextUse(use) || !is_addition(LLVMGetUser(use)))
			return false;
		sum = LLVMGetUser(use);
		if (chain_length(chains, sum) >
		    larger(chain_length(chains, addition) + terms, CHAIN_LENGTH_MIN))
			return true;
	}
	return false;
}

/* Returns the element of @value if it is a constant vector of equal numbers, or else NULL. */
static LLVMValueRef repeated_constant(LLVMValueRef value)
{
	LLVMValueRef first;

	if (!LLVMIsAConstantDataVector(value))
		return NULL;
	first = LLVMGetAggregateElement(value, 0);
	for (unsigned int i = 1; i < ir_element_count(LLVMTypeOf(value)); i++)
		if (LLVMGetAggregateElement(value, i) != first)
			return NULL;
	return first;
}

static void pin_constant(const struct map *chains, LLVMValueRef addition)
{
	LLVMValueRef constant = repeated_constant(LLVMGetOperand(addition, 1)), loaded;
	unsigned int alignment;

	if (!constant || !waits_for_later_term(chains, addition))
		return;
	alignment = ir_alignment_of(LLVMTypeOf(constant));
	ir_before(addition);
	loaded = ir_load(LLVMTypeOf(constant), ir_add_constant(constant, alignment), alignment);
	LLVMSetOperand(addition, 1, ir_splat(loaded, ir_element_count(LLVMTypeOf(addition))));
}

void sums_pin_constants(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function);

	for (size_t b = 0; b < blocks.count; b++) {
		struct map chains = measure_chains(blocks.items[b]);

		for (LLVMValueRef i = LLVMGetFirstInstruction(blocks.items[b]); i;
		     i = LLVMGetNextInstruction(i))
			if (is_addition(i))
				pin_constant(&chains, i);
	}
}
