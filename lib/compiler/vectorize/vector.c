// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lanes.h"

#define MASK_BITS_MAX 64

LLVMTypeRef vector_type(const struct lanes *lanes, LLVMTypeRef type)
{
	return LLVMVectorType(ir_element(type), lanes->count * ir_element_count(type));
}

LLVMValueRef vector_shuffle(LLVMValueRef a, LLVMValueRef b, const int *indices, unsigned int count)
{
	LLVMValueRef *order = allocate(count, sizeof(LLVMValueRef));

	for (unsigned int i = 0; i < count; i++)
		order[i] = indices[i] < 0 ? LLVMGetPoison(ir.i32) : ir_i32(indices[i]);
	return LLVMBuildShuffleVector(ir.builder, a, b ?: LLVMGetPoison(LLVMTypeOf(a)),
				      LLVMConstVector(order, count), "");
}

LLVMValueRef vector_splat(const struct lanes *lanes, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);
	unsigned int size = ir_element_count(type), count = size * lanes->count;
	int *indices;

	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return ir_splat(value, count);
	indices = allocate(count, sizeof(*indices));
	for (unsigned int i = 0; i < count; i++)
		indices[i] = i % size;
	return vector_shuffle(value, NULL, indices, count);
}

LLVMValueRef vector_steps(const struct lanes *lanes, LLVMTypeRef type, int64_t stride)
{
	LLVMValueRef *steps = allocate(lanes->count, sizeof(LLVMValueRef));

	for (unsigned int i = 0; i < lanes->count; i++)
		steps[i] = ir_int(type, i * stride);
	return LLVMConstVector(steps, lanes->count);
}

LLVMValueRef vector_slice(LLVMValueRef vector, unsigned int first, unsigned int count)
{
	int *indices = allocate(count, sizeof(*indices));

	for (unsigned int i = 0; i < count; i++)
		indices[i] =
			first + i < LLVMGetVectorSize(LLVMTypeOf(vector)) ? (int)(first + i) : -1;
	return vector_shuffle(vector, NULL, indices, count);
}

/* The @vectors, which are overwritten, have one type. */
LLVMValueRef vector_concatenate(LLVMValueRef *vectors, unsigned int count)
{
	for (; count > 1; count = (count + 1) / 2) {
		unsigned int size = 2 * LLVMGetVectorSize(LLVMTypeOf(vectors[0]));
		int *indices = allocate(size, sizeof(*indices));

		for (unsigned int i = 0; i < size; i++)
			indices[i] = i;
		for (unsigned int i = 0; i < count; i += 2)
			vectors[i / 2] =
				vector_shuffle(vectors[i], i + 1 < count ? vectors[i + 1] : NULL,
					       indices, size);
	}
	return vectors[0];
}

LLVMValueRef vector_component(const struct lanes *lanes, LLVMValueRef vector, unsigned int index)
{
	unsigned int size = LLVMGetVectorSize(LLVMTypeOf(vector)) / lanes->count;
	int *indices = allocate(lanes->count, sizeof(*indices));

	for (unsigned int i = 0; i < lanes->count; i++)
		indices[i] = index < size ? (int)(i * size + index) : -1;
	return vector_shuffle(vector, NULL, indices, lanes->count);
}

LLVMValueRef vector_stretch(LLVMValueRef vector, unsigned int times)
{
	unsigned int count = LLVMGetVectorSize(LLVMTypeOf(vector)) * times;
	int *indices = allocate(count, sizeof(*indices));

	for (unsigned int i = 0; i < count; i++)
		indices[i] = i / times;
	return times == 1 ? vector : vector_shuffle(vector, NULL, indices, count);
}

LLVMValueRef vector_blend(LLVMValueRef mask, LLVMValueRef on, LLVMValueRef off)
{
	unsigned int size = LLVMGetVectorSize(LLVMTypeOf(on)) / LLVMGetVectorSize(LLVMTypeOf(mask));

	if (mask_is_full(mask))
		return on;
	return LLVMBuildSelect(ir.builder, vector_stretch(mask, size), on, off, "");
}

LLVMValueRef vector_call_masked(const char *name, LLVMTypeRef type, LLVMValueRef address,
				LLVMValueRef mask, LLVMValueRef stored)
{
	LLVMTypeRef overloads[] = { type, LLVMTypeOf(address) };
	LLVMValueRef function = ir_intrinsic(name, overloads, 2);

	if (stored)
		return ir_call(function, VALUES(stored, address, mask));
	return ir_call(function, VALUES(address, mask, LLVMConstNull(type)));
}

static LLVMValueRef half_of(LLVMValueRef vector, unsigned int which)
{
	unsigned int count = LLVMGetVectorSize(LLVMTypeOf(vector)) / 2;

	return vector_slice(vector, which * count, count);
}

/* The code generator cannot take a mask that is longer than a mask register. */
LLVMValueRef vector_move_masked(LLVMTypeRef element, LLVMValueRef address, LLVMValueRef mask,
				LLVMValueRef stored)
{
	unsigned int count = LLVMGetVectorSize(LLVMTypeOf(mask));
	LLVMValueRef halves[2];

	if (count <= MASK_BITS_MAX)
		return vector_call_masked(stored ? "llvm.masked.store" : "llvm.masked.load",
					  LLVMVectorType(element, count), address, mask, stored);
	for (unsigned int i = 0; i < 2; i++) {
		LLVMValueRef start =
			ir_offset(address, ir_i64(ir_size_of(element) * count / 2 * i));
		LLVMValueRef part = stored ? half_of(stored, i) : NULL;

		halves[i] = vector_move_masked(element, start, half_of(mask, i), part);
	}
	return stored ? NULL : vector_concatenate(halves, 2);
}

LLVMValueRef mask_bits(LLVMValueRef mask)
{
	unsigned int count = LLVMGetVectorSize(LLVMTypeOf(mask));

	return LLVMBuildBitCast(ir.builder, mask, ir_integer_type(count), "");
}

LLVMValueRef mask_any(LLVMValueRef mask)
{
	return LLVMBuildIsNotNull(ir.builder, mask_bits(mask), "");
}

LLVMValueRef mask_all(LLVMValueRef mask)
{
	LLVMValueRef bits;

	if (mask_is_full(mask))
		return ir_int(ir.i1, true);
	bits = mask_bits(mask);
	return LLVMBuildICmp(ir.builder, LLVMIntEQ, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), "");
}

/* An inactive lane of @condition may be poison, which must not get into the mask. */
LLVMValueRef mask_and(LLVMValueRef mask, LLVMValueRef condition)
{
	if (mask_is_full(mask))
		return condition;
	return ir_logical_and(mask, condition);
}

bool mask_is_full(LLVMValueRef mask)
{
	return mask == LLVMConstAllOnes(LLVMTypeOf(mask));
}
