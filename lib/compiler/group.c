// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "context.h"
#include "group.h"
#include "region.h"
#include "vectorize/vectorize.h"

/* Within a run of this many global ids, the 32-bit id wraps neither as int nor as uint. */
#define ID_RUN (1LL << 31)

struct builder {
	struct kernel *kernel;
	const struct target *vector_target;
	LLVMValueRef entry;
	struct list args; /* of each region, before its context */
	LLVMValueRef context[CONTEXT_FIELDS];
	LLVMValueRef first_global_x;
	const char *obstacle;
};

/* A loop whose body runs at least once. */
struct loop {
	LLVMValueRef counter; /* a variable */
	LLVMBasicBlockRef body;
};

static LLVMValueRef counter_at(LLVMValueRef start)
{
	LLVMValueRef counter = ir_variable(ir.i64);

	LLVMBuildStore(ir.builder, start, counter);
	return counter;
}

static struct loop begin_loop(LLVMValueRef counter)
{
	struct loop loop = { counter, ir_add_block(ir_current_function()) };

	LLVMBuildBr(ir.builder, loop.body);
	ir_at_end(loop.body);
	return loop;
}

static LLVMValueRef is_below(LLVMValueRef counter, LLVMValueRef end)
{
	return LLVMBuildICmp(ir.builder, LLVMIntSLT, ir_load_variable(counter), end, "");
}

static void end_loop(struct loop loop, unsigned int step, LLVMValueRef end)
{
	LLVMValueRef next =
		LLVMBuildNSWAdd(ir.builder, ir_load_variable(loop.counter), ir_i64(step), "");
	LLVMBasicBlockRef after = ir_add_block(ir_current_function());

	LLVMBuildStore(ir.builder, next, loop.counter);
	LLVMBuildCondBr(ir.builder, is_below(loop.counter, end), loop.body, after);
	ir_at_end(after);
}

static LLVMValueRef group_value(const struct builder *builder, size_t field, unsigned int index)
{
	return group_integer(builder->context[CONTEXT_GROUP], field, index);
}

static LLVMValueRef local_size(const struct builder *builder, unsigned int dimension)
{
	const struct image_kernel *info = &builder->kernel->info;
	uint32_t required = info->required_size[dimension];

	if (required == 1 || (required && info->flags & IMAGE_KERNEL_UNIFORM))
		return ir_i64(required);
	return group_value(builder, GROUP_FIELD(local_size), dimension);
}

static LLVMValueRef call_items(struct builder *builder, LLVMValueRef function, LLVMValueRef x,
			       LLVMValueRef remaining)
{
	LLVMValueRef global_x = LLVMBuildAdd(ir.builder, builder->first_global_x, x, "");
	struct list args = {};

	builder->context[CONTEXT_X] = x;
	builder->context[CONTEXT_GLOBAL_X] = global_x;
	builder->context[CONTEXT_GLOBAL_X32] = LLVMBuildTrunc(ir.builder, global_x, ir.i32, "");
	for (size_t i = 0; i < builder->args.count; i++)
		list_add(&args, builder->args.items[i]);
	for (int i = 0; i < CONTEXT_FIELDS; i++)
		list_add(&args, builder->context[i]);
	if (remaining)
		list_add(&args, remaining);
	LLVMSetLinkage(function, LLVMInternalLinkage);
	ir_remove_attribute(function, LLVMAttributeFunctionIndex, "noinline");
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
	return ir_call(function, &args);
}

static void advance(LLVMValueRef counter, LLVMValueRef from, unsigned int step)
{
	LLVMBuildStore(ir.builder, LLVMBuildNSWAdd(ir.builder, from, ir_i64(step), ""), counter);
}

/* Goes on in a new block if @condition holds, and else at @otherwise. */
static void go_on_if(LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
	LLVMBasicBlockRef next = ir_add_block(ir_current_function());

	LLVMBuildCondBr(ir.builder, condition, next, otherwise);
	ir_at_end(next);
}

/* Runs from work-item @x for as long as the lanes fit before @end, and agree to run. */
static void run_full(struct builder *builder, struct variant full, LLVMValueRef x, LLVMValueRef end)
{
	LLVMValueRef last = LLVMBuildNSWSub(ir.builder, end, ir_i64(full.lanes - 1), "");
	LLVMBasicBlockRef after = ir_add_block(builder->entry);
	LLVMValueRef first;
	struct loop loop;

	go_on_if(is_below(x, last), after);
	loop = begin_loop(x);
	first = ir_load_variable(x);
	go_on_if(call_items(builder, full.function, first, NULL), after);
	advance(x, first, full.lanes);
	LLVMBuildCondBr(ir.builder, is_below(x, last), loop.body, after);
	ir_at_end(after);
}

/* The local id at which the run of global ids that holds @x ends, or else the row does. */
static LLVMValueRef end_of_run(const struct builder *builder, LLVMValueRef x)
{
	LLVMValueRef id = LLVMBuildAdd(ir.builder, builder->first_global_x, x, "");

	id = LLVMBuildOr(ir.builder, id, ir_i64(ID_RUN - 1), "");
	id = LLVMBuildSub(ir.builder, id, builder->first_global_x, "");
	id = LLVMBuildAdd(ir.builder, id, ir_i64(1), "");
	return ir_call_intrinsic("llvm.umin", ir.i64, id, local_size(builder, 0));
}

static void run_vector_row(struct builder *builder, const struct vectorized *code,
			   LLVMValueRef start, LLVMValueRef end)
{
	LLVMBasicBlockRef after = ir_add_block(builder->entry);
	LLVMValueRef x = counter_at(start), first;
	struct loop lanes = begin_loop(x);

	if (code->full.function) {
		run_full(builder, code->full, x, end);
		go_on_if(is_below(x, end), after);
	}
	first = ir_load_variable(x);
	call_items(builder, code->partial.function, first,
		   LLVMBuildNSWSub(ir.builder, end, first, ""));
	advance(x, first, code->partial.lanes);
	LLVMBuildCondBr(ir.builder, is_below(x, end), lanes.body, after);
	ir_at_end(after);
}

static void begin_rows(struct builder *builder, struct loop rows[2])
{
	for (int i = 1; i >= 0; i--) {
		rows[i] = begin_loop(counter_at(ir_i64(0)));
		builder->context[CONTEXT_Y + i] = ir_load_variable(rows[i].counter);
	}
}

static void end_rows(const struct builder *builder, const struct loop rows[2])
{
	for (int i = 0; i < 2; i++)
		end_loop(rows[i], 1, local_size(builder, 1 + i));
}

static void run_scalar(struct builder *builder, LLVMValueRef function)
{
	struct loop rows[2], items;

	begin_rows(builder, rows);
	items = begin_loop(counter_at(ir_i64(0)));
	call_items(builder, function, ir_load_variable(items.counter), NULL);
	end_loop(items, 1, local_size(builder, 0));
	end_rows(builder, rows);
}

static void run_vector(struct builder *builder, const struct vectorized *code)
{
	struct image_kernel *info = &builder->kernel->info;
	struct loop run = begin_loop(counter_at(ir_i64(0))), rows[2];
	LLVMValueRef start = ir_load_variable(run.counter);
	LLVMValueRef end = end_of_run(builder, start);

	begin_rows(builder, rows);
	run_vector_row(builder, code, start, end);
	end_rows(builder, rows);
	LLVMBuildStore(ir.builder, end, run.counter);
	end_loop(run, 0, local_size(builder, 0));
	info->lanes = larger(info->lanes, larger(code->full.lanes, code->partial.lanes));
}

static void run_items(struct builder *builder, LLVMValueRef function)
{
	LLVMBasicBlockRef here = LLVMGetInsertBlock(ir.builder);
	struct vectorized code = {};

	if (builder->vector_target)
		code = vectorize(function, builder->vector_target);
	builder->obstacle = builder->obstacle ?: code.obstacle;
	LLVMSetLinkage(function, LLVMInternalLinkage);
	ir_at_end(here);
	if (code.partial.function)
		run_vector(builder, &code);
	else
		run_scalar(builder, function);
}

static void run_regions(struct builder *builder, const struct barrier_plan *plan)
{
	LLVMTypeRef shared = LLVMArrayType2(ir.i8, plan->shared_size);
	LLVMValueRef before = ir_variable(shared), after = ir_variable(shared);
	LLVMBasicBlockRef done = ir_add_block(builder->entry);
	struct list blocks = {};

	LLVMSetAlignment(after, sizeof(uint64_t));
	list_add(&builder->args, before);
	list_add(&builder->args, after);
	for (size_t i = 0; i < plan->starts.count; i++)
		list_add(&blocks,
			 i ? ir_add_block(builder->entry) : LLVMGetInsertBlock(ir.builder));

	for (size_t i = 0; i < plan->starts.count; i++) {
		struct region region = region_build(plan, plan->starts.items[i]);
		LLVMValueRef choice;

		if (builder->vector_target)
			target_run_passes(region.function, "sroa,early-cse,simplifycfg,adce");
		ir_at_end(blocks.items[i]);
		LLVMBuildMemCpy(ir.builder, before, 1, after, 1, ir_i64(plan->shared_size));
		ir_store(ir_i32(0), after, sizeof(uint32_t));
		run_items(builder, region.function);
		choice = LLVMBuildSwitch(ir.builder, ir_load(ir.i32, after, sizeof(uint32_t)), done,
					 region.successors.count);
		for (size_t j = 0; j < region.successors.count; j++) {
			const struct region_start *next = region.successors.items[j];

			LLVMAddCase(choice, ir_i32(next->number), blocks.items[next->number]);
		}
	}
	ir_at_end(done);
}

static LLVMValueRef load_arg(const struct builder *builder, unsigned int index)
{
	const struct image_arg *arg = &builder->kernel->info.args[index];
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(builder->kernel->item, index));
	LLVMValueRef address = ir_offset(LLVMGetParam(builder->entry, 0), ir_i64(arg->offset));
	LLVMValueRef memory;

	if (builder->kernel->struct_types[index]) {
		memory = ir_variable(builder->kernel->struct_types[index]);
		LLVMSetAlignment(memory,
				 LLVMGetEnumAttributeValue(
					 ir_attribute(builder->kernel->item, index + 1, "align")));
		LLVMBuildMemCpy(ir.builder, memory, 1, address, 1, ir_i64(arg->size));
		return memory;
	}
	if (arg->kind != IMAGE_ARG_LOCAL)
		return ir_load(type, address, sizeof(uint32_t));
	memory = ir_offset(builder->context[CONTEXT_GROUP], ir_i64(GROUP_FIELD(local_memory)));
	memory = ir_load(type, memory, sizeof(uint64_t));
	return ir_offset(memory, ir_load(ir.i64, address, sizeof(uint64_t)));
}

static void begin_entry(struct builder *builder)
{
	void *types[] = { ir.pointer, ir.pointer };
	LLVMValueRef id, size;

	builder->entry = ir_add_function(builder->kernel->symbol, ir.none,
					 &(struct list){ types, ARRAY_SIZE(types) });
	target_mark(builder->entry);
	group_describe_param(builder->entry, 1);
	ir_add_attribute(builder->entry, 2, "noalias", 0);
	ir_at_end(ir_add_block(builder->entry));
	builder->context[CONTEXT_GROUP] = LLVMGetParam(builder->entry, 1);
	builder->context[CONTEXT_STACK_TOP] =
		ir_call_intrinsic("llvm.addressofreturnaddress", ir.pointer, NULL, NULL);
	for (unsigned int i = 0; i < builder->kernel->info.arg_count; i++)
		list_add(&builder->args, load_arg(builder, i));

	id = group_value(builder, GROUP_FIELD(group_id), 0);
	size = group_value(builder, GROUP_FIELD(enqueued_local_size), 0);
	id = LLVMBuildMul(ir.builder, id, size, "");
	builder->first_global_x =
		LLVMBuildAdd(ir.builder, id, group_value(builder, GROUP_FIELD(global_offset), 0),
			     "");
}

void group_build(struct kernel *kernel, const struct target *vector_target)
{
	struct builder builder = { .kernel = kernel, .vector_target = vector_target };
	const struct barrier_plan *plan = barrier_plan(kernel);

	begin_entry(&builder);
	if (plan)
		run_regions(&builder, plan);
	else
		run_items(&builder, kernel->item);
	LLVMBuildRetVoid(ir.builder);
	LLVMSetLinkage(kernel->item, LLVMInternalLinkage);
	if (builder.obstacle)
		fprintf(stderr, "remark: %skernel '%s' runs one work-item at a time: %s\n",
			kernel->info.lanes > 1 ? "part of " : "", kernel->info.name,
			builder.obstacle);
}
