// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "alternative.h"
#include "cost.h"
#include "debug/debug.h"
#include "fields.h"
#include "guard.h"
#include "interleave.h"
#include "jam.h"
#include "lanes.h"
#include "lower/subgroup.h"
#include "obstacle.h"
#include "prefetch.h"
#include "retry.h"
#include "support/llvm_extras.h"
#include "support/private.h"
#include "support/private_layout.h"
#include "vectorize.h"
#include "width.h"

/* Above this many instructions, more variants cost more to compile than they save. */
#define FULL_VARIANT_INSTRUCTIONS_MAX 3000

/* The same for monitored code. Each call of the monitor becomes much code, and hides any saving. */
#define MONITORED_FULL_VARIANT_INSTRUCTIONS_MAX 400

/* adce may leave blocks unreachable, and the analysis of shapes allows none. */
#define SCALARIZE_PASSES \
	"scalarizer<no-variable-insert-extract>,early-cse,adce,unreachableblockelim,lcssa"

/*
 * Gives each private variable room for @width lanes. The scalar function still works, and uses the
 * first lane's copy.
 */
static void widen_variables(LLVMValueRef function, unsigned int width)
{
	struct value_list variables = private_variables(function);
	uint64_t *strides = private_replicate(&variables, width);

	for (size_t i = 0; i < variables.count; i++) {
		LLVMValueRef old = variables.items[i], stride = ir_i64(strides[i]), wide;
		uint64_t size = private_size_of(old) * width;

		ir_before(old);
		wide = ir_variable(LLVMArrayType2(ir.i8, size));
		LLVMSetAlignment(wide, larger(LLVMGetAlignment(old), 64));
		ir_set_metadata(wide, SHAPE_STRIDE_METADATA, &stride, 1);
		ir_replace(old, wide);
	}
}

static struct variant build_variant(LLVMValueRef function, const struct target *target,
				    struct shape_scope scope, struct widths widths, bool partial)
{
	unsigned int width = partial ? widths.partial : widths.full;
	struct shapes shapes = shapes_find(function, scope);
	struct lanes lanes = {
		.target = target,
		.shapes = &shapes,
		.count = width,
		.private_copies = widths.full,
		.takes_shortcuts = cost_allows_shortcuts(&shapes, target),
		.splits_gathers = cost_allows_split_gathers(&shapes, width),
	};

	if (lanes.takes_shortcuts && permute_prepare(&shapes, target))
		shapes = shapes_find(function, scope);
	if (sweep_prepare(&lanes))
		shapes = shapes_find(function, scope);
	lanes.prefetched = prefetch_choose(&shapes, width);
	return (struct variant){ control_build(&lanes, function, partial), width, 1 };
}

static struct variant build_full_variant(LLVMValueRef function, const struct target *target,
					 struct shape_scope scope, struct widths widths,
					 unsigned int lane_dimension)
{
	struct variant variant;

	if (widths.rows == 1 || !jam_is_possible(function, &scope.speculated))
		return build_variant(function, target, scope, widths, false);
	function = jam_rows(function, &scope.speculated, widths.rows, lane_dimension);
	variant = build_variant(function, target, scope, widths, false);
	variant.rows = widths.rows;
	return variant;
}

static struct shapes prepare(LLVMValueRef function, struct shape_scope scope)
{
	private_remove_hints(function);
	flow_prepare(function);
	return shapes_find(function, scope);
}

const struct obstacle *vectorize_obstacle(LLVMValueRef function, bool is_required)
{
	const struct obstacle *obstacle = is_required ? NULL : obstacle_in_size(function);
	struct shapes shapes;

	if (obstacle)
		return obstacle;
	/*
	 * This turns switches into branches, so the size is checked again. A sub-group may span
	 * rows, so every id is taken to differ between the lanes.
	 */
	shapes = prepare(function, (struct shape_scope){ .whole_group = true });
	if (is_required)
		return obstacle_in_types(&shapes);
	return obstacle_in_size(function)	    ?:
		       obstacle_in_types(&shapes)   ?:
		       obstacle_in_waiting(&shapes) ?:
						      obstacle_in_branches(&shapes);
}

static struct vectorized build_variants(const struct target *target, const struct shapes *shapes,
					struct widths widths, struct vectorize_options options)
{
	LLVMValueRef function = shapes->function;
	bool small = !ir_is_longer(function, target->monitored ?
						     MONITORED_FULL_VARIANT_INSTRUCTIONS_MAX :
						     FULL_VARIANT_INSTRUCTIONS_MAX);
	bool wants_full = small && !guards_admit_one_item(shapes);
	struct shape_scope guarded = shapes->scope;
	struct vectorized code = {
		.scalar_for_narrow_groups = wants_full && shapes->scope.sub_group_size == 1 &&
					    flow_deepest_loop(&shapes->flow),
	};

	/* A masked access costs as much as a whole vector's, and is slow to load once stored. */
	while (wants_full && widths.partial > 2 && widths.partial / 2 >= options.short_row_length)
		widths.partial /= 2;
	guarded.speculated = guards_find(shapes, !cost_masks_cheaply(shapes, target));
	code.full_may_fail = guarded.speculated.count;
	widen_variables(function, widths.full);
	if (wants_full)
		code.full = build_full_variant(function, target, guarded, widths,
					       options.lane_dimension);
	/* This changes the scalar function, so the full variant must be made first. */
	if (shapes->scope.sub_group_size > 1)
		subgroup_flatten(function);
	code.partial = build_variant(function, target, shapes->scope, widths, true);
	return code;
}

static struct shapes analyze(LLVMValueRef function, struct shape_scope scope)
{
	struct shapes shapes = prepare(function, scope);

	return !debug_is_on() && interleave_stores(&shapes) ? shapes_find(function, scope) : shapes;
}

static struct shapes scalarize_if_better(struct shapes shapes, const struct target *target)
{
	if (!width_prefers_scalars(&shapes) || cost_fills_registers(&shapes, target->vector_size))
		return shapes;
	target_run_passes(shapes.function, SCALARIZE_PASSES);
	return shapes_find(shapes.function, shapes.scope);
}

static struct vectorized vectorize_sub_groups(LLVMValueRef function, const struct target *target,
					      unsigned int size)
{
	struct shapes shapes = analyze(function, (struct shape_scope){ .sub_group_size = size });
	const struct obstacle *obstacle = obstacle_in_types(&shapes);

	if (obstacle)
		fail(STATUS_BUILD_ERROR, "%sa kernel cannot have sub-groups: %s", obstacle->place,
		     obstacle->why);
	shapes = scalarize_if_better(shapes, target);
	return build_variants(target, &shapes, (struct widths){ size, size, 1 },
			      (struct vectorize_options){ .short_row_length = size });
}

static struct vectorized vectorize_if_faster(LLVMValueRef function, const struct target *target,
					     struct vectorize_options options)
{
	struct shape_scope scope = { .sub_group_size = 1 }, guarded = scope;
	struct shapes shapes = analyze(function, scope), unmasked;
	const struct obstacle *obstacle = obstacle_in_types(&shapes) ?: obstacle_in_size(function);
	struct vectorized code;
	struct verdict verdict;
	struct widths widths;
	bool has_alternative;

	obstacle = obstacle ?: obstacle_in_waiting(&shapes) ?: obstacle_in_branches(&shapes);
	if (obstacle)
		return (struct vectorized){ .obstacle = obstacle };
	guarded.speculated = guards_find(&shapes, true);
	unmasked = shapes_find(function, guarded);
	obstacle = obstacle_in_cost(&shapes, &unmasked, target);
	if (obstacle)
		return (struct vectorized){ .obstacle = obstacle };

	verdict = cost_compare(&unmasked, target);
	has_alternative = verdict.is_in_doubt && options.allows_alternative &&
			  alternative_is_possible(&unmasked);
	if (verdict.favours_scalar && !has_alternative)
		return (struct vectorized){ .obstacle = obstacle_in_scattering(&unmasked) };
	if (has_alternative)
		alternative_fix_rounding(function);
	shapes = scalarize_if_better(shapes, target);
	widths = width_choose(&shapes, target, options.row_length, options.row_multiple);
	if (!debug_is_on() && fields_merge_loads(&shapes, target))
		shapes = shapes_find(shapes.function, scope);
	code = build_variants(target, &shapes, widths, options);
	code.has_alternative = has_alternative;
	code.favours_scalar = verdict.favours_scalar;
	return code;
}

struct vectorized vectorize(LLVMValueRef function, const struct target *target,
			    struct vectorize_options options)
{
	const struct obstacle *obstacle;
	struct vectorized code;
	LLVMValueRef copy;

	if (options.sub_group_size > 1)
		return vectorize_sub_groups(function, target, options.sub_group_size);
	obstacle = obstacle_in_size(function);
	if (obstacle)
		return (struct vectorized){ .obstacle = obstacle };
	/*
	 * What suits a function to lanes, such as turning switches into branches, slows scalar
	 * code.
	 */
	copy = function_copy(function);
	/* The debugger and the checker must find each access in the function that has its line. */
	if (!debug_is_on() && !target->checked)
		retry_extract_loops(copy);
	code = vectorize_if_faster(copy, target, options);
	if (code.has_alternative)
		alternative_fix_rounding(function);
	return code;
}
