// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Tarjan's algorithm. It keeps its own stack, as a path may have any number of blocks. */
#include <stdlib.h>

#include "components.h"

struct node {
	LLVMBasicBlockRef block;
	struct node *parent; /* in the depth-first search */
	struct node *below; /* on the stack of nodes that have no component yet */
	unsigned int next_successor;
	size_t order; /* in the search, or 0 before it */
	size_t lowest; /* the least order that it reaches, or SIZE_MAX once it has a component */
};

struct search {
	struct map nodes; /* by block */
	struct node *top;
	struct component_list components;
	size_t visits;
};

static struct node *enter(struct search *search, struct node *node, struct node *parent)
{
	node->order = ++search->visits;
	node->lowest = node->order;
	node->parent = parent;
	node->below = search->top;
	search->top = node;
	return node;
}

static void pop_component(struct search *search, const struct node *root)
{
	struct block_list component = {};

	for (; search->top != root->below; search->top = search->top->below) {
		search->top->lowest = SIZE_MAX;
		list_add(&component, search->top->block);
	}
	list_add(&search->components, component);
}

/* Follows one edge of @node, or leaves it if there is none left. Returns where that leads. */
static struct node *advance(struct search *search, struct node *node)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(node->block);
	struct node *next;

	if (node->next_successor == LLVMGetNumSuccessors(last)) {
		if (node->lowest == node->order)
			pop_component(search, node);
		else
			node->parent->lowest = smaller(node->parent->lowest, node->lowest);
		return node->parent;
	}
	next = map_get(&search->nodes, LLVMGetSuccessor(last, node->next_successor++));
	if (next && !next->order)
		return enter(search, next, node);
	if (next)
		node->lowest = smaller(node->lowest, next->lowest);
	return node;
}

struct component_list components_find(const struct block_list *blocks)
{
	struct node *nodes = allocate(blocks->count, sizeof(*nodes));
	struct search search = {};

	for (size_t i = 0; i < blocks->count; i++) {
		nodes[i].block = blocks->items[i];
		map_put(&search.nodes, nodes[i].block, &nodes[i]);
	}
	for (size_t i = 0; i < blocks->count; i++) {
		struct node *node = nodes[i].order ? NULL : enter(&search, &nodes[i], NULL);

		while (node)
			node = advance(&search, node);
	}
	/* Callers search each level of a nest of loops, so this memory would add up. */
	free(search.nodes.entries);
	free(nodes);
	return search.components;
}

static bool is_entry(const struct map *members, LLVMBasicBlockRef block)
{
	for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
	     use = LLVMGetNextUse(use)) {
		LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));

		if (branch && !map_get(members, LLVMGetInstructionParent(branch)))
			return true;
	}
	return false;
}

struct loop_blocks components_open(const struct block_list *loop)
{
	struct loop_blocks blocks = {};
	struct map members = {};

	for (size_t i = 0; i < loop->count; i++)
		map_add(&members, loop->items[i]);
	for (size_t i = loop->count; i--;)
		list_add(is_entry(&members, loop->items[i]) ? &blocks.entries : &blocks.body,
			 loop->items[i]);
	free(members.entries);
	return blocks;
}
