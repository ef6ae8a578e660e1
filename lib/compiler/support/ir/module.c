// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module, and its functions and variables. */
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <string.h>

#include "support/ir.h"

/* The C++ runtime's, which LLVM needs anyway. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct ir ir;

static void report(LLVMDiagnosticInfoRef info, void *unused)
{
	if (LLVMGetDiagInfoSeverity(info) == LLVMDSError)
		fprintf(stderr, "error: %s\n", LLVMGetDiagInfoDescription(info));
}

static void report_fatal(const char *reason)
{
	fail(STATUS_INTERNAL_ERROR, "LLVM: %s", reason);
}

void ir_start(void)
{
	LLVMInstallFatalErrorHandler(report_fatal);
	ir.context = LLVMContextCreate();
	LLVMContextSetDiagnosticHandler(ir.context, report, NULL);
	LLVMContextSetDiscardValueNames(ir.context, true);
	ir.builder = LLVMCreateBuilderInContext(ir.context);
	ir.none = LLVMVoidTypeInContext(ir.context);
	ir.i1 = LLVMInt1TypeInContext(ir.context);
	ir.i8 = LLVMInt8TypeInContext(ir.context);
	ir.i32 = LLVMInt32TypeInContext(ir.context);
	ir.i64 = LLVMInt64TypeInContext(ir.context);
	ir.f32 = LLVMFloatTypeInContext(ir.context);
	ir.f64 = LLVMDoubleTypeInContext(ir.context);
	ir.pointer = LLVMPointerTypeInContext(ir.context, SPACE_PRIVATE);
}

void ir_parse(const char *text)
{
	char *why;

	/* LLVM's parser needs the names that the context otherwise drops. */
	LLVMContextSetDiscardValueNames(ir.context, false);
	if (LLVMParseIRInContext2(ir.context,
				  LLVMCreateMemoryBufferWithMemoryRange(text, strlen(text),
									"program", true),
				  &ir.module, &why))
		fail(STATUS_INTERNAL_ERROR, "%s", why);
	LLVMContextSetDiscardValueNames(ir.context, true);
}

const char *ir_name(LLVMValueRef value)
{
	size_t length;
	const char *name = LLVMGetValueName2(value, &length);

	return length ? name : "";
}

const char *ir_source_name(LLVMValueRef value)
{
	const char *name = ir_name(value);
	int status;

	if (starts_with(name, IR_KERNEL_BODY_PREFIX))
		return name + strlen(IR_KERNEL_BODY_PREFIX);
	return (starts_with(name, "_Z") ? demangle(name, NULL, NULL, &status) : NULL) ?: name;
}

void ir_rename(LLVMValueRef value, const char *name)
{
	LLVMSetValueName2(value, name, strlen(name));
}

LLVMValueRef ir_add_function(const char *name, LLVMTypeRef result, const struct type_list *types)
{
	LLVMTypeRef type = LLVMFunctionType(result, types->items, types->count, false);

	return LLVMAddFunction(ir.module, name, type);
}

LLVMValueRef ir_get_function(const char *name, LLVMTypeRef result, const struct type_list *types)
{
	return LLVMGetNamedFunction(ir.module, name) ?: ir_add_function(name, result, types);
}

LLVMValueRef ir_add_constant(LLVMValueRef value, unsigned int alignment)
{
	LLVMValueRef constant = LLVMAddGlobal(ir.module, LLVMTypeOf(value), "");

	LLVMSetInitializer(constant, value);
	LLVMSetGlobalConstant(constant, true);
	LLVMSetLinkage(constant, LLVMInternalLinkage);
	LLVMSetAlignment(constant, alignment);
	return constant;
}

bool ir_is_kernel(LLVMValueRef function)
{
	return LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv;
}

LLVMValueRef ir_intrinsic(const char *name, LLVMTypeRef *overloads, size_t count)
{
	return LLVMGetIntrinsicDeclaration(ir.module, LLVMLookupIntrinsicID(name, strlen(name)),
					   overloads, count);
}
