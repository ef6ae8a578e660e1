// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "cost.h"
#include "debug/debug.h"
#include "recurrence.h"
#include "window.h"

#define NARROW_SPACING_MAX  4
#define SEARCHED_VALUES_MAX 32
#define CHAIN_MIN	    3
#define CONDITION_DEPTH_MAX 4

/* A shortcut adds about 30 instructions to a gather. More than this would slow the build. */
#define SHORTCUTS_MAX 64

/* Each takes about four instructions. More would make a function so long that it is cut up. */
#define SPLIT_ACCESSES_MAX 128

/* A processor's reorder buffer holds several work-items of this length, so it overlaps them. */
#define OVERLAPPED_INSTRUCTIONS_MAX 100

/* A loop is taken to run this many times. */
#define TRIP_COUNT     8
#define LOOP_DEPTH_MAX 6

/* For scattered accesses, the estimates are often wrong by less than this factor. */
#define CERTAIN_FACTOR 4

/* In sixteenths of a cycle for each work-item. */
enum {
	VECTOR_OPERATION = 1,
	SCALAR_OPERATION = 4,
	SCALAR_ACCESS = 8,

	TABLE_LOOKUP = 2, /* and one for each pair of registers that the table fills */
	NARROWLY_SPACED_LOAD = 4, /* a few whole vectors, and shuffles */
	WINDOW_LOAD = 8, /* a test, and a permutation */
	STRIDED_LOAD = 10,
	SCALAR_LOOP_BRANCH = 16,
	GATHER = 28,
	SERIAL_OPERATION = 28,
	SCATTER = 28,
	MASKED_GATHER = 48, /* in a loop, where lanes that are off still cost */
	SCALAR_DIVISION = 48,
	SCALAR_SUM = 48, /* the latency of an addition of reals, or of a multiplication */
	SCALAR_BRANCH = 80, /* often mispredicted */
	STACK_PUSH = 160,
	SCALAR_DIVISION_LATENCY = 192, /* which a recurrence cannot hide */
};

/*
 * Whether all lanes use the same element of a private array. The lanes' copies of the array will be
 * interleaved, so the addresses are then consecutive.
 */
static bool is_same_private_element(const struct shapes *shapes, LLVMValueRef address,
				    struct map *seen)
{
	if (LLVMIsAAllocaInst(address) || !map_add(seen, address))
		return true;
	if (seen->count > SEARCHED_VALUES_MAX ||
	    !(LLVMIsAGetElementPtrInst(address) || LLVMIsASelectInst(address) ||
	      (LLVMIsAPHINode(address) && !shape_is_divergent_join(shapes, address))))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(address); i++) {
		LLVMValueRef operand = LLVMGetOperand(address, i);

		if (ir_is_pointer(operand) ? !is_same_private_element(shapes, operand, seen) :
					     !shape_is_uniform(shapes, operand))
			return false;
	}
	return true;
}

bool cost_is_scattered(const struct shapes *shapes, LLVMValueRef access)
{
	struct shape shape = shape_of(shapes, ir_address(access));

	if (shape.kind == SHAPE_VARYING)
		return !is_same_private_element(shapes, ir_address(access), &(struct map){});
	return labs(shape.stride) > ir_access_size(access);
}

bool cost_masks_cheaply(const struct shapes *shapes, const struct target *target)
{
	struct value_list all = ir_instructions(shapes->function);

	for (size_t i = 0; i < all.count && !target->has_mask_registers; i++)
		if (ir_address(all.items[i]) && (cost_is_scattered(shapes, all.items[i]) ||
						 ir_access_size(all.items[i]) > sizeof(uint64_t)))
			return false;
	return true;
}

bool cost_picks_among_many(LLVMValueRef extract)
{
	return LLVMIsAExtractElementInst(extract) &&
	       !LLVMIsAConstantInt(LLVMGetOperand(extract, 1)) &&
	       ir_element_count(LLVMTypeOf(LLVMGetOperand(extract, 0))) > 4;
}

static bool is_gather(const struct shapes *shapes, LLVMValueRef value)
{
	return LLVMIsALoadInst(value) &&
	       shape_of(shapes, ir_address(value)).kind == SHAPE_VARYING &&
	       cost_is_scattered(shapes, value);
}

/* Each pass over the function follows the chains of loads through one more loop iteration. */
bool cost_chases_pointers(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);
	struct map lengths = {};

	for (size_t i = 0; i < CHAIN_MIN * all.count; i++) {
		LLVMValueRef value = all.items[i % all.count];
		uintptr_t length = 0;

		for (int j = 0; j < LLVMGetNumOperands(value); j++)
			length = larger(length,
					(uintptr_t)map_get(&lengths, LLVMGetOperand(value, j)));
		length += is_gather(shapes, value);
		if (length >= CHAIN_MIN)
			return true;
		map_put(&lengths, value, (void *)length);
	}
	return false;
}

/* Whether @value depends on a load in @loop's own iteration, which comes too late to predict. */
static bool waits_for_load(const struct shapes *shapes, const struct flow_block *loop,
			   LLVMValueRef value, unsigned int depth)
{
	if (!LLVMIsAInstruction(value) || LLVMIsAPHINode(value) || depth > CONDITION_DEPTH_MAX ||
	    shape_is_uniform(shapes, value) ||
	    flow_block_of(&shapes->flow, LLVMGetInstructionParent(value))->loop_depth <
		    loop->loop_depth)
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (LLVMIsALoadInst(value) ||
		    waits_for_load(shapes, loop, LLVMGetOperand(value, i), depth + 1))
			return true;
	return false;
}

static bool is_multiplied(LLVMValueRef value)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		if (LLVMGetInstructionOpcode(LLVMGetUser(use)) == LLVMMul)
			return true;
	return false;
}

/* Whether a loop's variable is a real, or is a hash that each iteration multiplies. */
static bool has_slow_update(LLVMValueRef phi)
{
	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++)
		if (LLVMGetInstructionOpcode(LLVMGetIncomingValue(phi, i)) == LLVMMul &&
		    LLVMGetInstructionParent(LLVMGetIncomingValue(phi, i)) ==
			    LLVMGetInstructionParent(phi))
			return true;
	return LLVMCanValueUseFastMathFlags(phi) || is_multiplied(phi);
}

static unsigned int scalar_cost(const struct shapes *shapes, const struct flow_block *block,
				LLVMValueRef value)
{
	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMBr:
		if (!shape_branch_diverges(shapes, block))
			return 0;
		if (smaller(block->successors[0], block->successors[1]) > block->index ||
		    waits_for_load(shapes, block, LLVMGetCondition(value), 0))
			return SCALAR_BRANCH;
		return SCALAR_LOOP_BRANCH;
	case LLVMPHI:
		return block->is_loop_header && has_slow_update(value) ? SCALAR_SUM : 0;
	case LLVMGetElementPtr:
		return 0;
	case LLVMFDiv:
		return SCALAR_DIVISION;
	default:
		if (ir_calls(value, "llvm.sqrt"))
			return SCALAR_DIVISION;
		return ir_address(value) ? SCALAR_ACCESS : SCALAR_OPERATION;
	}
}

/*
 * Lanes whose addresses follow from their ids alone often share cache lines, which one work-item at
 * a time would fetch again and again. Lanes that read their addresses from memory seldom do.
 */
static bool comes_from_data(const struct shapes *shapes, LLVMValueRef value, struct map *seen)
{
	if (!LLVMIsAInstruction(value) || shape_is_uniform(shapes, value) ||
	    seen->count > SEARCHED_VALUES_MAX || !map_add(seen, value))
		return false;
	if (LLVMIsALoadInst(value))
		return true;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (comes_from_data(shapes, LLVMGetOperand(value, i), seen))
			return true;
	return false;
}

static size_t gathers_and_scatters(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);
	size_t count = 0;

	for (size_t i = 0; i < all.count; i++)
		count += ir_is_plain_access(all.items[i]) &&
			 shape_of(shapes, ir_address(all.items[i])).kind == SHAPE_VARYING &&
			 cost_is_scattered(shapes, all.items[i]);
	return count;
}

bool cost_allows_shortcuts(const struct shapes *shapes, const struct target *target)
{
	/* With -g, the address of a fault must be a lane's own, so that it names the work-item. */
	return target->permute && !debug_is_on() && gathers_and_scatters(shapes) <= SHORTCUTS_MAX;
}

bool cost_allows_split_gathers(const struct shapes *shapes, unsigned int lanes)
{
	return gathers_and_scatters(shapes) * lanes <= SPLIT_ACCESSES_MAX;
}

/* Lanes save less on a value that fills more of a register by itself. */
static unsigned int packed_cost(LLVMValueRef value, const struct target *target)
{
	LLVMTypeRef type = ir_access_type(value);
	uint64_t alone = ir_address(value) ? SCALAR_ACCESS : SCALAR_OPERATION;

	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return VECTOR_OPERATION;
	return larger(alone * smaller(ir_size_of(type), target->vector_size) / target->vector_size,
		      VECTOR_OPERATION);
}

/*
 * Whether @value pushes onto a private stack, in an outermost loop that lanes leave at different
 * times. Such searches differ so much in length that most lanes are idle.
 */
static bool pushes_onto_stack(const struct shapes *shapes, const struct flow_block *block,
			      LLVMValueRef value)
{
	if (block->loop_depth != 1 || !LLVMIsAStoreInst(value) ||
	    !cost_is_scattered(shapes, value) ||
	    !LLVMIsAAllocaInst(ir_underlying_object(ir_address(value))))
		return false;
	while (block->index && !(block->is_loop_header && block->loop_depth == 1))
		block--;
	return !flow_is_converged(&shapes->flow, block);
}

static unsigned int vector_cost(const struct shapes *shapes, const struct flow_block *block,
				LLVMValueRef value, const struct target *target, bool has_shortcuts)
{
	struct table table = has_shortcuts ? table_of(shapes, value, target) : (struct table){};

	if (table.size)
		return TABLE_LOOKUP + table.size / (2 * target->vector_size);
	if (cost_picks_among_many(value))
		return SERIAL_OPERATION;
	if (!ir_is_plain_access(value) || !cost_is_scattered(shapes, value))
		return packed_cost(value, target);
	if (pushes_onto_stack(shapes, block, value))
		return STACK_PUSH;
	if (has_shortcuts && window_of(shapes, value, target).is_likely)
		return WINDOW_LOAD;
	if (block->loop_depth && !flow_is_converged(&shapes->flow, block) &&
	    comes_from_data(shapes, ir_address(value), &(struct map){}))
		return MASKED_GATHER;
	if (LLVMIsAStoreInst(value))
		return SCATTER;
	if (is_gather(shapes, value) || !flow_is_converged(&shapes->flow, block))
		return GATHER;
	return labs(shape_of(shapes, ir_address(value)).stride) <=
			       NARROW_SPACING_MAX * ir_access_size(value) ?
		       NARROWLY_SPACED_LOAD :
		       STRIDED_LOAD;
}

static bool has_division(LLVMBasicBlockRef block)
{
	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i))
		if (LLVMGetInstructionOpcode(i) == LLVMFDiv || ir_calls(i, "llvm.sqrt"))
			return true;
	return false;
}

struct verdict cost_compare(const struct shapes *shapes, const struct target *target)
{
	const struct flow *flow = &shapes->flow;
	uint64_t scalar = 2 * SCALAR_OPERATION, vector = 0, if_gathered = 0;
	bool has_shortcuts = cost_allows_shortcuts(shapes, target);
	bool has_stack = false, is_irregular = false, is_unpredictable = false;

	for (const struct flow_block *b = flow->blocks; b < flow->blocks + flow->count; b++) {
		uint64_t trips = 1, masked_trips;

		for (unsigned int i = 0; i < smaller(b->loop_depth, LOOP_DEPTH_MAX); i++)
			trips *= TRIP_COUNT;
		/* Lanes that leave a loop early wait for the others. */
		masked_trips = b->loop_depth && !flow_is_converged(flow, b) ? trips * 3 / 2 : trips;
		if (b->loop_depth && has_division(b->block) && recurrence_is_in(b->block))
			scalar += trips * SCALAR_DIVISION_LATENCY;
		for (LLVMValueRef i = LLVMGetFirstInstruction(b->block); i;
		     i = LLVMGetNextInstruction(i)) {
			if (shape_of(shapes, i).kind != SHAPE_VARYING)
				continue;
			has_stack |= pushes_onto_stack(shapes, b, i);
			is_irregular |= ir_address(i) && cost_is_scattered(shapes, i);
			/* How many lanes are idle at such an access depends wholly on the data. */
			is_unpredictable |= ir_address(i) && masked_trips != trips &&
					    shape_of(shapes, ir_address(i)).kind == SHAPE_VARYING;
			if (ir_address(i) && shape_has_increment(shapes, ir_address(i)))
				if_gathered += masked_trips * GATHER;
			scalar += trips * scalar_cost(shapes, b, i);
			vector += masked_trips * vector_cost(shapes, b, i, target, has_shortcuts);
		}
	}
	return (struct verdict){
		.favours_scalar = scalar < vector && (has_stack || !cost_chases_pointers(shapes)),
		.is_in_doubt =
			is_unpredictable || ((is_irregular || if_gathered) &&
					     scalar < CERTAIN_FACTOR * (vector + if_gathered) &&
					     vector < CERTAIN_FACTOR * scalar),
	};
}

bool cost_fills_registers(const struct shapes *shapes, unsigned int vector_size)
{
	struct value_list all = ir_instructions(shapes->function);
	size_t filling = 0, others = 0;

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef value = all.items[i];

		if (shape_of(shapes, value).kind != SHAPE_VARYING ||
		    !(ir_address(value) || LLVMIsABinaryOperator(value) || LLVMIsACallInst(value)))
			continue;
		if (LLVMTypeIsSized(ir_access_type(value)) &&
		    ir_size_of(ir_access_type(value)) >= vector_size)
			filling++;
		else
			others++;
	}
	return filling > others;
}

bool cost_is_already_vector_code(const struct shapes *shapes, unsigned int vector_size)
{
	return cost_fills_registers(shapes, vector_size) && !flow_deepest_loop(&shapes->flow) &&
	       !ir_is_longer(shapes->function, OVERLAPPED_INSTRUCTIONS_MAX);
}

bool cost_masks_long_vectors(const struct shapes *shapes, unsigned int vector_size)
{
	return flow_has_divergent_loop(&shapes->flow) &&
	       cost_fills_registers(shapes, larger(vector_size / 2, 32));
}
