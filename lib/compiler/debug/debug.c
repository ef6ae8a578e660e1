// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "debug.h"
#include "front/units.h"
#include "variables.h"

/* Marks a function that came from the source. The passes that rebuild one keep its attributes. */
#define OWN_ATTRIBUTE "svmdev-own"

static bool is_on, keeps_variables;

bool debug_is_on(void)
{
	return is_on;
}

bool debug_keeps_variables(void)
{
	return keeps_variables;
}

const char *debug_derived_name(const char *name, const char *part)
{
	return text_of("%s$%s", name, part);
}

LLVMMetadataRef debug_root_of(LLVMValueRef function)
{
	for (LLVMBasicBlockRef b = LLVMGetFirstBasicBlock(function); b;
	     b = LLVMGetNextBasicBlock(b))
		for (LLVMValueRef i = LLVMGetFirstInstruction(b); i; i = LLVMGetNextInstruction(i))
			if (LLVMInstructionGetDebugLoc(i))
				return location_root(LLVMInstructionGetDebugLoc(i));
	return NULL;
}

/*
 * clang splits a kernel into a stub and a body. This gives the body the kernel's name in the
 * debugging information, and hides the stub.
 */
static void merge_kernel_with_body(LLVMValueRef body)
{
	struct value_list calls = ir_users(body);

	for (size_t i = 0; i < calls.count; i++) {
		LLVMValueRef caller =
			LLVMIsACallInst(calls.items[i]) ? ir_function_of(calls.items[i]) : NULL;

		if (!caller || !ir_is_kernel(caller))
			continue;
		subprogram_rename(LLVMGetSubprogram(body), ir_name(caller));
		function_strip_debug_info(caller);
		ir_rename(caller, debug_derived_name(ir_name(caller), "stub"));
	}
}

void debug_prepare(bool optimize)
{
	struct value_list functions = ir_defined_functions();

	is_on = units_have_mark(UNIT_DEBUG);
	keeps_variables = is_on && !optimize;
	for (size_t i = 0; i < functions.count; i++)
		if (LLVMGetSubprogram(functions.items[i]) &&
		    strstr(ir_name(functions.items[i]), IR_KERNEL_BODY_PREFIX))
			merge_kernel_with_body(functions.items[i]);
	for (size_t i = 0; i < functions.count; i++) {
		if (!LLVMGetSubprogram(functions.items[i]))
			continue;
		if (is_on)
			records_drop_address_spaces(functions.items[i]);
		LLVMGlobalEraseMetadata(functions.items[i], ir_metadata_kind("dbg"));
		LLVMAddTargetDependentFunctionAttr(functions.items[i], OWN_ATTRIBUTE, "");
	}
}

void debug_drop_if_unwanted(void)
{
	ir_clear_location();
	if (!is_on && !units_have_mark(UNIT_VECTORIZER_REPORT))
		LLVMStripModuleDebugInfo(ir.module);
}

static const char *place_text(LLVMMetadataRef scope, unsigned int line, unsigned int column)
{
	LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
	unsigned int length = 0;
	const char *path = file ? LLVMDIFileGetFilename(file, &length) : "";

	return line ? text_of("%.*s:%u%s%.0u: ", length, path, line, column ? ":" : "", column) :
		      "";
}

const char *debug_place(LLVMValueRef instruction)
{
	LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);

	while (location && !LLVMDILocationGetLine(location))
		location = LLVMDILocationGetInlinedAt(location);
	if (!location)
		return debug_place_of_function(ir_function_of(instruction));
	return place_text(LLVMDILocationGetScope(location), LLVMDILocationGetLine(location),
			  LLVMDILocationGetColumn(location));
}

const char *debug_place_of_function(LLVMValueRef function)
{
	LLVMMetadataRef root = debug_root_of(function);

	return root ? place_text(root, LLVMDISubprogramGetLine(root), 0) : "";
}

static void attach_subprogram(LLVMValueRef function, struct map *attached)
{
	LLVMMetadataRef subprogram = debug_root_of(function);

	locations_keep_only(function, subprogram);
	if (!subprogram)
		return;
	if (ir_string_attribute(function, OWN_ATTRIBUTE) && map_add(attached, subprogram)) {
		LLVMSetSubprogram(function, subprogram);
	} else {
		subprogram = subprogram_add_artificial(function, subprogram);
		locations_inline_at(function, ir_line_zero(subprogram));
	}
	ir_locate_calls(function, subprogram);
}

void debug_finish(void)
{
	static const char version[] = "Dwarf Version";
	struct value_list functions = ir_defined_functions();
	struct map attached = {};

	if (!is_on) {
		LLVMStripModuleDebugInfo(ir.module);
		return;
	}
	for (size_t i = 0; i < functions.count; i++) {
		if (!keeps_variables)
			variables_pin_invariants(functions.items[i]);
		attach_subprogram(functions.items[i], &attached);
	}
	/* valgrind 3.19 cannot read LLVM's DWARF 5. */
	if (!LLVMGetModuleFlag(ir.module, version, strlen(version)))
		LLVMAddModuleFlag(ir.module, LLVMModuleFlagBehaviorWarning, version,
				  strlen(version), LLVMValueAsMetadata(ir_i32(4)));
}
