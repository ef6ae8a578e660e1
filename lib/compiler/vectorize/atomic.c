// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "choice.h"
#include "lanes.h"
#include "lower/memory.h"

struct reduction {
	LLVMAtomicRMWBinOp operation;
	const char *intrinsic;
	enum {
		IDENTITY_ZERO,
		IDENTITY_ONES,
		IDENTITY_LEAST,
		IDENTITY_MOST
	} identity;
};

static const struct reduction reductions[] = {
	{ LLVMAtomicRMWBinOpAdd, "llvm.vector.reduce.add", IDENTITY_ZERO },
	{ LLVMAtomicRMWBinOpSub, "llvm.vector.reduce.add", IDENTITY_ZERO },
	{ LLVMAtomicRMWBinOpAnd, "llvm.vector.reduce.and", IDENTITY_ONES },
	{ LLVMAtomicRMWBinOpOr, "llvm.vector.reduce.or", IDENTITY_ZERO },
	{ LLVMAtomicRMWBinOpXor, "llvm.vector.reduce.xor", IDENTITY_ZERO },
	{ LLVMAtomicRMWBinOpMax, "llvm.vector.reduce.smax", IDENTITY_LEAST },
	{ LLVMAtomicRMWBinOpMin, "llvm.vector.reduce.smin", IDENTITY_MOST },
	{ LLVMAtomicRMWBinOpUMax, "llvm.vector.reduce.umax", IDENTITY_ZERO },
	{ LLVMAtomicRMWBinOpUMin, "llvm.vector.reduce.umin", IDENTITY_ONES },
};

static LLVMValueRef identity_of(const struct reduction *reduction, LLVMTypeRef type)
{
	uint64_t sign = 1ULL << (LLVMGetIntTypeWidth(ir_element(type)) - 1);
	const uint64_t values[] = { 0, UINT64_MAX, sign, sign - 1 };

	return ir_int(type, values[reduction->identity]);
}

static bool is_sum(LLVMAtomicRMWBinOp operation)
{
	return operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub;
}

static const struct reduction *reduction_of(LLVMValueRef update)
{
	for (size_t i = 0; i < ARRAY_SIZE(reductions); i++)
		if (reductions[i].operation == LLVMGetAtomicRMWBinOp(update))
			return &reductions[i];
	return NULL;
}

static const struct reduction *reduction_for(const struct lanes *lanes, LLVMValueRef atomic)
{
	if (!LLVMIsAAtomicRMWInst(atomic) || !shape_is_uniform(lanes->shapes, ir_address(atomic)))
		return NULL;
	if (LLVMGetFirstUse(atomic) && !is_sum(LLVMGetAtomicRMWBinOp(atomic)))
		return NULL;
	return reduction_of(atomic);
}

/* Each lane gets the sum of the lanes before it. */
static LLVMValueRef exclusive_prefix_sum(const struct lanes *lanes, LLVMValueRef terms)
{
	LLVMValueRef zeros = LLVMConstNull(LLVMTypeOf(terms)), sums = terms;
	int *indices = allocate(lanes->count, sizeof(*indices));

	for (unsigned int distance = 1; distance < lanes->count; distance *= 2) {
		for (unsigned int i = 0; i < lanes->count; i++)
			indices[i] = lanes->count + i - distance;
		sums = LLVMBuildAdd(ir.builder, sums,
				    vector_shuffle(zeros, sums, indices, lanes->count), "");
	}
	return LLVMBuildSub(ir.builder, sums, terms, "");
}

/*
 * Loads the old values first, and runs the atomic operation only in the lanes where it would change
 * memory.
 */
static LLVMValueRef update_where_needed(const struct lanes *lanes, LLVMValueRef atomic)
{
	LLVMValueRef old = widen_atomic_as_load(lanes, atomic), new, updated;
	LLVMBasicBlockRef update = ir_add_block(lanes->function);
	LLVMBasicBlockRef after = ir_add_block(lanes->function);
	LLVMBasicBlockRef before = LLVMGetInsertBlock(ir.builder);
	struct lanes changing = *lanes;

	new = memory_combine(LLVMGetAtomicRMWBinOp(atomic), old,
			     form_vector(lanes, LLVMGetOperand(atomic, 1)));
	changing.mask = mask_and(lanes->mask, LLVMBuildICmp(ir.builder, LLVMIntNE, old, new, ""));
	LLVMBuildCondBr(ir.builder, mask_any(changing.mask), update, after);
	ir_at_end(update);
	updated = widen_serially(&changing, atomic);
	updated = updated ? vector_blend(changing.mask, updated, old) : NULL;
	update = LLVMGetInsertBlock(ir.builder);
	LLVMBuildBr(ir.builder, after);

	ir_at_end(after);
	return updated ? ir_phi(old, before, updated, update) : NULL;
}

/* Even an update that changes nothing would take the cache line from the other cores. */
static void insert_unless_redundant(LLVMValueRef update)
{
	LLVMValueRef old =
		ir_load(LLVMTypeOf(update), ir_address(update), LLVMGetAlignment(update));
	LLVMValueRef new =
		memory_combine(LLVMGetAtomicRMWBinOp(update), old, LLVMGetOperand(update, 1));
	struct choice choice = choice_begin(LLVMBuildICmp(ir.builder, LLVMIntEQ, old, new, ""));

	LLVMSetOrdering(old, LLVMAtomicOrderingMonotonic);
	choice_has_slow_path(&choice, NULL);
	LLVMInsertIntoBuilder(ir.builder, update);
	choice_end(&choice, NULL);
}

/*
 * An update of local memory will become a plain one, which costs less than the turn of a loop over
 * the lanes. So that loop is unrolled.
 */
static bool is_worth_unrolling(const struct lanes *lanes, LLVMValueRef atomic)
{
	return LLVMIsAAtomicRMWInst(atomic) && !LLVMGetFirstUse(atomic) && lanes->splits_gathers &&
	       mask_is_full(lanes->mask) && ir_address_space(ir_address(atomic)) == SPACE_LOCAL;
}

static void update_each(const struct lanes *lanes, LLVMValueRef atomic)
{
	LLVMValueRef *addresses = addresses_of_lanes(lanes, atomic, LLVMTypeOf(atomic));
	LLVMValueRef operands = form_vector(lanes, LLVMGetOperand(atomic, 1));

	for (unsigned int i = 0; i < lanes->count; i++) {
		LLVMValueRef update = LLVMInstructionClone(atomic);

		LLVMSetOperand(update, 0, addresses[i]);
		LLVMSetOperand(update, 1,
			       LLVMBuildExtractElement(ir.builder, operands, ir_i64(i), ""));
		LLVMInsertIntoBuilder(ir.builder, update);
	}
}

/* Lanes that update one address are combined into a single atomic operation. */
LLVMValueRef widen_atomic(const struct lanes *lanes, LLVMValueRef instruction)
{
	const struct reduction *reduction = reduction_for(lanes, instruction);
	LLVMValueRef terms, update;

	if (!reduction && memory_update_is_idempotent(instruction))
		return update_where_needed(lanes, instruction);
	if (!reduction && is_worth_unrolling(lanes, instruction)) {
		update_each(lanes, instruction);
		return NULL;
	}
	if (!reduction)
		return widen_serially(lanes, instruction);
	terms = form_vector(lanes, LLVMGetOperand(instruction, 1));
	terms = vector_blend(lanes->mask, terms, identity_of(reduction, LLVMTypeOf(terms)));
	update = LLVMInstructionClone(instruction);
	LLVMSetOperand(update, 0, form_base(lanes, ir_address(instruction)));
	LLVMSetOperand(update, 1,
		       ir_call_intrinsic(reduction->intrinsic, LLVMTypeOf(terms), terms, NULL));
	if (memory_update_is_idempotent(instruction))
		insert_unless_redundant(update);
	else
		LLVMInsertIntoBuilder(ir.builder, update);
	if (!LLVMGetFirstUse(instruction))
		return NULL;

	terms = exclusive_prefix_sum(lanes, terms);
	return LLVMBuildBinOp(ir.builder,
			      reduction->operation == LLVMAtomicRMWBinOpAdd ? LLVMAdd : LLVMSub,
			      vector_splat(lanes, update), terms, "");
}
