// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "cost.h"
#include "fields.h"
#include "lanes.h"
#include "support/place.h"

/* Longer vectors cost more to transpose than to load in parts. */
#define FIELDS_MAX 8
#define BYTES_MAX  32

/* The search for neighbours is quadratic in this. */
#define LOADS_MAX 64

struct field {
	LLVMValueRef load; /* NULL once it is merged */
	struct place place;
};

/* Loads in one block, with nothing between them that could change memory. */
struct segment {
	struct field fields[LOADS_MAX];
	unsigned int count;
};

static bool has_shortcut(const struct shapes *shapes, LLVMValueRef load,
			 const struct target *target)
{
	return target->permute &&
	       (table_of(shapes, load, target).size || window_of(shapes, load, target).is_likely);
}

static bool may_be_a_field(const struct shapes *shapes, LLVMValueRef load,
			   const struct target *target)
{
	LLVMTypeRef type = LLVMTypeOf(load), element = ir_element(type);
	bool has_padding = ir_store_size_of(type) != ir_size_of(type);

	if (has_padding || ir_address_space(ir_address(load)) == SPACE_PRIVATE ||
	    !cost_is_scattered(shapes, load) || has_shortcut(shapes, load, target))
		return false;
	return element == ir.f32 || element == ir.f64 || element == ir.i64 || element == ir.i32 ||
	       element == LLVMInt16TypeInContext(ir.context) || element == ir.i8;
}

/* Finds a field like @first that lies @distance bytes from it. */
static struct field *find(struct segment *segment, const struct field *first, int64_t distance)
{
	for (struct field *f = segment->fields; f < segment->fields + segment->count; f++)
		if (f->load && places_differ_by_offset(f->place, first->place) &&
		    (uint64_t)f->place.offset - first->place.offset == distance &&
		    LLVMTypeOf(f->load) == LLVMTypeOf(first->load))
			return f;
	return NULL;
}

static LLVMValueRef part_of(LLVMValueRef vector, LLVMTypeRef type, unsigned int index)
{
	unsigned int size = ir_element_count(type);

	if (ir_is_kind(type, LLVMVectorTypeKind))
		return vector_slice(vector, index * size, size);
	return LLVMBuildExtractElement(ir.builder, vector, ir_i64(index), "");
}

/* @first comes before its neighbours in the code, so the merged load takes its place. */
static bool merge_neighbours(const struct shapes *shapes, struct segment *segment,
			     const struct field *first)
{
	struct shape shape = shape_of(shapes, ir_address(first->load));
	LLVMTypeRef type = LLVMTypeOf(first->load);
	int64_t size = ir_access_size(first->load), below = 0, count = 1;
	int64_t limit = smaller(FIELDS_MAX, BYTES_MAX / size);
	struct field *merged[FIELDS_MAX];
	LLVMValueRef vector;

	if (shape.kind != SHAPE_VARYING)
		limit = smaller(limit, labs(shape.stride) / size);
	for (; count < limit && find(segment, first, -(below + 1) * size); count++)
		below++;
	while (count < limit && find(segment, first, (count - below) * size))
		count++;
	if (count < 2)
		return false;
	for (int i = 0; i < count; i++)
		merged[i] = find(segment, first, (i - below) * size);

	ir_before(first->load);
	vector = ir_load(LLVMVectorType(ir_element(type), count * ir_element_count(type)),
			 ir_offset(ir_address(first->load), ir_i64(-below * size)), 1);
	for (int i = 0; i < count; i++) {
		ir_before(merged[i]->load);
		ir_replace(merged[i]->load, part_of(vector, type, i));
		merged[i]->load = NULL;
	}
	return true;
}

static struct map arrays_stored_in_loops(const struct shapes *shapes, const struct value_list *all)
{
	struct map arrays = {};

	for (size_t i = 0; i < all->count; i++)
		if (LLVMIsAStoreInst(all->items[i]) &&
		    flow_block_of(&shapes->flow, LLVMGetInstructionParent(all->items[i]))
			    ->loop_depth)
			map_add(&arrays, ir_underlying_object(ir_address(all->items[i])));
	return arrays;
}

bool fields_merge_loads(const struct shapes *shapes, const struct target *target)
{
	struct value_list all = ir_instructions(shapes->function);
	struct map stored = arrays_stored_in_loops(shapes, &all);
	struct segment segment = {};
	bool has_merged = false;

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef value = all.items[i];
		bool is_load = LLVMIsALoadInst(value) && ir_is_plain_access(value);

		/* If the last iteration stored one of the fields, a merged load would stall. */
		if (is_load && !map_get(&stored, ir_underlying_object(ir_address(value))) &&
		    may_be_a_field(shapes, value, target))
			segment.fields[segment.count++] =
				(struct field){ value, place_of(ir_address(value)) };
		if ((is_load || ir_is_pure(value)) && segment.count < LOADS_MAX)
			continue;
		for (struct field *f = segment.fields; f < segment.fields + segment.count; f++)
			has_merged |= f->load && merge_neighbours(shapes, &segment, f);
		segment.count = 0;
	}
	return has_merged;
}
