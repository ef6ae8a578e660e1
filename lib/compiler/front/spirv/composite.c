// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Vectors, arrays and structs as values. */
#include "module.h"

#define UNDEFINED_COMPONENT UINT32_MAX

static LLVMValueRef member_of(LLVMValueRef whole, uint32_t index)
{
	type_member(LLVMTypeOf(whole), index);
	if (ir_is_kind(LLVMTypeOf(whole), LLVMVectorTypeKind))
		return LLVMBuildExtractElement(ir.builder, whole, ir_i32(index), "");
	return LLVMBuildExtractValue(ir.builder, whole, index, "");
}

static LLVMValueRef with_member(LLVMValueRef whole, uint32_t index, LLVMValueRef member)
{
	member = value_as(member, type_member(LLVMTypeOf(whole), index));
	if (ir_is_kind(LLVMTypeOf(whole), LLVMVectorTypeKind))
		return LLVMBuildInsertElement(ir.builder, whole, member, ir_i32(index), "");
	return LLVMBuildInsertValue(ir.builder, whole, member, index, "");
}

LLVMValueRef composite_splat(LLVMValueRef scalar, LLVMTypeRef type)
{
	LLVMValueRef first = with_member(LLVMGetPoison(type), 0, scalar);

	return LLVMBuildShuffleVector(ir.builder, first, LLVMGetPoison(type),
				      LLVMConstNull(ir_with_element(type, ir.i32)), "");
}

static LLVMValueRef constant_of(LLVMTypeRef type, LLVMValueRef *members, size_t count)
{
	if (ir_is_kind(type, LLVMStructTypeKind))
		return LLVMConstNamedStruct(type, members, count);
	if (ir_is_kind(type, LLVMArrayTypeKind))
		return LLVMConstArray2(LLVMGetElementType(type), members, count);
	return LLVMConstVector(members, count);
}

/* A vector may be made of shorter ones. */
static struct value_list members_given(LLVMTypeRef type)
{
	struct value_list members = {};

	for (unsigned int i = 0; i < spirv.at->count; i++) {
		LLVMValueRef part = operand_value(i);
		unsigned int count = ir_element_count(LLVMTypeOf(part));

		if (count == 1 || !ir_is_kind(type, LLVMVectorTypeKind))
			list_add(&members, part);
		else
			for (unsigned int j = 0; j < count; j++)
				list_add(&members, member_of(part, j));
	}
	return members;
}

static LLVMValueRef construct(const struct operation *operation)
{
	LLVMTypeRef type = result_type();
	struct value_list members = members_given(type);
	bool constant = true;
	LLVMValueRef whole;

	if (members.count != type_member_count(type))
		reject("it has %zu members in place of %lu", members.count,
		       type_member_count(type));
	for (size_t i = 0; i < members.count; i++) {
		members.items[i] = value_as(members.items[i], type_member(type, i));
		constant &= !!LLVMIsAConstant(members.items[i]);
	}
	if (constant)
		return constant_of(type, members.items, members.count);
	whole = LLVMGetPoison(type);
	for (size_t i = 0; i < members.count; i++)
		whole = with_member(whole, i, members.items[i]);
	return whole;
}

static LLVMValueRef extract(const struct operation *operation)
{
	LLVMValueRef value = operand_value(0);

	for (unsigned int i = 1; i < spirv.at->count; i++)
		value = member_of(value, operand_word(i));
	return value;
}

static LLVMValueRef insert_at(LLVMValueRef whole, unsigned int operand)
{
	uint32_t index = operand_word(operand);

	if (operand + 1 == spirv.at->count)
		return with_member(whole, index, operand_value(0));
	return with_member(whole, index, insert_at(member_of(whole, index), operand + 1));
}

static LLVMValueRef insert(const struct operation *operation)
{
	return insert_at(operand_value(1), 2);
}

static LLVMValueRef operand_vector(unsigned int index)
{
	LLVMValueRef vector = operand_in(index, CLASS_NUMBER);

	type_member_count(LLVMTypeOf(vector));
	return vector;
}

static LLVMValueRef extract_dynamic(const struct operation *operation)
{
	LLVMValueRef vector = operand_vector(0);

	return LLVMBuildExtractElement(ir.builder, vector, operand_scalar(1, CLASS_INTEGER), "");
}

static LLVMValueRef insert_dynamic(const struct operation *operation)
{
	LLVMValueRef vector = operand_vector(0);
	LLVMValueRef element = operand_as(1, ir_element(LLVMTypeOf(vector)));

	return LLVMBuildInsertElement(ir.builder, vector, element, operand_scalar(2, CLASS_INTEGER),
				      "");
}

/* The two vectors may differ in length. LLVM makes a shuffle of the moves again. */
static LLVMValueRef shuffle(const struct operation *operation)
{
	LLVMValueRef first = operand_vector(0), second = operand_vector(1);
	unsigned int length = ir_element_count(LLVMTypeOf(first));
	LLVMValueRef result = LLVMGetUndef(type_in(result_type(), CLASS_NUMBER));

	for (unsigned int i = 2; i < spirv.at->count; i++) {
		uint32_t index = operand_word(i);

		if (index != UNDEFINED_COMPONENT)
			result = with_member(result, i - 2,
					     index < length ? member_of(first, index) :
							      member_of(second, index - length));
	}
	return result;
}

static LLVMValueRef copy(const struct operation *operation)
{
	return operand_value(0);
}

static LLVMValueRef choose(const struct operation *operation)
{
	LLVMTypeRef type = result_type();
	LLVMValueRef condition = operand_value(0), chosen = operand_as(1, type);

	if (LLVMTypeOf(condition) != ir.i1)
		value_as(condition, ir_with_element(type, ir.i1));
	return LLVMBuildSelect(ir.builder, condition, chosen, operand_as(2, type), "");
}

/* LLVM's back end passes on the integers of OpenCL C's any(), which tests their top bits. */
static LLVMValueRef fold_bools(const struct operation *operation)
{
	LLVMValueRef vector = operand_in(0, CLASS_INTEGER), result;

	if (ir_element(LLVMTypeOf(vector)) != ir.i1)
		vector = LLVMBuildICmp(ir.builder, LLVMIntSLT, vector,
				       LLVMConstNull(LLVMTypeOf(vector)), "");
	result = ir_element_count(LLVMTypeOf(vector)) > 1 ? member_of(vector, 0) : vector;
	for (unsigned int i = 1; i < ir_element_count(LLVMTypeOf(vector)); i++)
		result = LLVMBuildBinOp(ir.builder, operation->code, result, member_of(vector, i),
					"");
	return result;
}

const struct operation composite_operations[] = {
	{ SpvOpAll, fold_bools, LLVMAnd },
	{ SpvOpAny, fold_bools, LLVMOr },
	{ SpvOpCompositeConstruct, construct },
	{ SpvOpCompositeExtract, extract },
	{ SpvOpCompositeInsert, insert },
	{ SpvOpConstantComposite, construct },
	{ SpvOpCopyLogical, copy },
	{ SpvOpCopyObject, copy },
	{ SpvOpExpectKHR, copy },
	{ SpvOpSelect, choose },
	{ SpvOpSpecConstantComposite, construct },
	{ SpvOpVectorExtractDynamic, extract_dynamic },
	{ SpvOpVectorInsertDynamic, insert_dynamic },
	{ SpvOpVectorShuffle, shuffle },
	{},
};
