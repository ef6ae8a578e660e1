// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "width.h"

/* Code beyond this size has enough to do at once, and takes long to compile. */
#define UNROLLED_INSTRUCTIONS_MAX 600

/* Registers of results that can be on their way through the processor's pipelines. */
#define REGISTERS_IN_FLIGHT 8

static unsigned int deepest_loop(const struct flow *flow)
{
	unsigned int depth = 0;

	for (size_t i = 0; i < flow->count; i++)
		depth = larger(depth, flow->blocks[i].loop_depth);
	return depth;
}

static bool is_in_vector(const struct shapes *shapes, LLVMValueRef value)
{
	return shape_of(shapes, value).kind == SHAPE_VARYING;
}

/* The instructions of the innermost loops, or all if there is no loop, that work on vectors. */
static struct list busiest(const struct shapes *shapes)
{
	unsigned int depth = deepest_loop(&shapes->flow);
	struct list instructions = {};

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

bool width_prefers_scalars(const struct shapes *shapes)
{
	struct list instructions = busiest(shapes);
	bool has_vectors = false;

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef value = instructions.items[i];

		if (LLVMIsAExtractElementInst(value) || LLVMIsAInsertElementInst(value) ||
		    LLVMIsAShuffleVectorInst(value))
			return true;
		has_vectors |= is_vector(value);
	}
	if (has_vectors)
		return false;

	/* Vectors outside the busiest code are then only in the way. */
	instructions = ir_instructions(LLVMGetBasicBlockParent(shapes->flow.blocks[0].block));
	for (size_t i = 0; i < instructions.count; i++)
		if (is_vector(instructions.items[i]))
			return true;
	return false;
}

static uint64_t lane_bytes(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return ir_element(type) == ir.i1 || !LLVMTypeIsSized(type) ? 0 : ir_size_of(type);
}

/* Only arithmetic counts: vectors that are loaded to be taken apart do not stay in registers. */
static uint64_t widest_value(const struct list *instructions)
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

unsigned int width_natural(const struct shapes *shapes, const struct target *target)
{
	struct list instructions = busiest(shapes);
	uint64_t widest = widest_value(&instructions);
	unsigned int width = target->vector_size / sizeof(float);

	while (width > 2 && width * widest > 4 * target->vector_size)
		width /= 2;
	return width;
}

struct pressure {
	uint64_t carried; /* bytes of each lane that go from one turn of a loop to the next */
	uint64_t kept; /* and that come from outside */
	bool scattered;
};

static struct pressure loop_pressure(const struct shapes *shapes, const struct list *instructions)
{
	struct pressure pressure = {};
	struct map seen = {};

	for (size_t i = 0; i < instructions->count; i++)
		map_add(&seen, instructions->items[i]);
	for (size_t i = 0; i < instructions->count; i++) {
		LLVMValueRef value = instructions->items[i];
		LLVMValueRef address = ir_address(value);

		pressure.scattered |= address && is_in_vector(shapes, address);
		if (LLVMIsAPHINode(value)) {
			if (flow_block_of(&shapes->flow, LLVMGetInstructionParent(value))
				    ->is_loop_header)
				pressure.carried += lane_bytes(value);
			continue;
		}
		for (int j = 0; j < LLVMGetNumOperands(value); j++) {
			LLVMValueRef operand = LLVMGetOperand(value, j);

			if (is_in_vector(shapes, operand) && map_add(&seen, operand))
				pressure.kept += lane_bytes(operand);
		}
	}
	return pressure;
}

unsigned int width_unrolled(const struct shapes *shapes, const struct target *target,
			    unsigned int natural)
{
	struct list instructions = busiest(shapes);
	uint64_t register_bytes = (uint64_t)target->vector_size * target->vector_registers;
	uint64_t widest = larger(widest_value(&instructions), 1);
	struct pressure pressure = loop_pressure(shapes, &instructions);
	unsigned int width = natural;

	/* Bytes and shorts fill a register only with more lanes. */
	while (width < WIDTH_MAX && instructions.count && 2 * width * widest <= target->vector_size)
		width *= 2;
	if (!deepest_loop(&shapes->flow) || instructions.count > UNROLLED_INSTRUCTIONS_MAX ||
	    pressure.scattered)
		return width;
	while (width < WIDTH_MAX && width * widest < REGISTERS_IN_FLIGHT * target->vector_size &&
	       2 * width * (pressure.carried + pressure.kept + widest) <= register_bytes)
		width *= 2;
	return width;
}
