// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Conversions of numbers and pointers. */
#include "module.h"

enum conversion {
	FROM_UNSIGNED = 1 << 0,
	FROM_FLOAT = 1 << 1,
	TO_UNSIGNED = 1 << 2,
	TO_FLOAT = 1 << 3,
	SATURATING = 1 << 4,
};

const char *rounding_suffix(uint32_t mode)
{
	static const char *const suffixes[] = {
		[SpvFPRoundingModeRTE] = "_rte",
		[SpvFPRoundingModeRTZ] = "_rtz",
		[SpvFPRoundingModeRTP] = "_rtp",
		[SpvFPRoundingModeRTN] = "_rtn",
	};

	if (mode >= ARRAY_SIZE(suffixes))
		reject("there is no rounding mode %u", mode);
	return suffixes[mode];
}

static LLVMValueRef cast_number(LLVMValueRef value, LLVMTypeRef type, enum conversion how)
{
	if (how & FROM_FLOAT && how & TO_FLOAT)
		return LLVMBuildFPCast(ir.builder, value, type, "");
	if (how & FROM_FLOAT)
		return LLVMBuildCast(ir.builder, how & TO_UNSIGNED ? LLVMFPToUI : LLVMFPToSI, value,
				     type, "");
	if (how & TO_FLOAT)
		return LLVMBuildCast(ir.builder, how & FROM_UNSIGNED ? LLVMUIToFP : LLVMSIToFP,
				     value, type, "");
	return LLVMBuildIntCast2(ir.builder, value, type, !(how & FROM_UNSIGNED), "");
}

static LLVMValueRef convert(const struct operation *operation)
{
	const struct instruction *mode =
		decoration_of(spirv.at->result, SpvDecorationFPRoundingMode);
	enum conversion how = operation->code;
	LLVMTypeRef type = type_in(result_type(), how & TO_FLOAT ? CLASS_FLOAT : CLASS_INTEGER);
	LLVMValueRef value = operand_in(0, how & FROM_FLOAT ? CLASS_FLOAT : CLASS_INTEGER);
	bool saturating = how & SATURATING ||
			  decoration_of(spirv.at->result, SpvDecorationSaturatedConversion);

	value_as(value, ir_with_element(type, ir_element(LLVMTypeOf(value))));
	if (!mode && !saturating)
		return cast_number(value, type, how);
	return builtin_call(text_of("convert_%s%s%s", type_name(type, how & TO_UNSIGNED),
				    saturating ? "_sat" : "",
				    mode ? rounding_suffix(word_in(mode, 2)) : ""),
			    type, &(struct argument){ value, how & FROM_UNSIGNED }, 1);
}

static LLVMValueRef to_integer(const struct operation *operation)
{
	return LLVMBuildPtrToInt(ir.builder, operand_scalar(0, CLASS_POINTER),
				 type_scalar_in(result_type(), CLASS_INTEGER), "");
}

static LLVMValueRef to_pointer(const struct operation *operation)
{
	return LLVMBuildIntToPtr(ir.builder, operand_scalar(0, CLASS_INTEGER),
				 type_in(result_type(), CLASS_POINTER), "");
}

static LLVMValueRef cast_pointer(const struct operation *operation)
{
	return operand_scalar(0, CLASS_POINTER);
}

static LLVMValueRef to_space(unsigned int space)
{
	static const char *const names[] = {
		[SPACE_PRIVATE] = "__to_private",
		[SPACE_GLOBAL] = "__to_global",
		[SPACE_LOCAL] = "__to_local",
	};
	LLVMValueRef pointer = operand_as(0, LLVMPointerTypeInContext(ir.context, SPACE_GENERIC));

	if (space >= ARRAY_SIZE(names) || !names[space])
		reject("a generic pointer cannot point to that storage class");
	return symbol_call(names[space], LLVMPointerTypeInContext(ir.context, space),
			   VALUES(pointer));
}

static LLVMValueRef cast_checked(const struct operation *operation)
{
	return to_space(LLVMGetPointerAddressSpace(type_in(result_type(), CLASS_POINTER)));
}

static LLVMValueRef semantics_of(const struct operation *operation)
{
	return LLVMBuildSelect(ir.builder, LLVMBuildIsNull(ir.builder, to_space(SPACE_LOCAL), ""),
			       ir_i32(SpvMemorySemanticsCrossWorkgroupMemoryMask),
			       ir_i32(SpvMemorySemanticsWorkgroupMemoryMask), "");
}

static LLVMValueRef bitcast(const struct operation *operation)
{
	LLVMValueRef value = operand_value(0);
	LLVMTypeRef from = LLVMTypeOf(value), to = result_type();
	bool from_pointer = ir_is_kind(from, LLVMPointerTypeKind);
	bool to_pointer = ir_is_kind(to, LLVMPointerTypeKind);

	if (from == to || (from_pointer && to_pointer))
		return value;
	type_in(from, CLASS_NUMBER | CLASS_POINTER);
	type_in(to, CLASS_NUMBER | CLASS_POINTER);
	if (type_bits(from) * ir_element_count(from) != type_bits(to) * ir_element_count(to))
		reject("%s and %s differ in size", type_name(from, false), type_name(to, false));
	if (from_pointer)
		value = LLVMBuildPtrToInt(ir.builder, value, ir.i64, "");
	value = LLVMBuildBitCast(ir.builder, value, to_pointer ? ir.i64 : to, "");
	return to_pointer ? LLVMBuildIntToPtr(ir.builder, value, to, "") : value;
}

const struct operation conversion_operations[] = {
	{ SpvOpConvertFToU, convert, FROM_FLOAT | TO_UNSIGNED },
	{ SpvOpConvertFToS, convert, FROM_FLOAT },
	{ SpvOpConvertSToF, convert, TO_FLOAT },
	{ SpvOpConvertUToF, convert, FROM_UNSIGNED | TO_FLOAT },
	{ SpvOpUConvert, convert, FROM_UNSIGNED | TO_UNSIGNED },
	{ SpvOpSConvert, convert },
	{ SpvOpFConvert, convert, FROM_FLOAT | TO_FLOAT },
	{ SpvOpSatConvertSToU, convert, TO_UNSIGNED | SATURATING },
	{ SpvOpSatConvertUToS, convert, FROM_UNSIGNED | SATURATING },
	{ SpvOpBitcast, bitcast },
	{ SpvOpConvertPtrToU, to_integer },
	{ SpvOpConvertUToPtr, to_pointer },
	{ SpvOpPtrCastToGeneric, cast_pointer },
	{ SpvOpGenericCastToPtr, cast_pointer },
	{ SpvOpPtrCastToCrossWorkgroupINTEL, cast_pointer },
	{ SpvOpCrossWorkgroupCastToPtrINTEL, cast_pointer },
	{ SpvOpGenericCastToPtrExplicit, cast_checked },
	{ SpvOpGenericPtrMemSemantics, semantics_of },
	{},
};
