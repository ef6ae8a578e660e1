// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "place.h"

static bool adds_constant(LLVMValueRef value)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(value);

	if (opcode == LLVMAdd ? LLVMTypeOf(value) != ir.i64 && !LLVMGetNSW(value) :
				opcode != LLVMOr || !LLVMGetIsDisjoint(value))
		return false;
	return LLVMIsAConstantInt(LLVMGetOperand(value, 1));
}

static void set_index(struct place *place, LLVMValueRef index, int64_t scale)
{
	for (;; index = LLVMGetOperand(index, 0)) {
		if (adds_constant(index))
			place->offset += scale * LLVMConstIntGetSExtValue(LLVMGetOperand(index, 1));
		else if (!LLVMIsASExtInst(index) && !(LLVMIsAZExtInst(index) && LLVMGetNNeg(index)))
			break;
	}
	place->index = index;
	place->scale = scale;
}

struct place place_of(LLVMValueRef address)
{
	struct place place = { .base = address };

	while (LLVMIsAGetElementPtrInst(place.base) && LLVMGetNumOperands(place.base) == 2) {
		LLVMValueRef index = LLVMGetOperand(place.base, 1);
		int64_t scale = ir_gep_step(place.base, 1).scale;

		if (place.index && !LLVMIsAConstantInt(index))
			break;
		if (LLVMIsAConstantInt(index))
			place.offset += scale * LLVMConstIntGetSExtValue(index);
		else
			set_index(&place, index, scale);
		place.base = LLVMGetOperand(place.base, 0);
	}
	return place;
}
