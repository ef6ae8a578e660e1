// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "table.h"

/* Loading and permuting this many registers takes about as long as the fastest gather. */
#define TABLE_REGISTERS_MAX 16

#define INDEX_DEPTH_MAX 6

/* Any index above this is too large for a table. Products of two such cannot overflow. */
#define UNBOUNDED (1ULL << 31)

bool table_can_permute(const struct shapes *shapes, LLVMValueRef load, const struct target *target)
{
	LLVMTypeRef type = LLVMTypeOf(load);

	return target->permute && LLVMIsALoadInst(load) && ir_is_plain_access(load) &&
	       shape_of(shapes, ir_address(load)).kind == SHAPE_VARYING &&
	       !ir_is_kind(ir_element(type), LLVMPointerTypeKind) &&
	       ir_bits_of(type) == 8 * ir_size_of(type) && ir_size_of(type) <= sizeof(uint64_t);
}

/* The values that an integer, read as unsigned, may have. */
struct range {
	uint64_t least, most;
};

static const struct range unbounded = { 0, UNBOUNDED };

static struct range range_of_type(LLVMValueRef value)
{
	return (struct range){ 0, UINT64_MAX >> (64 - ir_bits_of(LLVMTypeOf(value))) };
}

static struct range range_of(LLVMValueRef value, unsigned int depth);

static struct range range_of_operation(LLVMValueRef value, unsigned int depth)
{
	struct range a = range_of(LLVMGetOperand(value, 0), depth + 1);
	struct range b = range_of(LLVMGetOperand(value, 1), depth + 1);
	struct range any = range_of_type(value);
	bool can_add = a.most <= any.most - b.most;

	switch (LLVMGetInstructionOpcode(value)) {
	case LLVMCall: /* of llvm.umin */
	case LLVMAnd:
		return (struct range){ 0, a.most < b.most ? a.most : b.most };
	case LLVMURem:
		return b.most ? (struct range){ 0, b.most - 1 } : any;
	case LLVMLShr:
		return (struct range){ 0, b.least < 64 ? a.most >> b.least : 0 };
	case LLVMOr:
		if (!LLVMGetIsDisjoint(value))
			return can_add ? (struct range){ 0, a.most + b.most } : any;
		__attribute__((fallthrough));
	case LLVMAdd:
		return can_add ? (struct range){ a.least + b.least, a.most + b.most } : any;
	default:
		return any;
	}
}

/* @value has at most 64 bits. */
static struct range range_of(LLVMValueRef value, unsigned int depth)
{
	if (LLVMIsAConstantInt(value))
		return (struct range){ LLVMConstIntGetZExtValue(value),
				       LLVMConstIntGetZExtValue(value) };
	if (LLVMIsAZExtInst(value))
		return range_of(LLVMGetOperand(value, 0), depth + 1);
	if (depth < INDEX_DEPTH_MAX &&
	    (LLVMIsABinaryOperator(value) || ir_calls(value, "llvm.umin.")))
		return range_of_operation(value, depth);
	return range_of_type(value);
}

/* Adds the bytes by which @gep may move a pointer to @offsets. */
static struct range add_offsets(struct range offsets, LLVMValueRef gep)
{
	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		LLVMValueRef index = LLVMGetOperand(gep, i);
		struct gep_step step = ir_gep_step(gep, i);
		struct range range;

		if (ir_bits_of(LLVMTypeOf(index)) > 64 || step.scale >= (int64_t)UNBOUNDED)
			return unbounded;
		range = range_of(index, 0);
		/* An index is signed, so one in the upper half of its type is negative. */
		if (range.most >= UNBOUNDED || range.most > range_of_type(index).most / 2)
			return unbounded;
		offsets.least += range.least * step.scale + step.offset;
		offsets.most += range.most * step.scale + step.offset;
		if (offsets.most >= UNBOUNDED)
			return unbounded;
	}
	return offsets;
}

/* The bytes from @pointer to the end of the program's variable that it is in, or 0 if unknown. */
static uint64_t room_in_variable(LLVMValueRef pointer)
{
	struct range offset = {};
	uint64_t size;

	for (; LLVMIsAConstantExpr(pointer) && LLVMGetConstOpcode(pointer) == LLVMGetElementPtr;
	     pointer = LLVMGetOperand(pointer, 0))
		offset = add_offsets(offset, pointer);
	if (!LLVMIsAGlobalVariable(pointer) || LLVMIsDeclaration(pointer))
		return 0;
	size = ir_size_of(LLVMGlobalGetValueType(pointer));
	return offset.most < size && offset.least == offset.most ? size - offset.most : 0;
}

/* A number that has a 1 in each bit in which @index may have one. */
static uint64_t possible_bits(LLVMValueRef index)
{
	if (LLVMIsAZExtInst(index))
		index = LLVMGetOperand(index, 0);
	if (LLVMIsAInstruction(index) && LLVMGetInstructionOpcode(index) == LLVMAnd)
		index = LLVMGetOperand(index, 1);
	if (LLVMIsAConstantInt(index) && ir_bits_of(LLVMTypeOf(index)) <= 64)
		return LLVMConstIntGetZExtValue(index);
	return UINT64_MAX;
}

/* Whether every offset that @gep can add is a multiple of @unit, which is a power of two. */
static bool keeps_alignment(LLVMValueRef gep, int64_t unit)
{
	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		struct gep_step step = ir_gep_step(gep, i);

		if ((possible_bits(LLVMGetOperand(gep, i)) * step.scale + step.offset) % unit)
			return false;
	}
	return true;
}

struct table table_of(const struct shapes *shapes, LLVMValueRef load, const struct target *target)
{
	struct table table = { ir_address(load) };
	uint64_t element_size, end, room;
	struct range offsets = {};

	if (!table_can_permute(shapes, load, target))
		return (struct table){};
	element_size = ir_access_size(load);
	for (; !shape_is_uniform(shapes, table.base); table.base = LLVMGetOperand(table.base, 0)) {
		if (!LLVMIsAGetElementPtrInst(table.base) ||
		    !keeps_alignment(table.base, smaller(element_size, sizeof(uint32_t))))
			return (struct table){};
		offsets = add_offsets(offsets, table.base);
	}

	room = room_in_variable(table.base);
	end = offsets.most + element_size;
	table.start = offsets.least;
	table.is_in_variable = room >= table.start + element_size;
	table.is_cut_short = table.is_in_variable && room < end;
	table.size = (table.is_cut_short ? room : end) - table.start;
	/* An element of two words takes twice the permutations. */
	if (table.size * larger(element_size / sizeof(uint32_t), 1) >
	    TABLE_REGISTERS_MAX * target->vector_size)
		return (struct table){};
	return table;
}
