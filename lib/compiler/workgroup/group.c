// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "check/check.h"
#include "debug/debug.h"
#include "front/units.h"
#include "target/cpu/arch.h"
#include "group.h"
#include "joins.h"
#include "region.h"
#include "rows.h"
#include "simplify.h"
#include "histogram.h"
#include "vectorize/dimension.h"

/* A kernel that works on tiles seldom has rows of more work-items than this. */
#define TILE_WIDTH 16

/* It nearly always has a multiple of this many rows. */
#define TILE_ROWS 4

/* Groups of 8 by 8 are about as common. */
#define SMALL_TILE_WIDTH 8

/* A guessed size is rounded down, and fewer lanes than this are no faster. */
#define GUESSED_WIDTH_MIN 4

/*
 * LLVM's time grows with the square of the number of loops in a function. With more regions than
 * this, each region's loops get a function of their own.
 */
#define INLINE_REGIONS_MAX 6

struct builder {
	struct kernel *kernel;
	const struct target *vector_target;
	LLVMValueRef entry;
	struct rows rows;
	const struct obstacle *obstacle;
	bool has_many_regions;
	bool has_histogram;
};

static void describe_group(LLVMValueRef function, unsigned int index)
{
	group_describe_param(function, index);
	ir_add_attribute(function, index + 1, "noalias", 0);
}

static struct vectorize_options for_rows(unsigned int length, unsigned int short_length)
{
	return (struct vectorize_options){ .row_length = length, .short_row_length = short_length };
}

/* Says which lengths of row the vector code of @kernel should suit. */
static struct vectorize_options options_for_rows(const struct kernel *kernel)
{
	unsigned int likely = kernel->likely_size[binary_lane_dimension(&kernel->info)];

	if (kernel->info.flags & BINARY_KERNEL_UNGROUPED)
		return for_rows(ABI_UNGROUPED_SIZE_MAX, ABI_UNGROUPED_SIZE_MAX);
	if (kernel->info.required_size[0])
		return for_rows(likely, likely);
	/* A guess is often twice too high, as where a tile has a wide border. */
	if (likely > 1)
		return for_rows(larger(likely, GUESSED_WIDTH_MIN),
				larger(likely / 2, SMALL_TILE_WIDTH));
	if (kernel->info.flags & BINARY_KERNEL_BARRIERS && context_is_used(kernel->item, CONTEXT_Y))
		return for_rows(TILE_WIDTH, SMALL_TILE_WIDTH);
	return for_rows(ABI_GROUP_SIZE_MAX, ABI_GROUP_SIZE_MAX);
}

/* A power of two that probably divides the number of a group's rows. */
static unsigned int likely_row_multiple(const struct kernel *kernel, unsigned int row_length)
{
	unsigned int likely = kernel->likely_size[dimension_in_program(kernel, 1)];

	/* The debugger and the checker take the lanes to be neighbours. */
	if (debug_is_on() || check_is_on())
		return 1;
	if (!likely)
		return row_length <= TILE_WIDTH ? TILE_ROWS : 1;
	return smaller(likely & -likely, TILE_ROWS);
}

/* Like rows_run(), but the loops go in a new function, which is called from here. */
static void run_out_of_line(const struct rows *rows, LLVMValueRef region,
			    const struct vectorized *code)
{
	LLVMBasicBlockRef here = LLVMGetInsertBlock(ir.builder);
	struct value_list args = {};
	struct type_list types;
	struct rows inner = *rows;
	LLVMValueRef function;

	for (size_t i = 0; i < rows->args.count; i++)
		list_add(&args, rows->args.items[i]);
	list_add(&args, rows->group);
	list_add(&args, rows->stack_top);
	types = ir_types_of(&args);
	function = ir_add_function("rows", ir.none, &types);
	LLVMSetLinkage(function, LLVMInternalLinkage);
	target_add_attributes(function);
	describe_group(function, rows->args.count);

	inner.args.items = ir_params(function).items;
	inner.group = inner.args.items[inner.args.count];
	inner.stack_top = LLVMGetLastParam(function);
	ir_at_end(ir_add_block(function));
	rows_run(&inner, region, code);
	LLVMBuildRetVoid(ir.builder);
	ir_at_end(here);
	ir_call(function, &args);
}

/*
 * The checker's reports and a debugger's stops must be the same in every run. And in a kernel with
 * many regions, each matters too little to be worth its build time.
 */
static bool allows_alternatives(const struct builder *builder)
{
	_Static_assert(INLINE_REGIONS_MAX <= BINARY_KERNEL_ALTERNATIVES_MAX, "each needs a bit");

	return !check_is_on() && !debug_is_on() && !builder->has_many_regions;
}

/* Vectorizes @region, and builds the loops that run it for every work-item of the group. */
static void run_items(struct builder *builder, LLVMValueRef region)
{
	LLVMBasicBlockRef here = LLVMGetInsertBlock(ir.builder);
	struct binary_kernel *info = &builder->kernel->info;
	struct vectorize_options options = options_for_rows(builder->kernel);
	struct vectorized code = {};

	options.row_multiple = likely_row_multiple(builder->kernel, options.row_length);
	options.lane_dimension = binary_lane_dimension(info);
	options.sub_group_size = builder->kernel->uses_sub_groups ? info->sub_group_size : 1;
	options.allows_alternative = allows_alternatives(builder);
	if (builder->vector_target && (options.row_length > 1 || options.sub_group_size > 1))
		code = vectorize(region, builder->vector_target, options);
	if (builder->has_histogram) {
		histogram_redirect(builder->kernel, region);
		histogram_redirect(builder->kernel, code.full.function);
		histogram_redirect(builder->kernel, code.partial.function);
	}
	if (builder->vector_target && (!code.partial.function || code.has_alternative))
		simplify_for_scalar_code(region);
	builder->rows.alternative = binary_alternatives(info);
	info->flags += code.has_alternative << BINARY_KERNEL_ALTERNATIVES_SHIFT;
	builder->obstacle = builder->obstacle ?: code.obstacle;
	info->lanes = larger(info->lanes, larger(code.full.lanes, code.partial.lanes));
	ir_at_end(here);
	if (builder->has_many_regions)
		run_out_of_line(&builder->rows, region, &code);
	else
		rows_run(&builder->rows, region, &code);
}

/*
 * Copies the shared values that a region reads, so that its own stores do not change them for later
 * work-items. It copies one value at a time, as a wider load would miss store forwarding.
 */
static void copy_shared_values(const struct barrier_plan *plan, const struct value_list *values,
			       LLVMValueRef to, LLVMValueRef from)
{
	for (size_t i = 0; i < values->count; i++) {
		const struct storage *storage = map_get(&plan->storage_by_value, values->items[i]);
		LLVMTypeRef type = ir_stored_type(LLVMTypeOf(values->items[i]));
		LLVMValueRef value;

		if (storage->kind != STORAGE_SHARED)
			continue;
		value = ir_load(type, ir_offset(from, ir_i64(storage->offset)), 1);
		ir_store(value, ir_offset(to, ir_i64(storage->offset)), 1);
	}
}

/* Goes to the block of the region with @number, which is one of @starts, or else to @done. */
static void go_to_region(LLVMValueRef number, const struct start_list *starts,
			 const struct block_list *blocks, LLVMBasicBlockRef done)
{
	LLVMValueRef choice = LLVMBuildSwitch(ir.builder, number, done, starts->count);

	for (size_t i = 0; i < starts->count; i++) {
		const struct region_start *start = starts->items[i];

		if (start->number)
			LLVMAddCase(choice, ir_i32(start->number), blocks->items[start->number]);
	}
}

static void run_regions(struct builder *builder, const struct barrier_plan *plan)
{
	LLVMTypeRef shared = LLVMArrayType2(ir.i8, plan->shared_size);
	LLVMValueRef before = ir_variable(shared), after = ir_variable(shared);
	LLVMBasicBlockRef done = ir_add_block(builder->entry);
	LLVMBasicBlockRef search = plan->may_wait_apart ? ir_add_block(builder->entry) : NULL;
	struct block_list blocks = {};

	builder->has_many_regions = plan->starts.count > INLINE_REGIONS_MAX;
	LLVMSetAlignment(after, sizeof(uint64_t));
	list_add(&builder->rows.args, before);
	list_add(&builder->rows.args, after);
	for (size_t i = 0; i < plan->starts.count; i++)
		list_add(&blocks,
			 i ? ir_add_block(builder->entry) : LLVMGetInsertBlock(ir.builder));

	for (size_t i = 0; i < plan->starts.count; i++) {
		struct region region = region_build(plan, plan->starts.items[i]);

		if (builder->vector_target)
			target_run_passes(region.function, "sroa,early-cse,simplifycfg,adce");
		ir_at_end(blocks.items[i]);
		copy_shared_values(plan, &region.restored, before, after);
		ir_store(ir_i32(0), after, sizeof(uint32_t));
		run_items(builder, region.function);
		if (search)
			LLVMBuildBr(ir.builder, search);
		else
			go_to_region(ir_load(ir.i32, after, sizeof(uint32_t)), &region.successors,
				     &blocks, done);
	}
	if (search) {
		ir_at_end(search);
		go_to_region(joins_next_region(plan, builder->rows.group), &plan->starts, &blocks,
			     done);
	}
	ir_at_end(done);
}

static void run_whole_items(struct builder *builder)
{
	/*
	 * With -g, a fault is reported with its work-item, so each addition must be made by its
	 * own.
	 */
	builder->has_histogram = builder->vector_target && !debug_is_on() &&
				 histogram_can_privatize(builder->kernel);
	if (builder->has_histogram)
		histogram_clear(builder->rows.group);
	run_items(builder, builder->kernel->item);
	if (builder->has_histogram)
		histogram_flush(builder->rows.group);
}

static LLVMValueRef load_arg(const struct builder *builder, unsigned int index)
{
	const struct binary_arg *arg = &builder->kernel->info.args[index];
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(builder->kernel->item, index));
	LLVMValueRef address = ir_offset(LLVMGetParam(builder->entry, 0), ir_i64(arg->offset));
	LLVMValueRef memory;

	if (builder->kernel->struct_types[index]) {
		LLVMAttributeRef alignment =
			ir_attribute(builder->kernel->item, index + 1, "align");

		memory = ir_variable(builder->kernel->struct_types[index]);
		LLVMSetAlignment(memory, LLVMGetEnumAttributeValue(alignment));
		LLVMBuildMemCpy(ir.builder, memory, 1, address, 1, ir_i64(arg->size));
		return memory;
	}
	if (arg->kind != BINARY_ARG_LOCAL)
		return ir_load(type, address, sizeof(uint32_t));
	memory = group_pointer(builder->rows.group, GROUP_FIELD(local_memory), type);
	return ir_offset(memory, ir_load(ir.i64, address, sizeof(uint64_t)));
}

static void begin_entry(struct builder *builder)
{
	builder->entry =
		ir_add_function(builder->kernel->symbol, ir.none, TYPES(ir.pointer, ir.pointer));
	target_add_attributes(builder->entry);
	describe_group(builder->entry, 1);
	ir_at_end(ir_add_block(builder->entry));
	builder->rows.kernel = builder->kernel;
	builder->rows.group = LLVMGetParam(builder->entry, 1);
	builder->rows.stack_top =
		ir_call_intrinsic("llvm.addressofreturnaddress", ir.pointer, NULL, NULL);
	for (unsigned int i = 0; i < builder->kernel->info.arg_count; i++)
		list_add(&builder->rows.args, load_arg(builder, i));
}

static void report(const struct builder *builder, const char *kernel_place)
{
	const struct binary_kernel *info = &builder->kernel->info;
	const struct obstacle *obstacle = builder->obstacle;
	unsigned int along = binary_lane_dimension(info);

	if (obstacle)
		fprintf(stderr, "%sremark: %skernel '%s' runs one work-item at a time: %s\n",
			obstacle->place, info->lanes > 1 ? "part of " : "", info->name,
			obstacle->why);
	if (!units_have_mark(UNIT_VECTORIZER_REPORT))
		return;
	if (info->lanes > 1)
		fprintf(stderr, "%sremark: %skernel '%s' is vectorized, %u work-items wide%s%s\n",
			kernel_place, obstacle ? "part of " : "", info->name, info->lanes,
			along ? text_of(" in dimension %u", along) : "",
			binary_alternatives(info) ? ", where timing shows that to be faster" : "");
	else if (!obstacle)
		fprintf(stderr, "%sremark: kernel '%s' runs one work-item at a time: %s\n",
			kernel_place, info->name,
			builder->vector_target ? "its groups are one work-item wide" :
			units_have_mark(UNIT_UNOPTIMIZED) ?
						 "it is built with -cl-opt-disable" :
						 "the checker must follow its synchronization");
}

/*
 * Puts the kernel's name in front of those of the functions that were made for it, which follow
 * @entry in the module, so that profiles and backtraces show whose they are.
 */
static void name_functions_after(LLVMValueRef entry, const char *kernel)
{
	for (LLVMValueRef f = LLVMGetNextFunction(entry); f; f = LLVMGetNextFunction(f))
		if (!LLVMIsDeclaration(f))
			ir_rename(f, debug_derived_name(kernel,
							strtok(text_of("%s", ir_name(f)), ".")));
}

void group_build(struct kernel *kernel, const struct target *vector_target)
{
	struct builder builder = { .kernel = kernel, .vector_target = vector_target };
	bool flushes_denormals = units_have_mark(UNIT_FLUSH_DENORMALS);
	const char *place = debug_place_of_function(kernel->item);
	const struct barrier_plan *plan = barrier_plan(kernel);

	begin_entry(&builder);
	if (flushes_denormals)
		arch_flush_denormals(true);
	if (plan)
		run_regions(&builder, plan);
	else
		run_whole_items(&builder);
	if (flushes_denormals)
		arch_flush_denormals(false);
	LLVMBuildRetVoid(ir.builder);
	LLVMSetLinkage(kernel->item, LLVMInternalLinkage);
	ir_rename(kernel->item, debug_derived_name(kernel->info.name, "item"));
	name_functions_after(builder.entry, kernel->info.name);
	report(&builder, place);
}
