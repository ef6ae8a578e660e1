// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "cost.h"
#include "lanes.h"

/* An intrinsic that works element by element. Operands past the first few stay as they are. */
struct elementwise {
	const char *name;
	unsigned int vector_operands;
	bool names_result_type;
};

static const struct elementwise elementwise[] = {
	{ "llvm.abs", 1, false },	 { "llvm.bitreverse", 1, false },
	{ "llvm.bswap", 1, false },	 { "llvm.canonicalize", 1, false },
	{ "llvm.ceil", 1, false },	 { "llvm.copysign", 2, false },
	{ "llvm.ctlz", 1, false },	 { "llvm.ctpop", 1, false },
	{ "llvm.cttz", 1, false },	 { "llvm.fabs", 1, false },
	{ "llvm.floor", 1, false },	 { "llvm.fma", 3, false },
	{ "llvm.fmuladd", 3, false },	 { "llvm.fptosi.sat", 1, true },
	{ "llvm.fptoui.sat", 1, true },	 { "llvm.fshl", 3, false },
	{ "llvm.fshr", 3, false },	 { "llvm.is.fpclass", 1, false },
	{ "llvm.maximum", 2, false },	 { "llvm.maximumnum", 2, false },
	{ "llvm.maxnum", 2, false },	 { "llvm.minimum", 2, false },
	{ "llvm.minimumnum", 2, false }, { "llvm.minnum", 2, false },
	{ "llvm.nearbyint", 1, false },	 { "llvm.rint", 1, false },
	{ "llvm.round", 1, false },	 { "llvm.roundeven", 1, false },
	{ "llvm.sadd.sat", 2, false },	 { "llvm.scmp", 2, true },
	{ "llvm.smax", 2, false },	 { "llvm.smin", 2, false },
	{ "llvm.sqrt", 1, false },	 { "llvm.ssub.sat", 2, false },
	{ "llvm.trunc", 1, false },	 { "llvm.uadd.sat", 2, false },
	{ "llvm.ucmp", 2, true },	 { "llvm.umax", 2, false },
	{ "llvm.umin", 2, false },	 { "llvm.usub.sat", 2, false },
};

static const struct elementwise *elementwise_of(LLVMValueRef call)
{
	for (size_t i = 0; i < ARRAY_SIZE(elementwise); i++)
		if (ir_calls(call, elementwise[i].name) &&
		    ir_name(ir_callee(call))[strlen(elementwise[i].name)] == '.')
			return &elementwise[i];
	return NULL;
}

static LLVMValueRef operand(const struct lanes *lanes, LLVMValueRef instruction, int index)
{
	return form_vector(lanes, LLVMGetOperand(instruction, index));
}

static LLVMValueRef fold_components(const struct lanes *lanes, LLVMOpcode opcode,
				    LLVMValueRef vector)
{
	LLVMValueRef result = vector_component(lanes, vector, 0);

	for (unsigned int i = 1; i < LLVMGetVectorSize(LLVMTypeOf(vector)) / lanes->count; i++)
		result = LLVMBuildBinOp(ir.builder, opcode, result,
					vector_component(lanes, vector, i), "");
	return result;
}

/* LLVM makes such intrinsics out of the usual tests for overflow. */
static bool reports_overflow(LLVMValueRef call)
{
	return ir_calls(call, "llvm.") && strstr(ir_name(ir_callee(call)), ".with.overflow.");
}

static LLVMValueRef widen_overflowing(const struct lanes *lanes, LLVMValueRef call)
{
	LLVMValueRef a = operand(lanes, call, 0), b = operand(lanes, call, 1);
	LLVMTypeRef type = LLVMTypeOf(a);

	return ir_call(LLVMGetIntrinsicDeclaration(ir.module, LLVMGetIntrinsicID(ir_callee(call)),
						   &type, 1),
		       VALUES(a, b));
}

static LLVMValueRef widen_call(const struct lanes *lanes, LLVMValueRef call)
{
	const struct elementwise *intrinsic = elementwise_of(call);
	struct value_list args = ir_call_args(call);
	LLVMTypeRef types[2];

	if (ir_calls(call, "llvm.vector.reduce.or."))
		return fold_components(lanes, LLVMOr, operand(lanes, call, 0));
	if (ir_calls(call, "llvm.vector.reduce.and."))
		return fold_components(lanes, LLVMAnd, operand(lanes, call, 0));
	if (reports_overflow(call))
		return widen_overflowing(lanes, call);
	if (!intrinsic)
		return widen_serially(lanes, call);

	for (unsigned int i = 0; i < intrinsic->vector_operands; i++)
		args.items[i] = operand(lanes, call, i);
	types[0] = vector_type(lanes, LLVMTypeOf(call));
	types[1] = LLVMTypeOf(args.items[0]);
	if (intrinsic->names_result_type)
		return ir_call(ir_intrinsic(intrinsic->name, types, 2), &args);
	return ir_call(ir_intrinsic(intrinsic->name, types + 1, 1), &args);
}

/* A vector of booleans as an integer with a bit for each. */
static LLVMValueRef pack_booleans(const struct lanes *lanes, LLVMValueRef vector, LLVMTypeRef type)
{
	LLVMValueRef result = LLVMConstNull(type);

	for (unsigned int i = 0; i < LLVMGetIntTypeWidth(ir_element(type)); i++) {
		LLVMValueRef bit =
			LLVMBuildZExt(ir.builder, vector_component(lanes, vector, i), type, "");

		bit = LLVMBuildShl(ir.builder, bit, ir_int(type, i), "");
		result = LLVMBuildOr(ir.builder, result, bit, "");
	}
	return result;
}

static LLVMValueRef widen_cast(const struct lanes *lanes, LLVMValueRef cast)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(cast);
	LLVMTypeRef type = vector_type(lanes, LLVMTypeOf(cast));
	LLVMValueRef vector = operand(lanes, cast, 0);

	/* The code generator makes good code for such a cast only if it gives whole bytes. */
	if (opcode == LLVMBitCast && ir_element(LLVMTypeOf(vector)) == ir.i1 &&
	    ir_is_kind(LLVMTypeOf(cast), LLVMIntegerTypeKind) && ir_bits_of(LLVMTypeOf(cast)) % 8)
		return pack_booleans(lanes, vector, type);
	/* Gathers take signed indices, and old processors convert only signed integers. */
	if ((opcode == LLVMZExt || opcode == LLVMUIToFP) && LLVMGetNNeg(cast))
		opcode = opcode == LLVMZExt ? LLVMSExt : LLVMSIToFP;
	return LLVMBuildCast(ir.builder, opcode, vector, type, "");
}

static LLVMValueRef widen_comparison(const struct lanes *lanes, LLVMValueRef comparison)
{
	LLVMValueRef a = operand(lanes, comparison, 0), b = operand(lanes, comparison, 1);

	if (LLVMIsAICmpInst(comparison))
		return LLVMBuildICmp(ir.builder, LLVMGetICmpPredicate(comparison), a, b, "");
	return LLVMBuildFCmp(ir.builder, LLVMGetFCmpPredicate(comparison), a, b, "");
}

static LLVMValueRef widen_select(const struct lanes *lanes, LLVMValueRef select)
{
	LLVMValueRef condition = LLVMGetOperand(select, 0);
	LLVMValueRef a = operand(lanes, select, 1), b = operand(lanes, select, 2);

	if (LLVMTypeOf(condition) == ir.i1 && shape_is_uniform(lanes->shapes, condition))
		return LLVMBuildSelect(ir.builder, form_base(lanes, condition), a, b, "");
	return vector_blend(form_vector(lanes, condition), a, b);
}

static LLVMValueRef widen_address(const struct lanes *lanes, LLVMValueRef gep)
{
	int count = LLVMGetNumOperands(gep);
	LLVMValueRef *operands = allocate(count, sizeof(LLVMValueRef));
	LLVMValueRef result;

	for (int i = 0; i < count; i++)
		operands[i] = form_narrowest(lanes, LLVMGetOperand(gep, i));
	result = LLVMBuildGEP2(ir.builder, LLVMGetGEPSourceElementType(gep), operands[0],
			       operands + 1, count - 1, "");
	return ir_is_kind(LLVMTypeOf(result), LLVMVectorTypeKind) ? result :
								    vector_splat(lanes, result);
}

static LLVMValueRef widen_extract(const struct lanes *lanes, LLVMValueRef extract)
{
	unsigned int size = ir_element_count(LLVMTypeOf(LLVMGetOperand(extract, 0)));
	LLVMValueRef vector = operand(lanes, extract, 0), index = LLVMGetOperand(extract, 1);
	LLVMValueRef result;

	if (LLVMIsAConstantInt(index))
		return vector_component(lanes, vector, LLVMConstIntGetZExtValue(index));
	index = form_vector(lanes, index);
	result = vector_component(lanes, vector, 0);
	for (unsigned int i = 1; i < size; i++) {
		LLVMValueRef place = ir_int(LLVMTypeOf(index), i);
		LLVMValueRef chosen = LLVMBuildICmp(ir.builder, LLVMIntEQ, index, place, "");

		result = vector_blend(chosen, vector_component(lanes, vector, i), result);
	}
	return result;
}

static bool is_in_chain(const struct lanes *lanes, LLVMValueRef value)
{
	return LLVMIsAInsertElementInst(value) && LLVMIsAConstantInt(LLVMGetOperand(value, 2)) &&
	       LLVMGetInstructionParent(value) == lanes->source->block &&
	       !shape_is_uniform(lanes->shapes, value);
}

/* One shuffle for a whole chain of insertions, which the code generator knows as a transpose. */
static LLVMValueRef interleave_chain(const struct lanes *lanes, LLVMValueRef insert)
{
	unsigned int size = ir_element_count(LLVMTypeOf(insert)), count = size * lanes->count;
	LLVMValueRef *components = allocate(size, sizeof(LLVMValueRef));
	int *indices = allocate(count, sizeof(*indices));
	LLVMValueRef rest = insert;

	for (; is_in_chain(lanes, rest); rest = LLVMGetOperand(rest, 0)) {
		uint64_t index = LLVMConstIntGetZExtValue(LLVMGetOperand(rest, 2));

		if (index < size && !components[index])
			components[index] = operand(lanes, rest, 1);
	}
	rest = form_vector(lanes, rest);
	for (unsigned int i = 0; i < size; i++)
		components[i] = components[i] ?: vector_component(lanes, rest, i);
	for (unsigned int i = 0; i < count; i++)
		indices[i] = i % size * lanes->count + i / size;
	return vector_shuffle(vector_concatenate(components, size), NULL, indices, count);
}

static LLVMValueRef widen_insert(const struct lanes *lanes, LLVMValueRef insert)
{
	unsigned int size = ir_element_count(LLVMTypeOf(insert));
	LLVMValueRef index = LLVMGetOperand(insert, 2), places, chosen, element;

	if (LLVMIsAConstantInt(index))
		return interleave_chain(lanes, insert);
	places = vector_steps(&(struct lanes){ .count = size }, LLVMTypeOf(index), 1);
	places = vector_splat(lanes, places);
	chosen = LLVMBuildICmp(ir.builder, LLVMIntEQ, places,
			       vector_stretch(form_vector(lanes, index), size), "");
	element = vector_stretch(operand(lanes, insert, 1), size);
	return vector_blend(chosen, element, operand(lanes, insert, 0));
}

static LLVMValueRef widen_shuffle(const struct lanes *lanes, LLVMValueRef shuffle)
{
	int from = ir_element_count(LLVMTypeOf(LLVMGetOperand(shuffle, 0)));
	unsigned int size = ir_element_count(LLVMTypeOf(shuffle)), count = size * lanes->count;
	int *indices = allocate(count, sizeof(*indices));
	LLVMValueRef first = operand(lanes, shuffle, 0);

	for (unsigned int i = 0; i < count; i++) {
		int index = LLVMGetMaskValue(shuffle, i % size);
		int lane = i / size + (index < from ? 0 : lanes->count);

		indices[i] = index < 0 ? -1 : lane * from + index % from;
	}
	return vector_shuffle(first, operand(lanes, shuffle, 1), indices, count);
}

static LLVMValueRef widen_binary(const struct lanes *lanes, LLVMValueRef instruction)
{
	LLVMValueRef a = operand(lanes, instruction, 0), b = operand(lanes, instruction, 1);

	return LLVMBuildBinOp(ir.builder, LLVMGetInstructionOpcode(instruction), a, b, "");
}

static LLVMValueRef widen(const struct lanes *lanes, LLVMValueRef instruction)
{
	if (cost_picks_among_many(instruction))
		return widen_serially(lanes, instruction);
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMCall:
		return widen_call(lanes, instruction);
	case LLVMSDiv:
	case LLVMSRem:
	case LLVMUDiv:
	case LLVMURem:
		return widen_division(lanes, instruction);
	case LLVMICmp:
	case LLVMFCmp:
		return widen_comparison(lanes, instruction);
	case LLVMSelect:
		return widen_select(lanes, instruction);
	case LLVMGetElementPtr:
		return widen_address(lanes, instruction);
	case LLVMExtractElement:
		return widen_extract(lanes, instruction);
	case LLVMInsertElement:
		return widen_insert(lanes, instruction);
	case LLVMShuffleVector:
		return widen_shuffle(lanes, instruction);
	case LLVMExtractValue:
		return LLVMBuildExtractValue(ir.builder, operand(lanes, instruction, 0),
					     *LLVMGetIndices(instruction), "");
	case LLVMFNeg:
		return LLVMBuildFNeg(ir.builder, operand(lanes, instruction, 0), "");
	case LLVMFreeze:
		return LLVMBuildFreeze(ir.builder, operand(lanes, instruction, 0), "");
	default:
		return LLVMIsACastInst(instruction) ? widen_cast(lanes, instruction) :
						      widen_binary(lanes, instruction);
	}
}

LLVMValueRef widen_operation(const struct lanes *lanes, LLVMValueRef instruction)
{
	LLVMValueRef result = widen(lanes, instruction);

	if (result && LLVMIsAInstruction(result) && LLVMCanValueUseFastMathFlags(instruction) &&
	    LLVMGetInstructionOpcode(result) == LLVMGetInstructionOpcode(instruction))
		LLVMSetFastMathFlags(result, LLVMGetFastMathFlags(instruction));
	return result;
}

bool widen_is_cheap_to_speculate(const struct lanes *lanes, LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMStore:
		return widen_access_is_cheap_to_speculate(lanes, instruction);
	case LLVMCall:
		return elementwise_of(instruction) && !ir_calls(instruction, "llvm.sqrt");
	case LLVMSDiv:
	case LLVMSRem:
	case LLVMUDiv:
	case LLVMURem:
	case LLVMFDiv:
		return false;
	default:
		return ir_is_pure(instruction) && !cost_picks_among_many(instruction);
	}
}
