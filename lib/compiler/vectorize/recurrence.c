// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "recurrence.h"

#define DEPTH_MAX 8

/* An address as a sum of unknown terms, which are hashed, and of a constant. */
struct sum {
	uint64_t terms;
	uint64_t constant;
	bool has_siblings; /* other stores have these terms, as with the fields of a struct */
};

static void add_terms(struct sum *sum, LLVMValueRef value, uint64_t factor, unsigned int depth)
{
	LLVMOpcode opcode = depth < DEPTH_MAX ? LLVMGetInstructionOpcode(value) : 0;

	if (LLVMIsAConstantInt(value) && ir_bits_of(LLVMTypeOf(value)) <= 64) {
		sum->constant += factor * LLVMConstIntGetSExtValue(value);
	} else if (opcode == LLVMGetElementPtr) {
		add_terms(sum, LLVMGetOperand(value, 0), factor, depth + 1);
		for (int i = 1; i < LLVMGetNumOperands(value); i++)
			add_terms(sum, LLVMGetOperand(value, i),
				  factor * ir_gep_step(value, i).scale, depth + 1);
	} else if (opcode == LLVMAdd || opcode == LLVMSExt || opcode == LLVMZExt) {
		for (int i = 0; i < LLVMGetNumOperands(value); i++)
			add_terms(sum, LLVMGetOperand(value, i), factor, depth + 1);
	} else {
		sum->terms += factor * (uintptr_t)value;
	}
}

static struct sum *sum_of(LLVMValueRef access)
{
	struct sum *sum = allocate(1, sizeof(*sum));

	add_terms(sum, ir_address(access), 1, 0);
	/* The terms are a map's key, which cannot be NULL. */
	sum->terms |= 1;
	return sum;
}

bool recurrence_is_in(LLVMBasicBlockRef block)
{
	LLVMValueRef first = LLVMGetFirstInstruction(block);
	struct map stores = {};

	for (LLVMValueRef i = first; i; i = LLVMGetNextInstruction(i)) {
		struct sum *stored = LLVMIsAStoreInst(i) ? sum_of(i) : NULL;

		if (!stored)
			continue;
		stored->has_siblings = map_get(&stores, (void *)stored->terms);
		map_put(&stores, (void *)stored->terms, stored);
	}
	for (LLVMValueRef i = first; i && stores.count; i = LLVMGetNextInstruction(i)) {
		const struct sum *loaded = LLVMIsALoadInst(i) ? sum_of(i) : NULL;
		const struct sum *stored = loaded ? map_get(&stores, (void *)loaded->terms) : NULL;

		if (stored && !stored->has_siblings && stored->constant != loaded->constant)
			return true;
	}
	return false;
}
