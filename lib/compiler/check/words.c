// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Wide values go by way of a vector of words, as a sub-group's lanes cannot hold wide integers. */
#include "shadow.h"
#include "words.h"

#define WORD_BITS 64

static LLVMValueRef resized(LLVMValueRef value, unsigned int bits)
{
	return LLVMBuildIntCast2(ir.builder, value, ir_integer_type(bits), false, "");
}

static LLVMValueRef cast(LLVMValueRef value, LLVMTypeRef type)
{
	return LLVMBuildBitCast(ir.builder, value, type, "");
}

struct value_list words_of(LLVMValueRef value)
{
	LLVMTypeRef type = shadow_type(LLVMTypeOf(value)), vector;
	struct value_list words = {};
	unsigned int count;

	if (!type)
		return words;
	if (ir_is_kind(ir_element(LLVMTypeOf(value)), LLVMPointerTypeKind))
		value = LLVMBuildPtrToInt(ir.builder, value, type, "");
	if (!LLVMIsNull(value))
		value = LLVMBuildFreeze(ir.builder, value, "");
	count = howmany(ir_bits_of(type), WORD_BITS);
	if (count == 1 || ir_bits_of(type) % WORD_BITS)
		value = resized(cast(value, ir_integer_type(ir_bits_of(type))), count * WORD_BITS);
	vector = LLVMVectorType(ir.i64, count);
	for (unsigned int i = 0; i < count; i++)
		list_add(&words, count == 1 ?
					 value :
					 LLVMBuildExtractElement(ir.builder, cast(value, vector),
								 ir_i32(i), ""));
	return words;
}

LLVMValueRef words_join(const struct value_list *words, LLVMTypeRef type)
{
	LLVMValueRef value = words->items[0];

	if (words->count > 1) {
		value = LLVMGetPoison(LLVMVectorType(ir.i64, words->count));
		for (size_t i = 0; i < words->count; i++)
			value = LLVMBuildInsertElement(ir.builder, value, words->items[i],
						       ir_i32(i), "");
	}
	if (ir_bits_of(type) % WORD_BITS)
		value = resized(cast(value, ir_integer_type(words->count * WORD_BITS)),
				ir_bits_of(type));
	return cast(value, type);
}
