// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>

#include "lower/arithmetic.h"
#include "check/check.h"
#include "debug/coverage.h"
#include "debug/variables.h"
#include "support/context.h"
#include "resolve/indirect.h"
#include "support/kernel.h"
#include "target/cpu/cpu.h"
#include "lower/locals.h"
#include "lower/powers.h"
#include "lower/primitives.h"
#include "program.h"
#include "target/ptx/ptx.h"
#include "resolve/images.h"
#include "resolve/unsupported.h"
#include "resolve/resolve.h"
#include "lower/subgroup.h"
#include "front/units.h"

/*
 * The whole group shares one copy of a struct argument. Passing it by value in this call gives each
 * work-item a copy of its own, which it may change.
 */
static void pass_struct(LLVMValueRef call, unsigned int index)
{
	LLVMValueRef function = ir_callee(call), item = ir_function_of(call);
	LLVMAttributeRef alignment = ir_attribute(function, index + 1, "align");

	LLVMAddCallSiteAttribute(call, index + 1, ir_attribute(function, index + 1, "byval"));
	LLVMAddCallSiteAttribute(call, index + 1, alignment);
	LLVMAddAttributeAtIndex(item, index + 1, alignment);
	ir_add_attribute(item, index + 1, "noalias", 0);
	ir_add_attribute(item, index + 1, "readonly", 0);
}

static struct kernel *add_kernel(struct program *program, LLVMValueRef function)
{
	struct kernel *kernel = kernel_describe(function, program->kernels.count);
	struct value_list args;
	LLVMValueRef call;

	kernel->item = LLVMAddFunction(ir.module, text_of("%s.item", kernel->info.name),
				       LLVMGlobalGetValueType(function));
	args = ir_params(kernel->item);
	ir_at_end(ir_add_block(kernel->item));
	call = ir_call(function, &args);
	LLVMBuildRetVoid(ir.builder);
	for (size_t i = 0; i < args.count; i++)
		if (kernel->struct_types[i])
			pass_struct(call, i);
	/* A required sub-group size needs the vectorizer, so it overrides -cl-opt-disable. */
	program->optimize |= kernel->required_sub_group_size;
	list_add(&program->kernels, kernel);
	return kernel;
}

static void find_kernels(struct program *program)
{
	struct value_list functions = ir_defined_functions();
	LLVMValueRef constructor = resolve_constructors();

	/* clang also makes kernels that run C++ constructors. Their names start with _GLOBAL__. */
	for (size_t i = 0; i < functions.count; i++)
		if (ir_is_kernel(functions.items[i]) &&
		    !starts_with(ir_name(functions.items[i]), "_GLOBAL__"))
			add_kernel(program, functions.items[i]);
	program->has_constructor = constructor;
	if (constructor)
		add_kernel(program, constructor)->info.required_size[0] = 1;
}

static uint64_t variables_size(void)
{
	uint64_t size = 0;

	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v))
		if (ir_address_space(v) == SPACE_GLOBAL && !LLVMIsDeclaration(v) &&
		    !starts_with(ir_name(v), "llvm."))
			size += ir_size_of(LLVMGlobalGetValueType(v));
	return size;
}

/*
 * Flags the kernels that cannot observe how their range is cut into work-groups. The library may
 * run those in groups of another size.
 */
static void mark_ungrouped_kernels(const struct program *program)
{
	struct value_set observers = {};

	primitives_add_group_users(&observers);
	subgroup_add_users(&observers);
	locals_add_users(&observers);
	value_set_add_callers(&observers);
	for (size_t i = 0; i < program->kernels.count; i++) {
		struct kernel *kernel = program->kernels.items[i];

		if (!value_set_has(&observers, kernel->item) && !kernel_asks_for_groups(kernel))
			kernel->info.flags |= BINARY_KERNEL_UNGROUPED;
	}
}

/*
 * Adds the context parameters to each function that needs them, and rewrites work-item functions,
 * printf() and local variables to use those.
 */
static void lower_work_items(struct program *program)
{
	struct value_list functions = ir_defined_functions();
	struct value_set users = {};

	for (size_t i = 0; i < program->kernels.count; i++)
		value_set_add(&users, program->kernels.items[i]->item);
	for (size_t i = 0; i < functions.count; i++)
		arithmetic_define_results(functions.items[i]);
	primitives_add_users(&users);
	locals_add_users(&users);
	check_add_users(&users);
	for (size_t i = 0; i < functions.count && debug_keeps_variables(); i++)
		value_set_add(&users, functions.items[i]);
	value_set_add_callers(&users);
	context_add_params(&users.list);

	for (size_t i = 0; i < program->kernels.count; i++) {
		program->kernels.items[i]->item = users.list.items[i];
		LLVMSetLinkage(users.list.items[i], LLVMExternalLinkage);
	}
	for (size_t i = 0; i < users.list.count && debug_keeps_variables(); i++)
		variables_add_ids(users.list.items[i]);
	primitives_lower();
	locals_lower(&program->kernels);
}

static void list_kernels(struct binary *binary, const struct program *program)
{
	size_t count = program->kernels.count - program->has_constructor;
	struct binary_kernel *infos = allocate(count + program->unsupported.count, sizeof(*infos));

	for (size_t i = 0; i < count; i++)
		infos[i] = program->kernels.items[i]->info;
	for (size_t i = 0; i < program->unsupported.count; i++)
		infos[count++] = program->unsupported.items[i];
	binary->kernels = infos;
	binary->kernel_count = count;
}

/* The error for an indirect call, the checker's reports and the counters all need source lines. */
static void prepare_debugging(const struct program *program, const struct target *target)
{
	if (target->is_ptx) {
		LLVMStripModuleDebugInfo(ir.module);
		return;
	}
	debug_prepare(program->optimize);
	if (target->checked)
		check_prepare(target->monitored);
	else if (!target->covered)
		debug_drop_if_unwanted();
}

void program_build(struct binary *binary, const struct target *target)
{
	struct program program = { .optimize = !units_have_mark(UNIT_UNOPTIMIZED) };

	binary->target = target_full_name(target);
	binary->variables_size = variables_size();
	images_replace_types();
	program.unsupported = unsupported_remove_kernels(target);
	find_kernels(&program);
	indirect_lower(&program.kernels);
	prepare_debugging(&program, target);
	powers_multiply_out();
	resolve_builtins(target);
	check_prepare_linked();
	resolve_internalize();
	target_apply(target, program.optimize);
	if (target->covered)
		program.counters = coverage_instrument();
	/* Which accesses race depends on the groups that the program asked for. */
	if (!target->monitored && !debug_keeps_variables())
		mark_ungrouped_kernels(&program);
	lower_work_items(&program);
	resolve_check_definitions();
	if (target->is_ptx)
		binary->code =
			ptx_build(&program.kernels, program.has_constructor, program.optimize);
	else
		cpu_build(binary, &program, target);
	for (size_t i = 0; i < program.kernels.count; i++)
		kernel_check_sub_group_size(program.kernels.items[i]);
	list_kernels(binary, &program);
}
