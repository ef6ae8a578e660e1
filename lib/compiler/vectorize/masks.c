// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "masks.h"

/* The comparisons that make a mask of lanes that are all ones or all zeros. */
static struct map narrowings;

static bool is_mask(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return ir_is_kind(type, LLVMVectorTypeKind) && ir_element(type) == ir.i1;
}

static LLVMValueRef widened(LLVMValueRef mask)
{
	return LLVMBuildSExt(ir.builder, mask, ir_with_element(LLVMTypeOf(mask), ir.i32), "");
}

static LLVMValueRef narrowed(LLVMValueRef wide)
{
	LLVMValueRef mask =
		LLVMBuildICmp(ir.builder, LLVMIntSLT, wide, LLVMConstNull(LLVMTypeOf(wide)), "");

	if (LLVMIsAInstruction(mask))
		map_add(&narrowings, mask);
	return mask;
}

static void widen_phi(LLVMValueRef phi)
{
	LLVMValueRef wide;
	struct map values = {};

	if (!LLVMIsAPHINode(phi) || !is_mask(phi))
		return;
	ir_before(phi);
	wide = LLVMBuildPhi(ir.builder, ir_with_element(LLVMTypeOf(phi), ir.i32), "");
	for (unsigned int i = 0; i < LLVMCountIncoming(phi); i++) {
		LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);

		ir_before(LLVMGetBasicBlockTerminator(from));
		if (!map_get(&values, from))
			map_put(&values, from, widened(LLVMGetIncomingValue(phi, i)));
		ir_add_incoming(wide, map_get(&values, from), from);
	}
	ir_before(ir_first_after_phis(LLVMGetInstructionParent(phi)));
	ir_replace(phi, narrowed(wide));
}

static void widen_logic(LLVMValueRef value)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
	LLVMValueRef a, b;

	if (!is_mask(value))
		return;
	if (opcode == LLVMSelect && is_mask(LLVMGetOperand(value, 0)) &&
	    LLVMGetOperand(value, 2) == LLVMConstNull(LLVMTypeOf(value)))
		opcode = LLVMAnd;
	if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMXor)
		return;
	ir_before(value);
	a = widened(LLVMGetOperand(value, 0));
	b = widened(LLVMBuildFreeze(ir.builder, LLVMGetOperand(value, 1), ""));
	ir_replace(value, narrowed(LLVMBuildBinOp(ir.builder, opcode, a, b, "")));
}

static void skip_round_trip(LLVMValueRef extension)
{
	LLVMValueRef mask = LLVMIsASExtInst(extension) ? LLVMGetOperand(extension, 0) : NULL;

	if (mask && LLVMIsAFreezeInst(mask))
		mask = LLVMGetOperand(mask, 0);
	if (mask && map_get(&narrowings, mask) &&
	    LLVMTypeOf(LLVMGetOperand(mask, 0)) == LLVMTypeOf(extension))
		ir_replace(extension, LLVMGetOperand(mask, 0));
}

static void widen_for_other_blocks(LLVMValueRef mask)
{
	LLVMBasicBlockRef block = LLVMGetInstructionParent(mask);
	struct value_list users = is_mask(mask) ? ir_users(mask) : (struct value_list){};
	LLVMValueRef wide = NULL;

	for (size_t i = 0; i < users.count; i++) {
		LLVMValueRef user = users.items[i], local;

		if (LLVMGetInstructionParent(user) == block)
			continue;
		ir_before(LLVMGetBasicBlockTerminator(block));
		wide = wide ?: widened(mask);
		ir_before(user);
		local = narrowed(wide);
		for (int j = 0; j < LLVMGetNumOperands(user); j++)
			if (LLVMGetOperand(user, j) == mask)
				LLVMSetOperand(user, j, local);
	}
}

void masks_widen(void)
{
	ir_visit_instructions(widen_phi);
	ir_visit_instructions(widen_logic);
	ir_visit_instructions(skip_round_trip);
	ir_visit_instructions(widen_for_other_blocks);
}
