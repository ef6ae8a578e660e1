// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "guard.h"
#include "lanes.h"
#include "obstacle.h"
#include "private.h"
#include "vectorize.h"
#include "width.h"

/* Above this many instructions, more variants cost more to compile than they save. */
#define FULL_VARIANT_INSTRUCTIONS_MAX 3000

static struct shapes find_shapes(LLVMValueRef function, struct map guards)
{
	return shapes_find(function, SHAPE_ACROSS_LANES, guards);
}

/* The function still works for one work-item, which uses the first lane's share. */
static void widen_variables(LLVMValueRef function, unsigned int width)
{
	struct list variables = private_variables(function);

	for (size_t i = 0; i < variables.count; i++) {
		LLVMValueRef old = variables.items[i], stride, wide;
		uint64_t size = private_size_of(old) * width;

		stride = ir_i64(private_spread(old, width));
		ir_before(old);
		wide = ir_variable(LLVMArrayType2(ir.i8, size));
		LLVMSetAlignment(wide, larger(LLVMGetAlignment(old), 64));
		ir_set_metadata(wide, SHAPE_STRIDE_METADATA, &stride, 1);
		ir_replace(old, wide);
	}
}

static struct variant build_variant(LLVMValueRef function, const struct target *target,
				    unsigned int width, const struct map *guards)
{
	struct shapes shapes = find_shapes(function, guards ? *guards : (struct map){});
	struct lanes lanes = { .target = target, .shapes = &shapes, .count = width };

	return (struct variant){ control_build(&lanes, function, !guards), width };
}

struct vectorized vectorize(LLVMValueRef function, const struct target *target,
			    unsigned int row_length)
{
	struct vectorized code = { .obstacle = obstacle_in_size(function) };
	unsigned int natural, unrolled;
	struct shapes shapes;
	struct map guards;

	if (code.obstacle)
		return code;
	private_remove_hints(function);
	flow_prepare(function);
	shapes = find_shapes(function, (struct map){});
	code.obstacle = obstacle_in_code(&shapes);
	if (!code.obstacle && width_is_better_at_one(&shapes))
		code.obstacle = "it does little but use scattered addresses, which is faster so";
	if (code.obstacle)
		return code;
	if (width_prefers_scalars(&shapes)) {
		target_run_passes(function, "scalarizer,early-cse,adce,lcssa");
		shapes = find_shapes(function, (struct map){});
	}

	natural = width_natural(&shapes, target);
	unrolled = private_variables(function).count ? natural :
						       width_unrolled(&shapes, target, natural);
	while (natural > 2 && natural / 2 >= row_length)
		natural /= 2;
	while (unrolled > natural && unrolled > row_length)
		unrolled /= 2;
	guards = guards_find(&shapes);
	widen_variables(function, unrolled);
	code.partial = build_variant(function, target, natural, NULL);
	if (ir_instructions(function).count > FULL_VARIANT_INSTRUCTIONS_MAX ||
	    guards_admit_few(&shapes))
		return code;
	code.full = build_variant(function, target, unrolled, &guards);
	code.scalar_for_narrow_groups = flow_deepest_loop(&shapes.flow);
	return code;
}
