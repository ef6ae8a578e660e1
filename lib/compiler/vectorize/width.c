// SPDX-License-Identifier: GPL-2.0 OR MIT

#include "cost.h"
#include "binary/abi.h"
#include "support/private.h"
#include "table.h"
#include "width.h"

/* A mask of lanes must fit in one integer register. */
#define WIDTH_MAX ABI_LANES_MAX

/*
 * A divergent loop has masks for the lanes that continue, that have left, and that take a branch.
 */
#define MASKS_IN_A_LOOP 3

/* Longer code has enough parallelism already, and more lanes would slow the build. */
#define UNROLLED_INSTRUCTIONS_MAX 600

/*
 * Up to this size, the three instructions of the work-item loop are about a quarter of the work, so
 * unrolling pays.
 */
#define TINY_INSTRUCTIONS_MAX 10

/* A processor's scheduler holds 60 to 100 operations, so it overlaps iterations of this length. */
#define OVERLAPPED_INSTRUCTIONS_MAX 40

/* A row of floats that is no longer than this lies in one or two cache lines. */
#define SHORT_ROW_MAX 16

/* A work-item with more results has enough to overlap, and several would run out of registers. */
#define JAMMED_RESULTS_MAX 3

/* Code this short does little but copy, and is faster if it finishes one row before the next. */
#define COPYING_INSTRUCTIONS_MAX 8

/* The private arrays of all lanes should leave half of the smallest data cache for other data. */
#define UNROLLED_PRIVATE_BYTES_MAX (16 << 10)

/* Results that can be under way at once: two arithmetic units, with a latency of four cycles. */
#define REGISTERS_IN_FLIGHT 8

static bool is_in_vector(const struct shapes *shapes, LLVMValueRef value)
{
	return shape_of(shapes, value).kind == SHAPE_VARYING;
}

/* The instructions of the innermost loops, or all if there is no loop, that work on vectors. */
static struct value_list hottest(const struct shapes *shapes)
{
	unsigned int depth = flow_deepest_loop(&shapes->flow);
	struct value_list instructions = {};

	for (size_t i = 0; i < shapes->flow.count; i++) {
		const struct flow_block *block = &shapes->flow.blocks[i];

		if (block->loop_depth != depth)
			continue;
		for (LLVMValueRef v = LLVMGetFirstInstruction(block->block); v;
		     v = LLVMGetNextInstruction(v))
			if (is_in_vector(shapes, v))
				list_add(&instructions, v);
	}
	return instructions;
}

static bool is_vector(LLVMValueRef value)
{
	return ir_is_kind(LLVMTypeOf(value), LLVMVectorTypeKind);
}

static bool has_vector_types(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);

	for (size_t i = 0; i < all.count; i++)
		if (is_vector(all.items[i]) && is_in_vector(shapes, all.items[i]))
			return true;
	return false;
}

/*
 * A vector type that is kept whole needs shuffles to reach its elements. One that is scalarized
 * needs them to be loaded or stored. This picks the way with fewer. Loading a long vector in parts
 * is a transposition, whose cost grows with the square of the length.
 */
bool width_prefers_scalars(const struct shapes *shapes)
{
	struct value_list instructions = hottest(shapes);
	uint64_t picked = 0, moved = 0, computed = 0;

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef value = instructions.items[i];
		LLVMValueRef data = LLVMIsAStoreInst(value) ? LLVMGetOperand(value, 0) : value;
		unsigned int size = ir_element_count(LLVMTypeOf(data));

		if (LLVMIsAExtractElementInst(value) || LLVMIsAInsertElementInst(value))
			picked++;
		else if (LLVMIsAShuffleVectorInst(value))
			picked +=
				larger(smaller(size, ir_size_of(LLVMTypeOf(data)) / sizeof(float)),
				       1);
		else if (is_vector(data) && ir_address(value))
			moved += size * larger(size / 4, 1);
		else if (is_vector(data))
			computed += size;
	}
	/* Split vectors also take more registers, which matters in long computations. */
	return picked >= moved + computed / 16 && has_vector_types(shapes);
}

static uint64_t lane_bytes(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return ir_element(type) == ir.i1 || !LLVMTypeIsSized(type) ? 0 : ir_size_of(type);
}

/* Only arithmetic counts: vectors that are loaded to be taken apart do not stay in registers. */
static uint64_t widest_value(const struct value_list *instructions)
{
	uint64_t widest = 0;

	for (size_t i = 0; i < instructions->count; i++) {
		LLVMValueRef value = instructions->items[i];

		if (LLVMIsABinaryOperator(value) || LLVMIsACallInst(value) ||
		    LLVMIsAPHINode(value) || !is_vector(value))
			widest = larger(widest, lane_bytes(value));
	}
	return widest;
}

static unsigned int natural_width(const struct shapes *shapes, const struct target *target)
{
	struct value_list instructions = hottest(shapes);
	uint64_t widest = widest_value(&instructions);
	unsigned int width = target->vector_size / sizeof(float);

	while (width > 2 && width * widest > 4 * target->vector_size)
		width /= 2;
	return width;
}

struct pressure {
	uint64_t carried; /* bytes of each lane that are live from one iteration to the next */
	uint64_t invariant; /* bytes of each lane that are defined outside the loop */
	bool diverges;
	bool scattered;
	bool has_likely_address; /* one lane can make an address non-linear, which slows all */
	bool has_shared_atomic; /* all lanes share one atomic operation */
};

static struct pressure loop_pressure(const struct shapes *shapes,
				     const struct value_list *instructions)
{
	struct pressure pressure = {};
	struct map seen = {};

	for (size_t i = 0; i < instructions->count; i++)
		map_add(&seen, instructions->items[i]);
	for (size_t i = 0; i < instructions->count; i++) {
		LLVMValueRef value = instructions->items[i];
		LLVMValueRef address = ir_address(value);

		pressure.scattered |= address && cost_is_scattered(shapes, value);
		pressure.has_likely_address |=
			address && shape_of(shapes, address).kind == SHAPE_LIKELY;
		pressure.diverges |= LLVMIsABranchInst(value) && LLVMIsConditional(value) &&
				     is_in_vector(shapes, LLVMGetCondition(value));
		pressure.has_shared_atomic |=
			LLVMIsAAtomicRMWInst(value) && shape_is_uniform(shapes, address);
		if (LLVMIsAPHINode(value)) {
			if (flow_block_of(&shapes->flow, LLVMGetInstructionParent(value))
				    ->is_loop_header)
				pressure.carried += lane_bytes(value);
			continue;
		}
		for (int j = 0; j < LLVMGetNumOperands(value); j++) {
			LLVMValueRef operand = LLVMGetOperand(value, j);

			if (is_in_vector(shapes, operand) && map_add(&seen, operand))
				pressure.invariant += lane_bytes(operand);
		}
	}
	return pressure;
}

/* Counts what @instructions become. A lookup takes about three for each register of its table. */
static size_t vector_length(const struct shapes *shapes, const struct target *target,
			    const struct value_list *instructions)
{
	size_t length = instructions->count;

	if (!cost_allows_shortcuts(shapes, target))
		return length;
	for (size_t i = 0; i < instructions->count; i++)
		length += 3 * table_of(shapes, instructions->items[i], target).size /
			  target->vector_size;
	return length;
}

static unsigned int unrolled_width(const struct shapes *shapes, const struct target *target,
				   unsigned int natural, unsigned int row_length)
{
	struct value_list instructions = hottest(shapes);
	uint64_t register_bytes = (uint64_t)target->vector_size * target->vector_registers;
	uint64_t widest = larger(widest_value(&instructions), 1);
	struct pressure pressure = loop_pressure(shapes, &instructions);
	unsigned int width = natural;

	/* Bytes and shorts fill a register only with more lanes. */
	while (width < WIDTH_MAX && instructions.count && 2 * width * widest <= target->vector_size)
		width *= 2;
	if (vector_length(shapes, target, &instructions) > UNROLLED_INSTRUCTIONS_MAX ||
	    (pressure.scattered && !cost_chases_pointers(shapes)))
		return width;
	if (instructions.count <= TINY_INSTRUCTIONS_MAX && row_length > ABI_GROUP_SIZE_MAX &&
	    widest <= sizeof(float) && !pressure.has_likely_address &&
	    !flow_deepest_loop(&shapes->flow))
		return larger(width, 4 * natural);
	if (!flow_deepest_loop(&shapes->flow) && !pressure.has_shared_atomic)
		return instructions.count > OVERLAPPED_INSTRUCTIONS_MAX &&
				       widest <= sizeof(double) && !pressure.has_likely_address ?
			       larger(width, 2 * natural) :
			       width;
	/* Without mask registers, the masks take vector registers too. */
	if (pressure.diverges && !target->has_mask_registers)
		pressure.carried += MASKS_IN_A_LOOP * sizeof(uint32_t);
	while (width < WIDTH_MAX && width * widest < REGISTERS_IN_FLIGHT * target->vector_size &&
	       2 * width * (pressure.carried + pressure.invariant + widest) <= register_bytes)
		width *= 2;
	return width;
}

static uint64_t private_bytes(LLVMValueRef function)
{
	struct value_list variables = private_variables(function);
	uint64_t bytes = 0;

	for (size_t i = 0; i < variables.count; i++)
		bytes += private_size_of(variables.items[i]);
	return bytes;
}

/* Counts the elements that each work-item stores to places of its own. */
static size_t results_stored(const struct shapes *shapes)
{
	struct value_list all = ir_instructions(shapes->function);
	size_t count = 0;

	for (size_t i = 0; i < all.count; i++)
		if (LLVMIsAStoreInst(all.items[i]) &&
		    !shape_is_uniform(shapes, ir_address(all.items[i])))
			count += ir_element_count(LLVMTypeOf(LLVMGetOperand(all.items[i], 0)));
	return count;
}

/*
 * Short rows make up for their few lanes by running together, up to the @wanted number in all. Even
 * without a loop they gain, as they share some loads and the cost of starting a row.
 */
static unsigned int jammed_rows(const struct shapes *shapes, unsigned int width,
				unsigned int wanted, unsigned int row_length,
				unsigned int row_multiple)
{
	unsigned int rows = 1;

	if (results_stored(shapes) > JAMMED_RESULTS_MAX)
		return 1;
	if (!flow_deepest_loop(&shapes->flow)) {
		bool is_long = hottest(shapes).count > COPYING_INSTRUCTIONS_MAX;

		wanted = is_long && row_length <= SHORT_ROW_MAX ? WIDTH_MAX : width;
	}
	while (2 * rows <= row_multiple && 2 * rows * width <= wanted &&
	       !ir_is_longer(shapes->function, UNROLLED_INSTRUCTIONS_MAX / (2 * rows)))
		rows *= 2;
	return rows;
}

struct widths width_choose(const struct shapes *shapes, const struct target *target,
			   unsigned int row_length, unsigned int row_multiple)
{
	struct widths widths = { .partial = natural_width(shapes, target) };
	unsigned int wanted = unrolled_width(shapes, target, widths.partial, row_length);

	while (wanted > widths.partial &&
	       wanted * private_bytes(shapes->function) > UNROLLED_PRIVATE_BYTES_MAX)
		wanted /= 2;
	while (widths.partial > 2 && widths.partial / 2 >= row_length)
		widths.partial /= 2;
	widths.full = wanted;
	while (widths.full > widths.partial && widths.full > row_length)
		widths.full /= 2;
	widths.rows = jammed_rows(shapes, widths.full, wanted, row_length, row_multiple);
	return widths;
}
