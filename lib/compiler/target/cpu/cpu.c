// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "arch.h"
#include "cpu.h"
#include "debug/debug.h"
#include "front/sources.h"
#include "linker.h"
#include "objects.h"
#include "optimize.h"
#include "symbol_file.h"

/*
 * The code generator calls memcpy() by name, and must not get a function of the program's. So each
 * name gets a prefix, which the symbol file leaves out.
 */
static void hide_names(void)
{
	struct value_list globals = ir_variables();

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		list_add(&globals, f);
	for (size_t i = 0; i < globals.count; i++) {
		const char *name = ir_name(globals.items[i]);

		if (starts_with(name, IR_KERNEL_BODY_PREFIX))
			name += strlen(IR_KERNEL_BODY_PREFIX);
		if (LLVMGetLinkage(globals.items[i]) == LLVMInternalLinkage)
			ir_rename(globals.items[i], linker_hidden_name(*name ? name : "unnamed"));
	}
}

/*
 * Names the kernel's entry. With -g it is NAME$group, so that a breakpoint on the kernel's own name
 * stops in the code of each work-item.
 */
static void name_entry(struct kernel *kernel, bool is_hidden)
{
	LLVMValueRef entry = LLVMGetNamedFunction(ir.module, kernel->symbol);
	const char *name =
		debug_is_on() ? debug_derived_name(kernel->info.name, "group") : kernel->info.name;

	ir_rename(entry, is_hidden ? linker_hidden_name(name) : name);
	kernel->symbol = text_of("%s", ir_name(entry));
}

void cpu_build(struct binary *binary, const struct program *program, const struct target *target)
{
	const char *last_symbol = NULL;
	const struct linker *linker;
	struct object_list objects;

	arch_prepare(target);
	optimize_kernels(&program->kernels, program->optimize ? target : NULL);
	arch_finish(target);
	for (size_t i = 0; i < program->kernels.count && debug_is_on(); i++)
		name_entry(program->kernels.items[i], false);
	debug_finish();
	hide_names();
	for (size_t i = 0; i < program->kernels.count; i++)
		name_entry(program->kernels.items[i], true);
	objects = objects_emit();
	linker = linker_link(&objects);
	for (size_t i = 0; i < program->kernels.count; i++) {
		struct kernel *kernel = program->kernels.items[i];

		kernel->info.entry = linker_offset_of(linker, kernel->symbol);
		last_symbol = kernel->symbol;
	}
	binary->code = linker_code(linker, program->has_constructor ? last_symbol : NULL);
	binary->symbols = symbol_file(linker);
	if (target->covered)
		coverage_list(binary, &program->counters,
			      linker_offset_of(linker, COVERAGE_SYMBOL));
	sources_list(binary);
}
