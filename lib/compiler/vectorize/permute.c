// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Shortcuts for gathers. If the lanes read from only a few registers' worth of memory, those are
 * loaded whole, and a permutation gives each lane its element. A permutation moves 32-bit words,
 * so a shorter element is shifted out of its word, and a longer one takes two.
 */
#include "lanes.h"

#define WORD_SIZE sizeof(uint32_t)

static unsigned int words_in_register(const struct lanes *lanes)
{
	return lanes->target->vector_size / WORD_SIZE;
}

static unsigned int words_in_element(LLVMValueRef load)
{
	return larger(ir_access_size(load) / WORD_SIZE, 1);
}

/* The number of lanes that one permutation serves. */
static unsigned int lanes_in_part(const struct lanes *lanes, LLVMValueRef load)
{
	return smaller(lanes->count, words_in_register(lanes) / words_in_element(load));
}

static LLVMValueRef with_constant(LLVMOpcode opcode, LLVMValueRef value, int64_t constant)
{
	return LLVMBuildBinOp(ir.builder, opcode, value, ir_int(LLVMTypeOf(value), constant), "");
}

/* Permutes each pair of @registers, and chooses among the results by the indices' high bits. */
static LLVMValueRef pick_words(const struct lanes *lanes, struct value_list registers,
			       LLVMValueRef indices)
{
	struct value_list low = { registers.items, 2 }, high;
	LLVMValueRef is_high, from_low;

	if (registers.count <= 2)
		return lanes->target->permute(registers.items[0],
					      registers.items[registers.count - 1], indices);
	while (2 * low.count < registers.count)
		low.count *= 2;
	high = (struct value_list){ registers.items + low.count, registers.count - low.count };
	is_high = with_constant(LLVMAnd, indices, low.count * words_in_register(lanes));
	is_high = LLVMBuildIsNotNull(ir.builder, is_high, "");
	from_low = pick_words(lanes, low, indices);
	return vector_blend(is_high, pick_words(lanes, high, indices), from_low);
}

/* Builds a vector of the integers that lie at the byte @offsets in @registers. */
static LLVMValueRef pick_elements(const struct lanes *lanes, LLVMValueRef load,
				  struct value_list registers, LLVMValueRef offsets)
{
	unsigned int count = ir_element_count(LLVMTypeOf(offsets)), each = words_in_element(load);
	LLVMTypeRef type = LLVMVectorType(ir_integer_type(8 * ir_access_size(load)), count);
	LLVMValueRef indices = vector_stretch(with_constant(LLVMLShr, offsets, 2), each);
	LLVMValueRef within = vector_steps(&(struct lanes){ .count = each }, ir.i32, 1);
	LLVMValueRef words, shifts;

	within = vector_splat(&(struct lanes){ .count = count }, within);
	indices = LLVMBuildAdd(ir.builder, indices, within, "");
	indices = vector_slice(indices, 0, words_in_register(lanes));
	words = pick_words(lanes, registers, LLVMBuildFreeze(ir.builder, indices, ""));
	words = vector_slice(words, 0, count * each);
	if (ir_access_size(load) >= WORD_SIZE)
		return LLVMBuildBitCast(ir.builder, words, type, "");
	shifts = with_constant(LLVMShl, with_constant(LLVMAnd, offsets, WORD_SIZE - 1), 3);
	return LLVMBuildTrunc(ir.builder, LLVMBuildLShr(ir.builder, words, shifts, ""), type, "");
}

static LLVMValueRef join_parts(const struct lanes *lanes, LLVMValueRef load,
			       struct value_list parts)
{
	return LLVMBuildBitCast(ir.builder, vector_concatenate(parts.items, parts.count),
				vector_type(lanes, LLVMTypeOf(load)), "");
}

/*
 * Loads a register from @address, of which only the first @size bytes may be read. A whole one may
 * be larger than the variable that it starts in, which LLVM allows only for a volatile load.
 */
static LLVMValueRef load_register(const struct lanes *lanes, LLVMValueRef address, uint64_t size)
{
	const struct lanes bytes = { .count = lanes->target->vector_size };
	LLVMTypeRef type = LLVMVectorType(ir.i32, words_in_register(lanes));
	LLVMValueRef steps = vector_steps(&bytes, ir.i32, 1), mask, whole;

	if (size >= bytes.count) {
		whole = ir_load(type, address, 1);
		LLVMSetVolatile(whole, true);
		return whole;
	}
	mask = LLVMBuildICmp(ir.builder, LLVMIntULT, steps, ir_int(LLVMTypeOf(steps), size), "");
	return LLVMBuildBitCast(ir.builder, vector_move_masked(ir.i8, address, mask, NULL), type,
				"");
}

static struct value_list load_registers(const struct lanes *lanes, LLVMValueRef start,
					uint64_t size)
{
	uint64_t each = lanes->target->vector_size, count = align_up(size, each) / each;
	struct value_list registers = { allocate(count, sizeof(LLVMValueRef)), count };

	for (uint64_t i = 0; i < count; i++)
		registers.items[i] =
			load_register(lanes, ir_offset(start, ir_i64(i * each)), size - i * each);
	return registers;
}

static LLVMValueRef start_of(const struct lanes *lanes, struct table table)
{
	return ir_offset(form_base(lanes, table.base), ir_i64(table.start));
}

/* The bytes from the start of @table to each lane's @address, as integers of @type. */
static LLVMValueRef offsets_in_table(const struct lanes *lanes, struct table table,
				     LLVMValueRef address, LLVMTypeRef type)
{
	LLVMValueRef offsets = ir_int(vector_type(lanes, type), -table.start);

	for (; address != table.base; address = LLVMGetOperand(address, 0)) {
		for (int i = 1; i < LLVMGetNumOperands(address); i++) {
			LLVMValueRef bytes = form_vector(lanes, LLVMGetOperand(address, i));
			struct gep_step step = ir_gep_step(address, i);

			bytes = LLVMBuildIntCast2(ir.builder, bytes, LLVMTypeOf(offsets), true, "");
			bytes = with_constant(LLVMMul, bytes, step.scale);
			offsets = LLVMBuildAdd(ir.builder, offsets,
					       with_constant(LLVMAdd, bytes, step.offset), "");
		}
	}
	return offsets;
}

static LLVMValueRef holds_in_an_active_lane(const struct lanes *lanes, LLVMValueRef condition)
{
	return mask_any(mask_and(lanes->mask, condition));
}

/*
 * An array may be shorter than its indices could reach, so only a page that some lane reads is
 * known to be there. A table lies in one page or in two.
 */
static LLVMValueRef reads_every_page(const struct lanes *lanes, LLVMValueRef load,
				     struct table table)
{
	LLVMValueRef offsets = offsets_in_table(lanes, table, ir_address(load), ir.i32);
	LLVMValueRef room = address_room_in_page(start_of(lanes, table)), in_first, has_one, second;

	room = LLVMBuildTrunc(ir.builder, room, ir.i32, "");
	in_first = LLVMBuildICmp(ir.builder, LLVMIntULT, offsets, vector_splat(lanes, room), "");
	has_one = LLVMBuildICmp(ir.builder, LLVMIntUGE, room, ir_i32(table.size), "");
	second = holds_in_an_active_lane(lanes, LLVMBuildNot(ir.builder, in_first, ""));
	return LLVMBuildOr(ir.builder, has_one,
			   ir_logical_and(holds_in_an_active_lane(lanes, in_first), second), "");
}

LLVMValueRef permute_can_use_table(const struct lanes *lanes, LLVMValueRef load, struct table table)
{
	LLVMValueRef offsets, last, is_outside;

	if (!table.is_in_variable)
		return reads_every_page(lanes, load, table);
	if (!table.is_cut_short)
		return ir_int(ir.i1, true);
	/* A wild index must fault, as it does in a gather. */
	offsets = offsets_in_table(lanes, table, ir_address(load), ir.i64);
	last = ir_int(LLVMTypeOf(offsets), table.size - ir_access_size(load));
	is_outside = LLVMBuildICmp(ir.builder, LLVMIntUGT, offsets, last, "");
	return LLVMBuildNot(ir.builder, holds_in_an_active_lane(lanes, is_outside), "");
}

LLVMValueRef permute_table(const struct lanes *lanes, LLVMValueRef load, struct table table)
{
	LLVMValueRef offsets = offsets_in_table(lanes, table, ir_address(load), ir.i32);
	struct value_list registers = load_registers(lanes, start_of(lanes, table), table.size);
	unsigned int count = lanes_in_part(lanes, load);
	struct value_list parts = {};

	for (unsigned int first = 0; first < lanes->count; first += count)
		list_add(&parts, pick_elements(lanes, load, registers,
					       vector_slice(offsets, first, count)));
	return join_parts(lanes, load, parts);
}

/* The window of the lanes that one permutation serves. */
struct view {
	LLVMValueRef start; /* its address */
	LLVMValueRef offsets; /* of the lanes in it, in bytes */
	LLVMValueRef holds_lanes;
};

/* Builds what @value is in a lane whose @window.index is @index. */
static LLVMValueRef with_index(const struct lanes *lanes, LLVMValueRef value, struct window window,
			       LLVMValueRef index)
{
	LLVMValueRef *operands;
	int count;

	if (value == window.index)
		return index;
	if (shape_is_uniform(lanes->shapes, value))
		return form_base(lanes, value);
	count = LLVMGetNumOperands(value);
	operands = allocate(count, sizeof(LLVMValueRef));
	for (int i = 0; i < count; i++)
		operands[i] = with_index(lanes, LLVMGetOperand(value, i), window, index);
	if (LLVMIsACastInst(value))
		return LLVMBuildCast(ir.builder, LLVMGetInstructionOpcode(value), operands[0],
				     LLVMTypeOf(value), "");
	return LLVMBuildGEP2(ir.builder, LLVMGetGEPSourceElementType(value), operands[0],
			     operands + 1, count - 1, "");
}

/* Whether the @count indices from @first wrap around neither as an int nor as a uint. */
static LLVMValueRef never_wraps(LLVMValueRef first, uint64_t count)
{
	if (LLVMTypeOf(first) == ir.i64)
		return ir_int(ir.i1, true);
	return LLVMBuildICmp(ir.builder, LLVMIntULT, with_constant(LLVMAnd, first, INT32_MAX),
			     ir_i32(INT32_MAX - count), "");
}

/*
 * The window starts at the lane @first. If later lanes may lie before that one, as when they have
 * swapped places, it starts up to a register earlier, at a round index.
 */
static struct view view_of(const struct lanes *lanes, LLVMValueRef load, struct window window,
			   unsigned int first)
{
	uint64_t size = ir_access_size(load), window_size = 2 * lanes->target->vector_size;
	uint64_t steps = (window_size - size) / window.scale + 1;
	uint64_t round = 1ULL << (63 - __builtin_clzl(window_size / 2 / window.scale));
	unsigned int count = lanes_in_part(lanes, load);
	LLVMValueRef indices = vector_slice(form_vector(lanes, window.index), first, count);
	LLVMValueRef mask = vector_slice(lanes->mask, first, count), least, distances, fits, whole;
	struct view view;

	least = LLVMBuildExtractElement(ir.builder, indices, ir_i64(0), "");
	least = window.ascends ? least : with_constant(LLVMAnd, least, -round);
	distances = LLVMBuildSub(ir.builder, indices, ir_splat(least, count), "");
	view.start = with_index(lanes, ir_address(load), window, least);
	view.offsets = LLVMBuildTrunc(ir.builder, distances, LLVMVectorType(ir.i32, count), "");
	view.offsets = with_constant(LLVMMul, view.offsets, window.scale);

	whole = with_constant(LLVMAnd, view.offsets, smaller(size, WORD_SIZE) - 1);
	fits = LLVMBuildICmp(ir.builder, LLVMIntULT, distances, ir_int(LLVMTypeOf(indices), steps),
			     "");
	fits = LLVMBuildAnd(ir.builder, fits, LLVMBuildIsNull(ir.builder, whole, ""), "");
	fits = mask_all(vector_blend(mask, fits, LLVMConstAllOnes(LLVMTypeOf(mask))));
	fits = LLVMBuildAnd(ir.builder, fits, never_wraps(least, steps), "");
	fits = LLVMBuildAnd(ir.builder, fits, address_stays_in_page(view.start, window_size), "");
	view.holds_lanes =
		ir_logical_and(LLVMBuildExtractElement(ir.builder, mask, ir_i64(0), ""), fits);
	return view;
}

LLVMValueRef permute_can_use_window(const struct lanes *lanes, LLVMValueRef load,
				    struct window window)
{
	LLVMValueRef holds = ir_int(ir.i1, true);

	for (unsigned int first = 0; first < lanes->count; first += lanes_in_part(lanes, load))
		holds = ir_logical_and(holds, view_of(lanes, load, window, first).holds_lanes);
	return holds;
}

LLVMValueRef permute_window(const struct lanes *lanes, LLVMValueRef load, struct window window)
{
	struct value_list parts = {};

	for (unsigned int first = 0; first < lanes->count; first += lanes_in_part(lanes, load)) {
		struct view view = view_of(lanes, load, window, first);
		struct value_list registers =
			load_registers(lanes, view.start, 2 * lanes->target->vector_size);

		list_add(&parts, pick_elements(lanes, load, registers, view.offsets));
	}
	return join_parts(lanes, load, parts);
}

/* Vector code can use a value from another block only if the scalar code does. */
static LLVMValueRef copy_address(const struct shapes *shapes, LLVMValueRef value)
{
	LLVMValueRef copy;

	if (shape_is_uniform(shapes, value) ||
	    !(LLVMIsAGetElementPtrInst(value) || LLVMIsASExtInst(value) || LLVMIsAZExtInst(value)))
		return value;
	copy = LLVMInstructionClone(value);
	for (int i = 0; i < LLVMGetNumOperands(copy); i++)
		LLVMSetOperand(copy, i, copy_address(shapes, LLVMGetOperand(value, i)));
	LLVMInsertIntoBuilder(ir.builder, copy);
	return copy;
}

bool permute_prepare(const struct shapes *shapes, const struct target *target)
{
	struct value_list all = ir_instructions(shapes->function);
	bool has_changed = false;

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef load = all.items[i];

		if (!table_of(shapes, load, target).size && !window_of(shapes, load, target).index)
			continue;
		ir_before(load);
		LLVMSetOperand(load, 0, copy_address(shapes, ir_address(load)));
		has_changed = true;
	}
	return has_changed;
}
