// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Loads, stores, copies and addresses. */
#include "module.h"

struct access {
	unsigned int alignment;
	bool is_volatile;
};

/* Reads the optional memory operands at @index, and moves past them. */
static struct access access_at(unsigned int *index, unsigned int alignment)
{
	uint32_t mask = *index < spirv.at->count ? operand_word((*index)++) : 0;

	if (mask & SpvMemoryAccessAlignedMask)
		alignment = alignment_given(operand_word((*index)++), alignment);
	*index += !!(mask & SpvMemoryAccessAliasScopeINTELMaskMask) +
		  !!(mask & SpvMemoryAccessNoAliasINTELMaskMask);
	return (struct access){ alignment, mask & SpvMemoryAccessVolatileMask };
}

static LLVMValueRef with_access(LLVMValueRef instruction, unsigned int index)
{
	struct access access = access_at(&index, LLVMGetAlignment(instruction));

	LLVMSetAlignment(instruction, access.alignment);
	if (access.is_volatile || decoration_of(operand_word(0), SpvDecorationVolatile))
		LLVMSetVolatile(instruction, true);
	return instruction;
}

static LLVMValueRef load(const struct operation *operation)
{
	LLVMTypeRef type = type_sized(result_type());

	return with_access(ir_load(type, operand_scalar(0, CLASS_POINTER), ir_alignment_of(type)),
			   1);
}

static LLVMValueRef store(const struct operation *operation)
{
	LLVMValueRef address = operand_scalar(0, CLASS_POINTER), value = operand_value(1);

	return with_access(ir_store(value, address, ir_alignment_of(LLVMTypeOf(value))), 2);
}

static LLVMValueRef copy(const struct operation *operation)
{
	bool sized = operation->op == SpvOpCopyMemorySized;
	LLVMValueRef to = operand_scalar(0, CLASS_POINTER), from = operand_scalar(1, CLASS_POINTER);
	LLVMValueRef size = sized ? operand_size(2) : ir_i64(ir_size_of(operand_pointee(0))), call;
	unsigned int index = 2 + sized;
	struct access target = access_at(&index, 1), source = access_at(&index, 1);

	call = LLVMBuildMemCpy(ir.builder, to, target.alignment, from, source.alignment, size);
	LLVMSetOperand(call, 3, ir_int(ir.i1, target.is_volatile || source.is_volatile));
	return NULL;
}

static LLVMValueRef access_chain(const struct operation *operation)
{
	bool has_element = operation->op == SpvOpPtrAccessChain ||
			   operation->op == SpvOpInBoundsPtrAccessChain;
	LLVMTypeRef base = operand_pointee(0), type = base;
	struct value_list indices = {};

	list_add(&indices, has_element ? operand_scalar(1, CLASS_INTEGER) : ir_i64(0));
	for (unsigned int i = 1 + has_element; i < spirv.at->count; i++) {
		if (ir_is_kind(type, LLVMStructTypeKind)) {
			type = type_member(type, operand_constant(i));
			list_add(&indices, ir_i32(operand_constant(i)));
		} else {
			type_member_count(type);
			type = LLVMGetElementType(type);
			list_add(&indices, operand_scalar(i, CLASS_INTEGER));
		}
	}
	return LLVMBuildGEPWithNoWrapFlags(ir.builder, base, operand_value(0), indices.items,
					   indices.count, "", operation->code);
}

static LLVMValueRef difference(const struct operation *operation)
{
	LLVMTypeRef pointee = operand_pointee(0);
	LLVMValueRef first = operand_value(0);
	LLVMValueRef count =
		LLVMBuildPtrDiff2(ir.builder, pointee, first, operand_as(1, LLVMTypeOf(first)), "");

	return LLVMBuildIntCast2(ir.builder, count, type_scalar_in(result_type(), CLASS_INTEGER),
				 true, "");
}

static LLVMValueRef size_of(const struct operation *operation)
{
	return ir_int(type_scalar_in(result_type(), CLASS_INTEGER), ir_size_of(operand_pointee(0)));
}

const struct operation memory_operations[] = {
	{ SpvOpLoad, load },
	{ SpvOpStore, store },
	{ SpvOpCopyMemory, copy },
	{ SpvOpCopyMemorySized, copy },
	{ SpvOpAccessChain, access_chain },
	{ SpvOpInBoundsAccessChain, access_chain, LLVMGEPFlagInBounds },
	{ SpvOpPtrAccessChain, access_chain },
	{ SpvOpInBoundsPtrAccessChain, access_chain, LLVMGEPFlagInBounds },
	{ SpvOpPtrDiff, difference },
	{ SpvOpSizeOf, size_of },
	{ SpvOpLifetimeStart, translate_nothing },
	{ SpvOpLifetimeStop, translate_nothing },
	{},
};
