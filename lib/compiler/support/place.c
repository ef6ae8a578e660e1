// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "place.h"

static bool is_unsigned_extension(LLVMValueRef value)
{
	return LLVMIsAZExtInst(value) && !LLVMGetNNeg(value);
}

/* Whether @value adds a constant, in a way that cannot wrap around as it is extended. */
static bool adds_constant(LLVMValueRef value, bool is_unsigned)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(value);

	if (opcode == LLVMOr ? !LLVMGetIsDisjoint(value) : opcode != LLVMAdd)
		return false;
	return LLVMIsAConstantInt(LLVMGetOperand(value, 1)) &&
	       (opcode == LLVMOr || LLVMTypeOf(value) == ir.i64 ||
		(is_unsigned ? LLVMGetNUW(value) : LLVMGetNSW(value)));
}

static void set_index(struct place *place, LLVMValueRef index, int64_t scale)
{
	for (;; index = LLVMGetOperand(index, 0)) {
		if (adds_constant(index, place->is_unsigned)) {
			LLVMValueRef constant = LLVMGetOperand(index, 1);

			place->offset +=
				scale * (place->is_unsigned ?
						 (int64_t)LLVMConstIntGetZExtValue(constant) :
						 LLVMConstIntGetSExtValue(constant));
		} else if (is_unsigned_extension(index)) {
			place->is_unsigned = true;
		} else if (place->is_unsigned ||
			   !(LLVMIsASExtInst(index) || LLVMIsAZExtInst(index))) {
			break;
		}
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
