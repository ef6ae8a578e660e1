// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "binary/abi.h"
#include "binary/image.h"
#include "kernel.h"

/* The operands of @function's metadata @name. */
static struct value_list metadata_of(LLVMValueRef function, const char *name)
{
	size_t count;
	LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
	struct value_list operands = {};

	for (size_t i = 0; i < count; i++) {
		LLVMValueRef node;

		if (LLVMValueMetadataEntriesGetKind(entries, i) != ir_metadata_kind(name))
			continue;
		node = LLVMMetadataAsValue(ir.context,
					   LLVMValueMetadataEntriesGetMetadata(entries, i));
		operands.count = LLVMGetMDNodeNumOperands(node);
		operands.items = allocate(operands.count, sizeof(LLVMValueRef));
		LLVMGetMDNodeOperands(node, operands.items);
	}
	LLVMDisposeValueMetadataEntries(entries);
	return operands;
}

static const char *arg_text(LLVMValueRef function, const char *name, unsigned int index)
{
	struct value_list texts = metadata_of(function, name);
	unsigned int length;
	const char *text;

	if (index >= texts.count)
		return "";
	text = LLVMGetMDString(texts.items[index], &length);
	return text_of("%.*s", length, text);
}

static bool names_stream(const char *type_name)
{
	return !strcmp(type_name, "svmdev_stream") || !strcmp(type_name, "struct svmdev_stream");
}

static enum binary_arg_kind pointer_kind(LLVMTypeRef type)
{
	switch (LLVMGetPointerAddressSpace(type)) {
	case SPACE_LOCAL:
		return BINARY_ARG_LOCAL;
	case SPACE_CONSTANT:
		return BINARY_ARG_CONSTANT;
	default:
		return BINARY_ARG_GLOBAL;
	}
}

/* Returns the qualifiers of an image type, or 0 for any other type. */
static uint32_t image_qualifiers(LLVMValueRef function, unsigned int index)
{
	const char *type = arg_text(function, "kernel_arg_base_type", index);
	const char *access = arg_text(function, "kernel_arg_access_qual", index);
	uint32_t shape;

	if (!starts_with(type, "image") || !strchr(access, '_'))
		return 0;
	shape = (strstr(type, "3d") ? 3 :
		 strstr(type, "2d") ? 2 :
				      1) |
		(strstr(type, "array") ? IMAGE_ARRAYED : 0) |
		(strstr(type, "buffer") ? IMAGE_BUFFER : 0) |
		(strstr(type, "depth") ? IMAGE_DEPTH : 0);
	return shape << BINARY_ARG_SHAPE_SHIFT | (strstr(access, "read") ? BINARY_ARG_READS : 0) |
	       (strstr(access, "write") ? BINARY_ARG_WRITES : 0);
}

static bool is_sampler(LLVMValueRef function, unsigned int index)
{
	return !strcmp(arg_text(function, "kernel_arg_base_type", index), "sampler_t");
}

bool kernel_takes_images(LLVMValueRef function)
{
	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		if (image_qualifiers(function, i) || is_sampler(function, i))
			return true;
	return false;
}

static struct binary_arg describe_arg(struct kernel *kernel, LLVMValueRef function,
				      unsigned int index)
{
	LLVMAttributeRef by_value = ir_attribute(function, index + 1, "byval");
	const char *qualifiers = arg_text(function, "kernel_arg_type_qual", index);
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, index));
	struct binary_arg arg = {
		.name = arg_text(function, "kernel_arg_name", index),
		.type_name = arg_text(function, "kernel_arg_type", index),
		.qualifiers = (strstr(qualifiers, "const") ? BINARY_ARG_CONST : 0) |
			      (strstr(qualifiers, "restrict") ? BINARY_ARG_RESTRICT : 0) |
			      (strstr(qualifiers, "volatile") ? BINARY_ARG_VOLATILE : 0),
	};

	if (by_value) {
		type = LLVMGetTypeAttributeValue(by_value);
		kernel->struct_types[index] = type;
	}
	arg.size = smaller(ir_size_of(type), BINARY_SIZE_MAX);
	if (arg.size == sizeof(uint64_t) &&
	    names_stream(arg_text(function, "kernel_arg_base_type", index)))
		arg.kind = BINARY_ARG_STREAM;
	else if (ir_is_kind(type, LLVMPointerTypeKind))
		arg.kind = pointer_kind(type);
	else if (image_qualifiers(function, index))
		arg.kind = BINARY_ARG_IMAGE;
	else if (is_sampler(function, index))
		arg.kind = BINARY_ARG_SAMPLER;
	arg.qualifiers |= image_qualifiers(function, index);
	return arg;
}

static void describe_args(struct kernel *kernel, LLVMValueRef function)
{
	unsigned int count = LLVMCountParams(function);
	struct binary_arg *args = allocate(count, sizeof(*args));
	uint64_t end = 0, uncounted = 0;

	kernel->struct_types = allocate(count, sizeof(LLVMTypeRef));
	for (unsigned int i = 0; i < count; i++) {
		args[i] = describe_arg(kernel, function, i);
		end = align_up(end, args[i].size > sizeof(uint32_t) ? 8 : 4);
		args[i].offset = end;
		end += args[i].size;
		if (args[i].kind == BINARY_ARG_IMAGE)
			uncounted += args[i].size - sizeof(void *);
	}
	if (end - uncounted > ABI_ARGS_SIZE_MAX)
		fail(STATUS_BUILD_ERROR,
		     "the arguments of kernel '%s' take %lu bytes; the limit is %d",
		     kernel->info.name, end - uncounted, ABI_ARGS_SIZE_MAX);
	kernel->info.args = args;
	kernel->info.arg_count = count;
	kernel->info.args_size = end;
}

static const char *size_attribute(LLVMValueRef function, const char *name, uint32_t sizes[3])
{
	struct value_list given = metadata_of(function, name);

	if (given.count != 3)
		return "";
	for (int i = 0; i < 3; i++)
		sizes[i] = LLVMConstIntGetZExtValue(given.items[i]);
	return text_of(" %s(%u,%u,%u)", name, sizes[0], sizes[1], sizes[2]);
}

static const char *type_hint_attribute(LLVMValueRef function)
{
	static const char *const integers[] = { "char", "short", "int", "long" };
	static const char *const floats[] = { "", "half", "float", "double" };
	struct value_list hint = metadata_of(function, "vec_type_hint");
	unsigned int count, rank;
	LLVMTypeRef type;
	bool integer;

	if (hint.count != 2)
		return "";
	type = LLVMTypeOf(hint.items[0]);
	count = ir_element_count(type);
	integer = ir_is_kind(ir_element(type), LLVMIntegerTypeKind);
	rank = __builtin_ctz(ir_size_of(ir_element(type))) % ARRAY_SIZE(integers);
	return text_of(" vec_type_hint(%s%s%.0u)", integer && LLVMIsNull(hint.items[1]) ? "u" : "",
		       integer ? integers[rank] : floats[rank], count > 1 ? count : 0);
}

uint32_t kernel_required_sub_group_size(LLVMValueRef function)
{
	struct value_list given = metadata_of(function, "intel_reqd_sub_group_size");

	return given.count == 1 ? LLVMConstIntGetZExtValue(given.items[0]) : 0;
}

static const char *sub_group_attribute(LLVMValueRef function, uint32_t *size)
{
	*size = kernel_required_sub_group_size(function);
	return *size ? text_of(" intel_reqd_sub_group_size(%u)", *size) : "";
}

static void describe_attributes(struct kernel *kernel, LLVMValueRef function)
{
	struct binary_kernel *info = &kernel->info;
	const char *uniform = ir_string_attribute(function, "uniform-work-group-size");
	uint32_t hint[3];
	const char *text =
		text_of("%s%s%s%s",
			size_attribute(function, "reqd_work_group_size", info->required_size),
			size_attribute(function, "work_group_size_hint", hint),
			type_hint_attribute(function),
			sub_group_attribute(function, &kernel->required_sub_group_size));

	info->attributes = text + strspn(text, " ");
	if (kernel->required_sub_group_size)
		info->flags |= BINARY_KERNEL_SIZED_SUB_GROUPS;
	if (uniform && starts_with(uniform, "true"))
		info->flags |= BINARY_KERNEL_UNIFORM;
}

struct kernel *kernel_describe(LLVMValueRef function, size_t index)
{
	struct kernel *kernel = allocate(1, sizeof(*kernel));

	kernel->info = (struct binary_kernel){
		.name = text_of("%s", ir_name(function)),
		.group_size_max = ABI_GROUP_SIZE_MAX,
		.lanes = 1,
		.sub_group_size = 1,
	};
	kernel->symbol = text_of("entry.%zu", index);
	describe_args(kernel, function);
	describe_attributes(kernel, function);
	return kernel;
}

void kernel_check_sub_group_size(const struct kernel *kernel)
{
	uint32_t required = kernel->required_sub_group_size;

	if (required && required != kernel->info.sub_group_size)
		fail(STATUS_BUILD_ERROR,
		     "kernel '%s' requires sub-groups of %u work-items, but on this device it would have sub-groups of %u; remove its intel_reqd_sub_group_size or reqd_sub_group_size",
		     kernel->info.name, required, kernel->info.sub_group_size);
}

bool kernel_asks_for_groups(const struct kernel *kernel)
{
	for (uint32_t i = 0; i < kernel->info.arg_count; i++)
		if (kernel->info.args[i].kind == BINARY_ARG_LOCAL)
			return true;
	return kernel->info.required_size[0];
}
