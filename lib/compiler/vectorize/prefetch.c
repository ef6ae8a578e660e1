// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "prefetch.h"
#include "support/context.h"
#include "support/place.h"
#include "support/steps.h"

#define LINE_BYTES 64
#define FEW_LINES  4

/*
 * A core reads about 30 bytes in a nanosecond from memory, whose latency is about 100 nanoseconds.
 */
#define AHEAD_BYTES 3072

/* Larger strides are those of a walk down a column, whose lines evict each other. */
#define STRIDE_MAX 256

/*
 * Lanes that store values of up to a float4 fill a few whole lines at once. The processor then need
 * not read those lines at all, unless they are prefetched.
 */
#define FILLING_STRIDE_MAX 16

/* More would fill the processor's queue of misses, and lengthen the build. */
#define LINES_MAX 64

#define SEARCHED_VALUES_MAX 32

/* The operands of llvm.prefetch. */
enum {
	FOR_READING = 0,
	INTO_ALL_CACHES = 3,
	AS_DATA = 1,
};

static const struct flow_block *block_of(const struct shapes *shapes, LLVMValueRef instruction)
{
	return flow_block_of(&shapes->flow, LLVMGetInstructionParent(instruction));
}

static int64_t stride_of(const struct shapes *shapes, LLVMValueRef access)
{
	return labs(shape_of(shapes, ir_address(access)).stride);
}

static bool is_stream(const struct shapes *shapes, LLVMValueRef access)
{
	LLVMValueRef address = ir_address(access);
	int64_t stride = stride_of(shapes, access);

	return (ir_address_space(address) == SPACE_GLOBAL ||
		ir_address_space(address) == SPACE_CONSTANT) &&
	       !shape_has_increment(shapes, address) &&
	       stride > (LLVMIsAStoreInst(access) ? FILLING_STRIDE_MAX : 0) && stride <= STRIDE_MAX;
}

/* How far each value moves in an iteration of the loop around it. */
static struct steps steps_in_loops(const struct shapes *shapes, const struct value_list *all)
{
	struct value_list bodies = {};
	struct steps steps = {};

	for (size_t i = 0; i < all->count; i++) {
		const struct flow_block *block = block_of(shapes, all->items[i]);

		if (block->is_loop_header && LLVMIsAPHINode(all->items[i]))
			steps_give(&steps, all->items[i],
				   steps_increment_of(all->items[i]) ?: STEP_FAR);
		else if (block->loop_depth)
			list_add(&bodies, all->items[i]);
	}
	steps_find(&steps, &bodies);
	return steps;
}

static bool is_looked_up(const struct steps *steps, LLVMValueRef value, struct map *seen)
{
	if (!step_of(steps, value) || LLVMIsAPHINode(value) || seen->count > SEARCHED_VALUES_MAX ||
	    !map_add(seen, value))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (LLVMIsALoadInst(value) || is_looked_up(steps, LLVMGetOperand(value, i), seen))
			return true;
	return false;
}

/*
 * Whether each iteration goes on to new lines, in a regular way. An inner loop mostly works on data
 * that it has used before, and a prefetch would only slow it.
 */
static bool strides_through_memory(const struct shapes *shapes, const struct steps *steps,
				   LLVMValueRef access)
{
	return block_of(shapes, access)->loop_depth == 1 &&
	       step_of(steps, ir_address(access)) >= LINE_BYTES &&
	       !is_looked_up(steps, ir_address(access), &(struct map){});
}

/* How far each value moves from one row of work-items to the next. */
static struct steps steps_between_rows(const struct shapes *shapes, const struct value_list *all)
{
	struct steps steps = {};

	steps_give(&steps, context_param(shapes->function, CONTEXT_Y), 1);
	steps_find(&steps, all);
	return steps;
}

/* The processor needs no help with code that runs along its arrays, a few lines at a time. */
static bool only_streams(const struct shapes *shapes, const struct value_list *all,
			 unsigned int lanes)
{
	for (size_t i = 0; i < all->count; i++) {
		LLVMValueRef access = all->items[i], address = ir_address(access);

		if (!address || shape_is_uniform(shapes, address))
			continue;
		if (!flow_is_converged(&shapes->flow, block_of(shapes, access)) ||
		    block_of(shapes, access)->loop_depth ||
		    ir_address_space(address) == SPACE_LOCAL ||
		    stride_of(shapes, access) != ir_access_size(access) ||
		    stride_of(shapes, access) * lanes > FEW_LINES * LINE_BYTES)
			return false;
	}
	return true;
}

static bool shares_lines(const struct value_list *others, LLVMValueRef access)
{
	struct place place = place_of(ir_address(access));

	for (size_t i = 0; i < others->count; i++) {
		struct place other = place_of(ir_address(others->items[i]));

		if (places_differ_by_offset(place, other) &&
		    (uint64_t)place.offset - other.offset + LINE_BYTES - 1 < 2 * LINE_BYTES - 1)
			return true;
	}
	return false;
}

struct map prefetch_choose(const struct shapes *shapes, unsigned int lanes)
{
	struct value_list all = ir_instructions(shapes->function), chosen = {};
	struct steps steps = steps_in_loops(shapes, &all);
	struct steps rows = steps_between_rows(shapes, &all);
	bool has_rows = LLVMGetFirstUse(context_param(shapes->function, CONTEXT_Y));
	struct map is_chosen = {};
	size_t lines = 0;

	if (!has_rows && only_streams(shapes, &all, lanes))
		return is_chosen;
	for (size_t i = 0; i < all.count && lines < LINES_MAX; i++) {
		LLVMValueRef access = all.items[i];

		if (!ir_is_plain_access(access) || !is_stream(shapes, access) ||
		    (block_of(shapes, access)->loop_depth &&
		     !strides_through_memory(shapes, &steps, access)) ||
		    shares_lines(&chosen, access))
			continue;
		/* What every row reads, such as one matrix of a product, is cached already. */
		if (has_rows && !step_of(&rows, ir_address(access)))
			continue;
		list_add(&chosen, access);
		map_add(&is_chosen, access);
		lines += smaller(howmany(stride_of(shapes, access) * lanes, LINE_BYTES), lanes);
	}
	return is_chosen;
}

/*
 * In a loop, the prefetch is for the very next vector of the row. That is early enough, as that
 * vector starts only when the whole loop has ended.
 */
void prefetch_build(const struct lanes *lanes, LLVMValueRef access)
{
	LLVMValueRef base = form_base(lanes, ir_address(access));
	LLVMTypeRef type = LLVMTypeOf(base);
	LLVMValueRef prefetch = ir_intrinsic("llvm.prefetch", &type, 1);
	int64_t stride = stride_of(lanes->shapes, access), span = stride * lanes->count;
	int64_t direction = shape_of(lanes->shapes, ir_address(access)).stride / stride;
	int64_t ahead =
		lanes->source->loop_depth ? larger(span, LINE_BYTES) : align_up(AHEAD_BYTES, span);

	for (int64_t at = ahead; at < ahead + span; at += larger(stride, LINE_BYTES))
		ir_call(prefetch,
			VALUES(ir_offset(base, ir_i64(direction * at)), ir_i32(FOR_READING),
			       ir_i32(INTO_ALL_CACHES), ir_i32(AS_DATA)));
}
