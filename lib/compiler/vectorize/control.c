// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>

#include "check/check.h"
#include "debug/debug.h"
#include "debug/position.h"
#include "lower/equality.h"
#include "guard.h"
#include "lanes.h"
#include "lower/subgroup.h"
#include "prefetch.h"
#include "support/context.h"

/*
 * A block of up to this many cheap instructions runs even if no lane is active, which costs less
 * than a branch over it.
 */
#define SPECULATED_BLOCK_MAX 12

/* The same for a nest of branches, such as a switch, where a test would be saved for each block. */
#define SPECULATED_NEST_MAX 24

/* The blocks of the vector function that stand for one block of the scalar function. */
struct vector_block {
	LLVMBasicBlockRef test; /* skips @body if no lane is at the block */
	LLVMBasicBlockRef body;
	LLVMValueRef mask_variable; /* the lanes that are at the block */
	bool may_be_empty;
};

struct control {
	struct lanes *lanes;
	const struct flow *flow;
	struct vector_block *vector_blocks;
	struct map phi_variables; /* the forms that edges write */
	LLVMValueRef all; /* the mask of the lanes that run the function */
	bool partial;
	LLVMValueRef row_continues; /* a variable, if guards can end the row */
};

/* Returns the length of @block, or SIZE_MAX if it should not run while no lane is active. */
static size_t speculated_length(const struct control *control, const struct flow_block *block,
				bool allows_memory)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block->block);
	size_t length = 0;

	if (block->successor_count != 1 && !shape_branch_diverges(control->lanes->shapes, block))
		return SIZE_MAX;
	for (unsigned int i = 0; i < block->successor_count; i++) {
		const struct flow_block *next = &control->flow->blocks[block->successors[i]];

		if (next <= block || next->is_loop_header ||
		    (block->successor_count > 1 && next->loop_depth < block->loop_depth))
			return SIZE_MAX;
	}
	for (LLVMValueRef i = LLVMGetFirstInstruction(block->block); i != last;
	     i = LLVMGetNextInstruction(i))
		if (!LLVMIsAPHINode(i) &&
		    (!widen_is_cheap_to_speculate(control->lanes, i) ||
		     (ir_address(i) && !allows_memory) || ++length > SPECULATED_BLOCK_MAX))
			return SIZE_MAX;
	return length;
}

/* Such a branch mostly guards a rare case, as in the maths functions, and is easy to predict. */
static bool branches_on_reals(const struct flow_block *block)
{
	return block->successor_count == 2 &&
	       LLVMIsAFCmpInst(LLVMGetCondition(LLVMGetBasicBlockTerminator(block->block)));
}

/* A block that branches counts together with all that would be skipped with it. */
static bool is_cheap_to_speculate(const struct control *control, const struct flow_block *block)
{
	size_t end = flow_first_waiting(control->flow, block), total = 0;

	if (block->successor_count == 1)
		return speculated_length(control, block, true) != SIZE_MAX;
	for (size_t i = block->index; i < end && total <= SPECULATED_NEST_MAX; i++) {
		const struct flow_block *inner = &control->flow->blocks[i];
		size_t length = speculated_length(control, inner, false);

		if (length == SIZE_MAX || branches_on_reals(inner))
			return false;
		total += length + 1;
	}
	return total && total <= SPECULATED_NEST_MAX;
}

static bool has_only_vector(struct shape shape)
{
	return shape.kind == SHAPE_VARYING || shape.test == SHAPE_TEST_LANES;
}

static struct form *phi_variables(struct control *control, LLVMValueRef phi)
{
	struct shape shape = shape_of(control->lanes->shapes, phi);
	struct form *variables = map_get(&control->phi_variables, phi);

	if (variables)
		return variables;
	variables = allocate(1, sizeof(*variables));
	if (shape.kind != SHAPE_LINEAR)
		variables->parts[PART_VECTOR] =
			ir_variable(vector_type(control->lanes, LLVMTypeOf(phi)));
	if (!has_only_vector(shape))
		variables->parts[PART_BASE] = ir_variable(shape.no_wrap ? ir.i64 : LLVMTypeOf(phi));
	if (!has_only_vector(shape) && shape.kind == SHAPE_LIKELY)
		variables->parts[PART_IS_LINEAR] = ir_variable(ir.i1);
	map_put(&control->phi_variables, phi, variables);
	return variables;
}

static LLVMValueRef incoming_value(LLVMValueRef phi, LLVMBasicBlockRef block)
{
	unsigned int i = 0;

	while (LLVMGetIncomingBlock(phi, i) != block)
		i++;
	return LLVMGetIncomingValue(phi, i);
}

/*
 * Gives @phi its value from the current block. A @mask keeps the values of lanes that came earlier.
 */
static void write_phi(struct control *control, LLVMValueRef phi, LLVMValueRef mask)
{
	const struct lanes *lanes = control->lanes;
	LLVMValueRef value = incoming_value(phi, lanes->source->block);
	LLVMValueRef *variables = phi_variables(control, phi)->parts;

	if (variables[PART_VECTOR]) {
		LLVMValueRef vector = form_vector(lanes, value);

		if (mask)
			vector = vector_blend(mask, vector,
					      ir_load_variable(variables[PART_VECTOR]));
		LLVMBuildStore(ir.builder, vector, variables[PART_VECTOR]);
	}
	if (variables[PART_BASE])
		LLVMBuildStore(ir.builder,
			       shape_of(lanes->shapes, phi).no_wrap ? form_wide_base(lanes, value) :
								      form_base(lanes, value),
			       variables[PART_BASE]);
	if (variables[PART_IS_LINEAR])
		LLVMBuildStore(ir.builder, form_is_linear(lanes, value), variables[PART_IS_LINEAR]);
}

static struct form read_phi(struct control *control, LLVMValueRef phi)
{
	LLVMValueRef *variables = phi_variables(control, phi)->parts;
	struct form form = {};

	for (int i = 0; i < PARTS; i++) {
		if (!variables[i])
			continue;
		form.parts[i] = ir_load_variable(variables[i]);
		/*
		 * Storing poison ends the variable's live range. It would otherwise seem to last
		 * into the next iteration of an outer loop.
		 */
		LLVMBuildStore(ir.builder, LLVMGetPoison(LLVMTypeOf(form.parts[i])), variables[i]);
	}
	if (has_only_vector(shape_of(control->lanes->shapes, phi)))
		return form_from_vector(control->lanes, phi, form.parts[PART_VECTOR]);
	return form;
}

/* Sends the lanes of @mask to block @to, where they wait for it to run. */
static void send_lanes(struct control *control, size_t to, LLVMValueRef mask)
{
	bool others_wait = flow_may_wait(control->lanes->source, to);
	LLVMValueRef mask_variable = control->vector_blocks[to].mask_variable;

	for (LLVMValueRef phi = LLVMGetFirstInstruction(control->flow->blocks[to].block);
	     LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
		write_phi(control, phi, others_wait ? mask : NULL);
	if (!mask_variable)
		return;
	if (others_wait)
		mask = LLVMBuildOr(ir.builder, ir_load_variable(mask_variable), mask, "");
	LLVMBuildStore(ir.builder, mask, mask_variable);
}

static void follow_edge(struct control *control, size_t to)
{
	const struct flow_block *source = control->lanes->source;
	size_t next = flow_next(control->flow, source, to, to);
	bool has_lanes = next == to && !control->vector_blocks[source->index].may_be_empty;

	send_lanes(control, to, control->lanes->mask);
	LLVMBuildBr(ir.builder, has_lanes ? control->vector_blocks[next].body :
					    control->vector_blocks[next].test);
}

/*
 * Records whether the rest of the row has any work. A later work-item can be within @bound only if
 * the last lane of this vector is below it.
 */
static void note_bound(struct control *control, struct bound bound)
{
	const struct lanes *lanes = control->lanes;
	LLVMValueRef last = LLVMBuildExtractElement(ir.builder, form_vector(lanes, bound.id),
						    ir_i64(lanes->count - 1), "");
	LLVMValueRef below =
		LLVMBuildICmp(ir.builder, bound.order, last, form_base(lanes, bound.limit), "");

	LLVMBuildStore(ir.builder,
		       LLVMBuildOr(ir.builder, ir_load_variable(control->row_continues), below, ""),
		       control->row_continues);
}

/*
 * In a loop such as "for (i = id; i < n; i += size)", all lanes go round together until near the
 * end. A scalar test for that spares those iterations from working out masks and blending results.
 */
static void repeat_if_all_do(struct control *control, LLVMValueRef condition)
{
	const struct lanes *lanes = control->lanes;
	const size_t *to = lanes->source->successors;
	size_t header = smaller(to[0], to[1]);
	LLVMBasicBlockRef together, apart;
	LLVMValueRef all;

	if (header > lanes->source->index || !condition_is_linear_bound(lanes, condition))
		return;
	together = ir_add_block(lanes->function);
	apart = ir_add_block(lanes->function);
	all = condition_holds_in_all(lanes, condition, header == to[0]);
	LLVMBuildCondBr(ir.builder, LLVMBuildFreeze(ir.builder, all, ""), together, apart);
	ir_at_end(together);
	follow_edge(control, header);
	ir_at_end(apart);
}

static void build_divergent_branch(struct control *control, LLVMValueRef condition)
{
	const struct lanes *lanes = control->lanes;
	const size_t *to = lanes->source->successors;
	LLVMValueRef taken;

	repeat_if_all_do(control, condition);
	taken = mask_and(lanes->mask, form_vector(lanes, condition));
	if (control->row_continues && flow_is_converged(control->flow, lanes->source))
		note_bound(control, guard_bound(lanes->shapes, lanes->source));
	send_lanes(control, to[0], taken);
	send_lanes(control, to[1], LLVMBuildXor(ir.builder, lanes->mask, taken, ""));
	LLVMBuildBr(ir.builder,
		    control->vector_blocks[flow_next(control->flow, lanes->source, to[0], to[1])]
			    .test);
}

/*
 * Builds a guard: if all lanes go to @expected they run on without a mask, and otherwise the
 * variant returns false.
 */
static void build_speculated_branch(struct control *control, LLVMValueRef condition,
				    LLVMBasicBlockRef expected)
{
	const struct lanes *lanes = control->lanes;
	size_t to = flow_block_of(control->flow, expected)->index;
	LLVMBasicBlockRef agreed = ir_add_block(lanes->function);
	LLVMBasicBlockRef split = ir_add_block(lanes->function);
	LLVMValueRef all =
		condition_holds_in_all(lanes, condition, to == lanes->source->successors[0]);

	ir_mark_likely(LLVMBuildCondBr(ir.builder, all, agreed, split));
	ir_at_end(split);
	LLVMBuildRet(ir.builder, ir_int(ir.i1, false));
	ir_at_end(agreed);
	follow_edge(control, to);
}

static void build_uniform_branch(struct control *control, LLVMValueRef condition)
{
	const struct lanes *lanes = control->lanes;
	LLVMBasicBlockRef edges[2];

	for (int i = 0; i < 2; i++)
		edges[i] = ir_add_block(lanes->function);
	LLVMBuildCondBr(ir.builder, form_base(lanes, condition), edges[0], edges[1]);
	for (int i = 0; i < 2; i++) {
		ir_at_end(edges[i]);
		follow_edge(control, lanes->source->successors[i]);
	}
}

static void build_terminator(struct control *control, LLVMValueRef last)
{
	const struct lanes *lanes = control->lanes;
	const struct flow_block *source = lanes->source;
	LLVMBasicBlockRef expected = map_get(&lanes->shapes->scope.speculated, source->block);

	if (!source->successor_count)
		LLVMBuildRet(ir.builder, control->row_continues ?
						 ir_load_variable(control->row_continues) :
						 ir_int(ir.i1, true));
	else if (source->successor_count == 1 || source->successors[0] == source->successors[1])
		follow_edge(control, source->successors[0]);
	else if (expected)
		build_speculated_branch(control, LLVMGetCondition(last), expected);
	else if (shape_branch_diverges(lanes->shapes, source))
		build_divergent_branch(control, LLVMGetCondition(last));
	else
		build_uniform_branch(control, LLVMGetCondition(last));
}

static LLVMValueRef copy_once(const struct lanes *lanes, LLVMValueRef instruction)
{
	LLVMValueRef copy;

	if (LLVMIsAAllocaInst(instruction)) {
		copy = ir_variable(LLVMGetAllocatedType(instruction));
		LLVMSetAlignment(copy, LLVMGetAlignment(instruction));
		return copy;
	}
	copy = LLVMInstructionClone(instruction);
	for (int i = 0; i < LLVMGetNumOperands(copy); i++)
		LLVMSetOperand(copy, i, form_base(lanes, LLVMGetOperand(copy, i)));
	LLVMInsertIntoBuilder(ir.builder, copy);
	return copy;
}

static LLVMValueRef widen(const struct lanes *lanes, LLVMValueRef instruction)
{
	if (ir_is_plain_access(instruction))
		return widen_access(lanes, instruction);
	if (ir_address(instruction))
		return widen_atomic(lanes, instruction);
	return widen_operation(lanes, instruction);
}

static LLVMValueRef build_ballot(const struct lanes *lanes, LLVMValueRef call)
{
	LLVMValueRef votes = form_vector(lanes, LLVMGetOperand(call, 0));

	votes = mask_and(lanes->mask, LLVMBuildFreeze(ir.builder, votes, ""));
	return LLVMBuildZExtOrBitCast(ir.builder, mask_bits(votes), ir.i64, "");
}

static struct form build_instruction(struct control *control, LLVMValueRef instruction)
{
	const struct lanes *lanes = control->lanes;
	struct shape shape = shape_of(lanes->shapes, instruction);
	struct form form;

	if (LLVMIsAPHINode(instruction))
		return read_phi(control, instruction);
	if (ir_calls(instruction, SUBGROUP_BARRIER_NAME))
		return (struct form){};
	if (ir_calls(instruction, SUBGROUP_BALLOT_NAME))
		return (struct form){ .parts[PART_BASE] = build_ballot(lanes, instruction) };
	if (ir_calls(instruction, CHECK_TEST_NAME)) {
		widen_bounds_test(lanes, instruction);
		return (struct form){};
	}
	if (ir_calls(instruction, CHECK_MONITOR_NAME))
		return (struct form){ .parts[PART_VECTOR] =
					      widen_monitor_call(control->lanes, instruction) };
	if (LLVMIsAAllocaInst(instruction) || LLVMIsAFenceInst(instruction) ||
	    ir_calls(instruction, EQUALITY_MARKER_NAME) ||
	    (shape.kind == SHAPE_LINEAR && shape_has_uniform_operands(lanes->shapes, instruction)))
		return (struct form){ .parts[PART_BASE] = copy_once(lanes, instruction) };
	if (has_only_vector(shape))
		return form_from_vector(lanes, instruction, widen(lanes, instruction));
	form = form_from_operands(lanes, instruction);
	if (shape.kind == SHAPE_LIKELY)
		form.parts[PART_VECTOR] = widen(lanes, instruction);
	return form;
}

/*
 * Copies a debug record, so that a debugger shows the first lane's value. A variable in memory gets
 * none, as its elements are interleaved with those of the other lanes.
 */
static bool copy_record(struct variable_record record, void *lanes)
{
	if (record.is_address)
		return true;
	if (record.value)
		record.value = form_for_debugger(lanes, record.value, record.is_direct);
	record_add(ir.builder, record);
	return true;
}

static void note_access(const struct lanes *lanes, LLVMValueRef access)
{
	LLVMValueRef group = context_param(lanes->shapes->function, CONTEXT_GROUP);
	LLVMValueRef address = ir_address(access);
	struct shape shape = shape_of(lanes->shapes, address);
	bool is_linear = shape.kind == SHAPE_LINEAR;

	position_note_access(form_base(lanes, group), access, mask_bits(lanes->mask),
			     is_linear ? form_base(lanes, address) : form_vector(lanes, address),
			     is_linear ? shape.stride : ABI_STRIDE_NONE);
}

/* Gives what is built next the line of @instruction. */
static void begin_instruction(struct lanes *lanes, LLVMValueRef instruction)
{
	ir_use_location_of(instruction);
	records_visit(instruction, copy_record, lanes);
	if (position_wants(instruction))
		note_access(lanes, instruction);
}

static void build_block(struct control *control, const struct flow_block *source)
{
	const struct vector_block *block = &control->vector_blocks[source->index];
	LLVMValueRef last = LLVMGetBasicBlockTerminator(source->block);
	struct lanes *lanes = control->lanes;

	if (block->test != block->body) {
		ir_at_end(block->test);
		LLVMBuildCondBr(ir.builder, mask_any(ir_load_variable(block->mask_variable)),
				block->body,
				control->vector_blocks[flow_first_waiting(control->flow, source)]
					.test);
	}
	ir_at_end(block->body);
	lanes->source = source;
	lanes->may_be_empty = block->may_be_empty;
	lanes->mask = control->all;
	if (block->mask_variable) {
		lanes->mask = ir_load_variable(block->mask_variable);
		LLVMBuildStore(ir.builder, LLVMConstNull(LLVMTypeOf(lanes->mask)),
			       block->mask_variable);
	}
	for (LLVMValueRef i = LLVMGetFirstInstruction(source->block); i != last;
	     i = LLVMGetNextInstruction(i)) {
		begin_instruction(lanes, i);
		if (map_get(&lanes->prefetched, i))
			prefetch_build(lanes, i);
		form_define(lanes, i, build_instruction(control, i));
	}
	begin_instruction(lanes, last);
	build_terminator(control, last);
	ir_clear_location();
}

static void add_vector_block(struct control *control, const struct flow_block *source)
{
	struct vector_block *block = &control->vector_blocks[source->index];
	LLVMTypeRef mask_type = LLVMTypeOf(control->all);
	bool full = flow_is_converged(control->flow, source);

	block->may_be_empty = !full && is_cheap_to_speculate(control, source);
	if (!full && !block->may_be_empty)
		block->test = ir_add_block(control->lanes->function);
	block->body = ir_add_block(control->lanes->function);
	block->test = block->test ?: block->body;
	if (full)
		return;
	block->mask_variable = ir_variable(mask_type);
	LLVMBuildStore(ir.builder, LLVMConstNull(mask_type), block->mask_variable);
}

static void begin_function(struct control *control, LLVMValueRef scalar)
{
	struct lanes *lanes = control->lanes;
	struct value_list params = ir_params(scalar);
	struct type_list types = ir_types_of(&params);

	if (control->partial)
		list_add(&types, ir.i64);
	lanes->function = ir_add_function("lanes", ir.i1, &types);
	ir_copy_attributes(lanes->function, scalar, LLVMAttributeFunctionIndex);
	ir_at_end(ir_add_block(lanes->function));
	for (size_t i = 0; i < params.count; i++)
		form_define(lanes, params.items[i],
			    (struct form){ .parts[PART_BASE] = LLVMGetParam(lanes->function, i) });

	control->all = LLVMConstAllOnes(vector_type(lanes, ir.i1));
	if (control->partial) {
		LLVMValueRef left =
			LLVMBuildTrunc(ir.builder, LLVMGetLastParam(lanes->function), ir.i32, "");

		control->all = LLVMBuildICmp(ir.builder, LLVMIntSGT, vector_splat(lanes, left),
					     vector_steps(lanes, ir.i32, 1), "");
	}
}

LLVMValueRef control_build(struct lanes *lanes, LLVMValueRef scalar, bool partial)
{
	const struct flow *flow = &lanes->shapes->flow;
	struct control control = {
		.lanes = lanes,
		.flow = flow,
		.vector_blocks = allocate(flow->count, sizeof(*control.vector_blocks)),
		.partial = partial,
	};

	begin_function(&control, scalar);
	if (!lanes->shapes->scope.speculated.count && guards_bound_all_work(lanes->shapes)) {
		control.row_continues = ir_variable(ir.i1);
		LLVMBuildStore(ir.builder, ir_int(ir.i1, false), control.row_continues);
	}
	for (size_t i = 0; i < flow->count; i++)
		add_vector_block(&control, &flow->blocks[i]);
	LLVMBuildBr(ir.builder, control.vector_blocks[0].body);
	for (size_t i = 0; i < flow->count; i++)
		build_block(&control, &flow->blocks[i]);
	return lanes->function;
}
