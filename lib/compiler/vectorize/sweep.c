// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * In an interleaved private array, one vector holds the same element of all lanes. If the array is
 * short, a sweep over all those vectors, under masks, is faster than a gather or a scatter.
 */
#include "lanes.h"

/* A sweep over an array of this many words takes about as long as a gather of 16 lanes. */
#define WORDS_MAX 16

/* Puts in @variable the one that @pointer points into. Returns false if it may be another. */
static bool find_variable(LLVMValueRef pointer, LLVMValueRef *variable, struct map *seen)
{
	if (LLVMIsAAllocaInst(pointer)) {
		*variable = *variable ?: pointer;
		return *variable == pointer;
	}
	if (!map_add(seen, pointer))
		return true;
	if (!LLVMIsAGetElementPtrInst(pointer) && !LLVMIsAPHINode(pointer) &&
	    !LLVMIsASelectInst(pointer))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(pointer); i++)
		if (ir_is_pointer(LLVMGetOperand(pointer, i)) &&
		    !find_variable(LLVMGetOperand(pointer, i), variable, seen))
			return false;
	return true;
}

/* Returns the short, interleaved array whose elements the lanes of @access pick, or NULL. */
static LLVMValueRef variable_of(const struct lanes *lanes, LLVMValueRef access)
{
	LLVMValueRef variable = NULL;
	uint64_t size, count;

	if (!lanes->takes_shortcuts || !ir_is_plain_access(access) ||
	    shape_of(lanes->shapes, ir_address(access)).kind != SHAPE_VARYING ||
	    !find_variable(ir_address(access), &variable, &(struct map){}) || !variable)
		return NULL;
	size = ir_access_size(access);
	count = ir_size_of(LLVMGetAllocatedType(variable)) / lanes->private_copies / size;
	/* With one element, the array may have been left as it was. */
	if (count < 2 || shape_of(lanes->shapes, variable).stride != size)
		return NULL;
	/* A vector has no room for padding between its lanes, such as a float3 has in memory. */
	if (ir_bits_of(ir_access_type(access)) != 8 * size)
		return NULL;
	return count * larger(size, sizeof(uint32_t)) <= WORDS_MAX * sizeof(uint32_t) ? variable :
											NULL;
}

/*
 * Builds the bytes from the start of its array to @pointer. Interleaving has left only offsets in
 * bytes. LLVM could find the same from a difference of pointers, but miscompiles that for vectors.
 */
static LLVMValueRef offset_of(LLVMValueRef pointer, struct map *offsets)
{
	LLVMValueRef offset = map_get(offsets, pointer), a, b;

	if (offset || LLVMIsAAllocaInst(pointer))
		return offset ?: ir_i32(0);
	if (LLVMIsAPHINode(pointer)) {
		ir_before(pointer);
		offset = LLVMBuildPhi(ir.builder, ir.i32, "");
		map_put(offsets, pointer, offset);
		for (unsigned int i = 0; i < LLVMCountIncoming(pointer); i++)
			ir_add_incoming(offset,
					offset_of(LLVMGetIncomingValue(pointer, i), offsets),
					LLVMGetIncomingBlock(pointer, i));
		return offset;
	}
	if (LLVMIsASelectInst(pointer)) {
		a = offset_of(LLVMGetOperand(pointer, 1), offsets);
		b = offset_of(LLVMGetOperand(pointer, 2), offsets);
		ir_before(pointer);
		offset = LLVMBuildSelect(ir.builder, LLVMGetOperand(pointer, 0), a, b, "");
	} else {
		a = offset_of(LLVMGetOperand(pointer, 0), offsets);
		ir_before(pointer);
		b = LLVMBuildTrunc(ir.builder, LLVMGetOperand(pointer, 1), ir.i32, "");
		offset = LLVMBuildAdd(ir.builder, a, b, "");
	}
	map_put(offsets, pointer, offset);
	return offset;
}

bool sweep_prepare(struct lanes *lanes)
{
	struct value_list all = ir_instructions(lanes->shapes->function);
	struct map offsets = {};

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef access = all.items[i], variable = variable_of(lanes, access), offset;

		if (!variable)
			continue;
		offset = offset_of(ir_address(access), &offsets);
		ir_before(access);
		/* sweep_access() needs the offset, which it can reach only in the same block. */
		LLVMSetOperand(access, !!LLVMIsAStoreInst(access), ir_offset(variable, offset));
		map_add(&lanes->swept, access);
	}
	return lanes->swept.count;
}

LLVMValueRef sweep_access(const struct lanes *lanes, LLVMValueRef access)
{
	LLVMValueRef stored = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : NULL;
	LLVMValueRef variable = LLVMGetOperand(ir_address(access), 0);
	LLVMValueRef offsets = form_vector(lanes, LLVMGetOperand(ir_address(access), 1));
	LLVMTypeRef type = vector_type(lanes, ir_access_type(access));
	LLVMValueRef result = stored ? NULL : LLVMGetPoison(type);
	uint64_t pitch = ir_access_size(access) * lanes->private_copies;

	/* An inactive lane gets an offset that no element has. */
	offsets = vector_blend(lanes->mask, offsets, ir_int(LLVMTypeOf(offsets), -1));
	for (uint64_t at = 0; at < ir_size_of(LLVMGetAllocatedType(variable)); at += pitch) {
		LLVMValueRef address = ir_offset(form_base(lanes, variable), ir_i64(at));
		LLVMValueRef old = ir_load(type, address, 1);
		LLVMValueRef is_picked = LLVMBuildICmp(ir.builder, LLVMIntEQ, offsets,
						       ir_int(LLVMTypeOf(offsets), at), "");

		if (stored)
			ir_store(vector_blend(is_picked, form_vector(lanes, stored), old), address,
				 1);
		else
			result = vector_blend(is_picked, old, result);
	}
	return result;
}
