// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "dimension.h"
#include "support/components.h"
#include "support/context.h"
#include "support/steps.h"
#include "target/target.h"

/* Work-items with a smaller step than this many elements probably have few neighbours. */
#define SCATTERED_ELEMENTS_MIN 16

/* How many times more often an access is taken to run if it is in a loop. */
#define LOOP_WEIGHT 8

/* The accesses that would be scattered if lanes ran along @dimension, each by its weight. */
static uint64_t count_scattered(LLVMValueRef item, const struct list *instructions,
				const struct map *looping, unsigned int dimension)
{
	struct steps steps = {};
	uint64_t count = 0;

	steps_give(&steps, context_param(item, CONTEXT_X + dimension), 1);
	if (!dimension)
		steps_give(&steps, context_param(item, CONTEXT_GLOBAL_X), 1);
	steps_find(&steps, instructions);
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

/* A dimension along which lanes cannot run has UINT64_MAX. */
static void count_for_each(const struct kernel *kernel, uint64_t scattered[3])
{
	const uint32_t *required = kernel->info.required_size;
	struct list instructions = ir_instructions(kernel->item);
	struct map looping = find_looping_blocks(kernel->item);

	for (unsigned int i = 0; i < 3; i++)
		scattered[i] = has_several_items(kernel, i) && required[i] >= required[0] ?
				       count_scattered(kernel->item, &instructions, &looping, i) :
				       UINT64_MAX;
}

void dimension_choose(struct kernel *kernel)
{
	unsigned int best;
	uint64_t scattered[3];

	/* Sub-groups, output and functions that were not inlined all need the usual order. */
	if (is_used(kernel->item, CONTEXT_LINEAR) ||
	    (!has_several_items(kernel, 1) && !has_several_items(kernel, 2)))
		return;
	/* An id may have been read for nothing. */
	target_run_passes(kernel->item, "adce");
	count_for_each(kernel, scattered);
	best = scattered[2] < scattered[1] ? 2 : 1;
	/* Dimension 0 is usually the longest, so another must be more than twice as good. */
	if (scattered[best] >= scattered[0] - scattered[0] / 2)
		best = 0;
	if (best)
		swap_ids(kernel->item, best);
	kernel->info.flags |= best << BINARY_KERNEL_LANE_DIMENSION_SHIFT;
	if (scattered[best] && scattered[best] != UINT64_MAX)
		kernel->info.flags |= BINARY_KERNEL_TILED;
}
