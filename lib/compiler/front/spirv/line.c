// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Source lines, as LLVM's debug locations. With -g they also lie in the source's own scopes. */
#include <string.h>

#include "debug.h"
#include "support/llvm_extras.h"

static LLVMDIBuilderRef builder; /* NULL until it is first needed */

/* Where the present instruction is. */
static struct {
	LLVMMetadataRef subprogram; /* of the function; NULL until its first line or scope */
	LLVMMetadataRef scope; /* or NULL for that */
	LLVMMetadataRef inlined_at;
	LLVMMetadataRef file; /* or NULL if it has no line */
	uint32_t line;
	uint32_t column;
} here;

LLVMDIBuilderRef debug_builder(void)
{
	static const char key[] = "Debug Info Version", name[] = "module";

	if (builder)
		return builder;
	builder = LLVMCreateDIBuilder(ir.module);
	LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageC_plus_plus_14,
				       LLVMDIBuilderCreateFile(builder, name, strlen(name), "", 0),
				       "", 0, false, "", 0, 0, "", 0,
				       spirv.is_debugged ? LLVMDWARFEmissionFull :
							   LLVMDWARFEmissionLineTablesOnly,
				       0, false, false, "", 0, "", 0);
	LLVMAddModuleFlag(ir.module, LLVMModuleFlagBehaviorWarning, key, strlen(key),
			  LLVMValueAsMetadata(ir_i32(LLVMDebugMetadataVersion())));
	return builder;
}

/* A DebugLine should name a DebugSource, but DPC++ names the file's OpString directly. */
LLVMMetadataRef debug_file(const struct instruction *source)
{
	static struct map files;
	bool is_wrapped = debug_op(source) == DEBUG_OP(Source);
	const char *name = debug_string(is_wrapped ? debug_operand(source, 0) : source);

	if (!map_get(&files, name))
		map_put(&files, name,
			LLVMDIBuilderCreateFile(debug_builder(), name, strlen(name), "", 0));
	return map_get(&files, name);
}

/* For a function that the module does not describe. */
static LLVMMetadataRef plain_subprogram(void)
{
	const char *name = id_of(spirv.at->function)->name ?: ir_name(ir_current_function());
	LLVMMetadataRef type = LLVMDIBuilderCreateSubroutineType(builder, here.file, NULL, 0, 0);

	return LLVMDIBuilderCreateFunction(builder, here.file, name, strlen(name), "", 0, here.file,
					   here.line, type, false, true, here.line, 0, false);
}

static LLVMMetadataRef root_of(LLVMMetadataRef scope, LLVMMetadataRef inlined_at)
{
	return inlined_at ? location_root(inlined_at) : scope_subprogram(scope);
}

/* The two sets tie a function to its description in different ways, but any scope leads there. */
static LLVMMetadataRef described_subprogram(void)
{
	for (const struct instruction *i = spirv.at; i->op != SpvOpFunctionEnd; i++) {
		LLVMMetadataRef scope =
			debug_op(i) == DEBUG_OP(Scope) ? debug_scope(debug_operand(i, 0)) : NULL;

		if (scope)
			return root_of(scope, debug_inlined_at(debug_operand(i, 1)));
	}
	return NULL;
}

static void set_location(void)
{
	static struct map taken;
	LLVMMetadataRef scope;

	if (!here.subprogram) {
		here.subprogram = spirv.is_debugged ? described_subprogram() : NULL;
		if (!here.subprogram || !map_add(&taken, here.subprogram)) {
			here.file = here.file ?: debug_file(NULL);
			here.subprogram = plain_subprogram();
		}
		LLVMSetSubprogram(ir_current_function(), here.subprogram);
	}
	if (here.scope && root_of(here.scope, here.inlined_at) != here.subprogram)
		here.scope = NULL;
	scope = here.scope ?: here.subprogram;
	if (here.file && here.file != LLVMDIScopeGetFile(scope))
		scope = LLVMDIBuilderCreateLexicalBlockFile(builder, scope, here.file, 0);
	LLVMSetCurrentDebugLocation2(ir.builder,
				     LLVMDIBuilderCreateDebugLocation(ir.context, here.line,
								      here.column, scope,
								      here.scope ? here.inlined_at :
										   NULL));
}

static void set_line(const struct instruction *source, uint32_t line, uint32_t column)
{
	here.file = debug_file(source);
	here.line = line;
	here.column = column;
	set_location();
}

static void end_line(void)
{
	here.file = NULL;
	here.line = 0;
	here.column = 0;
	if (here.subprogram)
		set_location();
}

static void note_debug_instruction(uint32_t op)
{
	if (op == DEBUG_OP(Scope) || op == DEBUG_OP(NoScope)) {
		here.scope = debug_scope(debug_operand(spirv.at, 0));
		here.inlined_at = debug_inlined_at(debug_operand(spirv.at, 1));
		if (here.scope)
			set_location();
		else
			end_line();
	} else if (here.scope && (op == DEBUG_OP(Declare) || op == DEBUG_OP(Value))) {
		debug_note_variable(here.inlined_at);
	}
}

void line_note(void)
{
	uint32_t op = debug_op(spirv.at);

	if (spirv.at->op == SpvOpLine)
		set_line(definition_of(operand_word(0), SpvOpString), operand_word(1),
			 operand_word(2));
	else if (op == DEBUG_OP(Line))
		set_line(debug_operand(spirv.at, 0), debug_number(spirv.at, 1),
			 debug_number(spirv.at, 3));
	else if (spirv.at->op == SpvOpNoLine || spirv.at->op == SpvOpLabel ||
		 op == DEBUG_OP(NoLine))
		end_line();
	else if (spirv.is_debugged)
		note_debug_instruction(op);
}

void line_end_function(LLVMValueRef function)
{
	debug_place_variables(function);
	if (function && here.subprogram)
		ir_locate_calls(function, here.subprogram);
	memset(&here, 0, sizeof(here));
	ir_clear_location();
}

void line_end_module(void)
{
	if (!builder)
		return;
	debug_complete_types();
	LLVMDIBuilderFinalize(builder);
}
