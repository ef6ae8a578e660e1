// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Functions, calls and control flow. Each block of the module stays one block. */
#include <string.h>

#include "module.h"
#include "resolve/unsupported.h"
#include "resolve/sets.h"

/* Whether the instruction needs no code at its place in the function. */
static bool needs_no_code(SpvOp op)
{
	return op == SpvOpLine || op == SpvOpNoLine || op == SpvOpNop ||
	       op == SpvOpFunctionParameter;
}

struct instruction_list function_parameters(const struct instruction *function)
{
	struct instruction_list parameters = {};

	for (const struct instruction *next = function + 1; needs_no_code(next->op); next++)
		if (next->op == SpvOpFunctionParameter)
			list_add(&parameters, next);
	return parameters;
}

static void describe_parameter(LLVMValueRef function, unsigned int index,
			       const struct instruction *parameter)
{
	uint32_t id = parameter->result;
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(function, index));

	if (type != type_of(parameter->type))
		reject("parameter %u does not have the type that the function's type gives", index);
	if (!ir_is_kind(type, LLVMPointerTypeKind))
		return;
	if (is_decorated(id, SpvDecorationFuncParamAttr, SpvFunctionParameterAttributeByVal)) {
		type = type_sized(type_pointee(parameter->type));
		ir_set_byval(function, index, type, alignment_of(id, type));
	} else if (is_decorated(id, SpvDecorationFuncParamAttr,
				SpvFunctionParameterAttributeNoAlias) ||
		   decoration_of(id, SpvDecorationRestrict)) {
		ir_add_attribute(function, index + 1, "noalias", 0);
	}
}

/* An import may name a builtin that has been called already. */
static LLVMValueRef find_import(LLVMTypeRef type)
{
	const char *name = global_import_name(spirv.at->result);
	LLVMValueRef function = name ? LLVMGetNamedFunction(ir.module, name) : NULL;

	if (function && LLVMGlobalGetValueType(function) != type)
		reject("'%s' is imported with the wrong type", name);
	return function;
}

/* Producers that do not optimize put DontInline on everything, so function control is ignored. */
LLVMValueRef function_declare(const struct operation *operation)
{
	struct instruction_list parameters = function_parameters(spirv.at);
	LLVMValueRef function;
	LLVMTypeRef type;

	definition_of(operand_word(1), SpvOpTypeFunction);
	type = type_of(operand_word(1));
	if (parameters.count != LLVMCountParamTypes(type))
		reject("it has %zu parameters in place of %u", parameters.count,
		       LLVMCountParamTypes(type));
	function = find_import(type);
	if (function)
		return function;
	function = LLVMAddFunction(ir.module, "", type);
	global_link(function, spirv.at->result);
	if (starts_with(ir_name(function), "llvm."))
		return function;
	LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	LLVMAddTargetDependentFunctionAttr(function, SETS_UNCHECKED, "");
	for (size_t i = 0; i < parameters.count; i++)
		describe_parameter(function, i, parameters.items[i]);
	return function;
}

LLVMValueRef function_call(LLVMValueRef function, const struct value_list *args)
{
	if (args->count != LLVMCountParams(function))
		reject("the call has %zu arguments in place of %u", args->count,
		       LLVMCountParams(function));
	for (size_t i = 0; i < args->count; i++)
		args->items[i] = value_as(args->items[i], LLVMTypeOf(LLVMGetParam(function, i)));
	return ir_call_by_value(function, args);
}

static struct value_list call_arguments(void)
{
	struct value_list args = {};

	for (unsigned int i = 1; i < spirv.at->count; i++)
		list_add(&args, operand_value(i));
	return args;
}

static LLVMValueRef call(const struct operation *operation)
{
	struct value_list args = call_arguments();

	definition_of(operand_word(0), SpvOpFunction);
	return function_call(operand_value(0), &args);
}

static LLVMValueRef call_pointer(const struct operation *operation)
{
	struct value_list args = call_arguments();
	LLVMTypeRef result = result_type();

	if (result != ir.none)
		type_sized(result);
	return ir_call_pointer(result, operand_as(0, ir.pointer), &args);
}

static LLVMBasicBlockRef block_of(uint32_t id)
{
	const struct instruction *label = definition_of(id, SpvOpLabel);

	if (!label->function || label->function != spirv.at->function)
		reject("label %u belongs to another function", id);
	return LLVMValueAsBasicBlock(id_of(id)->value);
}

static LLVMValueRef branch(const struct operation *operation)
{
	return LLVMBuildBr(ir.builder, block_of(operand_word(0)));
}

static LLVMValueRef branch_conditional(const struct operation *operation)
{
	return LLVMBuildCondBr(ir.builder, operand_as(0, ir.i1), block_of(operand_word(1)),
			       block_of(operand_word(2)));
}

static LLVMValueRef select_case(const struct operation *operation)
{
	LLVMValueRef selector = operand_scalar(0, CLASS_INTEGER);
	unsigned int words = type_bits(LLVMTypeOf(selector)) > 32 ? 2 : 1;
	LLVMValueRef choice = LLVMBuildSwitch(ir.builder, selector, block_of(operand_word(1)), 0);

	for (unsigned int i = 2; i < spirv.at->count; i += words + 1) {
		uint64_t value =
			operand_word(i) | (words > 1 ? (uint64_t)operand_word(i + 1) << 32 : 0);

		LLVMAddCase(choice, ir_int(LLVMTypeOf(selector), value),
			    block_of(operand_word(i + words)));
	}
	return choice;
}

static LLVMValueRef leave(const struct operation *operation)
{
	LLVMTypeRef type = ir_return_type(ir_current_function());

	if (operation->op == SpvOpReturn)
		return LLVMBuildRetVoid(ir.builder);
	return LLVMBuildRet(ir.builder, operand_as(0, type));
}

static LLVMValueRef unreachable(const struct operation *operation)
{
	return LLVMBuildUnreachable(ir.builder);
}

static LLVMValueRef phi(const struct operation *operation)
{
	return LLVMBuildPhi(ir.builder, type_sized(result_type()), "");
}

/* LLVM wants a value for each edge, and SPIR-V gives one for each parent. */
static void complete_phi(void)
{
	LLVMValueRef node = id_of(spirv.at->result)->value;
	struct map parents = {};

	for (unsigned int i = 0; i < spirv.at->count; i += 2) {
		LLVMBasicBlockRef parent = block_of(operand_word(i + 1));
		LLVMValueRef end = LLVMGetBasicBlockTerminator(parent), value = operand_value(i);

		if (!map_add(&parents, parent))
			continue;
		ir_before(end);
		value = value_as(value, LLVMTypeOf(node));
		for (unsigned int j = 0; j < LLVMGetNumSuccessors(end); j++)
			if (LLVMGetSuccessor(end, j) == LLVMGetInstructionParent(node))
				ir_add_incoming(node, value, parent);
	}
}

static void translate_blocks(const struct instruction *first)
{
	bool open = false;

	for (spirv.at = first;; spirv.at++) {
		line_note();
		if (spirv.at->op == SpvOpLabel || spirv.at->op == SpvOpFunctionEnd) {
			if (open)
				reject("the block before it has no end");
			if (spirv.at->op == SpvOpFunctionEnd)
				return;
			ir_at_end(block_of(spirv.at->result));
		} else if (needs_no_code(spirv.at->op)) {
			continue;
		} else if (open || spirv.at->op == SpvOpExtInst) {
			instruction_translate(spirv.at);
		} else {
			reject("it lies outside any block");
		}
		open = LLVMGetInsertBlock(ir.builder) != spirv.prologue &&
		       !LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(ir.builder));
	}
}

static void add_blocks(LLVMValueRef function, const struct instruction *first)
{
	for (const struct instruction *i = first; i->op != SpvOpFunctionEnd; i++) {
		if (i->op != SpvOpLabel)
			continue;
		if (spirv.prologue == spirv.scratch) {
			if (global_import_name(first->result))
				reject("it is imported, but has a body");
			spirv.prologue = ir_add_block(function);
		}
		id_of(i->result)->value = LLVMBasicBlockAsValue(ir_add_block(function));
	}
}

static void translate_body(const struct instruction *first)
{
	struct instruction_list parameters = function_parameters(first);
	LLVMValueRef function;

	spirv.at = first;
	function = value_of(first->result);
	add_blocks(function, first);
	if (spirv.prologue == spirv.scratch) {
		if (!global_import_name(first->result))
			reject("it has no body, and is not imported");
		return;
	}
	for (size_t i = 0; i < parameters.count; i++)
		value_define(parameters.items[i]->result, LLVMGetParam(function, i));
	ir_at_end(spirv.prologue);
	translate_blocks(first + 1);
	for (spirv.at = first; spirv.at->op != SpvOpFunctionEnd; spirv.at++)
		if (spirv.at->op == SpvOpPhi)
			complete_phi();
	ir_at_end(spirv.prologue);
	LLVMBuildBr(ir.builder, LLVMGetNextBasicBlock(spirv.prologue));
	line_end_function(function);
	spirv.prologue = spirv.scratch;
	ir_at_end(spirv.scratch);
}

/*
 * Replaces a function whose translation has failed for a missing capability. The stub has
 * UNSUPPORTED_ATTRIBUTE, so that only the kernels which call it fail.
 */
static void replace_with_stub(const struct instruction *first)
{
	LLVMValueRef old = id_of(first->result)->value, function;
	const char *name = text_of("%s", ir_name(old)), *need;

	line_end_function(NULL);
	ir_rename(old, "");
	function = LLVMAddFunction(ir.module, name, LLVMGlobalGetValueType(old));
	LLVMSetLinkage(function, LLVMGetLinkage(old));
	LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	for (unsigned int i = 1; i <= LLVMCountParams(old); i++)
		ir_copy_attributes(function, old, i);
	need = text_of("needs the SPIR-V capability %s, which the device lacks",
		       spirv.missing_capabilities);
	LLVMAddTargetDependentFunctionAttr(function, UNSUPPORTED_ATTRIBUTE, need);
	ir_at_end(ir_add_block(function));
	LLVMBuildUnreachable(ir.builder);
	LLVMReplaceAllUsesWith(old, function);
	LLVMDeleteFunction(old);
	id_of(first->result)->value = function;
	value_forget_owner(old);
	spirv.nesting = 0;
	spirv.prologue = spirv.scratch;
	ir_at_end(spirv.scratch);
}

void function_translate(const struct instruction *first)
{
	jmp_buf recovery;

	spirv.at = first;
	value_of(first->result);
	if (!spirv.missing_capabilities) {
		translate_body(first);
	} else if (!setjmp(recovery)) {
		spirv.recovery = &recovery;
		translate_body(first);
	} else {
		replace_with_stub(first);
	}
	spirv.recovery = NULL;
}

const struct operation control_operations[] = {
	{ SpvOpFunctionCall, call },
	{ SpvOpFunctionPointerCallINTEL, call_pointer },
	{ SpvOpBranch, branch },
	{ SpvOpBranchConditional, branch_conditional },
	{ SpvOpSwitch, select_case },
	{ SpvOpReturn, leave },
	{ SpvOpReturnValue, leave },
	{ SpvOpUnreachable, unreachable },
	{ SpvOpPhi, phi },
	{ SpvOpLoopMerge, translate_nothing },
	{ SpvOpSelectionMerge, translate_nothing },
	{ SpvOpLoopControlINTEL, translate_nothing },
	{ SpvOpAssumeTrueKHR, translate_nothing },
	{},
};
