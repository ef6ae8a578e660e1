// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "calls.h"
#include "debug/variables.h"
#include "private.h"
#include "private_layout.h"

/* A fill becomes a store to each element, so it must be short. */
#define FILLED_PIECES_MAX 256

/* A piece of a copy costs far more, as its other end is seldom interleaved. */
#define COPIED_PIECES_MAX 16

/* If lanes pick different elements, each piece is a gather, and more would cost too much. */
#define INDEXED_PIECES_MAX 2

/*
 * Variables that one pointer may point into, such as two rows that swap roles, need the same
 * layout. They form a family, with all pointers into them.
 */
struct family {
	struct value_set pointers;
	struct value_set accesses; /* loads, stores, copies and fills */
	bool escapes; /* a pointer comes from elsewhere, or is used in another way */
};

static bool is_copy_or_fill(LLVMValueRef value)
{
	return (ir_calls(value, "llvm.memcpy.") ||
		(ir_calls(value, "llvm.memset.") &&
		 LLVMIsAConstantInt(LLVMGetOperand(value, 1)))) &&
	       LLVMIsAConstantInt(LLVMGetOperand(value, 2)) &&
	       LLVMIsNull(LLVMGetOperand(value, 3)); /* it is not volatile */
}

static bool derives_pointer(LLVMValueRef value)
{
	return ir_is_pointer(value) &&
	       (LLVMIsAGetElementPtrInst(value) || LLVMIsAAddrSpaceCastInst(value) ||
		LLVMIsAPHINode(value) || LLVMIsASelectInst(value));
}

static void add_pointer_operands(struct family *family, LLVMValueRef user)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++) {
		LLVMValueRef operand = LLVMGetOperand(user, i);

		if (LLVMIsAAllocaInst(operand) || derives_pointer(operand))
			value_set_add(&family->pointers, operand);
		else if (ir_is_pointer(operand) && !LLVMIsUndef(operand))
			family->escapes = true;
	}
}

/* A copy between two layouts would be slower than one that is left whole. */
static void add_copy_or_fill(struct family *family, LLVMValueRef call)
{
	value_set_add(&family->accesses, call);
	for (int i = 0; i < 2; i++)
		if (LLVMIsAAllocaInst(ir_underlying_object(LLVMGetOperand(call, i))))
			value_set_add(&family->pointers, LLVMGetOperand(call, i));
}

static void add_user(struct family *family, LLVMValueRef user, LLVMValueRef pointer)
{
	bool is_stored = LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer;

	if (derives_pointer(user))
		value_set_add(&family->pointers, user);
	else if (LLVMIsAICmpInst(user)) /* Interleaving keeps the order of elements. */
		add_pointer_operands(family, user);
	else if (ir_is_plain_access(user) && !is_stored)
		value_set_add(&family->accesses, user);
	else if (is_copy_or_fill(user))
		add_copy_or_fill(family, user);
	else
		family->escapes = true;
}

static struct family family_of(LLVMValueRef variable)
{
	struct family family = {};

	value_set_add(&family.pointers, variable);
	for (size_t i = 0; i < family.pointers.list.count; i++) {
		LLVMValueRef pointer = family.pointers.list.items[i];

		add_pointer_operands(&family, pointer);
		for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use))
			add_user(&family, LLVMGetUser(use), pointer);
	}
	return family;
}

static uint64_t size_of_access(LLVMValueRef access)
{
	return ir_address(access) ? ir_access_size(access) :
				    LLVMConstIntGetZExtValue(LLVMGetOperand(access, 2));
}

/* The alignment of operand @index of a copy or a fill, up to @most. */
static uint64_t alignment_of_end(LLVMValueRef call, unsigned int index, uint64_t most)
{
	LLVMAttributeRef alignment =
		LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));

	return alignment ? smaller(LLVMGetEnumAttributeValue(alignment), most) : 1;
}

static bool starts_at_element(const struct family *family, LLVMValueRef access, uint64_t size)
{
	if (ir_address(access))
		return LLVMGetAlignment(access) >= size;
	for (unsigned int i = 0; i < 2; i++)
		if (value_set_has(&family->pointers, LLVMGetOperand(access, i)) &&
		    alignment_of_end(access, i, size) < size)
			return false;
	return true;
}

static bool has_fixed_place(LLVMValueRef pointer)
{
	for (; LLVMIsAGetElementPtrInst(pointer); pointer = LLVMGetOperand(pointer, 0))
		for (int i = 1; i < LLVMGetNumOperands(pointer); i++)
			if (!LLVMIsAConstantInt(LLVMGetOperand(pointer, i)))
				return false;
	return LLVMIsAAllocaInst(pointer);
}

static bool is_made_of_numbers(LLVMTypeRef type)
{
	LLVMTypeRef element = ir_element(type);

	return (ir_is_kind(element, LLVMIntegerTypeKind) || element == ir.f32 ||
		element == ir.f64) &&
	       ir_bits_of(element) == 8 * ir_size_of(element);
}

static bool can_cut(LLVMValueRef access, uint64_t element_size)
{
	uint64_t pieces = size_of_access(access) / element_size;

	if (size_of_access(access) % element_size ||
	    pieces > (ir_calls(access, "llvm.memset.") ? FILLED_PIECES_MAX : COPIED_PIECES_MAX))
		return false;
	if (!ir_address(access) || pieces == 1)
		return true;
	return element_size <= sizeof(uint64_t) && is_made_of_numbers(ir_access_type(access)) &&
	       ir_store_size_of(ir_access_type(access)) == ir_access_size(access) &&
	       (pieces <= INDEXED_PIECES_MAX || has_fixed_place(ir_address(access)));
}

/*
 * An element is what the smallest load or store moves. Returns 0 if some access does not fit that.
 */
static uint64_t element_size_of(const struct family *family)
{
	const struct value_list *pointers = &family->pointers.list;
	const struct value_list *accesses = &family->accesses.list;
	uint64_t size = UINT64_MAX;

	for (size_t i = 0; i < accesses->count; i++)
		if (ir_address(accesses->items[i]))
			size = smaller(size, ir_access_size(accesses->items[i]));
	if (family->escapes || __builtin_popcountl(size) != 1)
		return 0;
	for (size_t i = 0; i < accesses->count; i++)
		if (!starts_at_element(family, accesses->items[i], size) ||
		    !can_cut(accesses->items[i], size))
			return 0;
	for (size_t i = 0; i < pointers->count; i++)
		if (LLVMIsAAllocaInst(pointers->items[i]) &&
		    LLVMGetAlignment(pointers->items[i]) < size)
			return 0;
	return size;
}

static LLVMTypeRef type_of_piece(uint64_t size)
{
	return size > sizeof(uint64_t) ? LLVMVectorType(ir.i64, size / sizeof(uint64_t)) :
					 ir_integer_type(size * 8);
}

static void cut_copy_or_fill(LLVMValueRef call, uint64_t size)
{
	LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1), piece = NULL;
	LLVMTypeRef type = type_of_piece(size);

	if (!ir_is_pointer(from))
		piece = LLVMBuildBitCast(ir.builder, ir_splat(from, size), type, "");
	for (uint64_t at = 0; at < size_of_access(call); at += size) {
		if (ir_is_pointer(from))
			piece = ir_load(type, ir_offset(from, ir_i64(at)),
					alignment_of_end(call, 1, size));
		ir_store(piece, ir_offset(to, ir_i64(at)), alignment_of_end(call, 0, size));
	}
	LLVMInstructionEraseFromParent(call);
}

static void cut_load(LLVMValueRef load, uint64_t size)
{
	unsigned int count = ir_access_size(load) / size;
	LLVMValueRef pieces = LLVMGetPoison(LLVMVectorType(type_of_piece(size), count));

	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef address = ir_offset(ir_address(load), ir_i64(i * size));

		pieces = LLVMBuildInsertElement(ir.builder, pieces,
						ir_load(type_of_piece(size), address, size),
						ir_i64(i), "");
	}
	ir_replace(load, LLVMBuildBitCast(ir.builder, pieces, LLVMTypeOf(load), ""));
}

static void cut_store(LLVMValueRef store, uint64_t size)
{
	unsigned int count = ir_access_size(store) / size;
	LLVMValueRef pieces = LLVMBuildBitCast(ir.builder, LLVMGetOperand(store, 0),
					       LLVMVectorType(type_of_piece(size), count), "");

	for (unsigned int i = 0; i < count; i++)
		ir_store(LLVMBuildExtractElement(ir.builder, pieces, ir_i64(i), ""),
			 ir_offset(ir_address(store), ir_i64(i * size)), size);
	LLVMInstructionEraseFromParent(store);
}

/* Leaves only loads and stores of one element each. */
static void cut_accesses(const struct family *family, uint64_t element_size)
{
	for (size_t i = 0; i < family->accesses.list.count; i++) {
		LLVMValueRef access = family->accesses.list.items[i];

		ir_before(access);
		if (!ir_address(access))
			cut_copy_or_fill(access, element_size);
		else if (ir_access_size(access) == element_size)
			LLVMSetAlignment(access, element_size);
		else if (LLVMIsALoadInst(access))
			cut_load(access, element_size);
		else
			cut_store(access, element_size);
	}
}

static void spread_offset(LLVMValueRef gep, uint64_t copies)
{
	LLVMValueRef pointer = LLVMGetOperand(gep, 0);

	ir_before(gep);
	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		struct gep_step step = ir_gep_step(gep, i);
		LLVMValueRef bytes =
			LLVMBuildIntCast2(ir.builder, LLVMGetOperand(gep, i), ir.i64, true, "");

		bytes = LLVMBuildMul(ir.builder, bytes, ir_i64(step.scale * copies), "");
		pointer = ir_offset(pointer, step.scale ? bytes : ir_i64(step.offset * copies));
	}
	ir_replace(gep, pointer);
}

/* Lays out the whole family of @variable, and gives each member's stride to @strides. */
static void replicate_family(LLVMValueRef variable, uint64_t copies, struct map *strides)
{
	struct family family = family_of(variable);
	uint64_t element_size = debug_keeps_variables() ? 0 : element_size_of(&family);

	if (element_size) {
		cut_accesses(&family, element_size);
		family = family_of(variable);
	}
	for (size_t i = 0; i < family.pointers.list.count; i++) {
		LLVMValueRef pointer = family.pointers.list.items[i];

		if (LLVMIsAAllocaInst(pointer))
			map_put(strides, pointer,
				(void *)(element_size ?: private_size_of(pointer)));
		/* A debugger would look for the elements side by side. */
		if (element_size && LLVMIsAAllocaInst(pointer))
			variables_drop(ir_function_of(pointer), pointer);
		else if (element_size && LLVMIsAGetElementPtrInst(pointer))
			spread_offset(pointer, copies);
	}
}

uint64_t *private_replicate(const struct value_list *variables, uint64_t copies)
{
	uint64_t *strides = allocate(variables->count, sizeof(*strides));
	struct map by_variable = {};

	for (size_t i = 0; i < variables->count; i++) {
		if (!map_get(&by_variable, variables->items[i]))
			replicate_family(variables->items[i], copies, &by_variable);
		strides[i] = (uintptr_t)map_get(&by_variable, variables->items[i]);
	}
	return strides;
}
