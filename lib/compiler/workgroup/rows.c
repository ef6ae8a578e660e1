// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "debug/variables.h"
#include "debug/position.h"
#include "rows.h"
#include "vectorize/dimension.h"

/*
 * Global ids are cut into aligned runs of this length. Within one, the 32-bit id wraps around
 * neither as an int nor as a uint, so vector code can take it to be linear.
 */
#define ID_RUN (1LL << 31)

/*
 * A longer function is called from the loops, not inlined in them. LLVM would hoist all its
 * invariant values out of the loops, and allocating registers for so many takes quadratic time.
 */
#define INLINE_SIZE_MAX 1500

/* The work-items that share a local id in dimensions 1 and 2. */
struct row {
	const struct kernel *kernel;
	const struct value_list *args;
	LLVMValueRef context[CONTEXT_FIELDS]; /* of the one with local id 0 */
};

/* The parameters of build_remainder()'s function that follow the context. */
enum {
	REMAINDER_X_END,
	REMAINDER_Y_END,
	REMAINDER_Z_END,
	REMAINDER_PARAMS,
};

/* A loop whose body runs at least once. */
struct loop {
	LLVMValueRef counter; /* a variable */
	LLVMValueRef value; /* of the counter in this iteration */
	LLVMBasicBlockRef body;
};

static LLVMValueRef add(LLVMValueRef a, LLVMValueRef b)
{
	return LLVMBuildAdd(ir.builder, a, b, "");
}

static LLVMValueRef is_below(LLVMValueRef a, LLVMValueRef b)
{
	return LLVMBuildICmp(ir.builder, LLVMIntULT, a, b, "");
}

static void go_to(LLVMBasicBlockRef block)
{
	LLVMBuildBr(ir.builder, block);
	ir_at_end(block);
}

/* Goes on in a new block if @condition holds, and else at @otherwise. */
static void continue_if(LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
	LLVMBasicBlockRef next = ir_new_block();

	LLVMBuildCondBr(ir.builder, condition, next, otherwise);
	ir_at_end(next);
}

static struct loop begin_loop(LLVMValueRef start)
{
	struct loop loop = { ir_variable(ir.i64), .body = ir_new_block() };

	LLVMBuildStore(ir.builder, start, loop.counter);
	go_to(loop.body);
	loop.value = ir_load_variable(loop.counter);
	return loop;
}

static void end_loop_at(struct loop loop, LLVMValueRef next, LLVMValueRef end)
{
	LLVMBasicBlockRef after = ir_new_block();

	LLVMBuildStore(ir.builder, next, loop.counter);
	LLVMBuildCondBr(ir.builder, is_below(next, end), loop.body, after);
	ir_at_end(after);
}

static void end_loop(struct loop loop, unsigned int step, LLVMValueRef end)
{
	end_loop_at(loop, LLVMBuildNUWAdd(ir.builder, loop.value, ir_i64(step), ""), end);
}

static LLVMValueRef local_size(const struct rows *rows, unsigned int dimension)
{
	const struct binary_kernel *info = &rows->kernel->info;
	unsigned int in_program = dimension_in_program(rows->kernel, dimension);
	uint32_t required = info->required_size[in_program];

	if (required == 1 || (required && info->flags & BINARY_KERNEL_UNIFORM))
		return ir_i64(required);
	return group_integer(rows->group, GROUP_FIELD(local_size), in_program);
}

static LLVMValueRef linear_id(const struct row *row)
{
	LLVMValueRef id = row->context[CONTEXT_Z];

	for (int i = 1; i >= 0; i--) {
		LLVMValueRef size =
			group_integer(row->context[CONTEXT_GROUP], GROUP_FIELD(local_size),
				      dimension_in_program(row->kernel, i));

		id = add(LLVMBuildMul(ir.builder, id, size, ""), row->context[CONTEXT_X + i]);
	}
	return id;
}

/* Calls @function for the work-items from @x. The arguments in @more follow the context. */
static LLVMValueRef call_items(struct row row, LLVMValueRef function, LLVMValueRef x,
			       const struct value_list *more)
{
	LLVMValueRef global_x = add(row.context[CONTEXT_GLOBAL_X], x);
	struct value_list args = {};

	row.context[CONTEXT_X] = x;
	row.context[CONTEXT_LINEAR] = linear_id(&row);
	row.context[CONTEXT_GLOBAL_X] = global_x;
	row.context[CONTEXT_GLOBAL_X32] = LLVMBuildTrunc(ir.builder, global_x, ir.i32, "");
	for (size_t i = 0; i < row.args->count; i++)
		list_add(&args, row.args->items[i]);
	for (int i = 0; i < CONTEXT_FIELDS; i++)
		list_add(&args, row.context[i]);
	for (size_t i = 0; more && i < more->count; i++)
		list_add(&args, more->items[i]);
	return ir_call(function, &args);
}

static void note_items(struct row row, LLVMValueRef x, LLVMValueRef count)
{
	row.context[CONTEXT_X] = x;
	if (debug_is_on())
		position_note_items(row.context[CONTEXT_GROUP], linear_id(&row), count);
}

/* The local id at which the run of global ids that holds @x ends. */
static LLVMValueRef end_of_run(const struct row *row, LLVMValueRef x)
{
	LLVMValueRef first = row->context[CONTEXT_GLOBAL_X];
	LLVMValueRef last = LLVMBuildOr(ir.builder, add(first, x), ir_i64(ID_RUN - 1), "");

	return add(LLVMBuildSub(ir.builder, last, first, ""), ir_i64(1));
}

static LLVMValueRef declare_remainder(const struct rows *rows, struct variant partial)
{
	struct value_list params = ir_params(partial.function);
	struct type_list types = {};
	LLVMValueRef remainder;

	for (size_t i = 0; i < rows->args.count + CONTEXT_FIELDS; i++)
		list_add(&types, LLVMTypeOf(params.items[i]));
	for (int i = 0; i < REMAINDER_PARAMS; i++)
		list_add(&types, ir.i64);
	remainder = ir_add_function("remainder", ir.i1, &types);
	target_add_attributes(remainder);
	LLVMSetLinkage(remainder, LLVMInternalLinkage);
	group_describe_param(remainder, rows->args.count + CONTEXT_GROUP);
	return remainder;
}

/*
 * Builds the remainder loop: a function that runs a box of work-items under a mask, from the
 * one in its context. It returns whether later work-items in its last row have anything to do. It
 * stays out of line, so that it takes no registers from the loop of full vectors.
 */
static LLVMValueRef build_remainder(const struct rows *rows, struct variant partial)
{
	LLVMValueRef remainder = declare_remainder(rows, partial), start, run_end, left, continues;
	struct value_list params = ir_params(remainder), args = { params.items, rows->args.count };
	LLVMValueRef *ends = params.items + args.count + CONTEXT_FIELDS;
	struct row row = { rows->kernel, &args };
	struct loop runs, z, y, lanes;
	LLVMBasicBlockRef row_done;

	for (int i = 0; i < CONTEXT_FIELDS; i++)
		row.context[i] = params.items[args.count + i];
	ir_at_end(ir_add_block(remainder));
	row_done = ir_new_block();
	start = row.context[CONTEXT_X];
	row.context[CONTEXT_GLOBAL_X] =
		LLVMBuildSub(ir.builder, row.context[CONTEXT_GLOBAL_X], start, "");

	runs = begin_loop(start);
	run_end = ir_call_intrinsic("llvm.umin", ir.i64, end_of_run(&row, runs.value),
				    ends[REMAINDER_X_END]);
	z = begin_loop(row.context[CONTEXT_Z]);
	row.context[CONTEXT_Z] = z.value;
	y = begin_loop(row.context[CONTEXT_Y]);
	row.context[CONTEXT_Y] = y.value;
	lanes = begin_loop(runs.value);
	left = LLVMBuildSub(ir.builder, run_end, lanes.value, "");
	if (debug_is_on())
		note_items(row, lanes.value,
			   ir_call_intrinsic("llvm.umin", ir.i64, left, ir_i64(partial.lanes)));
	continues = call_items(row, partial.function, lanes.value, VALUES(left));
	continue_if(continues, row_done);
	end_loop(lanes, partial.lanes, run_end);
	go_to(row_done);
	end_loop(y, 1, ends[REMAINDER_Y_END]);
	end_loop(z, 1, ends[REMAINDER_Z_END]);
	end_loop_at(runs, run_end, ends[REMAINDER_X_END]);
	LLVMBuildRet(ir.builder, continues);
	return remainder;
}

static struct row first_row(const struct rows *rows)
{
	return (struct row){
		.kernel = rows->kernel,
		.args = &rows->args,
		.context[CONTEXT_GROUP] = rows->group,
		.context[CONTEXT_STACK_TOP] = rows->stack_top,
		.context[CONTEXT_Y] = ir_i64(0),
		.context[CONTEXT_Z] = ir_i64(0),
		.context[CONTEXT_GLOBAL_X] =
			group_first_global_id(rows->group, dimension_in_program(rows->kernel, 0)),
	};
}

static struct loop begin_dimension(struct row *row, enum context_field field)
{
	struct loop loop = begin_loop(ir_i64(0));

	row->context[field] = loop.value;
	return loop;
}

static void run_scalar(const struct rows *rows, LLVMValueRef region)
{
	struct row row = first_row(rows);
	struct loop loops[3];

	for (int i = 2; i >= 0; i--)
		loops[i] = begin_dimension(&row, CONTEXT_X + i);
	note_items(row, loops[0].value, ir_i64(1));
	call_items(row, region, loops[0].value, NULL);
	for (int i = 0; i < 3; i++)
		end_loop(loops[i], 1, local_size(rows, i));
}

/* The size in @dimension of the groups that the unmasked variant is run on. */
static LLVMValueRef expected_size(const struct rows *rows, unsigned int dimension)
{
	const struct kernel *kernel = rows->kernel;

	return kernel->likely_size[dimension_in_program(kernel, dimension)] == 1 ?
		       ir_i64(1) :
		       local_size(rows, dimension);
}

/*
 * Builds the local id up to which the rows run without a mask. A loop that runs once costs as much
 * as a short region, so there is none for a dimension that is expected to have one work-item. A
 * group that has more there is left to the remainder loop.
 */
static LLVMValueRef end_of_full_vectors(const struct rows *rows, struct variant full)
{
	struct row row = first_row(rows);
	LLVMValueRef end = ir_call_intrinsic("llvm.umin", ir.i64, end_of_run(&row, ir_i64(0)),
					     local_size(rows, 0));
	LLVMValueRef spare_rows;

	for (unsigned int i = 1; i < 3; i++)
		if (LLVMIsAConstant(expected_size(rows, i)))
			end = LLVMBuildSelect(ir.builder,
					      is_below(expected_size(rows, i), local_size(rows, i)),
					      ir_i64(0), end, "");
	spare_rows = LLVMBuildAnd(ir.builder, local_size(rows, 1), ir_i64(full.rows - 1), "");
	end = LLVMBuildSelect(ir.builder, is_below(ir_i64(0), spare_rows), ir_i64(0), end, "");
	end = LLVMBuildAnd(ir.builder, end, ir_i64(-(int64_t)full.lanes), "");
	if (!rows->kernel->uses_sub_groups)
		return end;
	/* If a row has work-items left over, sub-groups span rows. */
	return LLVMBuildSelect(ir.builder, is_below(end, local_size(rows, 0)), ir_i64(0), end, "");
}

/* Runs @count work-items from the linear id @first, which starts a sub-group, under a mask. */
static LLVMValueRef run_sub_groups(const struct rows *rows, LLVMValueRef remainder,
				   LLVMValueRef first, LLVMValueRef count)
{
	struct row row = first_row(rows);

	/* The variant computes its own global ids, and no run of them may cut a sub-group. */
	row.context[CONTEXT_GLOBAL_X] = ir_i64(0);
	return call_items(row, remainder, first, VALUES(add(first, count), ir_i64(1), ir_i64(1)));
}

/*
 * Runs under a mask what @full would run from @x. Returns whether the rest of its rows may have
 * work.
 */
static LLVMValueRef run_masked_vector(const struct rows *rows, struct row row,
				      LLVMValueRef remainder, LLVMValueRef x, struct variant full)
{
	struct value_list ends = {};
	LLVMValueRef continues;

	if (rows->kernel->uses_sub_groups) {
		row.context[CONTEXT_X] = x;
		return run_sub_groups(rows, remainder, linear_id(&row), ir_i64(full.lanes));
	}
	list_add(&ends, add(x, ir_i64(full.lanes)));
	list_add(&ends, add(row.context[CONTEXT_Y], ir_i64(full.rows)));
	list_add(&ends, add(row.context[CONTEXT_Z], ir_i64(1)));
	continues = call_items(row, remainder, x, &ends);
	/* The remainder loop answers only for its last row, and the others may have more work. */
	return full.rows > 1 ? ir_int(ir.i1, true) : continues;
}

/* Runs each row from @x to its end under a mask. With sub-groups, @x is 0. */
static void run_masked_rest(const struct rows *rows, LLVMValueRef remainder, LLVMValueRef x)
{
	LLVMValueRef sizes[3], count = ir_i64(1);

	for (unsigned int i = 0; i < 3; i++) {
		sizes[i] = local_size(rows, i);
		count = LLVMBuildMul(ir.builder, count, sizes[i], "");
	}
	if (rows->kernel->uses_sub_groups)
		run_sub_groups(rows, remainder, x, count);
	else
		call_items(first_row(rows), remainder, x, &(struct value_list){ sizes, 3 });
}

/*
 * Runs the unmasked variant on each row up to @end, which is a multiple of its lanes. A vector in
 * which some lane fails a guard is run again by @remainder.
 */
static void run_full(const struct rows *rows, const struct vectorized *code, LLVMValueRef remainder,
		     LLVMValueRef end)
{
	LLVMBasicBlockRef row_done = ir_new_block(), after = ir_new_block();
	struct row row = first_row(rows);
	struct variant full = code->full;
	struct loop z, y, lanes;
	LLVMValueRef result;

	continue_if(is_below(ir_i64(0), end), after);
	z = begin_dimension(&row, CONTEXT_Z);
	y = begin_dimension(&row, CONTEXT_Y);
	lanes = begin_loop(ir_i64(0));
	note_items(row, lanes.value, ir_i64(full.lanes));
	result = call_items(row, full.function, lanes.value, NULL);
	if (code->full_may_fail) {
		LLVMBasicBlockRef guard_failed = ir_new_block(), next = ir_new_block();

		ir_mark_likely(LLVMBuildCondBr(ir.builder, result, next, guard_failed));
		ir_at_end(guard_failed);
		continue_if(run_masked_vector(rows, row, remainder, lanes.value, full), row_done);
		go_to(next);
	} else {
		continue_if(result, row_done);
	}
	end_loop(lanes, full.lanes, end);
	go_to(row_done);
	end_loop(y, full.rows, expected_size(rows, 1));
	end_loop(z, 1, expected_size(rows, 2));
	go_to(after);
}

static void run_vector(const struct rows *rows, const struct vectorized *code,
		       LLVMValueRef remainder)
{
	LLVMValueRef size = local_size(rows, 0), full_end = ir_i64(0);
	LLVMBasicBlockRef done = ir_new_block();

	if (code->full.function) {
		full_end = end_of_full_vectors(rows, code->full);
		run_full(rows, code, remainder, full_end);
	}
	continue_if(is_below(full_end, size), done);
	run_masked_rest(rows, remainder, full_end);
	go_to(done);
}

static void choose_inlining(LLVMValueRef function, bool is_variant)
{
	bool stays_apart;

	if (!function)
		return;
	/* The vectorizer leaves variables and dead code, which must not count. */
	if (is_variant && ir_is_longer(function, INLINE_SIZE_MAX))
		target_run_passes(function, "sroa,early-cse,adce");
	/*
	 * For a debugger, a variable can have only one address in a function. Each region gives it
	 * another, so regions are not inlined when variables must be kept.
	 */
	stays_apart = debug_keeps_variables() || ir_is_longer(function, INLINE_SIZE_MAX);
	LLVMSetLinkage(function, LLVMInternalLinkage);
	ir_set_inlining(function, !stays_apart);
}

/* Builds the test for whether this group runs the vector variants, and not the scalar function. */
static LLVMValueRef takes_vectors(const struct rows *rows, const struct vectorized *code)
{
	LLVMValueRef is_wide = is_below(ir_i64(ABI_SCALAR_ROW_MAX), local_size(rows, 0)), bit;

	if (!code->has_alternative)
		return is_wide;
	bit = LLVMBuildAnd(ir.builder, group_integer(rows->group, GROUP_FIELD(alternatives), 0),
			   ir_i64(1 << rows->alternative), "");
	bit = LLVMBuildICmp(ir.builder, code->favours_scalar ? LLVMIntNE : LLVMIntEQ, bit,
			    ir_i64(0), "");
	return LLVMBuildAnd(ir.builder, is_wide, bit, "");
}

void rows_run(const struct rows *rows, LLVMValueRef region, const struct vectorized *code)
{
	LLVMBasicBlockRef here = LLVMGetInsertBlock(ir.builder), scalar, after;
	LLVMValueRef remainder;

	choose_inlining(region, false);
	choose_inlining(code->full.function, true);
	choose_inlining(code->partial.function, true);
	variables_keep_arguments(region, rows->kernel->info.arg_count);
	variables_keep_arguments(code->full.function, rows->kernel->info.arg_count);
	variables_keep_arguments(code->partial.function, rows->kernel->info.arg_count);
	ir_at_end(here);
	if (!code->partial.function) {
		run_scalar(rows, region);
		return;
	}
	remainder = build_remainder(rows, code->partial);
	ir_at_end(here);
	if (!code->scalar_for_narrow_groups && !code->has_alternative) {
		run_vector(rows, code, remainder);
		return;
	}

	scalar = ir_new_block();
	after = ir_new_block();
	continue_if(takes_vectors(rows, code), scalar);
	run_vector(rows, code, remainder);
	LLVMBuildBr(ir.builder, after);
	ir_at_end(scalar);
	run_scalar(rows, region);
	go_to(after);
}
