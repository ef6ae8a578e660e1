// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The types of variables, with their data members. Methods and template parameters are left out. */
#include <dwarf.h>
#include <string.h>

#include "debug.h"
#include "support/llvm_extras.h"

#define POINTER_BITS 64

/* DPC++ gives an array's bounds in this instruction, which Debian 12's headers lack. */
#define DEBUG_TYPE_SUBRANGE 201
#define SUBRANGE_COUNT	    2

/* The first operands of the types that have a name and a place. */
enum {
	NAMED_NAME,
	NAMED_BASE,
	NAMED_SOURCE,
	NAMED_LINE,
};

enum {
	ENUM_SIZE = 6,
	ENUM_FIRST_VALUE = 8,
	COMPOSITE_TAG = 1,
	COMPOSITE_SIZE = 7,
	COMPOSITE_FIRST_MEMBER = 9,
	MEMBER_OFFSET = 5, /* OpenCL's set has a parent before it */
	MEMBER_SIZE,
	MEMBER_FLAGS,
};

#define FLAG_STATIC_MEMBER (1 << 9)

static struct map types;
static struct instruction_list incomplete; /* structures that have no members yet */

static const char *name_of(const struct instruction *type)
{
	return debug_string(debug_operand(type, NAMED_NAME));
}

static LLVMMetadataRef file_of(const struct instruction *type)
{
	return debug_file(debug_operand(type, NAMED_SOURCE));
}

static LLVMMetadataRef basic_type(const struct instruction *type)
{
	static const unsigned int encodings[] = {
		DW_ATE_unsigned, DW_ATE_address,     DW_ATE_boolean,  DW_ATE_float,
		DW_ATE_signed,	 DW_ATE_signed_char, DW_ATE_unsigned, DW_ATE_unsigned_char,
	};

	return LLVMDIBuilderCreateBasicType(debug_builder(), name_of(type), strlen(name_of(type)),
					    debug_constant(type, 1) ?: POINTER_BITS,
					    encodings[debug_number(type, 2) %
						      ARRAY_SIZE(encodings)],
					    0);
}

static LLVMMetadataRef pointer_to(LLVMMetadataRef type)
{
	return LLVMDIBuilderCreatePointerType(debug_builder(), type, POINTER_BITS, 0, 0, "", 0);
}

static LLVMMetadataRef qualified_type(const struct instruction *type)
{
	static const unsigned int tags[] = { DW_TAG_const_type, DW_TAG_volatile_type };
	LLVMMetadataRef base = debug_type(debug_operand(type, 0));
	uint64_t qualifier = debug_number(type, 1);

	return qualifier < ARRAY_SIZE(tags) ?
		       LLVMDIBuilderCreateQualifiedType(debug_builder(), tags[qualifier], base) :
		       base;
}

static LLVMMetadataRef array_type(const struct instruction *type)
{
	LLVMMetadataRef element = debug_type(debug_operand(type, 0));
	struct metadata_list ranges = {};

	for (unsigned int i = 1; i < debug_count(type); i++) {
		const struct instruction *range = debug_operand(type, i);
		uint32_t count = debug_op(range) == DEBUG_TYPE_SUBRANGE ?
					 debug_constant(range, SUBRANGE_COUNT) :
					 debug_constant(type, i);

		list_add(&ranges, LLVMDIBuilderGetOrCreateSubrange(debug_builder(), 0, count));
	}
	if (!element || !ranges.count)
		return NULL;
	return LLVMDIBuilderCreateArrayType(debug_builder(), 0, 0, element, ranges.items,
					    ranges.count);
}

/* As an array it needs no size, which would have to follow from that of its element. */
static LLVMMetadataRef vector_type(const struct instruction *type)
{
	LLVMMetadataRef element = debug_type(debug_operand(type, 0));
	uint32_t count = debug_number(type, 1);
	LLVMMetadataRef range =
		LLVMDIBuilderGetOrCreateSubrange(debug_builder(), 0, count == 3 ? 4 : count);

	return element ? LLVMDIBuilderCreateArrayType(debug_builder(), 0, 0, element, &range, 1) :
			 NULL;
}

static LLVMMetadataRef enum_type(const struct instruction *type)
{
	struct metadata_list values = {};

	for (unsigned int i = ENUM_FIRST_VALUE; i + 1 < debug_count(type); i += 2) {
		const char *name = debug_string(debug_operand(type, i + 1));

		if (*name)
			list_add(&values,
				 LLVMDIBuilderCreateEnumerator(debug_builder(), name, strlen(name),
							       (int32_t)debug_number(type, i),
							       false));
	}
	return LLVMDIBuilderCreateEnumerationType(debug_builder(), NULL, name_of(type),
						  strlen(name_of(type)), file_of(type),
						  debug_number(type, NAMED_LINE),
						  debug_constant(type, ENUM_SIZE), 0, values.items,
						  values.count, NULL);
}

/* A structure may lead back to itself, so it stands in a temporary node until it is complete. */
static LLVMMetadataRef begin_composite(const struct instruction *type)
{
	list_add(&incomplete, type);
	return LLVMDIBuilderCreateReplaceableCompositeType(debug_builder(), DW_TAG_structure_type,
							   name_of(type), strlen(name_of(type)),
							   NULL, file_of(type), 0, 0,
							   debug_constant(type, COMPOSITE_SIZE), 0,
							   0, "", 0);
}

static LLVMMetadataRef translate(const struct instruction *type)
{
	switch (debug_op(type)) {
	case DEBUG_OP(TypeBasic):
		return basic_type(type);
	case DEBUG_OP(TypePointer):
		return pointer_to(debug_type(debug_operand(type, 0)));
	case DEBUG_OP(TypeQualifier):
		return qualified_type(type);
	case DEBUG_OP(TypeArray):
		return array_type(type);
	case DEBUG_OP(TypeVector):
		return vector_type(type);
	case DEBUG_OP(Typedef):
		return LLVMDIBuilderCreateTypedef(debug_builder(),
						  debug_type(debug_operand(type, NAMED_BASE)),
						  name_of(type), strlen(name_of(type)),
						  file_of(type), debug_number(type, NAMED_LINE),
						  NULL, 0);
	case DEBUG_OP(TypeEnum):
		return enum_type(type);
	case DEBUG_OP(TypeComposite):
		return begin_composite(type);
	case DEBUG_OP(TypeTemplate):
		return debug_type(debug_operand(type, 0));
	default:
		return NULL;
	}
}

LLVMMetadataRef debug_type(const struct instruction *type)
{
	static unsigned int depth;
	LLVMMetadataRef made = type ? map_get(&types, type) : NULL;

	if (made || !type || depth == DEBUG_NESTING_MAX)
		return made;
	depth++;
	made = translate(type);
	depth--;
	if (made)
		map_put(&types, type, made);
	return made;
}

LLVMMetadataRef debug_function_type(const struct instruction *type, LLVMMetadataRef file)
{
	struct metadata_list parts = {};

	for (unsigned int i = 1; debug_op(type) == DEBUG_OP(TypeFunction) && i < debug_count(type);
	     i++) {
		LLVMMetadataRef part = debug_type(debug_operand(type, i));

		if (part || i == 1)
			list_add(&parts, part);
	}
	return LLVMDIBuilderCreateSubroutineType(debug_builder(), file, parts.items, parts.count,
						 0);
}

/* Returns NULL for what takes no room in @owner. */
static LLVMMetadataRef member_of(LLVMMetadataRef owner, const struct instruction *member)
{
	unsigned int shift = debug_is_opencl(member);
	LLVMMetadataRef type;

	if (debug_op(member) == DEBUG_OP(TypeInheritance)) {
		type = debug_type(debug_operand(member, shift));
		return type ? LLVMDIBuilderCreateInheritance(debug_builder(), owner, type,
							     debug_constant(member, 1 + shift), 0,
							     0) :
			      NULL;
	}
	if (debug_op(member) != DEBUG_OP(TypeMember) ||
	    debug_number(member, MEMBER_FLAGS + shift) & FLAG_STATIC_MEMBER)
		return NULL;
	type = debug_type(debug_operand(member, NAMED_BASE));
	if (!type)
		return NULL;
	return LLVMDIBuilderCreateMemberType(debug_builder(), owner, name_of(member),
					     strlen(name_of(member)), file_of(member),
					     debug_number(member, NAMED_LINE),
					     debug_constant(member, MEMBER_SIZE + shift), 0,
					     debug_constant(member, MEMBER_OFFSET + shift), 0,
					     type);
}

static LLVMMetadataRef complete_composite(const struct instruction *type)
{
	const char *name = name_of(type);
	struct metadata_list members = {};

	for (unsigned int i = COMPOSITE_FIRST_MEMBER; i < debug_count(type); i++) {
		LLVMMetadataRef member = member_of(map_get(&types, type), debug_operand(type, i));

		if (member)
			list_add(&members, member);
	}
	if (debug_number(type, COMPOSITE_TAG) == NonSemanticShaderDebugInfo100Union)
		return LLVMDIBuilderCreateUnionType(debug_builder(), NULL, name, strlen(name),
						    file_of(type), debug_number(type, NAMED_LINE),
						    debug_constant(type, COMPOSITE_SIZE), 0, 0,
						    members.items, members.count, 0, "", 0);
	return LLVMDIBuilderCreateStructType(debug_builder(), NULL, name, strlen(name),
					     file_of(type), debug_number(type, NAMED_LINE),
					     debug_constant(type, COMPOSITE_SIZE), 0, 0, NULL,
					     members.items, members.count, 0, NULL, "", 0);
}

/* Unless they are distinct, LLVM merges structures that become equal as nodes are replaced. */
void debug_complete_types(void)
{
	struct metadata_list temporaries = {}, finals = {};

	for (size_t i = 0; i < incomplete.count; i++) {
		list_add(&temporaries, map_get(&types, incomplete.items[i]));
		list_add(&finals, metadata_make_distinct(complete_composite(incomplete.items[i])));
	}
	for (size_t i = 0; i < finals.count; i++)
		LLVMMetadataReplaceAllUsesWith(temporaries.items[i], finals.items[i]);
}
