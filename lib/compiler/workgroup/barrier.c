// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "barrier.h"
#include "debug/variables.h"
#include "support/context.h"
#include "induction.h"
#include "joins.h"
#include "lower/primitives.h"
#include "support/private.h"
#include "support/private_layout.h"

#define RECOMPUTE_COST_MAX 40

/* Arrays of scratch are longer by this many items, so that they fall in different cache sets. */
#define SCRATCH_SKEW 16

/* Private variables may take this much of scratch. The rest is for values. */
#define VARIABLES_SCRATCH_MAX (ABI_SCRATCH_SIZE_MAX / 4 * 3)

LLVMValueRef barrier_item_address(uint64_t offset, uint64_t element_size)
{
	LLVMValueRef scratch = context_pointer(GROUP_FIELD(scratch), ir.pointer);
	LLVMValueRef own =
		LLVMBuildMul(ir.builder, context_get(CONTEXT_LINEAR), ir_i64(element_size), "");

	return ir_offset(ir_offset(scratch, own), ir_i64(offset));
}

static uint64_t scratch_copies(const struct barrier_plan *plan)
{
	return plan->kernel->info.group_size_max + SCRATCH_SKEW;
}

static uint64_t add_scratch_array(struct barrier_plan *plan, uint64_t element_size)
{
	uint64_t offset = align_up(plan->scratch_size, ABI_ALIGN);

	plan->scratch_size = offset + element_size * scratch_copies(plan);
	if (plan->scratch_size > ABI_SCRATCH_SIZE_MAX)
		fail(STATUS_BUILD_ERROR,
		     "kernel '%s' keeps more than %d bytes of private memory across a barrier",
		     plan->kernel->info.name, ABI_SCRATCH_SIZE_MAX);
	return offset;
}

static void move_variables_to_scratch(struct barrier_plan *plan)
{
	struct value_list variables = private_variables(plan->kernel->item);
	struct binary_kernel *info = &plan->kernel->info;
	uint64_t size = 0, *strides;

	for (size_t i = 0; i < variables.count; i++)
		size += private_size_of(variables.items[i]);
	while (info->group_size_max > 1 && size * scratch_copies(plan) > VARIABLES_SCRATCH_MAX)
		info->group_size_max /= 2;

	strides = private_replicate(&variables, scratch_copies(plan));
	for (size_t i = 0; i < variables.count; i++) {
		LLVMValueRef variable = variables.items[i];
		uint64_t offset = add_scratch_array(plan, private_size_of(variable));

		if (LLVMGetAlignment(variable) > ABI_ALIGN)
			fail(STATUS_BUILD_ERROR,
			     "kernel '%s' has a barrier, and a private variable aligned to more than %d bytes",
			     info->name, ABI_ALIGN);
		ir_before(variable);
		ir_replace(variable, barrier_item_address(offset, strides[i]));
	}
}

static void add_start(struct barrier_plan *plan, LLVMBasicBlockRef block)
{
	struct region_start *start = allocate(1, sizeof(*start));

	start->number = plan->starts.count;
	start->block = block;
	list_add(&plan->starts, start);
	map_put(&plan->start_by_block, block, start);
}

bool barrier_can_recompute(LLVMValueRef value)
{
	LLVMTypeRef type = ir_element(LLVMTypeOf(value));

	if (LLVMIsALoadInst(value))
		return ir_metadata(value, "invariant.load");
	return ir_is_pure(value) &&
	       (ir_is_kind(type, LLVMIntegerTypeKind) || ir_is_kind(type, LLVMPointerTypeKind));
}

/*
 * A uniform value needs only one copy. The exception is a value in a loop when work-items may wait
 * for different regions, as they may then be in different iterations.
 */
static bool is_shared_by_group(const struct barrier_plan *plan, LLVMValueRef value)
{
	const struct flow_block *block =
		flow_block_of(&plan->shapes.flow, LLVMGetInstructionParent(value));

	return shape_is_uniform(&plan->shapes, value) &&
	       !(plan->may_wait_apart && block->loop_depth);
}

/*
 * Chooses where @value is kept across barriers. Recomputing it is best, as that needs no memory,
 * and the vectorizer still sees how it follows from the ids.
 */
static struct storage *storage_of(struct barrier_plan *plan, LLVMValueRef value)
{
	struct storage *storage = map_get(&plan->storage_by_value, value);
	unsigned int cost = 1;

	if (storage)
		return storage;
	storage = allocate(1, sizeof(*storage));
	storage->kind = is_shared_by_group(plan, value) ? STORAGE_SHARED : STORAGE_PER_ITEM;
	map_put(&plan->storage_by_value, value, storage);
	if (!barrier_can_recompute(value))
		return storage;

	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		LLVMValueRef operand = LLVMIsAInstruction(LLVMGetOperand(value, i));
		const struct storage *source = operand ? storage_of(plan, operand) : NULL;

		if (source && source->kind == STORAGE_PER_ITEM)
			return storage;
		cost += source ? source->cost : 0;
	}
	if (cost <= RECOMPUTE_COST_MAX)
		*storage = (struct storage){ STORAGE_RECOMPUTED, .cost = cost };
	return storage;
}

static void allocate_storage(struct barrier_plan *plan, struct storage *storage, LLVMTypeRef type)
{
	uint64_t size = ir_size_of(ir_stored_type(type));

	if (storage->kind == STORAGE_PER_ITEM) {
		storage->offset = add_scratch_array(plan, size);
	} else if (storage->kind == STORAGE_SHARED) {
		storage->offset = align_up(plan->shared_size, sizeof(uint64_t));
		plan->shared_size = storage->offset + size;
	}
	storage->is_allocated = true;
}

static void add_live(struct barrier_plan *plan, struct region_start *start, LLVMValueRef value)
{
	struct storage *storage;

	if (!LLVMIsAInstruction(value) || !map_add(&start->is_live, value))
		return;
	storage = storage_of(plan, value);
	if (!storage->is_allocated)
		allocate_storage(plan, storage, LLVMTypeOf(value));
	if (storage->kind == STORAGE_RECOMPUTED)
		for (int i = 0; i < LLVMGetNumOperands(value); i++)
			add_live(plan, start, LLVMGetOperand(value, i));
	list_add(&start->live, value);
}

static struct block_list blocks_that_use(LLVMValueRef value)
{
	struct block_list blocks = {};

	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		if (!LLVMIsAPHINode(user)) {
			list_add(&blocks, LLVMGetInstructionParent(user));
			continue;
		}
		for (unsigned int i = 0; i < LLVMCountIncoming(user); i++)
			if (LLVMGetIncomingValue(user, i) == value)
				list_add(&blocks, LLVMGetIncomingBlock(user, i));
	}
	return blocks;
}

/*
 * Walks back from the uses of @value to its definition, and makes it live at each barrier on the
 * way. @last_traced maps each block to the last value that passed it, which serves as the visited
 * set.
 */
static void trace_liveness(struct barrier_plan *plan, struct map *last_traced, LLVMValueRef value)
{
	struct block_list blocks = blocks_that_use(value);

	map_put(last_traced, LLVMGetInstructionParent(value), value);
	while (blocks.count) {
		LLVMBasicBlockRef block = blocks.items[--blocks.count];
		struct region_start *start = map_get(&plan->start_by_block, block);

		if (map_get(last_traced, block) == value)
			continue;
		map_put(last_traced, block, value);
		if (start)
			add_live(plan, start, value);
		for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
		     use = LLVMGetNextUse(use))
			list_add(&blocks, LLVMGetInstructionParent(LLVMGetUser(use)));
	}
}

/*
 * OpenCL forbids a return before a barrier that others reach, but kernels do it. If a barrier may
 * be divergent, each work-item records which region it waits for, and the other regions skip it.
 */
static void plan_progress(struct barrier_plan *plan)
{
	const struct flow *flow = &plan->shapes.flow;

	for (size_t i = 1; i < plan->starts.count && !plan->progress; i++) {
		const struct region_start *start = plan->starts.items[i];

		if (flow_is_converged(flow, flow_block_of(flow, start->block)))
			continue;
		plan->progress = allocate(1, sizeof(*plan->progress));
		plan->progress->kind = STORAGE_PER_ITEM;
		allocate_storage(plan, plan->progress, ir.i32);
	}
}

static struct value_list barriers_in(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function), barriers = {};

	for (size_t i = 0; i < instructions.count; i++)
		if (ir_calls(instructions.items[i], BARRIER_NAME))
			list_add(&barriers, instructions.items[i]);
	return barriers;
}

/* Joins get the lowest numbers, as joins_next_region() must finish them before any real barrier. */
static void add_starts(struct barrier_plan *plan, const struct value_list *barriers,
		       const struct value_list *joins)
{
	struct value_list all = {};

	for (size_t i = 0; i < joins->count; i++)
		list_add(&all, joins->items[i]);
	for (size_t i = 0; i < barriers->count; i++)
		list_add(&all, barriers->items[i]);
	for (size_t i = 0; i < all.count; i++)
		ir_split_before(all.items[i]);
	add_start(plan, LLVMGetEntryBasicBlock(plan->kernel->item));
	for (size_t i = 0; i < all.count; i++)
		add_start(plan, LLVMGetInstructionParent(all.items[i]));
}

struct barrier_plan *barrier_plan(struct kernel *kernel)
{
	struct value_list barriers, joins, instructions;
	struct barrier_plan *plan;
	struct map last_traced = {};

	if (!barriers_in(kernel->item).count)
		return NULL;
	kernel->info.flags |= BINARY_KERNEL_BARRIERS;
	plan = allocate(1, sizeof(*plan));
	plan->kernel = kernel;
	plan->shared_size = sizeof(uint32_t);
	private_remove_hints(kernel->item);
	move_variables_to_scratch(plan);
	flow_prepare(kernel->item);
	induction_share(kernel->item);
	barriers = barriers_in(kernel->item);
	joins = joins_add(kernel->item);
	add_starts(plan, &barriers, &joins);
	plan->shapes = shapes_find(kernel->item, (struct shape_scope){ .whole_group = true });
	plan_progress(plan);
	plan->may_wait_apart = plan->progress && joins.count;
	instructions = ir_instructions(kernel->item);
	for (size_t i = 0; i < instructions.count; i++)
		trace_liveness(plan, &last_traced, instructions.items[i]);
	plan->shared_size = align_up(plan->shared_size, sizeof(uint64_t));
	plan->invariant_variables = variables_invariant(kernel->item);
	return plan;
}
