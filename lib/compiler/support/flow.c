// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "flow.h"
#include "irreducible.h"
#include "target/target.h"

DECLARE_LIST(node_list, struct node *);

struct node {
	LLVMBasicBlockRef block;
	size_t rank; /* in reverse postorder */
	struct node_list predecessors;
	struct node *loop; /* the header of the innermost loop, not counting its own */
	struct node *seen_by;
	struct node_list members; /* of its loop: blocks, and the headers of inner loops */
	bool is_header;
};

void flow_prepare(LLVMValueRef function)
{
	target_run_passes(function, "unreachableblockelim");
	irreducible_fix(function);
	target_run_passes(function, "lower-switch,unreachableblockelim");
	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b)) {
		LLVMValueRef last = LLVMGetBasicBlockTerminator(b);

		if (LLVMIsAUnreachableInst(last)) {
			ir_before(last);
			ir_replace(last, LLVMBuildRetVoid(ir.builder));
		}
	}
	target_run_passes(function, "mergereturn,loop-simplify,lcssa");
}

static struct node *search(struct map *nodes, struct node_list *postorder, LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
	struct node *node = map_get(nodes, block);

	if (node)
		return node;
	node = allocate(1, sizeof(*node));
	node->block = block;
	map_put(nodes, block, node);
	for (unsigned int i = LLVMGetNumSuccessors(last); i--;)
		list_add(&search(nodes, postorder, LLVMGetSuccessor(last, i))->predecessors, node);
	list_add(postorder, node);
	return node;
}

/* Outer loops are found first, so each block ends with its innermost one. */
static void find_loop(struct node *header)
{
	struct node_list members = {};

	for (size_t i = 0; i < header->predecessors.count; i++) {
		struct node *from = header->predecessors.items[i];

		if (from->rank >= header->rank)
			list_add(&members, from);
	}
	header->is_header = members.count;
	header->seen_by = header;
	for (size_t i = 0; i < members.count; i++) {
		struct node *member = members.items[i];

		if (member->seen_by == header)
			continue;
		member->seen_by = header;
		member->loop = header;
		for (size_t j = 0; j < member->predecessors.count; j++)
			list_add(&members, member->predecessors.items[j]);
	}
}

/* Appends @node and then the members of its loop, so that the blocks of a loop stay together. */
static void place(struct flow *flow, const struct node *node, unsigned int depth)
{
	struct flow_block *placed = &flow->blocks[flow->count];

	placed->block = node->block;
	placed->index = flow->count++;
	placed->loop_depth = depth + node->is_header;
	placed->is_loop_header = node->is_header;
	map_put(&flow->by_block, node->block, placed);
	for (size_t i = 0; i < node->members.count; i++)
		place(flow, node->members.items[i], placed->loop_depth);
}

static size_t word_count(const struct flow *flow)
{
	return flow->count / 64 + 1;
}

static void connect(struct flow *flow, struct flow_block *block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block->block);

	block->successor_count = LLVMGetNumSuccessors(last);
	block->successors = allocate(2, sizeof(*block->successors));
	if (block->successor_count > 2)
		fail(STATUS_BUILD_ERROR, "a computed goto is not supported");
	for (unsigned int i = 0; i < block->successor_count; i++)
		block->successors[i] = flow_block_of(flow, LLVMGetSuccessor(last, i))->index;
	block->waiting = allocate(word_count(flow), sizeof(uint64_t));
}

struct flow flow_order(LLVMValueRef function)
{
	struct node_list postorder = {};
	struct node *entry = search(&(struct map){}, &postorder, LLVMGetEntryBasicBlock(function));
	struct flow flow = { .blocks = allocate(postorder.count, sizeof(*flow.blocks)) };
	struct node *exit = NULL;

	for (size_t i = 0; i < postorder.count; i++)
		postorder.items[i]->rank = postorder.count - i;
	for (size_t i = 2; i <= postorder.count; i++) {
		struct node *node = postorder.items[postorder.count - i];

		find_loop(node);
		if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(node->block)))
			exit = node;
		else
			list_add(&(node->loop ?: entry)->members, node);
	}
	/*
	 * The exit block comes last, even after an endless loop, so that no work-item returns while
	 * others still run.
	 */
	if (exit)
		list_add(&entry->members, exit);

	place(&flow, entry, 0);
	for (size_t i = 0; i < flow.count; i++)
		connect(&flow, &flow.blocks[i]);
	return flow;
}

struct flow_block *flow_block_of(const struct flow *flow, LLVMBasicBlockRef block)
{
	return map_get(&flow->by_block, block);
}

bool flow_may_wait(const struct flow_block *running, size_t index)
{
	return running->waiting[index / 64] >> index % 64 & 1;
}

size_t flow_first_waiting(const struct flow *flow, const struct flow_block *running)
{
	for (size_t i = 0; i < word_count(flow); i++)
		if (running->waiting[i])
			return i * 64 + __builtin_ctzl(running->waiting[i]);
	return FLOW_NONE;
}

bool flow_is_converged(const struct flow *flow, const struct flow_block *block)
{
	return flow_first_waiting(flow, block) == FLOW_NONE;
}

size_t flow_total_waiting(const struct flow *flow)
{
	size_t total = 0;

	for (size_t i = 0; i < flow->count; i++)
		for (size_t j = 0; j < word_count(flow); j++)
			total += __builtin_popcountl(flow->blocks[i].waiting[j]);
	return total;
}

unsigned int flow_deepest_loop(const struct flow *flow)
{
	unsigned int depth = 0;

	for (size_t i = 0; i < flow->count; i++)
		depth = larger(depth, flow->blocks[i].loop_depth);
	return depth;
}

size_t flow_next(const struct flow *flow, const struct flow_block *running, size_t a, size_t b)
{
	return smaller(flow_first_waiting(flow, running), smaller(a, b));
}

static uint64_t bit_in_word(size_t index, size_t word)
{
	return index / 64 == word ? 1ULL << index % 64 : 0;
}

bool flow_record_branch(struct flow *flow, const struct flow_block *running, size_t a, size_t b)
{
	struct flow_block *next = &flow->blocks[flow_next(flow, running, a, b)];
	bool changed = false;

	for (size_t i = 0; i < word_count(flow); i++) {
		uint64_t waiting = running->waiting[i] | bit_in_word(a, i) | bit_in_word(b, i);

		waiting &= ~bit_in_word(next->index, i);
		changed |= !!(waiting & ~next->waiting[i]);
		next->waiting[i] |= waiting;
	}
	return changed;
}

bool flow_has_divergent_loop(const struct flow *flow)
{
	for (const struct flow_block *b = flow->blocks; b < flow->blocks + flow->count; b++)
		if (b->is_loop_header && !flow_is_converged(flow, b))
			return true;
	return false;
}
