// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Widens the checker's bounds tests. They are made for all lanes at once, and lane by lane only if
 * one fails.
 */
#include "check/check.h"
#include "lanes.h"

static LLVMValueRef is_below(LLVMValueRef offset, LLVMValueRef limit)
{
	return LLVMBuildICmp(ir.builder, LLVMIntULT, offset, limit, "");
}

/*
 * Branches to @done if @condition holds, and otherwise continues in a new block. The condition is
 * frozen, as an inactive lane may have made it poison.
 */
static void leave_if(LLVMValueRef condition, LLVMBasicBlockRef done)
{
	LLVMBasicBlockRef next = ir_new_block();

	ir_mark_likely(LLVMBuildCondBr(ir.builder, LLVMBuildFreeze(ir.builder, condition, ""), done,
				       next));
	ir_at_end(next);
}

/* Linear offsets are all below the limit if the lowest is below the limit less their span. */
static LLVMValueRef linear_offsets_pass(const struct lanes *lanes, LLVMValueRef offset,
					LLVMValueRef limit)
{
	int64_t span = shape_of(lanes->shapes, offset).stride * (lanes->count - 1);
	LLVMValueRef lowest =
		LLVMBuildAdd(ir.builder, form_base(lanes, offset), ir_i64(span < 0 ? span : 0), "");

	limit = ir_call_intrinsic("llvm.usub.sat", ir.i64, form_base(lanes, limit),
				  ir_i64(span < 0 ? -span : span));
	return ir_logical_and(form_is_linear(lanes, offset), is_below(lowest, limit));
}

void widen_bounds_test(const struct lanes *lanes, LLVMValueRef test)
{
	LLVMValueRef offset = LLVMGetOperand(test, CHECK_TEST_OFFSET);
	LLVMValueRef limit = LLVMGetOperand(test, CHECK_TEST_LIMIT);
	LLVMBasicBlockRef done = ir_add_block(lanes->function);
	struct shape shape = shape_of(lanes->shapes, offset);
	struct lanes failing = *lanes;
	LLVMValueRef passing;

	if (shape.kind != SHAPE_VARYING && shape_is_uniform(lanes->shapes, limit))
		leave_if(linear_offsets_pass(lanes, offset, limit), done);
	if (shape.kind != SHAPE_LINEAR || !mask_is_full(lanes->mask)) {
		passing = is_below(form_vector(lanes, offset), form_vector(lanes, limit));
		failing.mask = mask_and(lanes->mask, LLVMBuildNot(ir.builder, passing, ""));
		leave_if(LLVMBuildNot(ir.builder, mask_any(failing.mask), ""), done);
	}
	widen_serially(&failing, test);
	LLVMBuildBr(ir.builder, done);
	ir_at_end(done);
}
