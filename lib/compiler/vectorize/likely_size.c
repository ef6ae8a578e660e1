// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "likely_size.h"
#include "support/context.h"
#include "support/steps.h"

/* Sums such as "x + 2 * y" have many uses, so a hint of fewer work-items than this is ignored. */
#define HINT_MIN 4

/* But work-items seldom store to the same place, so the address of a store is a surer hint. */
#define STORE_HINT_MIN 2

struct evidence {
	struct kernel *kernel;
	struct steps local[3]; /* for each local id */
	struct steps group[3]; /* for each group id */
	struct steps counters; /* for all loops' counters at once */
};

static void find_linear_steps(struct steps *steps, const struct value_list *instructions)
{
	steps->is_linear_only = true;
	steps_find(steps, instructions);
}

static void find_steps(struct evidence *evidence)
{
	LLVMValueRef item = evidence->kernel->item, linear = context_param(item, CONTEXT_LINEAR);
	struct value_list instructions = ir_instructions(item);

	steps_give(&evidence->local[0], context_param(item, CONTEXT_GLOBAL_X), 1);
	steps_give(&evidence->group[0], context_param(item, CONTEXT_GLOBAL_X), STEP_FAR);
	for (unsigned int d = 0; d < 3; d++) {
		LLVMValueRef id = context_param(item, CONTEXT_X + d);

		if (d && !LLVMGetFirstUse(id))
			continue;
		steps_give(&evidence->local[d], id, 1);
		steps_give(&evidence->local[d], linear, d ? STEP_FAR : 1);
		for (size_t i = 0; i < instructions.count; i++)
			if (context_is_group_id(instructions.items[i], d))
				steps_give(&evidence->group[d], instructions.items[i], 1);
		find_linear_steps(&evidence->local[d], &instructions);
		find_linear_steps(&evidence->group[d], &instructions);
	}
	for (size_t i = 0; i < instructions.count; i++)
		if (steps_increment_of(instructions.items[i]))
			steps_give(&evidence->counters, instructions.items[i],
				   steps_increment_of(instructions.items[i]));
	find_linear_steps(&evidence->counters, &instructions);
}

/*
 * Notes that @value seems to differ by less than @room, in its own units, between the first and the
 * last work-item along @dimension.
 */
static void note_room(struct evidence *evidence, unsigned int dimension, LLVMValueRef value,
		      uint64_t room, unsigned int hint_min)
{
	uint64_t step = step_of(&evidence->local[dimension], value);
	uint32_t *size = &evidence->kernel->likely_size[dimension];

	if (step && room < STEP_FAR && room / step >= hint_min && room / step <= ABI_GROUP_SIZE_MAX)
		*size = smaller(*size ?: ABI_GROUP_SIZE_MAX, room / step);
}

/* In "y * 8 + x" or "group * 8 + x", a row of work-items ends before the next one starts. */
static void study_index(struct evidence *evidence, unsigned int dimension, LLVMValueRef index,
			unsigned int hint_min)
{
	for (unsigned int other = 0; other < 3; other++)
		note_room(evidence, dimension, index, step_of(&evidence->local[other], index),
			  hint_min);
	note_room(evidence, dimension, index, step_of(&evidence->group[dimension], index),
		  hint_min);
}

static unsigned int dimensions_in(const struct evidence *evidence, LLVMValueRef value)
{
	unsigned int count = 0;

	for (unsigned int d = 0; d < 3; d++)
		count += !!step_of(&evidence->local[d], value);
	return count;
}

static void study_store(struct evidence *evidence, unsigned int dimension, LLVMValueRef store)
{
	LLVMValueRef address = ir_address(store), object = ir_underlying_object(address);
	struct kernel *kernel = evidence->kernel;

	study_index(evidence, dimension, address, STORE_HINT_MIN);
	/* In "a[i * 8 + x] = ...", a row ends before that of the next iteration starts. */
	note_room(evidence, dimension, address, step_of(&evidence->counters, address), HINT_MIN);
	/* A group of one row fits in the kernel's local variables. */
	if (context_is_local_memory(object) && kernel->likely_size[1] == 1)
		note_room(evidence, dimension, address, kernel->info.local_size, HINT_MIN);
	/* In "shared[y] = f(x)", a second work-item along x would race with the first. */
	if (ir_address_space(object) == SPACE_LOCAL && dimensions_in(evidence, address) &&
	    !step_of(&evidence->local[dimension], address) &&
	    step_of(&evidence->local[dimension], LLVMGetOperand(store, 0)))
		kernel->likely_size[dimension] = 1;
}

static void study(struct evidence *evidence, unsigned int dimension, LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMAdd:
	case LLVMGetElementPtr:
		study_index(evidence, dimension, instruction, HINT_MIN);
		break;
	case LLVMStore:
		study_store(evidence, dimension, instruction);
		break;
	case LLVMPHI:
		/* In "for (i = id; i < n; i += 64)", the work-items share out the iterations. */
		if (dimensions_in(evidence, instruction) == 1 &&
		    !step_of(&evidence->group[dimension], instruction))
			note_room(evidence, dimension, instruction, steps_increment_of(instruction),
				  HINT_MIN);
		break;
	default:
		break;
	}
}

/*
 * Code under a test such as "if (id < 8)" says nothing of the work-items that skip it. The blocks
 * are still in the order of the source, so such code ends at the test's farthest target.
 */
static void study_dimension(struct evidence *evidence, unsigned int dimension)
{
	struct block_list blocks = ir_blocks(evidence->kernel->item);
	struct map positions = {};
	size_t rejoined = 0;

	for (size_t i = 0; i < blocks.count; i++)
		map_put(&positions, blocks.items[i], (void *)i);
	for (size_t i = 0; i < blocks.count; i++) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(blocks.items[i]);

		for (LLVMValueRef v = LLVMGetFirstInstruction(blocks.items[i]); v && i >= rejoined;
		     v = LLVMGetNextInstruction(v))
			study(evidence, dimension, v);
		/* A test of the position in the whole range lets most groups pass whole. */
		if (!step_of(&evidence->local[dimension], branch) ||
		    step_of(&evidence->group[dimension], branch))
			continue;
		for (unsigned int j = 0; j < LLVMGetNumSuccessors(branch); j++)
			rejoined = larger(rejoined,
					  (size_t)map_get(&positions, LLVMGetSuccessor(branch, j)));
	}
}

/* A kernel that reads only its linear id may well have groups of several dimensions. */
static bool is_ignored(LLVMValueRef item, unsigned int dimension)
{
	return !context_is_used(item, CONTEXT_X + dimension) &&
	       (context_is_used(item, CONTEXT_X) || context_is_used(item, CONTEXT_GLOBAL_X));
}

void likely_size_find(struct kernel *kernel)
{
	struct evidence evidence = { kernel };

	memcpy(kernel->likely_size, kernel->info.required_size, sizeof(kernel->likely_size));
	if (kernel->info.required_size[0])
		return;
	for (unsigned int d = 1; d < 3; d++)
		kernel->likely_size[d] = is_ignored(kernel->item, d);
	if (kernel->info.flags & BINARY_KERNEL_UNGROUPED && kernel->likely_size[1] &&
	    kernel->likely_size[2])
		return;
	find_steps(&evidence);
	for (unsigned int d = 0; d < 3; d++) {
		uint32_t *size = &kernel->likely_size[d];

		study_dimension(&evidence, d);
		/* Rows are often padded, or have a border, so round down to a power of two. */
		while (*size & (*size - 1))
			*size &= *size - 1;
	}
}
