// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "choice.h"
#include "lanes.h"
#include "support/context.h"

/*
 * Widens loads and stores. If the lanes' addresses are consecutive, or a few elements apart, the
 * lanes use one block of memory with a vector access and shuffles. Other addresses need a gather, a
 * scatter, or one access for each lane.
 */

/* Lanes this many elements apart are still cheaper to load together and pick out. */
#define SPACING_MAX 8

/* The engine keeps present the pages of local memory that a kernel uses, and one more. */
#define LOCAL_BYTES_PRESENT (2 * 4096)

struct access {
	const struct lanes *lanes;
	LLVMValueRef instruction;
	LLVMValueRef address;
	LLVMValueRef value; /* NULL for a load */
	struct shape shape; /* of the address */
	LLVMTypeRef type; /* of one lane */
	int64_t element_size;
	unsigned int size; /* in elements */
	unsigned int spacing; /* elements from one lane to the next, or 0 if they are not a block */
};

static bool has_whole_bytes(LLVMTypeRef element)
{
	return !ir_is_kind(element, LLVMIntegerTypeKind) ||
	       LLVMGetIntTypeWidth(element) == 8 * ir_size_of(element);
}

static bool can_mask(const struct access *access)
{
	const struct target *target = access->lanes->target;

	return access->element_size <= 8 &&
	       (target->has_mask_registers ||
		(target->has_masked_moves && access->element_size >= 4));
}

/*
 * Whether the lanes' mask can be applied to the block. With gaps it would need a shuffle, which
 * costs as much as a gather.
 */
static bool can_mask_lanes(const struct access *access)
{
	return can_mask(access) && access->spacing == access->size;
}

static bool masks_gaps(const struct access *access)
{
	return access->lanes->target->has_mask_registers && can_mask(access);
}

static unsigned int spacing_of(const struct access *access)
{
	int64_t stride = access->shape.stride < 0 ? -access->shape.stride : access->shape.stride;
	int64_t spacing = stride / access->element_size;

	if (access->shape.kind == SHAPE_VARYING || stride % access->element_size ||
	    spacing < access->size)
		return 0;
	if (spacing == access->size)
		return spacing;
	/* A store needs a mask for the gaps. A load may read them. */
	if (!masks_gaps(access) && (access->value || !mask_is_full(access->lanes->mask)))
		return 0;
	return spacing <= larger(SPACING_MAX, 2 * access->size) ? spacing : 0;
}

static struct access describe(const struct lanes *lanes, LLVMValueRef instruction)
{
	struct access access = { lanes, instruction, .address = ir_address(instruction) };

	if (LLVMIsAStoreInst(instruction))
		access.value = LLVMGetOperand(instruction, 0);
	access.shape = shape_of(lanes->shapes, access.address);
	access.type = LLVMTypeOf(access.value ?: instruction);
	access.element_size = ir_size_of(ir_element(access.type));
	access.size = ir_element_count(access.type);
	access.spacing = spacing_of(&access);
	return access;
}

/* Which element of the block in memory holds element @index of the vector. */
static unsigned int place_in_block(const struct access *access, unsigned int index)
{
	unsigned int lane = index / access->size;

	if (access->shape.stride < 0)
		lane = access->lanes->count - 1 - lane;
	return lane * access->spacing + index % access->size;
}

static bool is_in_order(const struct access *access)
{
	return access->shape.stride > 0 && access->spacing == access->size;
}

/* The gaps get the first element of @filling. */
static LLVMValueRef to_block(const struct access *access, LLVMValueRef vector, LLVMValueRef filling)
{
	unsigned int count = access->lanes->count * access->size;
	unsigned int block_count = access->lanes->count * access->spacing;
	int *indices = allocate(block_count, sizeof(*indices));

	if (is_in_order(access))
		return vector;
	for (unsigned int i = 0; i < block_count; i++)
		indices[i] = filling ? (int)count : -1;
	for (unsigned int i = 0; i < count; i++)
		indices[place_in_block(access, i)] = i;
	return vector_shuffle(vector, filling, indices, block_count);
}

static LLVMValueRef from_block(const struct access *access, LLVMValueRef block)
{
	unsigned int count = access->lanes->count * access->size;
	int *indices = allocate(count, sizeof(*indices));

	for (unsigned int i = 0; i < count; i++)
		indices[i] = place_in_block(access, i);
	return is_in_order(access) ? block : vector_shuffle(block, NULL, indices, count);
}

static LLVMValueRef block_mask(const struct access *access, LLVMValueRef mask)
{
	unsigned int count = access->lanes->count * access->size;
	int *indices = allocate(count, sizeof(*indices));

	if (mask_is_full(mask)) {
		mask = vector_stretch(mask, access->size);
		return to_block(access, mask, LLVMConstNull(LLVMTypeOf(mask)));
	}
	for (unsigned int i = 0; i < count; i++)
		indices[place_in_block(access, i)] = i / access->size;
	return vector_shuffle(mask, NULL, indices, count);
}

static LLVMValueRef block_address(const struct access *access)
{
	LLVMValueRef base = form_base(access->lanes, access->address);

	if (access->shape.stride > 0)
		return base;
	return ir_offset(base, ir_i64(access->shape.stride * (access->lanes->count - 1)));
}

/*
 * Loads a block with gaps, without a mask. A gap between two lanes lies in a page that one of them
 * reads, so loading it cannot fault. The gap after the last lane could, so the second half of the
 * block is loaded from an address that is lower by one gap.
 */
static LLVMValueRef load_with_gaps(const struct access *access)
{
	unsigned int half = access->lanes->count * access->spacing / 2;
	unsigned int gap = access->spacing - access->size,
		     count = access->lanes->count * access->size;
	LLVMTypeRef type = LLVMVectorType(ir_element(access->type), half);
	LLVMValueRef address = block_address(access), first = ir_load(type, address, 1);
	int *indices = allocate(count, sizeof(*indices));

	for (unsigned int i = 0; i < count; i++)
		indices[i] =
			place_in_block(access, i) + (place_in_block(access, i) < half ? 0 : gap);
	address = ir_offset(address, ir_i64((half - gap) * access->element_size));
	return vector_shuffle(first, ir_load(type, address, 1), indices, count);
}

/*
 * Whether the whole block may be loaded, and stored back, whatever the mask. That is so in local
 * memory, which no other thread uses, and where valgrind knows no bounds.
 */
static bool may_ignore_mask(const struct access *access)
{
	return !access->lanes->target->has_mask_registers && access->spacing == access->size &&
	       ir_address_space(access->address) == SPACE_LOCAL;
}

/* A masked load, or a masked store of @stored. */
static LLVMValueRef move_masked(const struct access *access, LLVMValueRef address,
				LLVMValueRef mask, LLVMValueRef stored)
{
	LLVMTypeRef element = ir_element(access->type);
	LLVMValueRef old;

	if (!may_ignore_mask(access))
		return vector_move_masked(element, address, mask, stored);
	old = ir_load(ir_with_element(LLVMTypeOf(mask), element), address, 1);
	return stored ? ir_store(vector_blend(mask, stored, old), address, 1) : old;
}

static LLVMValueRef access_block(const struct access *access, LLVMValueRef mask)
{
	LLVMTypeRef type =
		LLVMVectorType(ir_element(access->type), access->lanes->count * access->spacing);
	LLVMValueRef address, block;

	if (access->spacing > access->size && !masks_gaps(access))
		return load_with_gaps(access);
	address = block_address(access);
	mask = block_mask(access, mask);
	if (!access->value) {
		block = mask_is_full(mask) ? ir_load(type, address, 1) :
					     move_masked(access, address, mask, NULL);
		return from_block(access, block);
	}
	block = to_block(access, form_vector(access->lanes, access->value), NULL);
	if (mask_is_full(mask))
		ir_store(block, address, 1);
	else
		move_masked(access, address, mask, block);
	return NULL;
}

static bool has_known_addresses(const struct access *access)
{
	return access->shape.kind == SHAPE_LINEAR && mask_is_full(access->lanes->mask);
}

static LLVMValueRef *lane_addresses(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	LLVMValueRef *addresses = allocate(lanes->count, sizeof(LLVMValueRef));

	if (!has_known_addresses(access))
		return addresses_of_lanes(lanes, access->instruction, access->type);
	for (unsigned int i = 0; i < lanes->count; i++)
		addresses[i] = ir_offset(form_base(lanes, access->address),
					 ir_i64(i * access->shape.stride));
	return addresses;
}

static LLVMValueRef load_each(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	LLVMValueRef result = LLVMGetPoison(vector_type(lanes, access->type));
	LLVMValueRef *values = lane_addresses(access);

	for (unsigned int i = 0; i < lanes->count; i++)
		values[i] = ir_load(access->type, values[i], 1);
	if (ir_is_kind(access->type, LLVMVectorTypeKind))
		return vector_concatenate(values, lanes->count);
	for (unsigned int i = 0; i < lanes->count; i++)
		result = LLVMBuildInsertElement(ir.builder, result, values[i], ir_i64(i), "");
	return result;
}

static void store_each(const struct access *access)
{
	LLVMValueRef vector = form_vector(access->lanes, access->value);
	LLVMValueRef *addresses = lane_addresses(access);

	for (unsigned int i = 0; i < access->lanes->count; i++) {
		LLVMValueRef value;

		if (ir_is_kind(access->type, LLVMVectorTypeKind))
			value = vector_slice(vector, i * access->size, access->size);
		else
			value = LLVMBuildExtractElement(ir.builder, vector, ir_i64(i), "");
		ir_store(value, addresses[i], 1);
	}
}

static bool can_gather(const struct access *access)
{
	uint64_t size = access->element_size * access->size;

	return access->lanes->target->has_mask_registers && (size == 4 || size == 8);
}

/* A short vector such as a uchar4 or a float2 is gathered or scattered as one integer. */
static LLVMValueRef gather_or_scatter(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	LLVMValueRef addresses = addresses_for_gather(lanes, access->instruction), data;
	LLVMTypeRef type = vector_type(lanes, access->type), moved = type;

	if (access->size > 1)
		moved = vector_type(lanes, ir_integer_type(ir_bits_of(access->type)));
	if (!access->value) {
		data = vector_call_masked("llvm.masked.gather", moved, addresses, lanes->mask,
					  NULL);
		return LLVMBuildBitCast(ir.builder, data, type, "");
	}
	data = LLVMBuildBitCast(ir.builder, form_vector(lanes, access->value), moved, "");
	vector_call_masked("llvm.masked.scatter", moved, addresses, lanes->mask, data);
	return NULL;
}

/*
 * Without a mask, separate accesses are often faster than a gather or a scatter. They are if their
 * addresses follow from a scalar base, and for pairs such as float2. They also are in global
 * memory, where the processor overlaps their cache misses better, and prefetches along each one's
 * stride.
 */
static bool is_worth_gathering(const struct access *access)
{
	bool is_pair = access->size == 2 && access->element_size == 4;

	if (!can_gather(access) || has_known_addresses(access))
		return false;
	if (is_pair ||
	    (access->lanes->splits_gathers && ir_address_space(access->address) == SPACE_GLOBAL))
		return !mask_is_full(access->lanes->mask);
	return true;
}

static LLVMValueRef access_scattered(const struct access *access)
{
	if (is_worth_gathering(access))
		return gather_or_scatter(access);
	if (!access->value)
		return load_each(access);
	store_each(access);
	return NULL;
}

/*
 * Whether a masked block may reach into a page that none of its active lanes uses. Under QEMU, the
 * masked-off lanes of an AVX2 load can fault there. With AVX-512 they cannot, but an inaccessible
 * page costs hundreds of cycles. One lies just before local memory, and a load such as
 * "id ? tile[id - 1] : 0" would reach it in every work-group. A block that starts with an active
 * lane cannot.
 */
static bool may_cross_pages(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	bool starts_active =
		access->shape.stride > 0 && flow_is_converged(&lanes->shapes->flow, lanes->source);

	return lanes->target->has_mask_registers &&
	       (access->value || starts_active || ir_address_space(access->address) != SPACE_LOCAL);
}

static LLVMValueRef offset_in_local_memory(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	LLVMValueRef group =
		form_base(lanes, context_param(lanes->shapes->function, CONTEXT_GROUP));

	return LLVMBuildSub(ir.builder,
			    LLVMBuildPtrToInt(ir.builder, block_address(access), ir.i64, ""),
			    group_integer(group, GROUP_FIELD(local_memory), 0), "");
}

/* With AVX-512, the only page to avoid is the one before local memory: see may_cross_pages(). */
static LLVMValueRef avoids_bad_pages(const struct access *access)
{
	if (access->lanes->target->has_mask_registers)
		return LLVMBuildICmp(ir.builder, LLVMIntSGE, offset_in_local_memory(access),
				     ir_i64(0), "");
	return address_stays_in_page(block_address(access),
				     access->element_size * access->spacing * access->lanes->count);
}

/* A consecutive access that is right only if @condition holds at run time. */
struct fast_path {
	LLVMValueRef condition;
	LLVMValueRef mask;
};

static struct fast_path fast_path_for(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	struct fast_path path = { form_is_linear(lanes, access->address), lanes->mask };
	LLVMValueRef needed;

	if (!access->spacing || mask_is_full(lanes->mask) ||
	    (can_mask_lanes(access) && may_cross_pages(access)))
		return path;
	if (may_ignore_mask(access) || (can_mask_lanes(access) && !access->value)) {
		needed = avoids_bad_pages(access);
	} else {
		needed = mask_all(lanes->mask);
		path.mask = LLVMConstAllOnes(LLVMTypeOf(lanes->mask));
	}
	path.condition = ir_logical_and(path.condition, needed);
	return path;
}

static LLVMValueRef build_fast_path(const struct access *access, struct fast_path path)
{
	if (access->spacing)
		return access_block(access, path.mask);
	return vector_splat(access->lanes,
			    ir_load(access->type, form_base(access->lanes, access->address), 1));
}

/*
 * The slow path mostly runs only at the edge of an array, so it can be a compact loop over the
 * lanes. With an increment other than 1 it always runs, and so gets the faster code.
 */
static LLVMValueRef build_slow_path(const struct access *access)
{
	if (access->shape.kind == SHAPE_LINEAR && access->value && can_mask_lanes(access) &&
	    !may_ignore_mask(access))
		return access_block(access, access->lanes->mask);
	if (shape_has_increment(access->lanes->shapes, access->address))
		return access_scattered(access);
	if (can_gather(access))
		return gather_or_scatter(access);
	return widen_serially(access->lanes, access->instruction);
}

static LLVMValueRef access_regular(const struct access *access)
{
	struct fast_path path = fast_path_for(access);
	struct choice choice = choice_begin(path.condition);

	if (choice_has_slow_path(&choice, build_fast_path(access, path)))
		return choice_end(&choice, build_slow_path(access));
	return choice.fast_result;
}

/*
 * If no lane is active, the address may be anything. A masked access would not fault there, but it
 * takes hundreds of cycles in a page that is not present. So the mask goes untested only at the
 * start of local memory. Unlike a test of the mask, that of the address is easy to predict.
 */
static LLVMValueRef access_speculatively(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	LLVMValueRef offset = LLVMBuildFreeze(ir.builder, offset_in_local_memory(access), "");
	LLVMValueRef last = ir_i64(LOCAL_BYTES_PRESENT - access->shape.stride * lanes->count);
	struct choice near = choice_begin(LLVMBuildICmp(ir.builder, LLVMIntULE, offset, last, ""));
	struct choice active;

	choice_has_slow_path(&near, access_block(access, lanes->mask));
	active = choice_begin(mask_any(lanes->mask));
	choice_has_slow_path(&active, access_regular(access));
	return choice_end(&near,
			  choice_end(&active, LLVMGetPoison(vector_type(lanes, access->type))));
}

static LLVMValueRef load_from_table(const struct access *access, struct table table)
{
	LLVMValueRef load = access->instruction;
	struct choice choice = choice_begin(permute_can_use_table(access->lanes, load, table));

	if (choice_has_slow_path(&choice, permute_table(access->lanes, load, table)))
		return choice_end(&choice, access_scattered(access));
	return choice.fast_result;
}

static LLVMValueRef load_from_window(const struct access *access, struct window window)
{
	LLVMValueRef load = access->instruction;
	struct choice choice = choice_begin(permute_can_use_window(access->lanes, load, window));

	if (choice_has_slow_path(&choice, permute_window(access->lanes, load, window)))
		return choice_end(&choice, access_scattered(access));
	return choice.fast_result;
}

static LLVMValueRef access_irregular(const struct access *access)
{
	const struct lanes *lanes = access->lanes;
	struct table table = table_of(lanes->shapes, access->instruction, lanes->target);
	struct window window = window_of(lanes->shapes, access->instruction, lanes->target);

	if (lanes->takes_shortcuts && table.size)
		return load_from_table(access, table);
	if (lanes->takes_shortcuts && window.index)
		return load_from_window(access, window);
	return access_scattered(access);
}

LLVMValueRef widen_access(const struct lanes *lanes, LLVMValueRef instruction)
{
	struct access access = describe(lanes, instruction);
	bool one_address = access.shape.kind != SHAPE_VARYING && !access.shape.stride;

	if (map_get(&lanes->swept, instruction))
		return sweep_access(lanes, instruction);
	if (!has_whole_bytes(ir_element(access.type)) || (one_address && access.value))
		return widen_serially(lanes, instruction);
	if (lanes->may_be_empty)
		return access_speculatively(&access);
	return access.spacing || one_address ? access_regular(&access) : access_irregular(&access);
}

bool widen_access_is_cheap_to_speculate(const struct lanes *lanes, LLVMValueRef instruction)
{
	LLVMValueRef address = ir_address(instruction);
	struct shape shape = shape_of(lanes->shapes, address);
	int64_t size = ir_access_size(instruction);

	return lanes->target->has_mask_registers && ir_is_plain_access(instruction) &&
	       ir_address_space(address) == SPACE_LOCAL && shape.kind == SHAPE_LINEAR &&
	       shape.stride == size && size <= 8 && (size >= 4 || LLVMIsALoadInst(instruction));
}

LLVMValueRef widen_atomic_as_load(const struct lanes *lanes, LLVMValueRef atomic)
{
	struct access access = describe(lanes, atomic);

	/*
	 * This fence costs no instruction. It keeps LLVM from reusing the value of an earlier load.
	 */
	LLVMBuildFence(ir.builder, LLVMAtomicOrderingAcquire, true, "");
	return load_each(&access);
}
