// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What checked code carries for its reports: descriptions of its variables, and source lines. */
#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "internal.h"
#include "support/llvm_extras.h"

#define FRAMES_MAX 12

static struct map own_variables, variable_objects, texts_by_location, lines;

LLVMValueRef constant_text(const char *text)
{
	return ir_add_constant(LLVMConstStringInContext2(ir.context, text, strlen(text), false), 1);
}

LLVMValueRef constant_words(LLVMValueRef *words, size_t count)
{
	return ir_add_constant(LLVMConstStructInContext(ir.context, words, count, false),
			       sizeof(uint64_t));
}

#define WORD_OF(field) (offsetof(struct check_object, field) / sizeof(uint64_t))

LLVMValueRef constant_object(enum check_object_kind kind, LLVMValueRef start, uint64_t size,
			     const char *name, bool read_only)
{
	LLVMValueRef words[sizeof(struct check_object) / sizeof(uint64_t)] = {
		[WORD_OF(start)] = start,
		[WORD_OF(size)] = ir_i64(size),
		[WORD_OF(allowed[CHECK_READ])] = ir_i64(size),
		[WORD_OF(allowed[CHECK_WRITE])] = ir_i64(read_only ? 0 : size),
		[WORD_OF(allowed[CHECK_HOST_ATOMIC])] = ir_i64(CHECK_UNLIMITED),
		[WORD_OF(kind)] = ir_i64(kind),
		[WORD_OF(read_only)] = ir_i64(read_only),
		[WORD_OF(name)] = name && *name ? constant_text(name) : NULL,
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = words[i] ?: ir_i64(0);
	return constant_words(words, ARRAY_SIZE(words));
}

void constant_note_variables(void)
{
	struct value_list variables = ir_variables();

	for (size_t i = 0; i < variables.count; i++)
		map_add(&own_variables, variables.items[i]);
}

/*
 * The name in the source. clang may put a function's name before it and a number after it, with
 * dots between. Literals have names such as .str, and get NULL.
 */
static const char *variable_name(LLVMValueRef variable)
{
	char *name = text_of("%s", ir_source_name(variable)), *dot;

	if (*name == '.')
		return NULL;
	while ((dot = strrchr(name, '.')) && isdigit((unsigned char)dot[1]))
		*dot = '\0';
	return dot ? dot + 1 : name;
}

LLVMValueRef constant_variable_object(LLVMValueRef variable, LLVMValueRef start)
{
	bool is_local = ir_address_space(variable) == SPACE_LOCAL;

	if (!map_get(&own_variables, variable))
		return LLVMConstNull(ir.pointer);
	if (!map_get(&variable_objects, variable))
		map_put(&variable_objects, variable,
			constant_object(is_local ? CHECK_OBJECT_LOCAL : CHECK_OBJECT_VARIABLE,
					start, ir_size_of(LLVMGlobalGetValueType(variable)),
					variable_name(variable), LLVMIsGlobalConstant(variable)));
	return map_get(&variable_objects, variable);
}

static const char *frame_text(LLVMMetadataRef location, const char *function)
{
	LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
	unsigned int length = 0, column = LLVMDILocationGetColumn(location);
	const char *path = file ? LLVMDIFileGetFilename(file, &length) : "";

	return text_of("%.*s:%u%s%.0u%s%s\n", length, path, LLVMDILocationGetLine(location),
		       column ? ":" : "", column, *function ? " in " : "", function);
}

/* A kernel's entry calls its body, which has the same name, and that call is no frame to show. */
static const char *location_text(LLVMMetadataRef location)
{
	const char *text = "", *callee = "";

	for (int i = 0; location && i < FRAMES_MAX; i++) {
		const char *function =
			subprogram_name(scope_subprogram(LLVMDILocationGetScope(location)));
		LLVMMetadataRef call = LLVMDILocationGetInlinedAt(location);

		if (LLVMDILocationGetLine(location) &&
		    (call || !*callee || strcmp(function, callee) != 0))
			text = text_of("%s%s", text, frame_text(location, function));
		callee = function;
		location = call;
	}
	return text;
}

LLVMValueRef constant_where(LLVMValueRef instruction)
{
	LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
	const void *key = location ?: (void *)ir.module;

	if (!map_get(&texts_by_location, key))
		map_put(&texts_by_location, key, constant_text(location_text(location)));
	return map_get(&texts_by_location, key);
}

/* LLVM keeps one copy of each text and each constant, so they can serve as keys. */
uint64_t constant_line(LLVMValueRef instruction)
{
	LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
	LLVMMetadataRef file =
		location ? LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) : NULL;
	const char *text = file ? text_of("%p:%u", file, LLVMDILocationGetLine(location)) : "";
	LLVMMetadataRef key = ir_metadata_string(text);

	if (!map_get(&lines, key))
		map_put(&lines, key, ir_i64(lines.count + 1));
	return LLVMConstIntGetZExtValue(map_get(&lines, key));
}
