// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Take "for (i = get_global_id(0); ...; i += n)" with a barrier inside. The counter differs between
 * work-items, so it would be saved at the barrier, and reloaded with no known stride. This rewrites
 * it as its start plus a distance that the group shares. It is then recomputed after the barrier,
 * and addresses that are made from it stay consecutive.
 */
#include "induction.h"
#include "lower/primitives.h"
#include "support/shape.h"

struct counter {
	LLVMValueRef phi;
	LLVMValueRef next;
	unsigned int back; /* which of the phi's two edges brings @next */
	unsigned int step; /* which operand of @next that is */
};

DECLARE_LIST(induction_list, struct counter);

static bool has_barrier(const struct flow *flow, LLVMBasicBlockRef first, LLVMBasicBlockRef last)
{
	for (size_t i = flow_block_of(flow, first)->index; i <= flow_block_of(flow, last)->index;
	     i++)
		for (LLVMValueRef value = LLVMGetFirstInstruction(flow->blocks[i].block); value;
		     value = LLVMGetNextInstruction(value))
			if (ir_calls(value, BARRIER_NAME))
				return true;
	return false;
}

static bool is_sum(LLVMValueRef value)
{
	if (LLVMIsAGetElementPtrInst(value))
		return LLVMGetNumOperands(value) == 2 && ir_is_pointer(value) &&
		       LLVMTypeOf(LLVMGetOperand(value, 1)) == ir.i64;
	return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMAdd;
}

static bool can_share(const struct shapes *shapes, const struct counter *counter)
{
	return is_sum(counter->next) &&
	       LLVMGetOperand(counter->next, !counter->step) == counter->phi &&
	       (counter->step || !LLVMIsAGetElementPtrInst(counter->next)) &&
	       shape_is_uniform(shapes, LLVMGetOperand(counter->next, counter->step)) &&
	       !shape_is_uniform(shapes, LLVMGetIncomingValue(counter->phi, !counter->back)) &&
	       has_barrier(&shapes->flow, LLVMGetInstructionParent(counter->phi),
			   LLVMGetIncomingBlock(counter->phi, counter->back));
}

static void find_counter(const struct shapes *shapes, LLVMValueRef phi,
			 struct induction_list *counters)
{
	for (unsigned int i = 0; i < 4; i++) {
		struct counter counter = { phi, LLVMGetIncomingValue(phi, i / 2), i / 2, i % 2 };

		if (can_share(shapes, &counter)) {
			list_add(counters, counter);
			return;
		}
	}
}

static void share(const struct counter *counter)
{
	LLVMValueRef step = LLVMGetOperand(counter->next, counter->step);
	LLVMValueRef start = LLVMGetIncomingValue(counter->phi, !counter->back);
	LLVMValueRef distance;

	ir_before(counter->phi);
	distance = LLVMBuildPhi(ir.builder, LLVMTypeOf(step), "");
	ir_add_incoming(distance, LLVMConstNull(LLVMTypeOf(step)),
			LLVMGetIncomingBlock(counter->phi, !counter->back));
	ir_before(counter->next);
	ir_add_incoming(distance, LLVMBuildAdd(ir.builder, distance, step, ""),
			LLVMGetIncomingBlock(counter->phi, counter->back));

	ir_before(ir_first_after_phis(LLVMGetInstructionParent(counter->phi)));
	if (LLVMIsAGetElementPtrInst(counter->next))
		ir_replace(counter->phi,
			   LLVMBuildGEP2(ir.builder, LLVMGetGEPSourceElementType(counter->next),
					 start, &distance, 1, ""));
	else
		ir_replace(counter->phi, LLVMBuildAdd(ir.builder, start, distance, ""));
	if (!LLVMGetFirstUse(counter->next))
		LLVMInstructionEraseFromParent(counter->next);
}

void induction_share(LLVMValueRef item)
{
	struct shapes shapes = shapes_find(item, (struct shape_scope){ .whole_group = true });
	struct value_list instructions = ir_instructions(item);
	struct induction_list counters = {};

	for (size_t i = 0; i < instructions.count; i++)
		if (LLVMIsAPHINode(instructions.items[i]) &&
		    LLVMCountIncoming(instructions.items[i]) == 2)
			find_counter(&shapes, instructions.items[i], &counters);
	for (size_t i = 0; i < counters.count; i++)
		share(&counters.items[i]);
}
