// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/calls.h"
#include "cost.h"
#include "debug/debug.h"
#include "inner.h"
#include "obstacle.h"
#include "retry.h"
#include "support/private.h"

#define INSTRUCTIONS_MAX	30000
#define BLOCKS_MAX		2000
#define MASKED_BLOCKS_MAX	800
#define IRREGULAR_ACCESSES_MAX	1000
#define WAITING_PER_INSTRUCTION 2
#define WAITING_FREE		300
#define PRIVATE_SIZE_MAX	(16 << 10)

/* @culprit is an instruction, or the function if no single one is to blame. */
static const struct obstacle *obstacle_at(LLVMValueRef culprit, const char *why)
{
	struct obstacle *obstacle = allocate(1, sizeof(*obstacle));

	obstacle->why = why;
	obstacle->place =
		LLVMIsAFunction(culprit) ? debug_place_of_function(culprit) : debug_place(culprit);
	return obstacle;
}

/* An alloca has no source line, so a remark about it points to its first use. */
static LLVMValueRef first_use_of(LLVMValueRef variable)
{
	struct value_list all = ir_instructions(ir_function_of(variable));

	for (size_t i = 0; i < all.count; i++)
		for (int j = 0; j < LLVMGetNumOperands(all.items[i]); j++)
			if (LLVMGetOperand(all.items[i], j) == variable)
				return all.items[i];
	return variable;
}

const struct obstacle *obstacle_in_size(LLVMValueRef function)
{
	struct value_list variables = private_variables(function);
	LLVMValueRef largest = NULL;
	uint64_t size = 0;

	for (size_t i = 0; i < variables.count; i++) {
		size += private_size_of(variables.items[i]);
		if (!largest || private_size_of(variables.items[i]) > private_size_of(largest))
			largest = variables.items[i];
	}
	if (size > PRIVATE_SIZE_MAX)
		return obstacle_at(first_use_of(largest),
				   text_of("it has more than %d bytes of private variables",
					   PRIVATE_SIZE_MAX));
	if (ir_is_longer(function, INSTRUCTIONS_MAX))
		return obstacle_at(function,
				   text_of("it has more than %d instructions", INSTRUCTIONS_MAX));
	if (LLVMCountBasicBlocks(function) > BLOCKS_MAX)
		return obstacle_at(function,
				   text_of("it has more than %d basic blocks", BLOCKS_MAX));
	return NULL;
}

/*
 * A block at which lanes wait needs a mask, and copies of its values, in all the blocks that run
 * meanwhile. With many such at once, vector code grows with the square of the scalar code. And each
 * masked block has variables, for each of which LLVM's SROA may walk the whole function.
 */
const struct obstacle *obstacle_in_branches(const struct shapes *shapes)
{
	size_t allowed = WAITING_PER_INSTRUCTION * ir_instructions(shapes->function).count;
	size_t masked = 0;

	for (size_t i = 0; i < shapes->flow.count; i++)
		masked += !flow_is_converged(&shapes->flow, &shapes->flow.blocks[i]);
	if (masked > MASKED_BLOCKS_MAX)
		return obstacle_at(shapes->function,
				   text_of("it has more than %d blocks that need a mask",
					   MASKED_BLOCKS_MAX));
	if (flow_total_waiting(&shapes->flow) > allowed + WAITING_FREE)
		return obstacle_at(shapes->function,
				   "its work-items may take too many different paths at once");
	return NULL;
}

static bool fits_in_lanes(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(ir_element(type))) {
	case LLVMIntegerTypeKind:
		return LLVMGetIntTypeWidth(ir_element(type)) <= 128;
	case LLVMPointerTypeKind:
		return ir_element(type) == type;
	case LLVMVoidTypeKind:
	case LLVMLabelTypeKind:
	case LLVMHalfTypeKind:
	case LLVMFloatTypeKind:
	case LLVMDoubleTypeKind:
		return true;
	default:
		return false;
	}
}

/* A call or a compare-and-exchange may give a struct, as long as it is only taken apart. */
static bool is_simple_struct(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	if (!ir_is_kind(type, LLVMStructTypeKind) ||
	    !(LLVMIsACallInst(value) || LLVMIsAAtomicCmpXchgInst(value)))
		return false;
	for (unsigned int i = 0; i < LLVMCountStructElementTypes(type); i++)
		if (!fits_in_lanes(LLVMStructGetTypeAtIndex(type, i)))
			return false;
	return true;
}

static bool has_lane_types(LLVMValueRef instruction)
{
	if (!fits_in_lanes(LLVMTypeOf(instruction)) && !is_simple_struct(instruction))
		return false;
	if (LLVMIsAExtractValueInst(instruction))
		return is_simple_struct(LLVMGetOperand(instruction, 0));
	for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
		if (!fits_in_lanes(LLVMTypeOf(LLVMGetOperand(instruction, i))))
			return false;
	return true;
}

const struct obstacle *obstacle_in_types(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);

	for (size_t i = 0; i < all.count; i++)
		if (!shape_is_uniform(shapes, all.items[i]) && !has_lane_types(all.items[i]))
			return obstacle_at(all.items[i], "it has a value that fits in no vector");
	return NULL;
}

static bool polls_memory(LLVMValueRef instruction)
{
	return ir_address(instruction) && !ir_is_plain_access(instruction) &&
	       LLVMGetFirstUse(instruction);
}

/*
 * Returns the first instruction that polls memory in any function that @function reaches, or NULL.
 */
static LLVMValueRef poll_in_callees(LLVMValueRef function)
{
	struct value_list direct = calls_made_by(function);
	struct value_set callees = {};

	for (size_t i = 0; i < direct.count; i++)
		if (!retry_is_extracted(direct.items[i]))
			value_set_add(&callees, direct.items[i]);
	value_set_add_callees(&callees);
	for (size_t i = 0; i < callees.list.count; i++) {
		struct value_list instructions = ir_instructions(callees.list.items[i]);

		for (size_t j = 0; j < instructions.count; j++)
			if (polls_memory(instructions.items[j]))
				return instructions.items[j];
	}
	return NULL;
}

static bool is_only_atomic_in_loops(const struct flow *flow, LLVMValueRef atomic)
{
	for (const struct flow_block *b = flow->blocks; b < flow->blocks + flow->count; b++)
		for (LLVMValueRef i = LLVMGetFirstInstruction(b->block); i && b->loop_depth;
		     i = LLVMGetNextInstruction(i))
			if (i != atomic && ir_address(i) && !ir_is_plain_access(i))
				return false;
	return true;
}

/*
 * Whether @update is that of "while ((job = atomic_inc(next)) < count)". If nothing else in it can
 * lower the counter, such a loop ends without the help of other lanes.
 */
static bool takes_ticket(const struct flow *flow, const struct flow_block *block,
			 LLVMValueRef update)
{
	LLVMValueRef test;

	if (!LLVMIsAAtomicRMWInst(update) ||
	    LLVMGetAtomicRMWBinOp(update) != LLVMAtomicRMWBinOpAdd ||
	    LLVMGetOperand(update, 1) != ir_int(LLVMTypeOf(update), 1) ||
	    block->successor_count != 2 || block->loop_depth != 1 ||
	    flow->blocks[block->successors[1]].loop_depth || !is_only_atomic_in_loops(flow, update))
		return false;
	test = LLVMGetCondition(LLVMGetBasicBlockTerminator(block->block));
	return LLVMIsAICmpInst(test) && LLVMGetOperand(test, 0) == update &&
	       (LLVMGetICmpPredicate(test) == LLVMIntULT ||
		LLVMGetICmpPredicate(test) == LLVMIntSLT);
}

static bool polls_in_divergent_loop(const struct flow *flow, LLVMValueRef instruction)
{
	const struct flow_block *block = flow_block_of(flow, LLVMGetInstructionParent(instruction));

	return polls_memory(instruction) && block && block->loop_depth &&
	       !flow_is_converged(flow, block) && !takes_ticket(flow, block, instruction);
}

/* Lanes run in lockstep, so one that spins on a lock would keep its holder from releasing it. */
const struct obstacle *obstacle_in_waiting(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);
	LLVMValueRef poll = poll_in_callees(shapes->function);

	for (size_t i = 0; i < all.count && !poll; i++)
		if (polls_in_divergent_loop(&shapes->flow, all.items[i]))
			poll = all.items[i];
	if (!poll)
		return NULL;
	return obstacle_at(poll, "it may wait for another work-item, in atomic or volatile memory");
}

static LLVMValueRef service_call_in(LLVMBasicBlockRef block)
{
	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
		if (LLVMIsACallInst(i) && !ir_callee(i))
			return i;
	return NULL;
}

/* Returns a print that cannot be bypassed, in the innermost loop if there is one, or NULL. */
static LLVMValueRef unavoidable_print(const struct flow *flow)
{
	unsigned int deepest = flow_deepest_loop(flow);
	size_t farthest = 0; /* the target of any branch so far */

	for (const struct flow_block *b = flow->blocks; b < flow->blocks + flow->count; b++) {
		if (farthest <= b->index && b->loop_depth == deepest && service_call_in(b->block))
			return service_call_in(b->block);
		for (unsigned int i = 0; i < b->successor_count; i++)
			farthest = larger(farthest, b->successors[i]);
	}
	return NULL;
}

static size_t irregular_accesses(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);
	size_t count = 0;

	for (size_t i = 0; i < all.count; i++)
		count += ir_address(all.items[i]) &&
			 shape_of(shapes, ir_address(all.items[i])).kind != SHAPE_LINEAR;
	return count;
}

/* Returns the scattered access that lies in the most loops, or else the function. */
static LLVMValueRef worst_access(const struct shapes *shapes)
{
	LLVMValueRef worst = shapes->function;
	const struct flow *flow = &shapes->flow;
	int depth = -1;

	for (const struct flow_block *b = flow->blocks; b < flow->blocks + flow->count; b++) {
		for (LLVMValueRef i = LLVMGetFirstInstruction(b->block); i;
		     i = LLVMGetNextInstruction(i)) {
			if ((int)b->loop_depth > depth && ir_address(i) &&
			    cost_is_scattered(shapes, i)) {
				worst = i;
				depth = b->loop_depth;
			}
		}
	}
	return worst;
}

const struct obstacle *obstacle_in_scattering(const struct shapes *shapes)
{
	return obstacle_at(worst_access(shapes), "it does little but use scattered addresses");
}

const struct obstacle *obstacle_in_cost(const struct shapes *shapes, const struct shapes *unmasked,
					const struct target *target)
{
	LLVMValueRef print = unavoidable_print(&shapes->flow);

	if (print)
		return obstacle_at(print, "every work-item prints, which lanes do in turn");
	if (irregular_accesses(shapes) > IRREGULAR_ACCESSES_MAX)
		return obstacle_at(worst_access(shapes),
				   text_of("it has more than %d irregular accesses",
					   IRREGULAR_ACCESSES_MAX));
	if (cost_is_already_vector_code(shapes, target->vector_size))
		return obstacle_at(shapes->function, "its own vectors fill the registers");
	if (inner_loops_walk_rows(shapes))
		return obstacle_at(worst_access(shapes),
				   "its loop over its own row is vectorized instead");
	if (cost_masks_long_vectors(unmasked, target->vector_size))
		return obstacle_at(shapes->function, "its loop would need masks for long vectors");
	return NULL;
}
