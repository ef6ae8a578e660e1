// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "dimension.h"
#include "support/components.h"
#include "support/context.h"
#include "support/steps.h"
#include "target/target.h"

/*
 * An access counts as scattered if neighbouring work-items are at least this many elements apart.
 */
#define SCATTERED_ELEMENTS_MIN 16

/* Vectors load and store elements that are up to this many apart almost as fast as neighbours. */
#define CHANNELS_MAX 4

/* How many times more often an access is taken to run if it is in a loop. */
#define LOOP_WEIGHT 8

/*
 * A scattered store costs as much as this many scattered loads. Stores leave the processor in
 * order, so their cache misses overlap far less.
 */
#define STORE_WEIGHT 3

static struct map find_looping_blocks(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function);
	struct component_list components = components_find(&blocks);
	struct map looping = {};

	for (size_t i = 0; i < components.count; i++) {
		const struct block_list *component = &components.items[i];

		for (size_t j = 0; component->count > 1 && j < component->count; j++)
			map_add(&looping, component->items[j]);
	}
	return looping;
}

static void swap_ids(LLVMValueRef item, unsigned int dimension)
{
	LLVMValueRef x = context_param(item, CONTEXT_X), global_x;
	LLVMValueRef other = context_param(item, CONTEXT_X + dimension), first, stand_in;
	struct value_list users = ir_users(other);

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
	if (kernel->likely_size[dimension] == 1)
		return false;
	return context_is_used(kernel->item, CONTEXT_X + dimension) ||
	       (!dimension && context_is_used(kernel->item, CONTEXT_GLOBAL_X));
}

static bool is_scattered(const struct steps *steps, LLVMValueRef access)
{
	return step_of(steps, ir_address(access)) >=
	       SCATTERED_ELEMENTS_MIN * ir_access_size(access);
}

static uint64_t weight_of(const struct kernel *kernel, const struct map *looping,
			  LLVMValueRef access)
{
	uint64_t weight = map_get(looping, LLVMGetInstructionParent(access)) ? LOOP_WEIGHT : 1;

	/*
	 * Other kernels' groups may be too short along the dimension that would suit their stores.
	 */
	if (LLVMIsAStoreInst(access) && kernel->info.flags & BINARY_KERNEL_UNGROUPED)
		weight *= STORE_WEIGHT;
	return weight;
}

/* How well one dimension would suit the lanes. */
struct candidate {
	bool is_possible;
	struct steps steps;
	uint64_t scattered; /* accesses, each by its weight */
	bool wants_tiles; /* one of those has neighbours along another dimension */
	bool wants_depth; /* one has them along dimension 2 alone */
};

static void score_dimensions(const struct kernel *kernel, struct candidate candidates[3])
{
	const uint32_t *required = kernel->info.required_size;
	struct value_list instructions = ir_instructions(kernel->item);
	struct map looping = find_looping_blocks(kernel->item);

	steps_give(&candidates[0].steps, context_param(kernel->item, CONTEXT_GLOBAL_X), 1);
	for (unsigned int d = 0; d < 3; d++) {
		candidates[d].is_possible =
			has_several_items(kernel, d) && required[d] >= required[0];
		candidates[d].scattered = candidates[d].is_possible ? 0 : UINT64_MAX;
		steps_give(&candidates[d].steps, context_param(kernel->item, CONTEXT_X + d), 1);
		steps_find(&candidates[d].steps, &instructions);
	}
	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef access = instructions.items[i];
		unsigned int neighbours = 0; /* a bit for each dimension that has them */

		if (!ir_is_plain_access(access))
			continue;
		for (unsigned int d = 0; d < 3; d++)
			if (candidates[d].is_possible &&
			    !is_scattered(&candidates[d].steps, access))
				neighbours |= 1 << d;
		for (struct candidate *c = candidates; c < candidates + 3; c++) {
			if (!c->is_possible || !is_scattered(&c->steps, access))
				continue;
			c->scattered += weight_of(kernel, &looping, access);
			c->wants_tiles |= neighbours;
			c->wants_depth |= neighbours == 1 << 2;
		}
	}
}

/*
 * Dimension 0 is usually the longest, so another must be more than twice as good. But if it seems
 * to count only the channels of a pixel, or the like, and the library is free to make long rows
 * along another, that one need only be as good.
 */
static bool is_better(const struct kernel *kernel, uint64_t scattered, uint64_t along_first)
{
	if (kernel->info.flags & BINARY_KERNEL_UNGROUPED && kernel->likely_size[0] &&
	    kernel->likely_size[0] <= CHANNELS_MAX)
		return scattered <= along_first;
	return scattered < along_first - along_first / 2;
}

void dimension_choose(struct kernel *kernel)
{
	struct candidate along[3] = {};
	unsigned int best;

	/* Sub-groups, output and functions that were not inlined all need the usual order. */
	if (context_is_used(kernel->item, CONTEXT_LINEAR) ||
	    (!has_several_items(kernel, 1) && !has_several_items(kernel, 2)))
		return;
	/*
	 * Remove dead code first, so that an id whose value is never needed does not count as used.
	 */
	target_run_passes(kernel->item, "adce");
	score_dimensions(kernel, along);
	best = along[2].scattered < along[1].scattered ? 2 : 1;
	if (!along[best].is_possible ||
	    !is_better(kernel, along[best].scattered, along[0].scattered))
		best = 0;
	if (best)
		swap_ids(kernel->item, best);
	kernel->info.flags |= best << BINARY_KERNEL_LANE_DIMENSION_SHIFT;
	if (along[best].wants_tiles)
		kernel->info.flags |= BINARY_KERNEL_TILED;
	if (along[best].wants_depth)
		kernel->info.flags |= BINARY_KERNEL_TILED_IN_DEPTH;
}

unsigned int dimension_in_program(const struct kernel *kernel, unsigned int dimension)
{
	unsigned int lanes = binary_lane_dimension(&kernel->info);

	return !dimension ? lanes : dimension == lanes ? 0 : dimension;
}
