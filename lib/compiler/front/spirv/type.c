// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Types. Structs have no names, so two of the same layout are one type. */
#include "module.h"

static enum address_space space_of(SpvStorageClass storage)
{
	switch (storage) {
	case SpvStorageClassFunction:
	case SpvStorageClassPrivate:
	case SpvStorageClassInput:
	case SpvStorageClassCodeSectionINTEL:
		return SPACE_PRIVATE;
	case SpvStorageClassCrossWorkgroup:
	case SpvStorageClassDeviceOnlyINTEL:
	case SpvStorageClassHostOnlyINTEL:
		return SPACE_GLOBAL;
	case SpvStorageClassUniformConstant:
		return SPACE_CONSTANT;
	case SpvStorageClassWorkgroup:
		return SPACE_LOCAL;
	case SpvStorageClassGeneric:
		return SPACE_GENERIC;
	default:
		reject("the storage class %s is not supported",
		       name_or_number("StorageClass", storage));
	}
}

static LLVMTypeRef integer_type(uint32_t bits)
{
	if (bits != 8 && bits != 16 && bits != 32 && bits != 64)
		reject("there is no integer of %u bits", bits);
	return ir_integer_type(bits);
}

static LLVMTypeRef float_type(uint32_t bits)
{
	if (bits != 16 && bits != 32 && bits != 64)
		reject("there is no float of %u bits", bits);
	return bits == 16 ? LLVMHalfTypeInContext(ir.context) : bits == 32 ? ir.f32 : ir.f64;
}

static LLVMTypeRef vector_type(void)
{
	uint32_t count = operand_word(1);

	if (count != 2 && count != 3 && count != 4 && count != 8 && count != 16)
		reject("there is no vector of %u elements", count);
	return LLVMVectorType(type_scalar_in(type_of(operand_word(0)), CLASS_NUMBER), count);
}

/*
 * Tracks the nesting depth of the type that has this member. The limit in definition_enter() is not
 * enough, as it never sees types that are translated from the inside out.
 */
static LLVMTypeRef member_type(uint32_t id)
{
	struct id *whole = id_of(spirv.at->result);
	LLVMTypeRef type = type_sized(type_of(id));

	whole->depth = larger(whole->depth, id_of(id)->depth + 1);
	if (whole->depth > SPIRV_NESTING_MAX)
		reject("types nest more than %d deep", SPIRV_NESTING_MAX);
	return type;
}

static LLVMTypeRef array_type(void)
{
	LLVMTypeRef element = member_type(operand_word(0));
	uint64_t length = operand_constant(1);

	if (length > SPIRV_TYPE_SIZE_MAX / larger(ir_size_of(element), 1))
		reject("the array is larger than 4 GiB");
	return LLVMArrayType2(element, length);
}

static LLVMTypeRef struct_type(void)
{
	struct type_list members = {};
	LLVMTypeRef type;

	for (unsigned int i = 0; i < spirv.at->count; i++)
		list_add(&members, member_type(operand_word(i)));
	type = LLVMStructTypeInContext(ir.context, members.items, members.count,
				       !!decoration_of(spirv.at->result, SpvDecorationCPacked));
	if (ir_size_of(type) > SPIRV_TYPE_SIZE_MAX)
		reject("the struct is larger than 4 GiB");
	return type;
}

static LLVMTypeRef function_type(void)
{
	LLVMTypeRef result = type_of(operand_word(0));
	struct type_list parameters = {};

	for (unsigned int i = 1; i < spirv.at->count; i++)
		list_add(&parameters, type_sized(type_of(operand_word(i))));
	return LLVMFunctionType(result == ir.none ? result : type_sized(result), parameters.items,
				parameters.count, false);
}

static LLVMTypeRef translate_type(void)
{
	switch (spirv.at->op) {
	case SpvOpTypeVoid:
		return ir.none;
	case SpvOpTypeBool:
		return ir.i1;
	case SpvOpTypeInt:
		return integer_type(operand_word(0));
	case SpvOpTypeFloat:
		return float_type(operand_word(0));
	case SpvOpTypeVector:
		return vector_type();
	case SpvOpTypeArray:
		return array_type();
	case SpvOpTypeStruct:
		return struct_type();
	case SpvOpTypeOpaque:
		return LLVMStructCreateNamed(ir.context, "");
	case SpvOpTypePointer:
		return LLVMPointerTypeInContext(ir.context, space_of(operand_word(0)));
	case SpvOpTypeFunction:
		return function_type();
	case SpvOpTypeEvent:
		return ir.pointer;
	case SpvOpTypeImage:
		return images_type();
	case SpvOpTypeSampler:
		return ir.i32;
	case SpvOpTypeSampledImage:
		return LLVMStructTypeInContext(ir.context, (LLVMTypeRef[]){ images_type(), ir.i32 },
					       2, false);
	default:
		reject("it is used as a type, but is none that the device has");
	}
}

LLVMTypeRef type_of(uint32_t id)
{
	const struct instruction *user = spirv.at;
	struct id *entry = id_of(id);

	if (!entry->type) {
		definition_enter(entry->definition);
		entry->type = translate_type();
		definition_leave(user);
	}
	return entry->type;
}

LLVMTypeRef result_type(void)
{
	return type_of(spirv.at->type);
}

LLVMTypeRef type_pointee(uint32_t pointer_type)
{
	return type_of(word_in(definition_of(pointer_type, SpvOpTypePointer), 1));
}

LLVMTypeRef type_sized(LLVMTypeRef type)
{
	if (!LLVMTypeIsSized(type))
		reject("it needs a type that has a size");
	return type;
}

LLVMTypeRef type_in(LLVMTypeRef type, enum type_class classes)
{
	LLVMTypeKind kind = LLVMGetTypeKind(ir_element(type));

	if (kind == LLVMIntegerTypeKind && classes & CLASS_INTEGER)
		return type;
	if (kind == LLVMPointerTypeKind && classes & CLASS_POINTER)
		return type;
	if ((kind == LLVMHalfTypeKind || kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind) &&
	    classes & CLASS_FLOAT)
		return type;
	reject("it cannot work on %s", type_name(type, false));
}

LLVMTypeRef type_scalar_in(LLVMTypeRef type, enum type_class classes)
{
	if (ir_element(type) != type)
		reject("it needs a scalar, not %s", type_name(type, false));
	return type_in(type, classes);
}

uint64_t type_member_count(LLVMTypeRef type)
{
	switch (LLVMGetTypeKind(type)) {
	case LLVMStructTypeKind:
		return LLVMCountStructElementTypes(type_sized(type));
	case LLVMArrayTypeKind:
		return LLVMGetArrayLength2(type);
	case LLVMVectorTypeKind:
		return LLVMGetVectorSize(type);
	default:
		reject("%s has no members", type_name(type, false));
	}
}

LLVMTypeRef type_member(LLVMTypeRef type, uint64_t index)
{
	if (index >= type_member_count(type))
		reject("%s has no member %lu", type_name(type, false), index);
	if (ir_is_kind(type, LLVMStructTypeKind))
		return LLVMStructGetTypeAtIndex(type, index);
	return LLVMGetElementType(type);
}

unsigned int type_bits(LLVMTypeRef type)
{
	return ir_bits_of(ir_element(type));
}

const char *type_name(LLVMTypeRef type, bool is_unsigned)
{
	static const char *const integers[] = { "char", "short", "int", "long" };

	switch (LLVMGetTypeKind(type)) {
	case LLVMIntegerTypeKind:
		if (type == ir.i1)
			return "bool";
		return text_of("%s%s", is_unsigned ? "u" : "",
			       integers[__builtin_ctz(ir_size_of(type)) % ARRAY_SIZE(integers)]);
	case LLVMHalfTypeKind:
		return "half";
	case LLVMFloatTypeKind:
		return "float";
	case LLVMDoubleTypeKind:
		return "double";
	case LLVMVectorTypeKind:
		return text_of("%s%u", type_name(ir_element(type), is_unsigned),
			       ir_element_count(type));
	case LLVMPointerTypeKind:
		return "a pointer";
	case LLVMArrayTypeKind:
		return "an array";
	case LLVMStructTypeKind:
		return "a struct";
	case LLVMFunctionTypeKind:
		return "a function";
	default:
		return "void";
	}
}
