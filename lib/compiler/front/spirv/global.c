// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Constants and variables. The library has already patched in the values of specialization
 * constants.
 */
#include <string.h>

#include "module.h"

static LLVMValueRef boolean(const struct operation *operation)
{
	return ir_int(ir.i1, operation->code);
}

static LLVMValueRef number(const struct operation *operation)
{
	LLVMTypeRef type = type_scalar_in(result_type(), CLASS_NUMBER);
	uint64_t bits = operand_word(0);

	if (type_bits(type) > 32)
		bits |= (uint64_t)operand_word(1) << 32;
	return LLVMConstBitCast(ir_int(ir_integer_type(type_bits(type)), bits), type);
}

static LLVMValueRef null(const struct operation *operation)
{
	return LLVMConstNull(type_sized(result_type()));
}

static LLVMValueRef undefined(const struct operation *operation)
{
	return LLVMGetUndef(type_sized(result_type()));
}

/* LLVM's builder folds an operation on constants into a constant. */
static LLVMValueRef expression(const struct operation *operation)
{
	const struct instruction *outer = spirv.at;
	struct instruction inner = *outer;
	LLVMValueRef value;

	inner.op = operand_word(0);
	inner.operands++;
	inner.count--;
	if (inner.op < SpvOpAccessChain || inner.op > SpvOpNot)
		reject("%s cannot make a constant", name_or_number("Op", inner.op));
	spirv.at = &inner;
	value = operation_translate();
	spirv.at = outer;
	return value;
}

static LLVMValueRef function_pointer(const struct operation *operation)
{
	definition_of(operand_word(0), SpvOpFunction);
	return operand_value(0);
}

static bool is_taken(const char *name)
{
	return LLVMGetNamedFunction(ir.module, name) || LLVMGetNamedGlobal(ir.module, name);
}

static SpvLinkageType linkage_of(uint32_t id, const char **name)
{
	const struct instruction *linkage = decoration_of(id, SpvDecorationLinkageAttributes);

	*name = linkage ? string_in(linkage, 2) : "";
	return linkage ? word_in(linkage, 3 + strlen(*name) / 4) : SpvLinkageTypeMax;
}

const char *global_import_name(uint32_t id)
{
	const char *name;

	return linkage_of(id, &name) == SpvLinkageTypeImport ? name : NULL;
}

/* A function that is exported under the name of a kernel is reached through that kernel. */
void global_link(LLVMValueRef global, uint32_t id)
{
	const char *name;
	SpvLinkageType kind = linkage_of(id, &name);

	if (kind == SpvLinkageTypeImport) {
		ir_rename(global, name);
	} else if (!*name || is_taken(name) || starts_with(name, "llvm.")) {
		LLVMSetLinkage(global, LLVMInternalLinkage);
		/* The suffix keeps the name free for a builtin or an import. */
		if (id_of(id)->name && !starts_with(id_of(id)->name, "llvm"))
			ir_rename(global, text_of("%s.%u", id_of(id)->name, id));
	} else {
		ir_rename(global, name);
		/* DPC++ exports a vtable, and all that it reaches, from each image that uses it. */
		if (kind == SpvLinkageTypeLinkOnceODR ||
		    (spirv.has_function_pointers && starts_with(name, "_Z")))
			LLVMSetLinkage(global, LLVMWeakODRLinkage);
	}
}

static LLVMValueRef global_variable(LLVMTypeRef type)
{
	unsigned int space = LLVMGetPointerAddressSpace(result_type());
	LLVMValueRef variable = LLVMAddGlobalInAddressSpace(ir.module, type, "", space);
	uint32_t id = spirv.at->result;

	global_link(variable, id);
	LLVMSetAlignment(variable, alignment_of(id, type));
	if (space == SPACE_LOCAL) {
		LLVMSetInitializer(variable, LLVMGetUndef(type));
		return variable;
	}
	if (space == SPACE_CONSTANT ||
	    (decoration_of(id, SpvDecorationConstant) && spirv.at->count > 1))
		LLVMSetGlobalConstant(variable, true);
	if (spirv.at->count > 1)
		list_add(&spirv.variables, spirv.at);
	else if (!global_import_name(id))
		LLVMSetInitializer(variable, LLVMConstNull(type));
	return variable;
}

static LLVMValueRef variable(const struct operation *operation)
{
	const struct instruction *builtin = decoration_of(spirv.at->result, SpvDecorationBuiltIn);
	LLVMTypeRef type = type_sized(type_pointee(spirv.at->type));
	LLVMValueRef address;

	if (builtin)
		return builtin_variable(word_in(builtin, 2), type);
	if (!spirv.at->function)
		return global_variable(type);
	address = ir_variable(type);
	LLVMSetAlignment(address, alignment_of(spirv.at->result, type));
	if (spirv.at->count > 1)
		ir_store(operand_as(1, type), address, LLVMGetAlignment(address));
	return address;
}

/* These come last, since they may hold the addresses of each other. */
void global_initialize_variables(void)
{
	for (size_t i = 0; i < spirv.variables.count; i++) {
		LLVMValueRef global, value;

		spirv.at = spirv.variables.items[i];
		global = value_of(spirv.at->result);
		value = operand_as(1, LLVMGlobalGetValueType(global));
		if (!LLVMIsAConstant(value))
			reject("its initializer is not constant");
		LLVMSetInitializer(global, value);
	}
}

const struct operation global_operations[] = {
	{ SpvOpConstant, number },
	{ SpvOpConstantFalse, boolean, false },
	{ SpvOpConstantFunctionPointerINTEL, function_pointer },
	{ SpvOpConstantNull, null },
	{ SpvOpConstantTrue, boolean, true },
	{ SpvOpFunction, function_declare },
	{ SpvOpSpecConstant, number },
	{ SpvOpSpecConstantFalse, boolean, false },
	{ SpvOpSpecConstantOp, expression },
	{ SpvOpSpecConstantTrue, boolean, true },
	{ SpvOpUndef, undefined },
	{ SpvOpVariable, variable },
	{},
};
