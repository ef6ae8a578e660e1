// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lanes.h"

static bool is_used_elsewhere(LLVMValueRef value)
{
	for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
		if (LLVMGetInstructionParent(LLVMGetUser(use)) != LLVMGetInstructionParent(value))
			return true;
	return false;
}

/*
 * Masked blocks may be skipped, so only the entry block still dominates its users. Other values
 * reach later blocks through variables, which SROA turns back into SSA form.
 */
void form_define(struct lanes *lanes, LLVMValueRef value, struct form form)
{
	struct form *forms = allocate(2, sizeof(*forms)), *variables = forms + 1;

	*forms = form;
	map_put(&lanes->forms, value, forms);
	if (!LLVMIsAInstruction(value) || !lanes->source->index || !is_used_elsewhere(value))
		return;
	for (int i = 0; i < PARTS; i++) {
		if (!form.parts[i])
			continue;
		variables->parts[i] = ir_variable(LLVMTypeOf(form.parts[i]));
		LLVMBuildStore(ir.builder, form.parts[i], variables->parts[i]);
	}
	map_put(&lanes->variables, value, variables);
}

static LLVMValueRef part_of(const struct lanes *lanes, LLVMValueRef value, enum part part)
{
	const struct form *variables = map_get(&lanes->variables, value);
	const struct form *form = map_get(&lanes->forms, value);

	if (variables && LLVMGetInstructionParent(value) != lanes->source->block)
		return ir_load_variable(variables->parts[part]);
	return form ? form->parts[part] : value;
}

LLVMValueRef form_base(const struct lanes *lanes, LLVMValueRef value)
{
	LLVMValueRef base = part_of(lanes, value, PART_BASE);

	if (LLVMTypeOf(base) == LLVMTypeOf(value))
		return base;
	return LLVMBuildTrunc(ir.builder, base, LLVMTypeOf(value), "");
}

LLVMValueRef form_wide_base(const struct lanes *lanes, LLVMValueRef value)
{
	return LLVMBuildIntCast2(ir.builder, part_of(lanes, value, PART_BASE), ir.i64, true, "");
}

static LLVMValueRef linear_vector(const struct lanes *lanes, LLVMValueRef base, int64_t stride)
{
	LLVMTypeRef type = LLVMTypeOf(base);

	if (!stride)
		return vector_splat(lanes, base);
	if (ir_is_kind(type, LLVMPointerTypeKind))
		return ir_offset(base, vector_steps(lanes, ir.i64, stride));
	return LLVMBuildAdd(ir.builder, vector_splat(lanes, base),
			    vector_steps(lanes, type, stride), "");
}

LLVMValueRef form_vector(const struct lanes *lanes, LLVMValueRef value)
{
	struct shape shape = shape_of(lanes->shapes, value);

	if (shape.kind == SHAPE_LINEAR)
		return linear_vector(lanes, form_base(lanes, value), shape.stride);
	return part_of(lanes, value, PART_VECTOR);
}

LLVMValueRef form_is_linear(const struct lanes *lanes, LLVMValueRef value)
{
	if (shape_of(lanes->shapes, value).kind == SHAPE_LINEAR)
		return ir_int(ir.i1, true);
	return part_of(lanes, value, PART_IS_LINEAR);
}

LLVMValueRef form_narrowest(const struct lanes *lanes, LLVMValueRef value)
{
	return shape_is_uniform(lanes->shapes, value) ? form_base(lanes, value) :
							form_vector(lanes, value);
}

LLVMValueRef form_for_debugger(const struct lanes *lanes, LLVMValueRef value, bool may_be_vector)
{
	const struct form *form = map_get(&lanes->forms, value);
	LLVMBasicBlockRef block =
		LLVMIsAInstruction(value) ? LLVMGetInstructionParent(value) : NULL;

	if (LLVMIsAConstant(value))
		return value;
	if (!form ||
	    (block && block != lanes->source->block && !map_get(&lanes->variables, value) &&
	     block != lanes->shapes->flow.blocks[0].block))
		return NULL;
	if (shape_of(lanes->shapes, value).kind == SHAPE_LINEAR)
		return form->parts[PART_BASE] ? form_base(lanes, value) : NULL;
	if (!may_be_vector || !form->parts[PART_VECTOR] || LLVMTypeOf(value) == ir.i1)
		return NULL;
	return form_vector(lanes, value);
}

/*
 * Returns what lane 0 has if the active lanes of @vector are linear. In a phi, a lane that is off
 * holds anything at all, so this counts back from the first that is on.
 */
static LLVMValueRef guess_base(const struct lanes *lanes, LLVMValueRef value, LLVMValueRef vector)
{
	LLVMValueRef lane, base, back;

	if (!LLVMIsAPHINode(value) || mask_is_full(lanes->mask))
		return LLVMBuildExtractElement(ir.builder, vector, ir_i64(0), "");
	lane = LLVMBuildZExt(ir.builder, mask_bits(lanes->mask), ir.i64, "");
	lane = LLVMBuildOr(ir.builder, lane, ir_i64(1ULL << (lanes->count - 1)), "");
	lane = ir_call_intrinsic("llvm.cttz", ir.i64, lane, ir_int(ir.i1, true));
	base = LLVMBuildExtractElement(ir.builder, vector, lane, "");
	back = LLVMBuildMul(ir.builder, lane, ir_i64(-shape_of(lanes->shapes, value).stride), "");
	if (ir_is_pointer(base))
		return ir_offset(base, back);
	return LLVMBuildAdd(ir.builder, base,
			    LLVMBuildTrunc(ir.builder, back, LLVMTypeOf(base), ""), "");
}

struct form form_from_vector(const struct lanes *lanes, LLVMValueRef value, LLVMValueRef vector)
{
	struct shape shape = shape_of(lanes->shapes, value);
	struct form form = { .parts[PART_VECTOR] = vector };
	LLVMValueRef base, mismatches;

	if (shape.kind == SHAPE_VARYING)
		return form;
	vector = LLVMBuildFreeze(ir.builder, vector, "");
	base = guess_base(lanes, value, vector);
	mismatches = LLVMBuildICmp(ir.builder, LLVMIntNE, vector,
				   linear_vector(lanes, base, shape.stride), "");
	form.parts[PART_BASE] = base;
	form.parts[PART_IS_LINEAR] =
		LLVMBuildNot(ir.builder, mask_any(mask_and(lanes->mask, mismatches)), "");
	return form;
}

static LLVMValueRef extended_base(const struct lanes *lanes, LLVMValueRef value, bool no_wrap)
{
	LLVMValueRef operand = LLVMGetOperand(value, 0);
	bool is_signed = LLVMIsASExtInst(value) || LLVMGetNNeg(value);
	LLVMValueRef base = is_signed ? form_wide_base(lanes, operand) : form_base(lanes, operand);

	return LLVMBuildIntCast2(ir.builder, base, no_wrap ? ir.i64 : LLVMTypeOf(value), is_signed,
				 "");
}

/* Whether the last lane of an extension, a shift or a mask is still within the range of values. */
static LLVMValueRef stays_in_range(const struct lanes *lanes, LLVMValueRef value, LLVMValueRef base)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
	LLVMValueRef operand = LLVMGetOperand(value, 0);
	bool is_signed = opcode == LLVMSExt || opcode == LLVMAShr ||
			 (opcode == LLVMZExt && LLVMGetNNeg(value));
	int64_t span = shape_of(lanes->shapes, value).stride * (lanes->count - 1);
	unsigned int bits = LLVMGetIntTypeWidth(LLVMTypeOf(operand));
	int64_t least, most;

	if (opcode == LLVMAShr || opcode == LLVMLShr)
		bits -= LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
	most = smaller(UINT64_MAX >> (64 - bits) >> is_signed, INT64_MAX);
	least = is_signed ? -most - 1 : 0;
	if (opcode == LLVMAnd)
		most = LLVMConstIntGetZExtValue(LLVMGetOperand(value, 1));
	base = LLVMBuildIntCast2(ir.builder, base, ir.i64, is_signed, "");
	return LLVMBuildICmp(ir.builder, span < 0 ? LLVMIntSGE : LLVMIntSLE, base,
			     ir_i64((span < 0 ? least : most) - span), "");
}

/* The base is lane 0's value. That lane may be masked off, so the nsw and nuw flags are dropped. */
static LLVMValueRef base_from_operands(const struct lanes *lanes, LLVMValueRef value, bool no_wrap)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
	int count = LLVMGetNumOperands(value);
	LLVMValueRef *bases = allocate(larger(count, 3), sizeof(LLVMValueRef));

	if (opcode == LLVMSExt || opcode == LLVMZExt)
		return extended_base(lanes, value, no_wrap);
	for (int i = 0; i < count; i++)
		if (no_wrap && LLVMTypeOf(LLVMGetOperand(value, i)) != ir.i1)
			bases[i] = form_wide_base(lanes, LLVMGetOperand(value, i));
		else
			bases[i] = form_base(lanes, LLVMGetOperand(value, i));

	if (opcode == LLVMGetElementPtr)
		return LLVMBuildGEP2(ir.builder, LLVMGetGEPSourceElementType(value), bases[0],
				     bases + 1, count - 1, "");
	if (opcode == LLVMSelect)
		return LLVMBuildSelect(ir.builder, bases[0], bases[1], bases[2], "");
	if (opcode == LLVMFreeze)
		return LLVMBuildFreeze(ir.builder, bases[0], "");
	if (count == 2)
		return LLVMBuildBinOp(ir.builder, opcode == LLVMOr ? LLVMAdd : opcode, bases[0],
				      bases[1], "");
	return no_wrap ? bases[0] :
			 LLVMBuildCast(ir.builder, opcode, bases[0], LLVMTypeOf(value), "");
}

static LLVMValueRef has_unit_increment(const struct lanes *lanes, LLVMValueRef product)
{
	bool is_second = shape_is_uniform(lanes->shapes, LLVMGetOperand(product, 1));
	LLVMValueRef increment = form_base(lanes, LLVMGetOperand(product, is_second));

	return LLVMBuildICmp(ir.builder, LLVMIntEQ, increment, ir_int(LLVMTypeOf(increment), 1),
			     "");
}

/* Builds the test that @value is linear if its operands are. */
static LLVMValueRef passes_test(const struct lanes *lanes, LLVMValueRef value, LLVMValueRef base)
{
	switch (shape_of(lanes->shapes, value).test) {
	case SHAPE_TEST_WRAP:
		return stays_in_range(lanes, value, base);
	case SHAPE_TEST_INCREMENT:
		return has_unit_increment(lanes, value);
	default:
		return ir_int(ir.i1, true);
	}
}

struct form form_from_operands(const struct lanes *lanes, LLVMValueRef value)
{
	struct shape shape = shape_of(lanes->shapes, value);
	struct form form = { .parts[PART_BASE] = base_from_operands(lanes, value, shape.no_wrap) };
	LLVMValueRef is_linear;

	if (shape.kind == SHAPE_LINEAR)
		return form;
	is_linear = passes_test(lanes, value, form.parts[PART_BASE]);
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		is_linear =
			ir_logical_and(form_is_linear(lanes, LLVMGetOperand(value, i)), is_linear);
	form.parts[PART_IS_LINEAR] = is_linear;
	return form;
}
