// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "binary/monitor.h"
#include "check/check.h"
#include "debug/debug.h"
#include "support/context.h"
#include "workgroup/group.h"
#include "workgroup/ported_ids.h"
#include "lower/comparisons.h"
#include "lower/inline.h"
#include "lower/memory.h"
#include "simplify.h"
#include "lower/outline.h"
#include "optimize.h"
#include "lower/subgroup.h"
#include "lower/sums.h"
#include "lower/volatile.h"
#include "vectorize/dimension.h"
#include "vectorize/likely_size.h"
#include "vectorize/masks.h"
#include "vectorize/vectorize.h"

#define FINAL_PASSES \
	"sroa,simplifycfg,early-cse,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,simplifycfg"

static const char entry_passes[] =
	"always-inline,globaldce,cgscc(function(" FINAL_PASSES "),function-attrs),deadargelim";

/*
 * Uses the 32-bit parameter wherever the global id is cut to 32 bits. LLVM would otherwise turn a
 * truncation and a later extension into shifts and masks, which hide that the id is linear.
 */
static void use_short_id(LLVMValueRef item)
{
	struct value_list users = ir_users(context_param(item, CONTEXT_GLOBAL_X));

	for (size_t i = 0; i < users.count; i++)
		if (LLVMIsATruncInst(users.items[i]) && LLVMTypeOf(users.items[i]) == ir.i32)
			ir_replace(users.items[i], context_param(item, CONTEXT_GLOBAL_X32));
}

/* A sub-group needs the lanes of a vector. Without them, each work-item is a sub-group. */
static void choose_sub_groups(struct kernel *kernel)
{
	const struct obstacle *obstacle;

	simplify(kernel->item);
	obstacle = vectorize_obstacle(kernel->item, kernel->required_sub_group_size);
	if (obstacle) {
		fprintf(stderr, "%sremark: kernel '%s' has sub-groups of one work-item: %s\n",
			obstacle->place, kernel->info.name, obstacle->why);
		kernel->info.sub_group_size = 1;
	}
	kernel->uses_sub_groups = !obstacle;
	subgroup_set_size(kernel->item, kernel->info.sub_group_size);
}

/* With the bounds of a required size, LLVM can take "(x + 8 * y) % 8" back to x. */
static void limit_local_ids(const struct kernel *kernel)
{
	if (kernel->info.flags & BINARY_KERNEL_UNGROUPED)
		return;
	for (unsigned int i = 0; i < 3; i++) {
		uint32_t size = kernel->info.required_size[dimension_in_program(kernel, i)];

		if (size)
			context_limit_id(kernel->item, CONTEXT_X + i, size);
	}
}

/* Chooses each kernel's lane dimension and sub-group size, and simplifies every function. */
static void prepare_items(const struct kernel_list *kernels, const struct target *target)
{
	bool has_lanes = target && subgroup_is_used_only_by(kernels);
	struct value_list functions = ir_defined_functions();
	struct value_set users = {};

	subgroup_add_users(&users);
	for (size_t i = 0; i < functions.count && !has_lanes; i++)
		subgroup_set_size(functions.items[i], 1);
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];
		/*
		 * Sub-groups, the checker's reports and the debugger all show the order of
		 * work-items.
		 */
		bool may_reorder = target && !check_is_on() && !debug_is_on() &&
				   !value_set_has(&users, kernel->item);

		if (may_reorder)
			ported_ids_mark_ungrouped(kernel);
		if (target) {
			volatile_forward_indices(kernel->item);
			likely_size_find(kernel);
		}
		if (may_reorder)
			dimension_choose(kernel);
		use_short_id(kernel->item);
		if (has_lanes)
			kernel->info.sub_group_size = kernel->required_sub_group_size ?:
							      target->vector_size / sizeof(float);
		if (has_lanes && value_set_has(&users, kernel->item))
			choose_sub_groups(kernel);
		if (target)
			limit_local_ids(kernel);
	}
	for (size_t i = 0; i < functions.count && target; i++)
		simplify(functions.items[i]);
	/* Tuned libraries multiply the id by 1 before they cut it, so that shows only now. */
	for (size_t i = 0; i < kernels->count; i++)
		use_short_id(kernels->items[i]->item);
}

static void measure_private_memory(struct kernel *kernel)
{
	uint64_t size = calls_private_size(kernel->item);

	if (size > ABI_PRIVATE_SIZE_MAX)
		fail(STATUS_BUILD_ERROR,
		     "kernel '%s' needs %lu bytes of private memory for each work-item; the limit is %d",
		     kernel->info.name, size, ABI_PRIVATE_SIZE_MAX);
	kernel->info.private_size = size;
	if (calls_are_bounded(kernel->item))
		kernel->info.flags |= BINARY_KERNEL_SHALLOW;
}

/*
 * Outlines every long function but the kernels' entries. An entry's frame marks the top of private
 * memory, and its body is mostly calls.
 */
static void outline_long_functions(void)
{
	struct value_list functions;

	target_run_passes(NULL, "globaldce");
	functions = ir_defined_functions();
	for (size_t i = 0; i < functions.count; i++)
		if (LLVMGetLinkage(functions.items[i]) == LLVMInternalLinkage)
			outline_if_long(functions.items[i]);
}

/* These mend what LLVM's passes leave slow in code on vectors. */
static void improve_vector_code(void)
{
	struct value_list functions = ir_defined_functions();

	for (size_t i = 0; i < functions.count; i++) {
		comparisons_combine(functions.items[i]);
		sums_pin_constants(functions.items[i]);
	}
}

void optimize_kernels(const struct kernel_list *kernels, const struct target *target)
{
	/* The checker can follow a pointer only within one function. */
	inline_functions(target || check_is_on());
	check_instrument(kernels);
	memory_simplify_counters();
	prepare_items(kernels, target);
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		measure_private_memory(kernel);
		if (memory_has_global_atomics(kernel->item))
			kernel->info.flags |= BINARY_KERNEL_GLOBAL_ATOMICS;
		/*
		 * A kernel that synchronizes through atomics or fences is not vectorized under the
		 * monitor, which follows releases and acquires best one work-item at a time.
		 */
		group_build(kernel,
			    kernel->info.flags & MONITOR_KERNEL_SYNCS && !kernel->uses_sub_groups ?
				    NULL :
				    target);
	}
	memory_relax_local_atomics();
	if (!debug_keeps_variables())
		outline_long_functions();
	check_lower();
	target_run_passes(NULL, target ? entry_passes : "always-inline,globaldce");
	/* Kernels that call the same helper with barriers in it have copies of its regions. */
	if (target && !debug_is_on())
		target_run_passes(NULL, "mergefunc");
	if (target)
		improve_vector_code();
	memory_limit_alignment();
	if (target && !target->has_mask_registers)
		masks_widen();
}
