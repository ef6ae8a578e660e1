// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Linker.h>
#include <string.h>

#include "units.h"

static const char *const mark_names[] = {
	[UNIT_UNOPTIMIZED] = "svmdev.unoptimized",
	[UNIT_DEBUG] = "svmdev.debug",
	[UNIT_VECTORIZER_REPORT] = "svmdev.vectorizer_report",
	[UNIT_FLUSH_DENORMALS] = "svmdev.flushed",
};

/*
 * In C99 a plain inline function needs an external definition elsewhere. Kernels never supply one,
 * so the inline one is kept.
 */
static void keep_inline_functions(LLVMModuleRef unit)
{
	for (LLVMValueRef f = LLVMGetFirstFunction(unit); f; f = LLVMGetNextFunction(f))
		if (LLVMGetLinkage(f) == LLVMAvailableExternallyLinkage)
			LLVMSetLinkage(f, LLVMWeakODRLinkage);
}

LLVMModuleRef units_parse(struct binary_bytes bitcode)
{
	LLVMMemoryBufferRef buffer =
		LLVMCreateMemoryBufferWithMemoryRangeCopy(bitcode.data, bitcode.size, "program");
	LLVMModuleRef unit;

	if (LLVMParseBitcodeInContext2(ir.context, buffer, &unit) ||
	    !starts_with(LLVMGetTarget(unit), "spir64"))
		fail(STATUS_INVALID_BINARY, "the binary's portable IR cannot be read");
	return unit;
}

void units_add(LLVMModuleRef unit)
{
	keep_inline_functions(unit);
	if (!ir.module)
		ir.module = unit;
	else if (LLVMLinkModules2(ir.module, unit))
		fail(STATUS_BUILD_ERROR, "the programs cannot be linked");
}

struct binary_bytes units_bitcode(void)
{
	LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(ir.module);

	return (struct binary_bytes){ LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer) };
}

void units_mark(enum unit_mark mark)
{
	LLVMGetOrInsertNamedMetadata(ir.module, mark_names[mark], strlen(mark_names[mark]));
}

bool units_have_mark(enum unit_mark mark)
{
	return LLVMGetNamedMetadata(ir.module, mark_names[mark], strlen(mark_names[mark]));
}
