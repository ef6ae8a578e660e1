// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "atomics.h"
#include "support/calls.h"
#include "entry.h"
#include "binary/ptx.h"
#include "lower/inline.h"
#include "lower/memory.h"
#include "ptx.h"
#include "services.h"
#include "spaces.h"
#include "target/target.h"

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The driver places variables itself, and ignores a greater alignment than this. */
#define VARIABLE_ALIGNMENT_MAX 256

#define PASSES "default<O3>,function(infer-address-spaces,instcombine<no-verify-fixpoint>)"

/* The program's names may have characters that PTX lacks, and must leave ours free. */
static void hide_name(LLVMValueRef global, size_t *count)
{
	if (!LLVMIsDeclaration(global) && !starts_with(ir_name(global), "__svmdev_"))
		ir_rename(global, text_of("own_%zu", (*count)++));
}

static void hide_names(void)
{
	struct value_list variables = ir_variables();
	size_t count = 0;

	for (size_t i = 0; i < variables.count; i++)
		hide_name(variables.items[i], &count);
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		if (LLVMGetLinkage(f) != LLVMExternalLinkage)
			hide_name(f, &count);
}

/* PTX names a variable only after it is defined. @open marks what is being visited. */
static void refuse_cycles(struct map *open, LLVMValueRef constant)
{
	bool *is_open = map_get(open, constant);

	if (is_open && *is_open && LLVMIsAGlobalVariable(constant))
		fail(STATUS_BUILD_ERROR,
		     "the initial value of '%s' leads back to its own address, which PTX cannot express",
		     ir_source_name(constant));
	if (is_open && !*is_open)
		return;
	is_open = is_open ?: allocate(1, sizeof(*is_open));
	map_put(open, constant, is_open);
	*is_open = true;
	for (int i = 0; !LLVMIsAFunction(constant) && i < LLVMGetNumOperands(constant); i++)
		refuse_cycles(open, LLVMGetOperand(constant, i));
	*is_open = false;
}

static void check_variables(void)
{
	struct map open = {};

	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v)) {
		if (LLVMGetAlignment(v) > VARIABLE_ALIGNMENT_MAX)
			fail(STATUS_BUILD_ERROR,
			     "variable '%s' is aligned to more than the GPU's limit of %d bytes",
			     ir_source_name(v), VARIABLE_ALIGNMENT_MAX);
		refuse_cycles(&open, v);
	}
}

/* Profilers show an entry's name, so it includes the kernel's, if PTX can spell that. */
static const char *entry_name(const char *name, size_t index)
{
	return name[strspn(name, PLAIN)] ? text_of("__svmdev%zu", index) :
					   text_of("__svmdev%zu_%s", index, name);
}

static void merge_spaces(const struct kernel_list *kernels)
{
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		ir_rename(kernel->item, kernel->symbol);
	}
	spaces_merge();
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		kernel->item = LLVMGetNamedFunction(ir.module, kernel->symbol);
		LLVMSetLinkage(kernel->item, LLVMInternalLinkage);
	}
}

static void describe(struct kernel *kernel)
{
	struct binary_kernel *info = &kernel->info;

	info->lanes = PTX_WARP_SIZE;
	info->sub_group_size = PTX_WARP_SIZE;
	/*
	 * BINARY_KERNEL_UNGROUPED suits only a CPU. Here such a kernel instead gets a guard in its
	 * entry, so that the range can be rounded up to whole blocks.
	 */
	if (info->flags & BINARY_KERNEL_UNGROUPED)
		info->flags ^= BINARY_KERNEL_UNGROUPED | BINARY_KERNEL_GUARDED;
	if (services_are_used_by(kernel->item))
		info->flags |= BINARY_KERNEL_OUTPUT;
}

/*
 * On the GPU the abi_group is a variable that the work-item itself fills in, so loads from it are
 * not invariant.
 */
static void drop_invariant_load(LLVMValueRef instruction)
{
	ir_remove_metadata(instruction, "invariant.load");
}

static void optimize_module(bool optimize)
{
	struct value_list functions = ir_defined_functions();

	/* Any function may lead to a barrier, until LLVM has found otherwise. */
	for (size_t i = 0; i < functions.count; i++)
		ir_add_function_attribute(functions.items[i], "convergent");
	ir_visit_instructions(drop_invariant_load);
	inline_functions(optimize);
	memory_simplify_counters();
	atomics_drop_volatile();
	check_variables();
	/*
	 * After inlining, no error needs the names of the program's functions, so they can be
	 * changed.
	 */
	hide_names();
	if (optimize)
		target_run_passes(NULL, PASSES);
	services_drop_unused_results();
	target_run_passes(NULL, "globaldce");
	atomics_add_fences();
}

static void measure(struct kernel *kernel)
{
	LLVMValueRef entry = LLVMGetNamedFunction(ir.module, kernel->symbol);
	uint64_t size = calls_private_size(entry);

	if (size > PTX_PRIVATE_SIZE_MAX)
		fail(STATUS_BUILD_ERROR,
		     "kernel '%s' needs %lu bytes of private memory for each work-item; the GPU's limit is %d",
		     kernel->info.name, size, PTX_PRIVATE_SIZE_MAX);
	kernel->info.private_size = size;
	if (calls_are_bounded(entry))
		kernel->info.flags |= BINARY_KERNEL_SHALLOW;
}

/* Finds the offset of each kernel's name in the PTX, where the kernels appear in order. */
static void find_entries(const struct kernel_list *kernels, const char *text)
{
	static const char directive[] = ".entry ";
	const char *at = text;

	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];

		at = strstr(at, text_of("%s%s(", directive, kernel->symbol));
		if (!at)
			fail(STATUS_INTERNAL_ERROR, "kernel '%s' was lost", kernel->info.name);
		kernel->info.entry = at + strlen(directive) - text;
	}
}

struct binary_bytes ptx_build(const struct kernel_list *kernels, bool has_constructor,
			      bool optimize)
{
	struct binary_bytes ptx;

	merge_spaces(kernels);
	services_bind();
	for (size_t i = 0; i < kernels->count; i++) {
		struct kernel *kernel = kernels->items[i];
		bool constructs = has_constructor && i + 1 == kernels->count;

		kernel->symbol = constructs ? PTX_CONSTRUCTOR : entry_name(kernel->info.name, i);
		describe(kernel);
		entry_build(kernel);
	}
	optimize_module(optimize);
	for (size_t i = 0; i < kernels->count; i++)
		measure(kernels->items[i]);
	ptx = atomics_add_scopes(target_emit());
	find_entries(kernels, ptx.data);
	ptx.size++;
	return ptx;
}
