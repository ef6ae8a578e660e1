// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "check/check.h"
#include "debug/debug.h"
#include "equality.h"
#include "inline.h"
#include "primitives.h"
#include "subgroup.h"
#include "target/target.h"
#include "events.h"

/* Sizes are in instructions, after inlining. A function with one call is always inlined. */
#define CALLEE_SIZE_MAX 1500
#define GROWTH_MAX	20000
/* Barriers leave no choice but to inline, which can multiply the size at each level of calls. */
#define BARRIER_FUNCTION_SIZE_MAX 2000000

#define CHAIN_STEP 16

struct node {
	uint64_t size;
	uint64_t height; /* of the longest chain of inlined calls, counting itself */
	bool open;
	bool recursive;
	bool inlined;
};

struct inliner {
	struct map nodes;
	struct value_set synchronizing; /* they reach a barrier */
	struct value_set in_lockstep; /* they use sub-groups */
	bool optimize;
};

/*
 * With noalias, LLVM could move an access across a barrier, although another work-item may write
 * through the same restrict pointer.
 */
static void drop_noalias(LLVMValueRef function)
{
	struct value_list calls = ir_users(function);

	for (unsigned int i = 0; i < LLVMCountParams(function); i++) {
		if (ir_attribute(function, i + 1, "readonly"))
			continue;
		ir_remove_attribute(function, i + 1, "noalias");
		for (size_t j = 0; j < calls.count; j++)
			ir_remove_attribute(calls.items[j], i + 1, "noalias");
	}
}

static bool should_inline(const struct inliner *inliner, LLVMValueRef function,
			  const struct node *node)
{
	uint64_t copies = ir_users(function).count;

	if (value_set_has(&inliner->synchronizing, function)) {
		if (node->recursive || calls_address_is_taken(function))
			fail(STATUS_BUILD_ERROR,
			     "'%s' reaches a barrier, so it cannot be recursive or called indirectly",
			     ir_source_name(function));
		if (node->size > BARRIER_FUNCTION_SIZE_MAX)
			fail(STATUS_BUILD_ERROR, "'%s' has a barrier and more than %d instructions",
			     ir_source_name(function), BARRIER_FUNCTION_SIZE_MAX);
		drop_noalias(function);
		return true;
	}
	if (inliner->optimize && value_set_has(&inliner->in_lockstep, function)) {
		drop_noalias(function);
		return !node->recursive && node->size <= GROWTH_MAX;
	}
	if (events_are_passed_by(function))
		return true;
	if (!inliner->optimize || node->recursive ||
	    (ir_attribute(function, LLVMAttributeFunctionIndex, "noinline") && !check_is_on()))
		return false;
	return copies <= 1 || node->size <= 20 ||
	       (node->size <= CALLEE_SIZE_MAX && node->size * copies <= GROWTH_MAX);
}

static void mark(LLVMValueRef function, bool inlined)
{
	struct value_list calls = ir_users(function);

	for (size_t i = 0; i < calls.count; i++) {
		if (!LLVMIsACallInst(calls.items[i]))
			continue;
		ir_remove_attribute(calls.items[i], LLVMAttributeFunctionIndex, "noinline");
		ir_remove_attribute(calls.items[i], LLVMAttributeFunctionIndex, "alwaysinline");
	}
	ir_remove_attribute(function, LLVMAttributeFunctionIndex, "optnone");
	ir_set_inlining(function, inlined);
}

static const struct node *visit(struct inliner *inliner, LLVMValueRef function)
{
	struct node *node = map_get(&inliner->nodes, function);
	struct value_list callees;

	if (node) {
		node->recursive |= node->open;
		return node;
	}
	node = allocate(1, sizeof(*node));
	map_put(&inliner->nodes, function, node);
	node->open = true;
	node->height = 1;
	node->size = ir_instructions(function).count;
	callees = calls_made_by(function);
	for (size_t i = 0; i < callees.count; i++) {
		const struct node *callee = visit(inliner, callees.items[i]);

		if (callee->inlined) {
			node->size += callee->size;
			node->height = larger(node->height, callee->height + 1);
		}
	}
	node->open = false;
	node->inlined = should_inline(inliner, function, node);
	return node;
}

/*
 * LLVM inlines from the bottom up, so it would copy the end of a chain of calls once for each link.
 * Each round therefore leaves one function in every CHAIN_STEP along a chain for a later round.
 */
static void inline_in_rounds(const struct inliner *inliner)
{
	bool is_last = false;

	for (uint64_t step = CHAIN_STEP; !is_last; step *= CHAIN_STEP) {
		struct value_list functions = ir_defined_functions();

		is_last = true;
		for (size_t i = 0; i < functions.count; i++) {
			const struct node *node = map_get(&inliner->nodes, functions.items[i]);
			bool is_deferred = node->inlined && node->height % step == 0;

			mark(functions.items[i], node->inlined && !is_deferred);
			is_last &= !is_deferred;
		}
		target_run_passes(NULL, "always-inline,globaldce");
	}
}

/* LLVM must not duplicate a barrier, as all work-items have to stop at the same call. */
static void mark_barrier(const char *name)
{
	LLVMValueRef barrier = LLVMGetNamedFunction(ir.module, name);

	if (!barrier)
		return;
	ir_add_function_attribute(barrier, "noduplicate");
	ir_add_function_attribute(barrier, "convergent");
}

static void clean_up(void)
{
	struct value_list functions = ir_defined_functions();

	target_run_passes(NULL, "function(sroa,early-cse)");
	for (size_t i = 0; i < functions.count; i++)
		equality_prevent_folding(functions.items[i]);
	target_run_passes(NULL, "function(simplifycfg)");
}

void inline_functions(bool optimize)
{
	bool cleans_up = optimize || !debug_keeps_variables();
	struct inliner inliner = { .optimize = optimize };
	struct value_list functions;

	mark_barrier(BARRIER_NAME);
	mark_barrier(SUBGROUP_BARRIER_NAME);
	target_run_passes(NULL, "globaldce");
	if (cleans_up)
		clean_up();

	value_set_add_users_of_name(&inliner.synchronizing, BARRIER_NAME);
	value_set_add_callers(&inliner.synchronizing);
	subgroup_add_users(&inliner.in_lockstep);
	value_set_add_callers(&inliner.in_lockstep);
	functions = ir_defined_functions();
	for (size_t i = 0; i < functions.count; i++)
		visit(&inliner, functions.items[i]);
	inline_in_rounds(&inliner);
	if (cleans_up)
		target_run_passes(NULL, "function(sroa)");

	functions = ir_defined_functions();
	for (size_t i = 0; i < functions.count; i++)
		events_erase(functions.items[i]);
}
