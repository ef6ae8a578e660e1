// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Puts the lanes' addresses in the form that the processor needs. Where they are a base plus an
 * index, only the index is worked on. It is narrower, and the processor's addressing modes do the
 * rest for nothing.
 */
#include "lanes.h"

#define PAGE_BYTES 4096

/* The operand of a getelementptr or an extension that is its only vector, or -1. */
static int varying_operand(LLVMValueRef value)
{
	int found = -1, count = 0;

	if (!LLVMIsAGetElementPtrInst(value) && !LLVMIsASExtInst(value) && !LLVMIsAZExtInst(value))
		return -1;
	for (int i = 0; i < LLVMGetNumOperands(value); i++) {
		if (ir_is_kind(LLVMTypeOf(LLVMGetOperand(value, i)), LLVMVectorTypeKind)) {
			found = i;
			count++;
		}
	}
	return count == 1 ? found : -1;
}

static LLVMValueRef index_in(LLVMValueRef vector)
{
	while (varying_operand(vector) >= 0)
		vector = LLVMGetOperand(vector, varying_operand(vector));
	return vector;
}

/* Builds what @vector has in a lane where index_in() has @index. */
static LLVMValueRef with_index(LLVMValueRef vector, LLVMValueRef index)
{
	int varying = varying_operand(vector), count;
	LLVMValueRef *operands;

	if (varying < 0)
		return index;
	count = LLVMGetNumOperands(vector);
	operands = allocate(count, sizeof(LLVMValueRef));
	for (int i = 0; i < count; i++)
		operands[i] = LLVMGetOperand(vector, i);
	operands[varying] = with_index(operands[varying], index);
	if (!LLVMIsAGetElementPtrInst(vector))
		return LLVMBuildCast(ir.builder, LLVMGetInstructionOpcode(vector), operands[0],
				     ir_element(LLVMTypeOf(vector)), "");
	return LLVMBuildGEP2(ir.builder, LLVMGetGEPSourceElementType(vector), operands[0],
			     operands + 1, count - 1, "");
}

LLVMValueRef *addresses_of_lanes(const struct lanes *lanes, LLVMValueRef access, LLVMTypeRef type)
{
	LLVMValueRef *addresses = allocate(lanes->count, sizeof(LLVMValueRef));
	LLVMValueRef vector = form_vector(lanes, ir_address(access)), index, spare;

	/* Inactive lanes get the address of a dummy variable, so that no lane needs a branch. */
	if (!mask_is_full(lanes->mask)) {
		spare = LLVMBuildPointerCast(ir.builder, ir_variable(type),
					     LLVMTypeOf(ir_address(access)), "");
		vector = vector_blend(lanes->mask, vector, vector_splat(lanes, spare));
	}
	index = index_in(vector);
	for (unsigned int i = 0; i < lanes->count; i++)
		addresses[i] = with_index(vector, LLVMBuildExtractElement(ir.builder, index,
									  ir_i64(i), ""));
	return addresses;
}

/*
 * A gather takes signed indices, so an unsigned one would be widened to 64 bits, and need two
 * gathers. This moves the base to the middle of the indices' range instead.
 */
LLVMValueRef addresses_for_gather(const struct lanes *lanes, LLVMValueRef access)
{
	LLVMValueRef vector = form_vector(lanes, ir_address(access)), wide, index, middle;
	LLVMTypeRef element;

	if (!LLVMIsAGetElementPtrInst(vector) || varying_operand(vector) != 1 ||
	    LLVMGetNumOperands(vector) != 2)
		return vector;
	wide = LLVMGetOperand(vector, 1);
	if (!LLVMIsAZExtInst(wide) || ir_element(LLVMTypeOf(LLVMGetOperand(wide, 0))) != ir.i32)
		return vector;
	element = LLVMGetGEPSourceElementType(vector);
	index = LLVMGetOperand(wide, 0);
	index = LLVMBuildXor(ir.builder, index, ir_int(LLVMTypeOf(index), INT32_MIN), "");
	index = LLVMBuildSExt(ir.builder, index, LLVMTypeOf(wide), "");
	middle = ir_offset(LLVMGetOperand(vector, 0), ir_i64(ir_size_of(element) << 31));
	return LLVMBuildGEP2(ir.builder, element, middle, &index, 1, "");
}

LLVMValueRef address_room_in_page(LLVMValueRef address)
{
	LLVMValueRef offset = LLVMBuildPtrToInt(ir.builder, address, ir.i64, "");

	offset = LLVMBuildAnd(ir.builder, offset, ir_i64(PAGE_BYTES - 1), "");
	return LLVMBuildSub(ir.builder, ir_i64(PAGE_BYTES), offset, "");
}

LLVMValueRef address_stays_in_page(LLVMValueRef address, uint64_t bytes)
{
	return LLVMBuildICmp(ir.builder, LLVMIntUGE, address_room_in_page(address), ir_i64(bytes),
			     "");
}
