// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "dimension.h"
#include "support/components.h"
#include "support/context.h"

/*
 * A value's step is how much it grows when one id grows by 1. This stands for any step that is
 * large, or not known until run time.
 */
#define STEP_FAR (1 << 20)

/* Work-items with a smaller step than this many elements probably have few neighbours. */
#define SCATTERED_ELEMENTS_MIN 16

/* How many times more often an access is taken to run if it is in a loop. */
#define LOOP_WEIGHT 8

/* Each pass takes the steps once more round a loop. They nearly always settle after two. */
#define PASSES 3

static intptr_t step_of(const struct map *steps, LLVMValueRef value)
{
	return (intptr_t)map_get(steps, value);
}

static intptr_t largest_step(const struct map *steps, LLVMValueRef user)
{
	intptr_t step = 0;

	for (int i = 0; i < LLVMGetNumOperands(user); i++)
		step = larger(step, step_of(steps, LLVMGetOperand(user, i)));
	return step;
}

static intptr_t scaled(intptr_t step, int64_t factor)
{
	return smaller(step * smaller(factor < 0 ? -(uint64_t)factor : factor, STEP_FAR), STEP_FAR);
}

static intptr_t product_step(const struct map *steps, LLVMValueRef product)
{
	for (int i = 0; i < 2; i++)
		if (LLVMIsAConstantInt(LLVMGetOperand(product, i)))
			return scaled(largest_step(steps, product),
				      LLVMConstIntGetSExtValue(LLVMGetOperand(product, i)));
	return scaled(largest_step(steps, product), STEP_FAR);
}

static intptr_t find_step(const struct map *steps, LLVMValueRef value)
{
	intptr_t step = 0;

	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMGetElementPtr:
		step = step_of(steps, LLVMGetOperand(value, 0));
		for (int i = 1; i < LLVMGetNumOperands(value); i++)
			step = larger(step, scaled(step_of(steps, LLVMGetOperand(value, i)),
						   ir_gep_step(value, i).scale));
		return step;
	case LLVMMul:
		return product_step(steps, value);
	case LLVMShl:
		if (LLVMIsAConstantInt(LLVMGetOperand(value, 1)))
			step = LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
		return scaled(largest_step(steps, value),
			      step > 0 && step < 32 ? 1L << step : STEP_FAR);
	case LLVMLoad:
	case LLVMFPToSI:
	case LLVMFPToUI:
		return scaled(largest_step(steps, value), STEP_FAR);
	default:
		return largest_step(steps, value);
	}
}

/* The accesses that would be scattered if lanes ran along @dimension, each by its weight. */
static uint64_t count_scattered(LLVMValueRef item, const struct list *instructions,
				const struct map *looping, unsigned int dimension)
{
	struct map steps = {};
	uint64_t count = 0;

	map_put(&steps, context_param(item, CONTEXT_X + dimension), (void *)1);
	if (!dimension)
		map_put(&steps, context_param(item, CONTEXT_GLOBAL_X), (void *)1);
	for (size_t i = 0; i < PASSES * instructions->count; i++) {
		LLVMValueRef value = instructions->items[i % instructions->count];

		map_put(&steps, value, (void *)find_step(&steps, value));
	}
	for (size_t i = 0; i < instructions->count; i++) {
		LLVMValueRef access = instructions->items[i];

		if (ir_is_plain_access(access) &&
		    step_of(&steps, ir_address(access)) >=
			    SCATTERED_ELEMENTS_MIN * ir_access_size(access))
			count += map_get(looping, LLVMGetInstructionParent(access)) ? LOOP_WEIGHT :
										      1;
	}
	return count;
}

static struct map find_looping_blocks(LLVMValueRef function)
{
	struct list blocks = ir_blocks(function), components = components_find(&blocks);
	struct map looping = {};

	for (size_t i = 0; i < components.count; i++) {
		const struct list *component = components.items[i];

		for (size_t j = 0; component->count > 1 && j < component->count; j++)
			map_add(&looping, component->items[j]);
	}
	return looping;
}

static bool is_used(LLVMValueRef item, enum context_field field)
{
	return LLVMGetFirstUse(context_param(item, field));
}

static void swap_ids(LLVMValueRef item, unsigned int dimension)
{
	LLVMValueRef x = context_param(item, CONTEXT_X), global_x;
	LLVMValueRef other = context_param(item, CONTEXT_X + dimension), first, stand_in;
	struct list users = ir_users(other);

	ir_at_start(item);
	global_x = context_get(CONTEXT_GLOBAL_X);
	first = group_first_global_id(context_get(CONTEXT_GROUP), 0);
	/* A stand-in keeps the two ids apart, while each takes the other's place. */
	stand_in = LLVMBuildFreeze(ir.builder, LLVMGetPoison(ir.i64), "");
	LLVMReplaceAllUsesWith(x, stand_in);
	LLVMReplaceAllUsesWith(global_x, LLVMBuildAdd(ir.builder, first, stand_in, ""));
	for (size_t i = 0; i < users.count; i++)
		if (context_is_global_id(users.items[i], dimension))
			ir_replace(users.items[i], global_x);
	LLVMReplaceAllUsesWith(other, x);
	ir_replace(stand_in, other);
}

/* Work-items that differ only in an id that they never read would all do the same. */
static bool has_several_items(const struct kernel *kernel, unsigned int dimension)
{
	if (kernel->info.required_size[dimension] == 1)
		return false;
	return is_used(kernel->item, CONTEXT_X + dimension) ||
	       (!dimension && is_used(kernel->item, CONTEXT_GLOBAL_X));
}

static unsigned int best_dimension(const struct kernel *kernel)
{
	const uint32_t *required = kernel->info.required_size;
	struct list instructions = ir_instructions(kernel->item);
	struct map looping = find_looping_blocks(kernel->item);
	bool has_rows = has_several_items(kernel, 0);
	uint64_t limit = UINT64_MAX;
	unsigned int best = 0;

	/* Dimension 0 is usually the longest, so another must be clearly better. */
	if (has_rows)
		limit = (count_scattered(kernel->item, &instructions, &looping, 0) + 1) / 2;
	for (unsigned int dimension = 1; dimension < 3 && limit; dimension++) {
		uint64_t count;

		if (!has_several_items(kernel, dimension) || required[dimension] < required[0])
			continue;
		count = count_scattered(kernel->item, &instructions, &looping, dimension);
		best = count < limit ? dimension : best;
		limit = smaller(count, limit);
	}
	return best;
}

void dimension_choose(struct kernel *kernel)
{
	unsigned int dimension;

	/* Sub-groups, output and functions that were not inlined all need the usual order. */
	if (is_used(kernel->item, CONTEXT_LINEAR) ||
	    (!has_several_items(kernel, 1) && !has_several_items(kernel, 2)))
		return;
	dimension = best_dimension(kernel);
	if (dimension)
		swap_ids(kernel->item, dimension);
	kernel->info.flags |= dimension << BINARY_KERNEL_LANE_DIMENSION_SHIFT;
}
