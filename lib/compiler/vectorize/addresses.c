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

/* Vector code can reach the operands of an instruction only in the block that has it. */
static bool is_here(const struct lanes *lanes, LLVMValueRef value)
{
	return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == lanes->source->block;
}

/* The sum that @address is indexed with, if that has the same value in 64 bits. Otherwise NULL. */
static LLVMValueRef signed_sum_in(const struct lanes *lanes, LLVMValueRef address)
{
	LLVMValueRef index, sum;

	if (!is_here(lanes, address) || !LLVMIsAGetElementPtrInst(address) ||
	    LLVMGetNumOperands(address) != 2 ||
	    !shape_is_uniform(lanes->shapes, LLVMGetOperand(address, 0)))
		return NULL;
	index = LLVMGetOperand(address, 1);
	if (!is_here(lanes, index) ||
	    !(LLVMIsASExtInst(index) || (LLVMIsAZExtInst(index) && LLVMGetNNeg(index))))
		return NULL;
	sum = LLVMGetOperand(index, 0);
	return is_here(lanes, sum) && LLVMGetInstructionOpcode(sum) == LLVMAdd && LLVMGetNSW(sum) ?
		       sum :
		       NULL;
}

/*
 * In "a[row + i]", where all lanes share i, this adds i to the base. The lanes' own indices are
 * then the same in each iteration, and are taken out of their vector only once.
 */
static LLVMValueRef with_shared_term_in_base(const struct lanes *lanes, LLVMValueRef access)
{
	LLVMValueRef address = ir_address(access), sum = signed_sum_in(lanes, address), base, index;
	LLVMTypeRef element;
	bool is_second;

	/* A load with a window seldom gets here, but would pay for the extraction each time. */
	if (!sum || window_of(lanes->shapes, access, lanes->target).index)
		return form_vector(lanes, address);
	is_second = shape_is_uniform(lanes->shapes, LLVMGetOperand(sum, 1));
	if (!shape_is_uniform(lanes->shapes, LLVMGetOperand(sum, is_second)))
		return form_vector(lanes, address);
	element = LLVMGetGEPSourceElementType(address);
	index = form_wide_base(lanes, LLVMGetOperand(sum, is_second));
	base = LLVMBuildGEP2(ir.builder, element, form_base(lanes, LLVMGetOperand(address, 0)),
			     &index, 1, "");
	index = LLVMBuildSExt(ir.builder, form_vector(lanes, LLVMGetOperand(sum, !is_second)),
			      vector_type(lanes, ir.i64), "");
	return LLVMBuildGEP2(ir.builder, element, base, &index, 1, "");
}

LLVMValueRef *addresses_of_lanes(const struct lanes *lanes, LLVMValueRef access, LLVMTypeRef type)
{
	LLVMValueRef *addresses = allocate(lanes->count, sizeof(LLVMValueRef));
	LLVMValueRef vector = with_shared_term_in_base(lanes, access), index, spare;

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
