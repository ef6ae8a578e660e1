// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Calls of the builtins of OpenCL C, under the names that clang would give them. */
#include <string.h>

#include "module.h"

static const struct {
	SpvBuiltIn builtin;
	const char *function;
	unsigned int bits;
	bool has_dimensions;
} variables[] = {
	{ SpvBuiltInEnqueuedWorkgroupSize, "get_enqueued_local_size", 64, true },
	{ SpvBuiltInGlobalInvocationId, "get_global_id", 64, true },
	{ SpvBuiltInGlobalLinearId, "get_global_linear_id", 64 },
	{ SpvBuiltInGlobalOffset, "get_global_offset", 64, true },
	{ SpvBuiltInGlobalSize, "get_global_size", 64, true },
	{ SpvBuiltInLocalInvocationId, "get_local_id", 64, true },
	{ SpvBuiltInLocalInvocationIndex, "get_local_linear_id", 64 },
	{ SpvBuiltInNumEnqueuedSubgroups, "get_enqueued_num_sub_groups", 32 },
	{ SpvBuiltInNumSubgroups, "get_num_sub_groups", 32 },
	{ SpvBuiltInNumWorkgroups, "get_num_groups", 64, true },
	{ SpvBuiltInSubgroupId, "get_sub_group_id", 32 },
	{ SpvBuiltInSubgroupLocalInvocationId, "get_sub_group_local_id", 32 },
	{ SpvBuiltInSubgroupMaxSize, "get_max_sub_group_size", 32 },
	{ SpvBuiltInSubgroupSize, "get_sub_group_size", 32 },
	{ SpvBuiltInWorkDim, "get_work_dim", 32 },
	{ SpvBuiltInWorkgroupId, "get_group_id", 64, true },
	{ SpvBuiltInWorkgroupSize, "get_local_size", 64, true },
};

static const char *mangle_scalar(LLVMTypeRef type, bool is_unsigned)
{
	static const char *const integers[][2] = {
		{ "c", "h" }, { "s", "t" }, { "i", "j" }, { "l", "m" }
	};

	if (ir_is_kind(type, LLVMTargetExtTypeKind))
		return "9ocl_event";
	if (ir_is_kind(type_in(type, CLASS_NUMBER), LLVMIntegerTypeKind))
		return integers[__builtin_ctz(ir_size_of(type))][is_unsigned];
	return type == ir.f32 ? "f" : type == ir.f64 ? "d" : "Dh";
}

/* No builtin repeats a pointer type, or has a new vector type after a pointer. */
static const char *mangle_type(LLVMTypeRef type, bool is_unsigned, struct string_list *vectors)
{
	const char *text = mangle_scalar(ir_element(type), is_unsigned);

	if (ir_element(type) == type)
		return text;
	text = text_of("Dv%u_%s", ir_element_count(type), text);
	for (size_t i = 0; i < vectors->count; i++)
		if (!strcmp(vectors->items[i], text))
			return i ? text_of("S%zu_", i - 1) : "S_";
	list_add(vectors, text);
	return text;
}

static const char *mangle(const struct argument *argument, struct string_list *vectors)
{
	LLVMTypeRef type = LLVMTypeOf(argument->value);
	unsigned int space;

	if (!argument->pointee)
		return mangle_type(type, argument->is_unsigned, vectors);
	space = LLVMGetPointerAddressSpace(type);
	return text_of("P%s%s%s", space ? text_of("U3AS%u", space) : "",
		       argument->is_const ? "K" : "",
		       mangle_type(argument->pointee, argument->is_unsigned, vectors));
}

LLVMValueRef symbol_call(const char *symbol, LLVMTypeRef result, const struct value_list *args)
{
	LLVMValueRef function = LLVMGetNamedFunction(ir.module, symbol);
	struct type_list types = ir_types_of(args);

	if (function)
		return value_as(function_call(function, args), result);
	function = ir_add_function(symbol, result == ir.none ? result : type_sized(result), &types);
	LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	return function_call(function, args);
}

LLVMValueRef builtin_call(const char *name, LLVMTypeRef result, const struct argument *arguments,
			  size_t count)
{
	const char *symbol = text_of("_Z%zu%s%s", strlen(name), name, count ? "" : "v");
	struct string_list vectors = {};
	struct value_list values = {};

	for (size_t i = 0; i < count; i++) {
		symbol = text_of("%s%s", symbol, mangle(&arguments[i], &vectors));
		list_add(&values, arguments[i].value);
	}
	return symbol_call(symbol, result, &values);
}

static LLVMValueRef read_variable(size_t row, LLVMTypeRef type, unsigned int dimension)
{
	const struct argument argument = { ir_i32(dimension), true };
	LLVMValueRef value =
		builtin_call(variables[row].function, ir_integer_type(variables[row].bits),
			     &argument, variables[row].has_dimensions);

	return LLVMBuildIntCast2(ir.builder, value, ir_element(type), false, "");
}

static const char *mask_function(SpvBuiltIn builtin)
{
	static const char *const relations[] = { "eq", "ge", "gt", "le", "lt" };
	uint32_t index = builtin - SpvBuiltInSubgroupEqMask;

	return index < ARRAY_SIZE(relations) ? text_of("get_sub_group_%s_mask", relations[index]) :
					       NULL;
}

static LLVMValueRef builtin_value(SpvBuiltIn builtin, LLVMTypeRef type)
{
	LLVMValueRef value;
	size_t row = 0;

	if (mask_function(builtin))
		return value_as(builtin_call(mask_function(builtin), LLVMVectorType(ir.i32, 4),
					     NULL, 0),
				type);
	while (variables[row].builtin != builtin)
		if (++row == ARRAY_SIZE(variables))
			reject("the builtin variable %s is not supported",
			       name_or_number("BuiltIn", builtin));
	if (ir_element(type_in(type, CLASS_INTEGER)) == type) {
		value = read_variable(row, type, 0);
	} else {
		value = LLVMGetPoison(type);
		for (unsigned int i = 0; i < ir_element_count(type); i++)
			value = LLVMBuildInsertElement(ir.builder, value,
						       read_variable(row, type, i), ir_i32(i), "");
	}
	return value;
}

LLVMValueRef builtin_variable(SpvBuiltIn builtin, LLVMTypeRef type)
{
	LLVMValueRef value = builtin_value(builtin, type), variable = ir_variable(type);

	LLVMBuildStore(ir.builder, value, variable);
	return variable;
}
