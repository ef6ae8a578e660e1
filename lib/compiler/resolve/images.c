// SPDX-License-Identifier: GPL-2.0 OR MIT
/* LLVM's C API cannot change the type of a value, so that is done in the module's text. */
#include <string.h>

#include "binary/image.h"
#include "images.h"

/* Text in quotes never has this, as LLVM writes a quote within a string as \22. */
#define TYPE_START "target(\"spirv."

LLVMTypeRef images_type(void)
{
	return LLVMVectorType(ir.i64, sizeof(struct image_descriptor) / sizeof(uint64_t));
}

bool images_is_builtin(LLVMValueRef function)
{
	const char *name = ir_name(function);

	return LLVMIsDeclaration(function) &&
	       (strstr(name, "ocl_image") ||
		(starts_with(name, "__svmdev_") && strstr(name, "_image")));
}

static bool is_replaced(LLVMTypeRef type)
{
	return ir_is_kind(type, LLVMTargetExtTypeKind) &&
	       (!strcmp(LLVMGetTargetExtTypeName(type), "spirv.Image") ||
		!strcmp(LLVMGetTargetExtTypeName(type), "spirv.Sampler"));
}

/* An image or a sampler can only come from a parameter or a call. */
static bool has_images(void)
{
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f)) {
		if (is_replaced(ir_return_type(f)))
			return true;
		for (unsigned int i = 0; i < LLVMCountParams(f); i++)
			if (is_replaced(LLVMTypeOf(LLVMGetParam(f, i))))
				return true;
	}
	return false;
}

/* Each new name is shorter than the old, so it works in place. */
static void replace_in(char *text)
{
	char *out = text, *type;

	while ((type = strstr(text, TYPE_START))) {
		char *name = type + strlen(TYPE_START), *end = strchr(name, ')') + 1;
		const char *new = starts_with(name, "Image\"")	 ? "<4 x i64>" :
				  starts_with(name, "Sampler\"") ? "i32" :
								   NULL;
		size_t kept = (new ? type : end) - text;

		out = (char *)memmove(out, text, kept) + kept;
		out = new ? mempcpy(out, new, strlen(new)) : out;
		text = end;
	}
	memmove(out, text, strlen(text) + 1);
}

void images_replace_types(void)
{
	char *text;

	if (!has_images())
		return;
	text = LLVMPrintModuleToString(ir.module);
	LLVMDisposeModule(ir.module);
	replace_in(text);
	/* A new module's structures get new names, which is harmless. */
	ir_parse(text);
}
