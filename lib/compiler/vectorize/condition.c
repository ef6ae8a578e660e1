// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Tests whether a condition has one value in all lanes, with scalar code where it can. */
#include "guard.h"
#include "lanes.h"

static LLVMValueRef is_as_wanted(LLVMValueRef condition, bool wanted)
{
	return wanted ? condition : LLVMBuildNot(ir.builder, condition, "");
}

static bool is_below(LLVMIntPredicate predicate)
{
	return predicate == LLVMIntULT || predicate == LLVMIntULE || predicate == LLVMIntSLT ||
	       predicate == LLVMIntSLE;
}

/*
 * Tests a comparison of a linear value with a uniform limit for all lanes at once. Unless the value
 * wraps around, it is enough to test the lane that is nearest to the limit. @linear is the index of
 * the linear operand.
 */
static LLVMValueRef compare_extreme_lane(const struct lanes *lanes, LLVMValueRef comparison,
					 int linear, bool wanted)
{
	LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
	LLVMValueRef value = LLVMGetOperand(comparison, linear), sides[2], ends[2], result;
	int64_t span = shape_of(lanes->shapes, value).stride * (lanes->count - 1);
	bool must_stay_below = is_below(predicate) == (wanted != linear);
	bool is_signed = predicate >= LLVMIntSGT;

	ends[span < 0] = form_base(lanes, value);
	ends[span >= 0] =
		LLVMBuildAdd(ir.builder, ends[span < 0], ir_int(LLVMTypeOf(value), span), "");
	sides[linear] = ends[must_stay_below];
	sides[!linear] = form_base(lanes, LLVMGetOperand(comparison, !linear));
	result = is_as_wanted(LLVMBuildICmp(ir.builder, predicate, sides[0], sides[1], ""), wanted);
	/* A lane that is off may wrap around, even where a work-item never would. */
	if (mask_is_full(lanes->mask) && guard_id_is_increasing(lanes->shapes, value, is_signed))
		return result;
	return ir_logical_and(LLVMBuildICmp(ir.builder, is_signed ? LLVMIntSLE : LLVMIntULE,
					    ends[0], ends[1], ""),
			      result);
}

static bool compares_linear(const struct lanes *lanes, LLVMValueRef condition, int linear)
{
	LLVMValueRef value;
	struct shape shape;

	if (!LLVMIsAICmpInst(condition) || LLVMGetICmpPredicate(condition) <= LLVMIntNE)
		return false;
	value = LLVMGetOperand(condition, linear);
	shape = shape_of(lanes->shapes, value);
	return (LLVMTypeOf(value) == ir.i32 || LLVMTypeOf(value) == ir.i64) &&
	       shape.kind == SHAPE_LINEAR && shape.stride == (int16_t)shape.stride &&
	       shape_is_uniform(lanes->shapes, LLVMGetOperand(condition, !linear));
}

bool condition_is_linear_bound(const struct lanes *lanes, LLVMValueRef condition)
{
	return (compares_linear(lanes, condition, 0) || compares_linear(lanes, condition, 1)) &&
	       LLVMGetInstructionParent(condition) == lanes->source->block;
}

/*
 * If @condition is a conjunction, which is @wanted only when both its operands are, this returns
 * the second operand. Otherwise it returns NULL.
 */
static LLVMValueRef second_conjunct(LLVMValueRef condition, bool wanted)
{
	if (LLVMGetInstructionOpcode(condition) == (wanted ? LLVMAnd : LLVMOr))
		return LLVMGetOperand(condition, 1);
	if (LLVMIsASelectInst(condition) &&
	    LLVMGetOperand(condition, 1 + wanted) == ir_int(ir.i1, !wanted))
		return LLVMGetOperand(condition, 2 - wanted);
	return NULL;
}

LLVMValueRef condition_holds_in_all(const struct lanes *lanes, LLVMValueRef condition, bool wanted)
{
	LLVMValueRef first;

	if (shape_is_uniform(lanes->shapes, condition))
		return is_as_wanted(form_base(lanes, condition), wanted);
	if (LLVMGetInstructionParent(condition) == lanes->source->block) {
		for (int linear = 0; linear < 2; linear++)
			if (compares_linear(lanes, condition, linear))
				return compare_extreme_lane(lanes, condition, linear, wanted);
		if (second_conjunct(condition, wanted)) {
			first = condition_holds_in_all(lanes, LLVMGetOperand(condition, 0), wanted);
			return ir_logical_and(first,
					      condition_holds_in_all(lanes,
								     second_conjunct(condition,
										     wanted),
								     wanted));
		}
	}
	return mask_all(is_as_wanted(form_vector(lanes, condition), wanted));
}
