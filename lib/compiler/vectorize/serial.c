// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "lanes.h"

/* A stack array through which the loop over lanes reads an operand, or writes a result. */
struct spill {
	LLVMValueRef array;
	LLVMTypeRef type; /* of one lane */
	LLVMTypeRef stored;
};

static struct spill add_spill(const struct lanes *lanes, LLVMTypeRef type)
{
	struct spill spill = { .type = type, .stored = ir_stored_type(type) };
	LLVMTypeRef whole = vector_type(lanes, spill.stored);

	spill.array = ir_variable(LLVMArrayType2(ir_element(whole), LLVMGetVectorSize(whole)));
	LLVMSetAlignment(spill.array, lanes->target->vector_size);
	return spill;
}

static LLVMValueRef lane_address(struct spill spill, LLVMValueRef lane)
{
	LLVMValueRef index =
		LLVMBuildMul(ir.builder, lane, ir_i64(ir_element_count(spill.type)), "");

	return LLVMBuildGEP2(ir.builder, ir_element(spill.stored), spill.array, &index, 1, "");
}

static void store_as(LLVMTypeRef stored, LLVMValueRef value, LLVMValueRef address)
{
	ir_store(LLVMBuildZExtOrBitCast(ir.builder, value, stored, ""), address, 1);
}

static LLVMValueRef load_as(LLVMTypeRef type, LLVMValueRef address)
{
	return LLVMBuildTruncOrBitCast(ir.builder, ir_load(ir_stored_type(type), address, 1), type,
				       "");
}

static struct spill *spill_operands(const struct lanes *lanes, LLVMValueRef instruction)
{
	struct spill *spills = allocate(LLVMGetNumOperands(instruction), sizeof(*spills));

	for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
		LLVMValueRef operand = LLVMGetOperand(instruction, i);

		if (shape_of(lanes->shapes, operand).kind == SHAPE_LINEAR)
			continue;
		spills[i] = add_spill(lanes, LLVMTypeOf(operand));
		store_as(vector_type(lanes, spills[i].stored), form_vector(lanes, operand),
			 spills[i].array);
	}
	return spills;
}

static LLVMValueRef lane_of(const struct lanes *lanes, LLVMValueRef value, struct spill spill,
			    LLVMValueRef lane)
{
	int64_t stride = shape_of(lanes->shapes, value).stride;
	LLVMValueRef base, step;

	if (spill.array)
		return load_as(spill.type, lane_address(spill, lane));
	base = form_base(lanes, value);
	if (!stride)
		return base;
	step = LLVMBuildMul(ir.builder, lane, ir_i64(stride), "");
	if (ir_is_pointer(base))
		return ir_offset(base, step);
	return LLVMBuildAdd(ir.builder, base,
			    LLVMBuildTrunc(ir.builder, step, LLVMTypeOf(base), ""), "");
}

/* A struct has a result for each field. */
struct results {
	struct spill *spills;
	unsigned int count;
	bool are_fields;
};

static struct results add_results(const struct lanes *lanes, LLVMValueRef instruction)
{
	LLVMTypeRef type = LLVMTypeOf(instruction);
	struct results results = { .are_fields = ir_is_kind(type, LLVMStructTypeKind) };

	if (LLVMGetFirstUse(instruction))
		results.count = results.are_fields ? LLVMCountStructElementTypes(type) : 1;
	results.spills = allocate(results.count, sizeof(*results.spills));
	for (unsigned int i = 0; i < results.count; i++)
		results.spills[i] =
			add_spill(lanes,
				  results.are_fields ? LLVMStructGetTypeAtIndex(type, i) : type);
	return results;
}

static void store_results(struct results results, LLVMValueRef value, LLVMValueRef lane)
{
	for (unsigned int i = 0; i < results.count; i++) {
		LLVMValueRef address = lane_address(results.spills[i], lane);

		store_as(results.spills[i].stored,
			 results.are_fields ? LLVMBuildExtractValue(ir.builder, value, i, "") :
					      value,
			 address);
	}
}

static LLVMValueRef load_results(const struct lanes *lanes, struct results results)
{
	LLVMTypeRef *types = allocate(results.count, sizeof(LLVMTypeRef));
	LLVMValueRef fields;

	for (unsigned int i = 0; i < results.count; i++)
		types[i] = vector_type(lanes, results.spills[i].type);
	if (!results.are_fields)
		return load_as(types[0], results.spills[0].array);
	fields = LLVMGetPoison(LLVMStructTypeInContext(ir.context, types, results.count, false));
	for (unsigned int i = 0; i < results.count; i++)
		fields = LLVMBuildInsertValue(ir.builder, fields,
					      load_as(types[i], results.spills[i].array), i, "");
	return fields;
}

LLVMValueRef widen_serially(const struct lanes *lanes, LLVMValueRef instruction)
{
	struct spill *operands = spill_operands(lanes, instruction);
	struct results results = add_results(lanes, instruction);
	LLVMValueRef first = LLVMBuildZExt(ir.builder, mask_bits(lanes->mask), ir.i64, "");
	LLVMBasicBlockRef before = LLVMGetInsertBlock(ir.builder);
	LLVMBasicBlockRef body = ir_add_block(lanes->function);
	LLVMBasicBlockRef after = ir_add_block(lanes->function);
	LLVMValueRef copy = LLVMInstructionClone(instruction), left, lane, rest;
	bool full = mask_is_full(lanes->mask);

	LLVMBuildBr(ir.builder, body);
	ir_at_end(body);
	left = LLVMBuildPhi(ir.builder, ir.i64, "");
	lane = full ? left : ir_call_intrinsic("llvm.cttz", ir.i64, left, ir_int(ir.i1, true));
	for (int i = 0; i < LLVMGetNumOperands(copy); i++)
		LLVMSetOperand(copy, i, lane_of(lanes, LLVMGetOperand(copy, i), operands[i], lane));
	LLVMInsertIntoBuilder(ir.builder, copy);
	store_results(results, copy, lane);

	/*
	 * If all lanes are active, the loop counts them. Otherwise it clears the mask's lowest set
	 * bit.
	 */
	rest = LLVMBuildAdd(ir.builder, left, ir_i64(full ? 1 : -1), "");
	rest = full ? rest : LLVMBuildAnd(ir.builder, left, rest, "");
	ir_add_incoming(left, full ? ir_i64(0) : first, before);
	ir_add_incoming(left, rest, body);
	LLVMBuildCondBr(ir.builder,
			LLVMBuildICmp(ir.builder, LLVMIntNE, rest, ir_i64(full ? lanes->count : 0),
				      ""),
			body, after);
	ir_at_end(after);
	return results.count ? load_results(lanes, results) : NULL;
}
