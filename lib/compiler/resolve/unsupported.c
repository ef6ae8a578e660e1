// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "binary/language.h"
#include "binary/ptx.h"
#include "images.h"
#include "unsupported.h"
#include "support/calls.h"
#include "support/kernel.h"

static const char *why_type_is_unsupported(LLVMTypeRef type)
{
	const char *name = ir_is_kind(type, LLVMTargetExtTypeKind) ?
				   LLVMGetTargetExtTypeName(type) :
				   "spirv.Event";

	if (!strcmp(name, "spirv.Event"))
		return NULL;
	return strstr(name, "Pipe") || strstr(name, "ReserveId") ?
		       "uses a pipe, and the device has none" :
		       "uses device-side enqueue, which the device lacks";
}

static const char *why_size_is_unsupported(uint32_t size, const struct target *target)
{
	uint32_t least = smaller(target->vector_size / sizeof(float), SUB_GROUP_SIZE_MIN);

	if (!size ||
	    (target->is_ptx ? size == PTX_WARP_SIZE :
			      powerof2(size) && size >= least && size <= SUB_GROUP_SIZE_MAX))
		return NULL;
	return text_of("requires sub-groups of %u work-items, but the device has only %s", size,
		       target->is_ptx ?
			       text_of("%d", PTX_WARP_SIZE) :
			       text_of("powers of two from %u to %d", least, SUB_GROUP_SIZE_MAX));
}

static const char *why_unsupported(LLVMValueRef function, const struct target *target)
{
	const char *noted = ir_string_attribute(function, UNSUPPORTED_ATTRIBUTE);
	const char *reason = why_type_is_unsupported(ir_return_type(function));

	if (noted)
		return noted;
	for (unsigned int i = 0; !reason && i < LLVMCountParams(function); i++)
		reason = why_type_is_unsupported(LLVMTypeOf(LLVMGetParam(function, i)));
	if (target->is_ptx && (images_is_builtin(function) || kernel_takes_images(function)))
		return "uses an image, and the device has none";
	return reason ?: why_size_is_unsupported(kernel_required_sub_group_size(function), target);
}

static bool is_kernel(LLVMValueRef function)
{
	return ir_is_kernel(function) && !LLVMIsDeclaration(function);
}

/* Returns the unsupported functions and their callers, and maps each to its reason in @reasons. */
static struct value_set find_unsupported(struct map *reasons, const struct target *target)
{
	struct value_set unsupported = {};

	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f)) {
		const char *reason = why_unsupported(f, target);

		if (reason) {
			map_put(reasons, f, reason);
			value_set_add(&unsupported, f);
		}
	}
	for (size_t i = 0; i < unsupported.list.count; i++) {
		size_t first_new = unsupported.list.count;

		value_set_add_users(&unsupported, unsupported.list.items[i]);
		for (size_t j = first_new; j < unsupported.list.count; j++)
			map_put(reasons, unsupported.list.items[j],
				map_get(reasons, unsupported.list.items[i]));
	}
	return unsupported;
}

struct kernel_info_list unsupported_remove_kernels(const struct target *target)
{
	struct map reasons = {};
	struct value_set unsupported = find_unsupported(&reasons, target);
	struct kernel_info_list kernels = {};
	bool has_others = false;

	for (size_t i = 0; i < unsupported.list.count; i++) {
		LLVMValueRef function = unsupported.list.items[i];
		struct binary_kernel info = {
			.name = text_of("%s", ir_name(function)),
			.attributes = map_get(&reasons, function),
			.flags = BINARY_KERNEL_UNSUPPORTED,
			.group_size_max = 1,
			.lanes = 1,
			.sub_group_size = 1,
		};

		if (is_kernel(function))
			list_add(&kernels, info);
		LLVMReplaceAllUsesWith(function, LLVMConstNull(LLVMTypeOf(function)));
	}
	for (size_t i = 0; i < unsupported.list.count; i++)
		LLVMDeleteFunction(unsupported.list.items[i]);
	for (LLVMValueRef f = LLVMGetFirstFunction(ir.module); f; f = LLVMGetNextFunction(f))
		has_others |= is_kernel(f);
	for (size_t i = 0; i < kernels.count; i++) {
		const struct binary_kernel *info = &kernels.items[i];

		if (!has_others)
			fail(STATUS_BUILD_ERROR, "kernel '%s' %s", info->name, info->attributes);
		fprintf(stderr, "warning: kernel '%s' cannot run: it %s\n", info->name,
			info->attributes);
	}
	return kernels;
}
