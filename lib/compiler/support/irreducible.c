// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A loop is a strongly connected component of the control-flow graph. One with several entries
 * gets a new header: each edge to an entry goes there instead, and a switch picks the entry.
 *
 * LLVM 22's fix-irreducible pass does the same job, but it loses the value of a phi when one block
 * of the loop branches to two of its entries.
 */
#include "target/target.h"
#include "components.h"
#include "irreducible.h"

/* The new header of a loop. */
struct header {
	LLVMBasicBlockRef block;
	LLVMValueRef entry_number; /* a variable */
	struct map variables; /* from a type to a list of variables, which carry the phis' values */
};

/* Sends each edge to @entry through a new block to the header. Maps its source to that block. */
static struct map redirect_edges(const struct header *header, LLVMBasicBlockRef entry,
				 size_t number)
{
	LLVMValueRef label = LLVMBasicBlockAsValue(entry);
	struct value_list branches = ir_users(label);
	struct map edges = {};

	for (size_t i = 0; i < branches.count; i++) {
		LLVMValueRef branch = LLVMIsAInstruction(branches.items[i]);
		LLVMBasicBlockRef edge;

		if (!branch)
			continue;
		edge = ir_add_block(LLVMGetBasicBlockParent(entry));
		ir_redirect(branch, entry, edge);
		ir_at_end(edge);
		LLVMBuildStore(ir.builder, ir_i32(number), header->entry_number);
		LLVMBuildBr(ir.builder, header->block);
		map_put(&edges, LLVMGetInstructionParent(branch), edge);
	}
	return edges;
}

/*
 * Returns a variable to carry a phi's value through the header. Only one entry's values pass at a
 * time, so the entries share variables, and the header needs only as many phis as the largest entry
 * has. @taken counts the variables of each type that this entry has used.
 */
static LLVMValueRef take_variable(struct header *header, struct map *taken, LLVMTypeRef type)
{
	uintptr_t index = (uintptr_t)map_get(taken, type);
	struct value_list *variables =
		map_get_or_allocate(&header->variables, type, sizeof(*variables));

	if (index == variables->count)
		list_add(variables, ir_variable(type));
	map_put(taken, type, (void *)(index + 1));
	return variables->items[index];
}

static void replace_phis(struct header *header, LLVMBasicBlockRef entry, const struct map *edges)
{
	LLVMValueRef body = ir_first_after_phis(entry), phi;
	struct map taken = {};

	while ((phi = LLVMIsAPHINode(LLVMGetFirstInstruction(entry)))) {
		LLVMValueRef variable = take_variable(header, &taken, LLVMTypeOf(phi));

		for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
			LLVMBasicBlockRef edge = map_get(edges, LLVMGetIncomingBlock(phi, i));

			ir_before(LLVMGetBasicBlockTerminator(edge));
			LLVMBuildStore(ir.builder, LLVMGetIncomingValue(phi, i), variable);
		}
		ir_before(body);
		ir_replace(phi, ir_load_variable(variable));
	}
}

static void add_header(const struct block_list *entries)
{
	struct header header = { ir_add_block(LLVMGetBasicBlockParent(entries->items[0])) };
	LLVMValueRef choice;

	ir_at_end(header.block);
	header.entry_number = ir_variable(ir.i32);
	for (size_t i = 0; i < entries->count; i++) {
		struct map edges = redirect_edges(&header, entries->items[i], i);

		replace_phis(&header, entries->items[i], &edges);
	}
	ir_at_end(header.block);
	choice = LLVMBuildSwitch(ir.builder, ir_load_variable(header.entry_number),
				 entries->items[0], entries->count);
	for (size_t i = 1; i < entries->count; i++)
		LLVMAddCase(choice, ir_i32(i), entries->items[i]);
}

/* Fixes the loops among @blocks, and those inside them. Returns whether any needed it. */
static bool fix_loops(const struct block_list *blocks)
{
	struct component_list components = components_find(blocks);
	bool changed = false;

	for (size_t i = 0; i < components.count; i++) {
		const struct block_list *component = &components.items[i];
		struct loop_blocks loop;

		if (component->count == 1)
			continue;
		loop = components_open(component);
		if (loop.entries.count > 1)
			add_header(&loop.entries);
		changed |= fix_loops(&loop.body) || loop.entries.count > 1;
	}
	return changed;
}

void irreducible_fix(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function);

	if (fix_loops(&blocks))
		target_run_passes(function, "mem2reg");
}
