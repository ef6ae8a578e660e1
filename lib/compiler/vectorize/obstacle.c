// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "calls.h"
#include "obstacle.h"
#include "private.h"

#define INSTRUCTIONS_MAX 30000
#define PRIVATE_SIZE_MAX (16 << 10)

const char *obstacle_in_size(LLVMValueRef function)
{
	struct list variables = private_variables(function);
	uint64_t size = 0;

	for (size_t i = 0; i < variables.count; i++)
		size += private_size_of(variables.items[i]);
	if (size > PRIVATE_SIZE_MAX)
		return text_of("it has more than %d bytes of private variables", PRIVATE_SIZE_MAX);
	if (ir_instructions(function).count > INSTRUCTIONS_MAX)
		return text_of("it has more than %d instructions", INSTRUCTIONS_MAX);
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

static bool watches_memory(LLVMValueRef instruction)
{
	return ir_address(instruction) && !ir_is_plain_access(instruction) &&
	       LLVMGetFirstUse(instruction);
}

static bool callee_watches_memory(LLVMValueRef call)
{
	struct function_set callees = {};

	function_set_add(&callees, ir_callee(call));
	function_set_add_callees(&callees);
	for (size_t i = 0; i < callees.list.count; i++) {
		struct list instructions = ir_instructions(callees.list.items[i]);

		for (size_t j = 0; j < instructions.count; j++)
			if (watches_memory(instructions.items[j]))
				return true;
	}
	return false;
}

/* A lane that waits for a lock would keep the lane that holds it from ever letting go. */
static bool may_spin(const struct flow *flow, const struct flow_block *block,
		     LLVMValueRef instruction)
{
	if (ir_callee(instruction))
		return callee_watches_memory(instruction);
	return watches_memory(instruction) && block->loop_depth && !flow_runs_alone(flow, block);
}

static const char *obstacle_in_block(const struct shapes *shapes, const struct flow_block *block,
				     bool is_main_work)
{
	for (LLVMValueRef i = LLVMGetFirstInstruction(block->block); i;
	     i = LLVMGetNextInstruction(i)) {
		if (!shape_is_uniform(shapes, i) && !has_lane_types(i))
			return "it has a value of a type that does not fit in a vector";
		if (may_spin(&shapes->flow, block, i))
			return "it may wait for another work-item, in atomic or volatile memory";
		if (is_main_work && LLVMIsACallInst(i) && !ir_callee(i))
			return "every work-item prints, which takes most of its time";
	}
	return NULL;
}

const char *obstacle_in_code(const struct shapes *shapes)
{
	const struct flow *flow = &shapes->flow;
	const char *obstacle = NULL;
	unsigned int deepest = flow_deepest_loop(flow);
	size_t farthest = 0; /* the target of any branch so far; blocks before it can be bypassed */

	for (size_t i = 0; i < flow->count && !obstacle; i++) {
		const struct flow_block *block = &flow->blocks[i];

		obstacle = obstacle_in_block(shapes, block,
					     farthest <= i && block->loop_depth == deepest);
		for (unsigned int j = 0; j < block->successor_count; j++)
			farthest = larger(farthest, block->successors[j]);
	}
	return obstacle;
}
