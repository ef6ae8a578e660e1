// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/components.h"
#include "support/context.h"
#include "histogram.h"

/* The table is a direct-mapped cache of sums. It takes half of a 32 KiB first-level cache. */
#define SLOTS 1024

struct slot {
	uint64_t address;
	uint32_t sum; /* that is still to be added there */
};

/* Whether @update is a relaxed 32-bit atomic addition whose result is unused. */
static bool is_counting_update(LLVMValueRef update)
{
	return LLVMIsAAtomicRMWInst(update) && !LLVMGetFirstUse(update) &&
	       LLVMGetAtomicRMWBinOp(update) == LLVMAtomicRMWBinOpAdd &&
	       LLVMGetOrdering(update) == LLVMAtomicOrderingMonotonic &&
	       LLVMTypeOf(update) == ir.i32;
}

static bool leaves_memory_alone(LLVMValueRef instruction)
{
	return ir_is_pure(instruction) || LLVMIsATerminatorInst(instruction) ||
	       LLVMIsAPHINode(instruction) || LLVMIsAAllocaInst(instruction) ||
	       ir_calls(instruction, "llvm.lifetime.");
}

/*
 * After its first addition, a work-item must not use memory, where it would expect to find the sum.
 * Nor may it loop, as the host might be waiting for the sum meanwhile.
 */
static bool block_allows_delay(LLVMBasicBlockRef block, bool loops, struct map *after_addition)
{
	LLVMValueRef last = LLVMGetBasicBlockTerminator(block);
	bool has_added = map_get(after_addition, block);

	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i; i = LLVMGetNextInstruction(i)) {
		if (is_counting_update(i))
			has_added = true;
		else if (!leaves_memory_alone(i) && (has_added || !ir_is_plain_access(i)))
			return false;
	}
	for (unsigned int i = 0; has_added && i < LLVMGetNumSuccessors(last); i++) {
		map_add(after_addition, LLVMGetSuccessor(last, i));
		loops |= LLVMGetSuccessor(last, i) == block;
	}
	return !has_added || !loops;
}

/*
 * Only an ungrouped kernel gets work-groups that are large enough to repay clearing and flushing
 * the table.
 */
bool histogram_can_privatize(const struct kernel *kernel)
{
	struct block_list blocks = ir_blocks(kernel->item);
	struct component_list components;
	struct value_list all;
	struct map after_addition = {};
	bool adds = false;

	all = ir_instructions(kernel->item);
	for (size_t i = 0; i < all.count; i++)
		adds |= is_counting_update(all.items[i]);
	if (!adds || !(kernel->info.flags & BINARY_KERNEL_UNGROUPED))
		return false;
	components = components_find(&blocks);
	for (size_t i = components.count; i--;) {
		const struct block_list *component = &components.items[i];

		for (size_t j = 0; j < component->count; j++)
			if (!block_allows_delay(component->items[j], component->count > 1,
						&after_addition))
				return false;
	}
	return true;
}

/* A kernel without barriers has no other use for scratch memory. */
static LLVMValueRef slot_at(LLVMValueRef group, LLVMValueRef index)
{
	LLVMValueRef slots = group_pointer(group, GROUP_FIELD(scratch), ir.pointer);

	return ir_offset(slots, LLVMBuildMul(ir.builder, index, ir_i64(sizeof(struct slot)), ""));
}

static LLVMValueRef sum_of(LLVMValueRef slot)
{
	return ir_offset(slot, ir_i64(offsetof(struct slot, sum)));
}

/* Adds the sum in @slot to its address in memory, clears it, and branches to @after. */
static void flush_slot(LLVMValueRef slot, LLVMBasicBlockRef after)
{
	LLVMValueRef sum = ir_load(ir.i32, sum_of(slot), sizeof(uint32_t));
	LLVMBasicBlockRef adding = ir_new_block();

	LLVMBuildCondBr(ir.builder, LLVMBuildIsNotNull(ir.builder, sum, ""), adding, after);
	ir_at_end(adding);
	LLVMBuildAtomicRMW(ir.builder, LLVMAtomicRMWBinOpAdd,
			   ir_load(ir.pointer, slot, sizeof(uint64_t)), sum,
			   LLVMAtomicOrderingMonotonic, false);
	ir_store(ir_i32(0), sum_of(slot), sizeof(uint32_t));
	LLVMBuildBr(ir.builder, after);
}

void histogram_clear(LLVMValueRef group)
{
	LLVMBuildMemSet(ir.builder, slot_at(group, ir_i64(0)), ir_int(ir.i8, 0),
			ir_i64(SLOTS * sizeof(struct slot)), sizeof(uint64_t));
}

void histogram_flush(LLVMValueRef group)
{
	LLVMValueRef function = ir_current_function(), counter = ir_variable(ir.i64), index;
	LLVMBasicBlockRef body = ir_add_block(function), next = ir_add_block(function);
	LLVMBasicBlockRef after = ir_add_block(function);

	LLVMBuildStore(ir.builder, ir_i64(0), counter);
	LLVMBuildBr(ir.builder, body);
	ir_at_end(body);
	index = ir_load_variable(counter);
	flush_slot(slot_at(group, index), next);
	ir_at_end(next);
	index = LLVMBuildAdd(ir.builder, index, ir_i64(1), "");
	LLVMBuildStore(ir.builder, index, counter);
	LLVMBuildCondBr(ir.builder, LLVMBuildICmp(ir.builder, LLVMIntULT, index, ir_i64(SLOTS), ""),
			body, after);
	ir_at_end(after);
}

static void redirect(LLVMValueRef update, LLVMValueRef group)
{
	LLVMBasicBlockRef after = LLVMGetInstructionParent(update), before;
	LLVMBasicBlockRef taken = ir_add_block(ir_function_of(update));
	LLVMValueRef address, index, slot, is_own;

	ir_before(update);
	address = LLVMBuildPtrToInt(ir.builder, ir_address(update), ir.i64, "");
	index = LLVMBuildUDiv(ir.builder, address, ir_i64(sizeof(uint32_t)), "");
	slot = slot_at(group, LLVMBuildURem(ir.builder, index, ir_i64(SLOTS), ""));
	is_own = LLVMBuildICmp(ir.builder, LLVMIntEQ, ir_load(ir.i64, slot, sizeof(uint64_t)),
			       address, "");
	ir_split_before(update);
	before = LLVMGetInstructionParent(is_own);
	LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
	ir_at_end(before);
	ir_mark_likely(LLVMBuildCondBr(ir.builder, is_own, after, taken));
	ir_at_end(taken);
	flush_slot(slot, after);

	ir_before(update);
	ir_store(address, slot, sizeof(uint64_t));
	ir_store(LLVMBuildAdd(ir.builder, ir_load(ir.i32, sum_of(slot), sizeof(uint32_t)),
			      LLVMGetOperand(update, 1), ""),
		 sum_of(slot), sizeof(uint32_t));
	LLVMInstructionEraseFromParent(update);
}

void histogram_redirect(const struct kernel *kernel, LLVMValueRef function)
{
	struct value_list all = function ? ir_instructions(function) : (struct value_list){};

	for (size_t i = 0; i < all.count; i++)
		if (is_counting_update(all.items[i]))
			redirect(all.items[i],
				 LLVMGetParam(function, kernel->info.arg_count + CONTEXT_GROUP));
}
