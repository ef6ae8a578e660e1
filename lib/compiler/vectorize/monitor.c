// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Widens the calls of the checker's monitor. There is one call for all lanes, which is skipped if
 * no lane needs it.
 */
#include "binary/monitor.h"
#include "check/check.h"
#include "lanes.h"
#include "support/context.h"

/* The calls in a function share one struct monitor_lanes. */
static LLVMValueRef operand_array(struct lanes *lanes, int index)
{
	if (!lanes->monitor_operands) {
		lanes->monitor_operands =
			ir_variable(LLVMArrayType2(ir.i8, sizeof(struct monitor_lanes)));
		LLVMSetAlignment(lanes->monitor_operands, _Alignof(struct monitor_lanes));
	}
	return ir_offset(lanes->monitor_operands,
			 ir_i64(offsetof(struct monitor_lanes, operands[index])));
}

static void call_monitor(struct lanes *lanes, LLVMValueRef call, LLVMValueRef mask)
{
	LLVMValueRef group = form_base(lanes, LLVMGetOperand(call, CHECK_MONITOR_GROUP));
	const struct value_list *args =
		VALUES(group, form_base(lanes, LLVMGetOperand(call, CHECK_MONITOR_SITE)),
		       form_base(lanes, LLVMGetOperand(call, CHECK_MONITOR_ITEM)),
		       LLVMBuildZExtOrBitCast(ir.builder, mask_bits(mask), ir.i64, ""),
		       operand_array(lanes, 0));

	for (int i = 0; i < MONITOR_OPERANDS; i++)
		ir_store(form_vector(lanes, LLVMGetOperand(call, CHECK_MONITOR_OPERANDS + i)),
			 operand_array(lanes, i), _Alignof(struct monitor_lanes));
	ir_call_pointer(ir.none, group_pointer(group, GROUP_FIELD(monitor_lanes), ir.pointer),
			args);
}

static LLVMValueRef call_if_needed(struct lanes *lanes, LLVMValueRef call)
{
	LLVMValueRef need = form_vector(lanes, LLVMGetOperand(call, CHECK_MONITOR_NEED));
	LLVMValueRef mask = mask_and(lanes->mask, LLVMBuildFreeze(ir.builder, need, ""));
	LLVMValueRef zeros = LLVMConstNull(vector_type(lanes, ir.i64)), results;
	LLVMBasicBlockRef before = LLVMGetInsertBlock(ir.builder);
	LLVMBasicBlockRef calling = ir_add_block(lanes->function);
	LLVMBasicBlockRef done = ir_add_block(lanes->function);

	LLVMBuildCondBr(ir.builder, mask_any(mask), calling, done);
	ir_at_end(calling);
	call_monitor(lanes, call, mask);
	results = vector_blend(mask,
			       ir_load(LLVMTypeOf(zeros), operand_array(lanes, 0),
				       _Alignof(struct monitor_lanes)),
			       zeros);
	LLVMBuildBr(ir.builder, done);
	ir_at_end(done);
	return ir_phi(zeros, before, results, calling);
}

LLVMValueRef widen_monitor_call(struct lanes *lanes, LLVMValueRef call)
{
	struct shape item = shape_of(lanes->shapes, LLVMGetOperand(call, CHECK_MONITOR_ITEM));

	/* LLVM may have merged two calls, whose sites then differ between lanes. */
	if (!shape_is_uniform(lanes->shapes, LLVMGetOperand(call, CHECK_MONITOR_SITE)) ||
	    item.kind != SHAPE_LINEAR || item.stride != 1)
		return widen_serially(lanes, call);
	return call_if_needed(lanes, call);
}
