// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Attributes, metadata and debug locations. */
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "support/ir.h"

unsigned int ir_attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

LLVMAttributeRef ir_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

const char *ir_string_attribute(LLVMValueRef function, const char *key)
{
	LLVMAttributeRef attribute =
		LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key,
					      strlen(key));
	unsigned int length;
	const char *value;

	if (!attribute)
		return NULL;
	value = LLVMGetStringAttributeValue(attribute, &length);
	return length ? text_of("%.*s", length, value) : "";
}

void ir_add_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name,
		      uint64_t value)
{
	LLVMAddAttributeAtIndex(function, index,
				LLVMCreateEnumAttribute(ir.context, ir_attribute_kind(name),
							value));
}

void ir_add_function_attribute(LLVMValueRef function, const char *name)
{
	ir_add_attribute(function, LLVMAttributeFunctionIndex, name, 0);
}

void ir_remove_attribute(LLVMValueRef function, LLVMAttributeIndex index, const char *name)
{
	if (LLVMIsACallInst(function))
		LLVMRemoveCallSiteEnumAttribute(function, index, ir_attribute_kind(name));
	else
		LLVMRemoveEnumAttributeAtIndex(function, index, ir_attribute_kind(name));
}

void ir_copy_attributes(LLVMValueRef to, LLVMValueRef from, LLVMAttributeIndex index)
{
	bool call = LLVMIsACallInst(from);
	unsigned int count =
		(call ? LLVMGetCallSiteAttributeCount : LLVMGetAttributeCountAtIndex)(from, index);
	LLVMAttributeRef *attributes = allocate(count, sizeof(LLVMAttributeRef));

	(call ? LLVMGetCallSiteAttributes : LLVMGetAttributesAtIndex)(from, index, attributes);
	for (unsigned int i = 0; i < count; i++)
		(call ? LLVMAddCallSiteAttribute : LLVMAddAttributeAtIndex)(to, index,
									    attributes[i]);
}

void ir_set_byval(LLVMValueRef function, unsigned int param, LLVMTypeRef type, uint64_t alignment)
{
	LLVMAddAttributeAtIndex(function, param + 1,
				LLVMCreateTypeAttribute(ir.context, ir_attribute_kind("byval"),
							type));
	ir_add_attribute(function, param + 1, "align", alignment);
}

void ir_set_inlining(LLVMValueRef function, bool inlined)
{
	ir_remove_attribute(function, LLVMAttributeFunctionIndex,
			    inlined ? "noinline" : "alwaysinline");
	ir_add_function_attribute(function, inlined ? "alwaysinline" : "noinline");
}

unsigned int ir_metadata_kind(const char *name)
{
	return LLVMGetMDKindIDInContext(ir.context, name, strlen(name));
}

LLVMMetadataRef ir_metadata_string(const char *text)
{
	return LLVMMDStringInContext2(ir.context, text, strlen(text));
}

LLVMValueRef ir_metadata(LLVMValueRef instruction, const char *name)
{
	return LLVMGetMetadata(instruction, ir_metadata_kind(name));
}

void ir_set_metadata(LLVMValueRef instruction, const char *name, LLVMValueRef *operands,
		     size_t count)
{
	LLVMMetadataRef *items = allocate(count, sizeof(LLVMMetadataRef));

	for (size_t i = 0; i < count; i++)
		items[i] = LLVMValueAsMetadata(operands[i]);
	LLVMSetMetadata(instruction, ir_metadata_kind(name),
			LLVMMetadataAsValue(ir.context,
					    LLVMMDNodeInContext2(ir.context, items, count)));
}

void ir_remove_metadata(LLVMValueRef instruction, const char *name)
{
	LLVMSetMetadata(instruction, ir_metadata_kind(name), NULL);
}

void ir_mark_likely(LLVMValueRef branch)
{
	static const char kind[] = "branch_weights";
	LLVMValueRef weights[] = {
		LLVMMetadataAsValue(ir.context, ir_metadata_string(kind)),
		ir_i32(100),
		ir_i32(1),
	};

	ir_set_metadata(branch, "prof", weights, ARRAY_SIZE(weights));
}

LLVMMetadataRef ir_line_zero(LLVMMetadataRef subprogram)
{
	return LLVMDIBuilderCreateDebugLocation(ir.context, 0, 0, subprogram, NULL);
}

void ir_locate_calls(LLVMValueRef function, LLVMMetadataRef subprogram)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++)
		if (LLVMIsACallInst(instructions.items[i]) &&
		    !LLVMInstructionGetDebugLoc(instructions.items[i]))
			LLVMInstructionSetDebugLoc(instructions.items[i], ir_line_zero(subprogram));
}
