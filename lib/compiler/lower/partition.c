// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/components.h"
#include "partition.h"

/* Enough work that a call and a few loads and stores add little to its time. */
#define PART_SIZE_MAX 1000

/* The code generator compares each memory access of a block with every other. */
#define ACCESS_SIZE 5

static size_t size_of_instruction(LLVMValueRef instruction)
{
	return ir_address(instruction) ? ACCESS_SIZE : 1;
}

static void split_long_block(LLVMBasicBlockRef block)
{
	size_t size = 0;

	for (LLVMValueRef i = ir_first_after_phis(block); i; i = LLVMGetNextInstruction(i)) {
		size += size_of_instruction(i);
		if (size < PART_SIZE_MAX)
			continue;
		ir_split_before(i);
		size = 0;
	}
}

static size_t size_of(const struct block_list *blocks)
{
	size_t size = 0;

	for (size_t i = 0; i < blocks->count; i++)
		for (LLVMValueRef value = LLVMGetFirstInstruction(blocks->items[i]); value;
		     value = LLVMGetNextInstruction(value))
			size += size_of_instruction(value);
	return size;
}

static void add_together(struct part_list *parts, const struct block_list *blocks)
{
	size_t size = size_of(blocks);
	struct part *part;

	if (!parts->count || parts->items[parts->count - 1].size + size > PART_SIZE_MAX)
		list_add(parts, (struct part){});
	part = &parts->items[parts->count - 1];
	for (size_t i = 0; i < blocks->count; i++)
		list_add(&part->blocks, blocks->items[i]);
	part->size += size;
}

static void add_blocks(struct part_list *parts, const struct block_list *blocks)
{
	struct component_list components = components_find(blocks);

	for (size_t i = components.count; i--;) {
		const struct block_list *component = &components.items[i];
		struct loop_blocks loop;

		if (component->count == 1 || size_of(component) <= PART_SIZE_MAX) {
			add_together(parts, component);
			continue;
		}
		loop = components_open(component);
		for (size_t j = 0; j < loop.entries.count; j++)
			add_together(parts, &(struct block_list){ &loop.entries.items[j], 1 });
		add_blocks(parts, &loop.body);
	}
}

struct part_list partition(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function);
	struct part_list parts = {};

	for (size_t i = 0; i < blocks.count; i++)
		split_long_block(blocks.items[i]);
	blocks = ir_blocks(function);
	add_blocks(&parts, &blocks);
	return parts;
}
