// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Extended instructions. Those of OpenCL.std are calls of the builtins of much the same names. */
#include <spirv/unified1/OpenCL.std.h>
#include <string.h>

#include "module.h"

#define FIRST_ARGUMENT 2
#define ARGUMENTS_MAX  3

static const char *builtin_name(uint32_t number, const char *name)
{
	switch (number) {
	case OpenCLstd_FClamp:
		return "clamp";
	case OpenCLstd_FMax_common:
		return "max";
	case OpenCLstd_FMin_common:
		return "min";
	default:
		return name[1] == '_' ? name + 2 : name;
	}
}

static struct argument argument_at(unsigned int index, bool is_unsigned)
{
	struct argument argument = { operand_value(FIRST_ARGUMENT + index), is_unsigned };

	if (ir_is_kind(LLVMTypeOf(argument.value), LLVMPointerTypeKind))
		argument.pointee = operand_pointee(FIRST_ARGUMENT + index);
	return argument;
}

static LLVMValueRef plain(uint32_t number, const char *name)
{
	unsigned int count = spirv.at->count - FIRST_ARGUMENT;
	struct argument arguments[ARGUMENTS_MAX];

	if (!count || count > ARGUMENTS_MAX)
		reject("%s cannot have %u operands", name, count);
	for (unsigned int i = 0; i < count; i++)
		arguments[i] = argument_at(i, starts_with(name, "u_"));
	if (number == OpenCLstd_Nan || number == OpenCLstd_S_Upsample ||
	    number == OpenCLstd_Shuffle || number == OpenCLstd_Shuffle2)
		arguments[count - 1].is_unsigned = true;
	return builtin_call(builtin_name(number, name), result_type(), arguments, count);
}

/* From vloada_halfn and float4, this makes vloada_half4. */
static const char *vector_name(const char *name, LLVMTypeRef type)
{
	int length = strlen(name);
	unsigned int count = ir_element_count(type);

	length -= !!strstr(name, "_r") * 2;
	length -= name[length - 1] == 'n';
	/* A single half is always aligned. */
	if (count == 1)
		return name[1] == 'l' ? "vload_half" : "vstore_half";
	return text_of("%.*s%u", length, name, count);
}

static struct argument address_at(unsigned int index, const char *name, LLVMTypeRef type)
{
	return (struct argument){
		.value = operand_scalar(FIRST_ARGUMENT + index, CLASS_POINTER),
		.pointee =
			strstr(name, "half") ? LLVMHalfTypeInContext(ir.context) : ir_element(type),
		.is_const = name[1] == 'l',
	};
}

static LLVMValueRef vector_load(const char *name)
{
	LLVMTypeRef type = type_in(result_type(), CLASS_NUMBER);
	const struct argument arguments[] = {
		{ operand_size(FIRST_ARGUMENT), true },
		address_at(1, name, type),
	};

	return builtin_call(vector_name(name, type), type, arguments, ARRAY_SIZE(arguments));
}

static LLVMValueRef vector_store(const char *name)
{
	LLVMValueRef data = operand_in(FIRST_ARGUMENT, CLASS_NUMBER);
	const char *mode =
		strstr(name, "_r") ? rounding_suffix(operand_word(FIRST_ARGUMENT + 3)) : "";
	const struct argument arguments[] = {
		{ data },
		{ operand_size(FIRST_ARGUMENT + 1), true },
		address_at(2, name, LLVMTypeOf(data)),
	};

	builtin_call(text_of("%s%s", vector_name(name, LLVMTypeOf(data)), mode), ir.none, arguments,
		     ARRAY_SIZE(arguments));
	return NULL;
}

static LLVMValueRef print(void)
{
	LLVMTypeRef format = LLVMPointerTypeInContext(ir.context, SPACE_CONSTANT);
	LLVMTypeRef type = LLVMFunctionType(ir.i32, &format, 1, true);
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, "printf");
	struct value_list args = {};

	list_add(&args, operand_as(FIRST_ARGUMENT, format));
	for (unsigned int i = FIRST_ARGUMENT + 1; i < spirv.at->count; i++)
		list_add(&args, operand_in(i, CLASS_NUMBER | CLASS_POINTER));
	return LLVMBuildCall2(ir.builder, type,
			      function ?: LLVMAddFunction(ir.module, "printf", type), args.items,
			      args.count, "");
}

bool extended_is_ignored(const char *set)
{
	return starts_with(set, "NonSemantic.") || !strcmp(set, "DebugInfo") ||
	       !strcmp(set, "OpenCL.DebugInfo.100") || !strcmp(set, "SPIRV.debug");
}

static LLVMValueRef extended(const struct operation *operation)
{
	const char *set = string_in(definition_of(operand_word(0), SpvOpExtInstImport), 0);
	uint32_t number = operand_word(1);
	const char *name;

	if (extended_is_ignored(set))
		return NULL;
	name = name_in(set, number);
	if (!name)
		reject("%s has no instruction %u", set, number);
	if (number == OpenCLstd_Prefetch)
		return NULL;
	if (number == OpenCLstd_Printf)
		return print();
	if (starts_with(name, "vload"))
		return vector_load(name);
	return starts_with(name, "vstore") ? vector_store(name) : plain(number, name);
}

const struct operation extended_operations[] = {
	{ SpvOpExtInst, extended },
	{},
};
