// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "annotations.h"

static const char *string_in(LLVMValueRef entry, unsigned int index)
{
	LLVMValueRef text = LLVMGetInitializer(ir_without_casts(LLVMGetOperand(entry, index)));
	size_t length;

	return LLVMIsAConstantDataArray(text) ? LLVMGetAsString(text, &length) : "";
}

struct annotation_list annotations_read(void)
{
	LLVMValueRef table = LLVMGetNamedGlobal(ir.module, "llvm.global.annotations");
	LLVMValueRef entries = table ? LLVMGetInitializer(table) : NULL;
	struct annotation_list annotations = {};

	for (int i = 0; entries && i < LLVMGetNumOperands(entries); i++) {
		LLVMValueRef entry = LLVMGetOperand(entries, i);
		struct annotation annotation = {
			.global = ir_without_casts(LLVMGetOperand(entry, 0)),
			.text = string_in(entry, 1),
			.file = string_in(entry, 2),
			.line = LLVMConstIntGetZExtValue(LLVMGetOperand(entry, 3)),
		};

		list_add(&annotations, annotation);
	}
	return annotations;
}
