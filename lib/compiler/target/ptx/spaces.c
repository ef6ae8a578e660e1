// SPDX-License-Identifier: GPL-2.0 OR MIT
/* LLVM's C API cannot change a value's type, so this edits the module's text. */
#include <stdlib.h>
#include <string.h>

#include "support/calls.h"
#include "spaces.h"

#define SPACE "addrspace("
#define CAST  "addrspacecast "

static unsigned int merged(unsigned long space)
{
	return space == SPACE_GLOBAL || space == SPACE_CONSTANT ? SPACE_GLOBAL : 0;
}

/* Quotes hold a name or a string, in which a quote is escaped as \22. */
static const char *after(const char *at)
{
	return *at == '"' ? strchr(at + 1, '"') + 1 : at + 1;
}

/* Returns the merged address space of the first pointer type from @text on. */
static unsigned int merged_space_in(const char *text)
{
	while (!starts_with(text, "ptr"))
		text++;
	if (!starts_with(text, "ptr " SPACE))
		return 0;
	return merged(strtoul(text + strlen("ptr " SPACE), NULL, 10));
}

/* @operand is followed by "to" and a type. A constant has parentheses around them all. */
static bool stays_in_space(const char *operand)
{
	const char *at = operand + (*operand == '(');

	for (int depth = 0; depth || !starts_with(at, " to "); at = after(at))
		depth += (*at == '(') - (*at == ')');
	return merged_space_in(operand) == merged_space_in(at);
}

static void rewrite(const char *at, FILE *out)
{
	const char *copied = at;

	for (char before = '\n'; *at; before = at[-1]) {
		bool starts_word = *at == 'a' && before == ' ';
		char *end;

		if (starts_word && starts_with(at, SPACE)) {
			fwrite(copied, 1, at - copied, out);
			fprintf(out, SPACE "%u", merged(strtoul(at + strlen(SPACE), &end, 10)));
			copied = end;
		} else if (starts_word && starts_with(at, CAST) &&
			   stays_in_space(at + strlen(CAST))) {
			fwrite(copied, 1, at - copied, out);
			fputs("bitcast ", out);
			copied = at + strlen(CAST);
		}
		/* A comment can have a name with a lone quote in it. */
		at = *at == ';' ? strchrnul(at, '\n') : after(at);
	}
	fputs(copied, out);
}

static void find_cast_numbers(struct value_set *casts, LLVMValueRef constant)
{
	LLVMValueRef inner = ir_without_casts(constant);

	if (LLVMIsAGlobalValue(constant))
		return;
	if (LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMAddrSpaceCast &&
	    (LLVMIsAConstantInt(inner) || LLVMIsAConstantPointerNull(inner)))
		value_set_add(casts, constant);
	else
		for (int i = 0; i < LLVMGetNumOperands(constant); i++)
			find_cast_numbers(casts, LLVMGetOperand(constant, i));
}

/*
 * Folds address space casts of plain numbers, such as the tokens in a vtable. In an initializer,
 * PTX can cast only the address of a variable.
 */
static void fold_cast_numbers(void)
{
	struct value_set casts = {};

	for (LLVMValueRef v = LLVMGetFirstGlobal(ir.module); v; v = LLVMGetNextGlobal(v))
		if (LLVMGetInitializer(v))
			find_cast_numbers(&casts, LLVMGetInitializer(v));
	for (size_t i = 0; i < casts.list.count; i++) {
		LLVMValueRef cast = casts.list.items[i], number = ir_without_casts(cast);

		LLVMReplaceAllUsesWith(cast,
				       LLVMConstIntToPtr(LLVMIsNull(number) ? ir_i64(0) : number,
							 LLVMTypeOf(cast)));
	}
}

void spaces_merge(void)
{
	char *old = LLVMPrintModuleToString(ir.module), *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (out)
		rewrite(old, out);
	if (!out || fclose(out))
		fail(STATUS_BUILD_ERROR, "out of memory");
	LLVMDisposeMessage(old);
	ir_parse(text);
	fold_cast_numbers();
}
