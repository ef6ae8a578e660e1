// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Types and constants. */
#include "support/ir.h"

uint64_t ir_size_of(LLVMTypeRef type)
{
	return LLVMABISizeOfType(LLVMGetModuleDataLayout(ir.module), type);
}

uint64_t ir_store_size_of(LLVMTypeRef type)
{
	return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(ir.module), type);
}

unsigned int ir_bits_of(LLVMTypeRef type)
{
	return LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(ir.module), type);
}

unsigned int ir_alignment_of(LLVMTypeRef type)
{
	return LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(ir.module), type);
}

bool ir_is_kind(LLVMTypeRef type, LLVMTypeKind kind)
{
	return LLVMGetTypeKind(type) == kind;
}

LLVMTypeRef ir_integer_type(unsigned int bits)
{
	return LLVMIntTypeInContext(ir.context, bits);
}

LLVMTypeRef ir_element(LLVMTypeRef type)
{
	return ir_is_kind(type, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type;
}

unsigned int ir_element_count(LLVMTypeRef type)
{
	return ir_is_kind(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

LLVMTypeRef ir_with_element(LLVMTypeRef type, LLVMTypeRef element)
{
	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return element;
	return LLVMVectorType(element, LLVMGetVectorSize(type));
}

LLVMTypeRef ir_stored_type(LLVMTypeRef type)
{
	LLVMTypeRef element = ir_element(type);

	if (!ir_is_kind(element, LLVMIntegerTypeKind))
		return type;
	return ir_with_element(type, ir_integer_type(8 * ir_size_of(element)));
}

LLVMTypeRef ir_return_type(LLVMValueRef function)
{
	return LLVMGetReturnType(LLVMGlobalGetValueType(function));
}

bool ir_is_pointer(LLVMValueRef value)
{
	return ir_is_kind(LLVMTypeOf(value), LLVMPointerTypeKind);
}

unsigned int ir_address_space(LLVMValueRef pointer)
{
	return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

LLVMValueRef ir_int(LLVMTypeRef type, int64_t value)
{
	unsigned int bits = LLVMGetIntTypeWidth(ir_element(type));
	unsigned int count = ir_element_count(type);
	LLVMValueRef element, *elements;

	if (bits < 64)
		element = LLVMConstInt(ir_element(type), value & ((1ULL << bits) - 1), false);
	else
		element = LLVMConstInt(ir_element(type), value, true);
	if (!ir_is_kind(type, LLVMVectorTypeKind))
		return element;
	elements = allocate(count, sizeof(LLVMValueRef));
	for (unsigned int i = 0; i < count; i++)
		elements[i] = element;
	return LLVMConstVector(elements, count);
}

LLVMValueRef ir_i32(int64_t value)
{
	return ir_int(ir.i32, value);
}

LLVMValueRef ir_i64(int64_t value)
{
	return ir_int(ir.i64, value);
}

LLVMValueRef ir_without_casts(LLVMValueRef constant)
{
	while (LLVMIsAConstantExpr(constant) && LLVMGetNumOperands(constant) == 1)
		constant = LLVMGetOperand(constant, 0);
	return constant;
}
