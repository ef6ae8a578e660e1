// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>

#include "debug/variables.h"
#include "support/context.h"
#include "lower/primitives.h"
#include "region.h"
#include "target/target.h"

#define DEBUG_RECOMPUTE_DEPTH_MAX 6

struct builder {
	const struct barrier_plan *plan;
	const struct region_start *start;
	struct region region;
	LLVMValueRef shared_before, shared_after;
	struct block_list postorder; /* the kernel's blocks that are in the region */
	struct map copies; /* of blocks and values */
	struct map variables; /* for values that are live at the start, and may be defined again */
};

static bool is_barrier_block(const struct builder *builder, LLVMBasicBlockRef block)
{
	return map_get(&builder->plan->start_by_block, block);
}

static void find_blocks(struct builder *builder, LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block);

	map_put(&builder->copies, block, ir_add_block(builder->region.function));
	for (unsigned int i = 0; i < LLVMGetNumSuccessors(last); i++) {
		LLVMBasicBlockRef next = LLVMGetSuccessor(last, i);

		if (!is_barrier_block(builder, next) && !map_get(&builder->copies, next))
			find_blocks(builder, next);
	}
	list_add(&builder->postorder, block);
}

static bool defines(const struct builder *builder, LLVMValueRef value)
{
	return map_get(&builder->copies, LLVMGetInstructionParent(value));
}

static LLVMValueRef copy_of(const struct builder *builder, LLVMValueRef value)
{
	LLVMValueRef variable = map_get(&builder->variables, value);

	if (variable)
		return ir_load_variable(variable);
	return map_get(&builder->copies, value) ?: value;
}

static void define(struct builder *builder, LLVMValueRef value, LLVMValueRef copy)
{
	LLVMValueRef variable = map_get(&builder->variables, value);

	map_put(&builder->copies, value, copy);
	if (variable)
		LLVMBuildStore(ir.builder, copy, variable);
}

static LLVMValueRef copy_instruction(const struct builder *builder, LLVMValueRef instruction)
{
	LLVMValueRef copy = LLVMInstructionClone(instruction);

	for (int i = 0; i < LLVMGetNumOperands(copy); i++)
		LLVMSetOperand(copy, i, copy_of(builder, LLVMGetOperand(copy, i)));
	LLVMInsertIntoBuilder(ir.builder, copy);
	return copy;
}

static LLVMValueRef address_of(const struct storage *storage, LLVMTypeRef type, LLVMValueRef shared)
{
	if (storage->kind == STORAGE_SHARED)
		return ir_offset(shared, ir_i64(storage->offset));
	return barrier_item_address(storage->offset, ir_size_of(type));
}

static LLVMValueRef restore(const struct builder *builder, const struct storage *storage,
			    LLVMTypeRef type)
{
	LLVMTypeRef stored = ir_stored_type(type);
	LLVMValueRef value =
		ir_load(stored, address_of(storage, stored, builder->shared_before), 1);

	return stored == type ? value : LLVMBuildTrunc(ir.builder, value, type, "");
}

static void save(const struct builder *builder, const struct storage *storage, LLVMValueRef value)
{
	LLVMTypeRef stored = ir_stored_type(LLVMTypeOf(value));

	if (stored != LLVMTypeOf(value))
		value = LLVMBuildZExt(ir.builder, value, stored, "");
	ir_store(value, address_of(storage, stored, builder->shared_after), 1);
}

static void skip_other_items(const struct builder *builder)
{
	LLVMValueRef progress = restore(builder, builder->plan->progress, ir.i32);
	LLVMBasicBlockRef present = ir_add_block(builder->region.function);
	LLVMBasicBlockRef absent = ir_add_block(builder->region.function);

	LLVMBuildCondBr(ir.builder,
			LLVMBuildICmp(ir.builder, LLVMIntEQ, progress,
				      ir_i32(builder->start->number), ""),
			present, absent);
	ir_at_end(absent);
	LLVMBuildRetVoid(ir.builder);
	ir_at_end(present);
}

static void add_operands(struct map *used, LLVMValueRef user)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++)
		map_add(used, LLVMGetOperand(user, i));
}

/*
 * Finds the live values that the region uses. One that is merely live through the region stays in
 * its storage, and needs no code.
 */
static void find_restored(struct builder *builder)
{
	const struct value_list *live = &builder->start->live;
	struct map used = {};

	for (size_t i = 0; i < builder->postorder.count; i++)
		for (LLVMValueRef value = LLVMGetFirstInstruction(builder->postorder.items[i]);
		     value; value = LLVMGetNextInstruction(value)) {
			map_add(&used, value);
			add_operands(&used, value);
		}
	for (size_t i = live->count; i--;) {
		const struct storage *storage =
			map_get(&builder->plan->storage_by_value, live->items[i]);

		if (storage->kind == STORAGE_RECOMPUTED && map_get(&used, live->items[i]))
			add_operands(&used, live->items[i]);
	}
	for (size_t i = 0; i < live->count; i++)
		if (map_get(&used, live->items[i]))
			list_add(&builder->region.restored, live->items[i]);
}

/* A breakpoint on the line that first computed a value must not stop where it is computed again. */
static LLVMValueRef without_line(LLVMValueRef instruction)
{
	LLVMInstructionSetDebugLoc(instruction, NULL);
	return instruction;
}

/* Returns what a debugger should show for @value, or NULL if the region does not have it now. */
static LLVMValueRef debug_copy_of(const struct builder *builder, LLVMValueRef value)
{
	if (!value || LLVMIsAConstant(value))
		return value;
	return map_get(&builder->variables, value) ? NULL : map_get(&builder->copies, value);
}

/* The same, but it computes @value again if that follows from the ids. */
static LLVMValueRef recompute_for_debugger(const struct builder *builder, LLVMValueRef value,
					   unsigned int steps)
{
	LLVMValueRef copy;
	struct value_list operands = {};

	if (!value || !LLVMIsAInstruction(value) || !steps || !barrier_can_recompute(value))
		return debug_copy_of(builder, value);
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		list_add(&operands,
			 recompute_for_debugger(builder, LLVMGetOperand(value, i), steps - 1));
		if (!operands.items[i])
			return debug_copy_of(builder, value);
	}
	copy = LLVMInstructionClone(value);
	for (size_t i = 0; i < operands.count; i++)
		LLVMSetOperand(copy, i, operands.items[i]);
	LLVMInsertIntoBuilder(ir.builder, copy);
	return without_line(copy);
}

/* To a debugger each region is a function of its own, which must say again where variables are. */
static void declare_invariant_variables(const struct builder *builder)
{
	const struct record_list *records = &builder->plan->invariant_variables;

	for (size_t i = 0; i < records->count; i++) {
		struct variable_record record = records->items[i];

		record.value =
			recompute_for_debugger(builder, record.value, DEBUG_RECOMPUTE_DEPTH_MAX);
		if (record.value && record.is_address)
			variable_declare(record);
		else if (record.value && builder->start->number)
			record_add(ir.builder, record);
	}
}

static bool copy_record(struct variable_record record, void *builder)
{
	record.value = debug_copy_of(builder, record.value);
	if (!record.is_address)
		record_add(ir.builder, record);
	return true;
}

static void build_entry(struct builder *builder)
{
	const struct region_start *start = builder->start;
	const struct value_list *restored = &builder->region.restored;

	if (builder->plan->progress && start->number)
		skip_other_items(builder);
	for (size_t i = 0; i < restored->count; i++) {
		LLVMValueRef value = restored->items[i];
		const struct storage *storage = map_get(&builder->plan->storage_by_value, value);

		if (defines(builder, value))
			map_put(&builder->variables, value, ir_variable(LLVMTypeOf(value)));
		define(builder, value,
		       storage->kind == STORAGE_RECOMPUTED ?
			       without_line(copy_instruction(builder, value)) :
			       restore(builder, storage, LLVMTypeOf(value)));
	}
	declare_invariant_variables(builder);
	LLVMBuildBr(ir.builder, map_get(&builder->copies, start->block));
}

/* @next is NULL at the end of the kernel. */
static void build_exit(struct builder *builder, const struct region_start *next)
{
	for (size_t i = 0; next && i < next->live.count; i++) {
		LLVMValueRef value = next->live.items[i];
		const struct storage *storage = map_get(&builder->plan->storage_by_value, value);

		if (storage->kind != STORAGE_RECOMPUTED && defines(builder, value))
			save(builder, storage, copy_of(builder, value));
	}
	if (next) {
		list_add(&builder->region.successors, next);
		ir_store(ir_i32(next->number), builder->shared_after, sizeof(uint32_t));
	}
	if (builder->plan->progress)
		save(builder, builder->plan->progress, ir_i32(next ? next->number : 0));
	LLVMBuildRetVoid(ir.builder);
}

static void copy_block(struct builder *builder, LLVMBasicBlockRef block)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
	LLVMValueRef first = LLVMGetFirstInstruction(block);

	ir_at_end(map_get(&builder->copies, block));
	for (LLVMValueRef i = first; LLVMIsAPHINode(i); i = LLVMGetNextInstruction(i))
		map_put(&builder->copies, i, LLVMBuildPhi(ir.builder, LLVMTypeOf(i), ""));
	for (LLVMValueRef i = first; i != last; i = LLVMGetNextInstruction(i)) {
		records_visit(i, copy_record, builder);
		if (LLVMIsAPHINode(i))
			define(builder, i, map_get(&builder->copies, i));
		else if (!ir_calls(i, BARRIER_NAME))
			define(builder, i, copy_instruction(builder, i));
	}

	records_visit(last, copy_record, builder);
	ir_use_location_of(last);
	if (!LLVMGetNumSuccessors(last))
		build_exit(builder, NULL);
	else if (is_barrier_block(builder, LLVMGetSuccessor(last, 0)))
		build_exit(builder,
			   map_get(&builder->plan->start_by_block, LLVMGetSuccessor(last, 0)));
	else
		copy_instruction(builder, last);
	ir_clear_location();
}

static void complete_phi(const struct builder *builder, LLVMValueRef phi)
{
	struct map values = {};

	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMBasicBlockRef from = map_get(&builder->copies, LLVMGetIncomingBlock(phi, i));

		if (!from)
			continue;
		/* LLVM requires that two edges from one block bring the same value. */
		ir_before(LLVMGetBasicBlockTerminator(from));
		if (!map_get(&values, from))
			map_put(&values, from, copy_of(builder, LLVMGetIncomingValue(phi, i)));
		ir_add_incoming(map_get(&builder->copies, phi), map_get(&values, from), from);
	}
}

static void declare(struct builder *builder)
{
	const struct kernel *kernel = builder->plan->kernel;
	unsigned int count = kernel->info.arg_count;
	struct type_list types = {};
	LLVMValueRef function;

	for (unsigned int i = 0; i < count; i++)
		list_add(&types, LLVMTypeOf(LLVMGetParam(kernel->item, i)));
	list_add(&types, ir.pointer);
	list_add(&types, ir.pointer);
	function = context_add_function("region", ir.none, types);
	ir_copy_attributes(function, kernel->item, LLVMAttributeFunctionIndex);

	for (unsigned int i = 0; i < count; i++)
		map_put(&builder->copies, LLVMGetParam(kernel->item, i), LLVMGetParam(function, i));
	for (int i = 0; i < CONTEXT_FIELDS; i++)
		map_put(&builder->copies, context_param(kernel->item, i),
			context_param(function, i));
	builder->shared_before = LLVMGetParam(function, count);
	builder->shared_after = LLVMGetParam(function, count + 1);
	builder->region.function = function;
}

struct region region_build(const struct barrier_plan *plan, const struct region_start *start)
{
	struct builder builder = { .plan = plan, .start = start };

	declare(&builder);
	ir_at_end(ir_add_block(builder.region.function));
	find_blocks(&builder, start->block);
	find_restored(&builder);
	build_entry(&builder);
	for (size_t i = builder.postorder.count; i--;)
		copy_block(&builder, builder.postorder.items[i]);
	for (size_t i = 0; i < builder.postorder.count; i++)
		for (LLVMValueRef phi = LLVMGetFirstInstruction(builder.postorder.items[i]);
		     LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
			complete_phi(&builder, phi);
	return builder.region;
}
