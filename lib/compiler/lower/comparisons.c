// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "comparisons.h"
#include "target/target.h"

/* A comparison of vectors, with the move of its result, costs about as much as two of elements. */
#define SERIES_LENGTH_MIN 3

/* Compares element @index of the vector @sides[0] with that of @sides[1], or with a scalar. */
struct comparison {
	LLVMValueRef instruction;
	LLVMValueRef sides[2];
	unsigned int index;
	size_t *series_length; /* shared by all comparisons of the same sides */
};

DECLARE_LIST(comparison_list, struct comparison);

/* Returns the constant index of the element that @value takes from a vector, or -1. */
static int index_of(LLVMValueRef value)
{
	LLVMValueRef index;

	if (!LLVMIsAExtractElementInst(value))
		return -1;
	index = LLVMIsAConstantInt(LLVMGetOperand(value, 1));
	if (!index || LLVMConstIntGetZExtValue(index) >=
			      ir_element_count(LLVMTypeOf(LLVMGetOperand(value, 0))))
		return -1;
	return LLVMConstIntGetZExtValue(index);
}

static LLVMTypeRef source_type(LLVMValueRef element)
{
	return LLVMTypeOf(LLVMGetOperand(element, 0));
}

static bool describe(struct comparison *comparison, LLVMValueRef instruction)
{
	LLVMValueRef operands[2], element;

	if (!LLVMIsACmpInst(instruction))
		return false;
	for (int i = 0; i < 2; i++)
		operands[i] = LLVMGetOperand(instruction, i);
	element = index_of(operands[0]) >= 0 ? operands[0] : operands[1];
	if (index_of(element) < 0 || ir_is_pointer(element))
		return false;
	*comparison = (struct comparison){ .instruction = instruction, .index = index_of(element) };
	for (int i = 0; i < 2; i++) {
		bool is_element = index_of(operands[i]) == comparison->index &&
				  source_type(operands[i]) == source_type(element);

		comparison->sides[i] = is_element ? LLVMGetOperand(operands[i], 0) : operands[i];
	}
	return true;
}

static struct comparison_list find_comparisons(LLVMValueRef function)
{
	struct value_list all = ir_instructions(function);
	struct comparison_list found = {};
	struct map by_left_side = {};

	for (size_t i = 0; i < all.count; i++) {
		struct comparison comparison;
		struct map *by_right_side;

		if (!describe(&comparison, all.items[i]))
			continue;
		by_right_side =
			map_get_or_allocate(&by_left_side, comparison.sides[0], sizeof(struct map));
		comparison.series_length =
			map_get_or_allocate(by_right_side, comparison.sides[1], sizeof(size_t));
		++*comparison.series_length;
		list_add(&found, comparison);
	}
	return found;
}

/* Returns an integer that has a bit for each element. */
static LLVMValueRef compare_whole(const struct comparison *comparison)
{
	unsigned int count = larger(ir_element_count(LLVMTypeOf(comparison->sides[0])),
				    ir_element_count(LLVMTypeOf(comparison->sides[1])));
	LLVMValueRef old = comparison->instruction, sides[2], results;

	for (int i = 0; i < 2; i++) {
		sides[i] = comparison->sides[i];
		if (!ir_is_kind(LLVMTypeOf(sides[i]), LLVMVectorTypeKind))
			sides[i] = ir_splat(sides[i], count);
	}
	if (LLVMIsAICmpInst(old))
		results = LLVMBuildICmp(ir.builder, LLVMGetICmpPredicate(old), sides[0], sides[1],
					"");
	else
		results = LLVMBuildFCmp(ir.builder, LLVMGetFCmpPredicate(old), sides[0], sides[1],
					"");
	/* An element that the kernel never set would otherwise make the whole integer poison. */
	results = LLVMBuildFreeze(ir.builder, results, "");
	return LLVMBuildBitCast(ir.builder, results, ir_integer_type(count), "");
}

static void test_bit_instead(const struct comparison *comparison)
{
	LLVMValueRef bits, bit;

	ir_before(comparison->instruction);
	bits = compare_whole(comparison);
	bit = LLVMBuildShl(ir.builder, ir_int(LLVMTypeOf(bits), 1),
			   ir_int(LLVMTypeOf(bits), comparison->index), "");
	ir_replace(comparison->instruction,
		   LLVMBuildIsNotNull(ir.builder, LLVMBuildAnd(ir.builder, bits, bit, ""), ""));
}

void comparisons_combine(LLVMValueRef function)
{
	struct comparison_list found = find_comparisons(function);
	bool changed = false;

	for (size_t i = 0; i < found.count; i++) {
		if (*found.items[i].series_length < SERIES_LENGTH_MIN)
			continue;
		/* One of its sides may be a comparison that has just been replaced. */
		describe(&found.items[i], found.items[i].instruction);
		test_bit_instead(&found.items[i]);
		changed = true;
	}
	/* These keep one copy of each comparison, and merge the tests and their branches. */
	if (changed)
		target_run_passes(function,
				  "early-cse,simplifycfg,instcombine<no-verify-fixpoint>");
}
