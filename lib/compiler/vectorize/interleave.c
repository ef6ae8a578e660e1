// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "interleave.h"
#include "support/place.h"

#define FIELDS_MAX 16

/* Stores of one type whose places differ only in their offsets, with no other access between. */
struct run {
	LLVMValueRef stores[FIELDS_MAX];
	int64_t offsets[FIELDS_MAX];
	unsigned int count;
	struct place first;
};

static LLVMTypeRef type_stored_by(LLVMValueRef store)
{
	return LLVMTypeOf(LLVMGetOperand(store, 0));
}

static bool may_be_a_field(LLVMValueRef instruction)
{
	LLVMTypeRef type;

	if (!LLVMIsAStoreInst(instruction) || !ir_is_plain_access(instruction))
		return false;
	type = type_stored_by(instruction);
	return type == ir.f32 || type == ir.f64 || type == ir.i64 || type == ir.i32 ||
	       type == LLVMInt16TypeInContext(ir.context) || type == ir.i8;
}

static bool continues(const struct run *run, LLVMValueRef store, struct place place)
{
	return run->count && run->count < FIELDS_MAX &&
	       places_differ_by_offset(place, run->first) &&
	       type_stored_by(store) == type_stored_by(run->stores[0]);
}

/* Puts the stores in the order of their addresses. Returns false if they have gaps or overlap. */
static bool sort_fields(const struct run *run, LLVMValueRef *fields)
{
	int64_t size = ir_access_size(run->stores[0]), lowest = INT64_MAX;

	for (unsigned int i = 0; i < run->count; i++)
		lowest = run->offsets[i] < lowest ? run->offsets[i] : lowest;
	for (unsigned int i = 0; i < run->count; i++) {
		uint64_t distance = (uint64_t)run->offsets[i] - lowest;

		if (distance % size || distance / size >= run->count || fields[distance / size])
			return false;
		fields[distance / size] = run->stores[i];
	}
	return true;
}

static bool merge_if_complete(const struct shapes *shapes, const struct run *run)
{
	struct shape shape = shape_of(shapes, ir_address(run->stores[0]));
	LLVMValueRef fields[FIELDS_MAX] = {}, vector;

	if (run->count < 2 || shape.kind == SHAPE_VARYING ||
	    labs(shape.stride) != run->count * ir_access_size(run->stores[0]) ||
	    !sort_fields(run, fields))
		return false;
	ir_before(run->stores[run->count - 1]);
	vector = LLVMGetPoison(LLVMVectorType(type_stored_by(fields[0]), run->count));
	for (unsigned int i = 0; i < run->count; i++)
		vector = LLVMBuildInsertElement(ir.builder, vector, LLVMGetOperand(fields[i], 0),
						ir_i64(i), "");
	ir_store(vector, ir_address(fields[0]), 1);
	for (unsigned int i = 0; i < run->count; i++)
		LLVMInstructionEraseFromParent(fields[i]);
	return true;
}

/* No store can change constant memory. */
static bool may_be_passed(LLVMValueRef instruction)
{
	return ir_is_pure(instruction) ||
	       (LLVMIsALoadInst(instruction) && ir_is_plain_access(instruction) &&
		ir_address_space(ir_address(instruction)) == SPACE_CONSTANT);
}

bool interleave_stores(const struct shapes *shapes)
{
	struct value_list instructions = ir_instructions(shapes->function);
	bool has_merged = false;
	struct run run = {};

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef instruction = instructions.items[i];
		struct place place;

		if (!may_be_a_field(instruction)) {
			run.count = may_be_passed(instruction) ? run.count : 0;
			continue;
		}
		place = place_of(ir_address(instruction));
		if (!continues(&run, instruction, place))
			run = (struct run){ .first = place };
		run.stores[run.count] = instruction;
		run.offsets[run.count++] = place.offset;
		if (merge_if_complete(shapes, &run)) {
			has_merged = true;
			run.count = 0;
		}
	}
	return has_merged;
}
