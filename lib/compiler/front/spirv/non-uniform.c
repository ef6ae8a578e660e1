// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Non-uniform sub-group instructions, which only some work-items need to reach, and Intel's block
 * loads and stores.
 */
#include "module.h"

static const char *function_named(const char *name)
{
	if (operand_constant(0) != SpvScopeSubgroup)
		reject("its scope is not Subgroup");
	return text_of("sub_group_%s", name);
}

/* OpenCL C has an int where SPIR-V has a bool. */
static LLVMValueRef call_with(const char *name, LLVMTypeRef type, struct argument *arguments,
			      size_t count)
{
	LLVMValueRef result;

	if (count && LLVMTypeOf(arguments->value) == ir.i1)
		*arguments = (struct argument){ LLVMBuildZExt(ir.builder, arguments->value, ir.i32,
							      "") };
	result =
		builtin_call(function_named(name), type == ir.i1 ? ir.i32 : type, arguments, count);
	return type == ir.i1 ? LLVMBuildIsNotNull(ir.builder, result, "") : result;
}

/* The builtins take scalars, so a vector in the first argument is taken apart. */
static LLVMValueRef call_for_elements(const char *name, struct argument *arguments, size_t count)
{
	LLVMValueRef value = arguments->value;
	LLVMTypeRef type = type_in(LLVMTypeOf(value), CLASS_NUMBER);

	if (ir_element(type) == type)
		return call_with(name, type, arguments, count);
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		arguments->value = LLVMBuildExtractElement(ir.builder, value, ir_i32(i), "");
		value = LLVMBuildInsertElement(ir.builder, value,
					       call_with(name, ir_element(type), arguments, count),
					       ir_i32(i), "");
	}
	return value;
}

static struct argument word_at(unsigned int index)
{
	return (struct argument){ LLVMBuildIntCast2(ir.builder,
						    operand_scalar(index, CLASS_INTEGER), ir.i32,
						    false, ""),
				  true };
}

static LLVMValueRef vote(const struct operation *operation)
{
	struct argument predicate = { operation->code ? operand_as(1, ir.i1) : NULL };

	return call_with(operation->name, result_type(), &predicate, operation->code);
}

static LLVMValueRef all_equal(const struct operation *operation)
{
	LLVMValueRef value = operand_in(1, CLASS_NUMBER), equal = LLVMConstAllOnes(ir.i1);
	unsigned int count = ir_element_count(LLVMTypeOf(value));

	for (unsigned int i = 0; i < count; i++) {
		struct argument element = { count == 1 ? value :
							 LLVMBuildExtractElement(ir.builder, value,
										 ir_i32(i), "") };

		equal = LLVMBuildAnd(ir.builder, equal,
				     call_with(operation->name, ir.i1, &element, 1), "");
	}
	return equal;
}

/* operation->code is the number of operands that follow the value. */
static LLVMValueRef pick(const struct operation *operation)
{
	struct argument arguments[] = { { operand_value(1) },
					operation->code ? word_at(2) : (struct argument){} };

	return call_for_elements(operation->name, arguments, 1 + operation->code);
}

static LLVMValueRef rotate(const struct operation *operation)
{
	bool is_clustered = spirv.at->count > 3;
	struct argument arguments[] = { { operand_value(1) },
					{ word_at(2).value },
					is_clustered ? word_at(3) : (struct argument){} };

	return call_for_elements(is_clustered ? "clustered_rotate" : "rotate", arguments,
				 2 + is_clustered);
}

static struct argument ballot_at(unsigned int index)
{
	return (struct argument){ operand_as(index, LLVMVectorType(ir.i32, 4)), true };
}

static LLVMValueRef of_ballot(const struct operation *operation)
{
	struct argument arguments[] = { ballot_at(1),
					operation->code ? word_at(2) : (struct argument){} };

	return call_with(operation->name, result_type(), arguments, 1 + operation->code);
}

static LLVMValueRef count_bits(const struct operation *operation)
{
	static const char *const names[] = {
		[SpvGroupOperationReduce] = "ballot_bit_count",
		[SpvGroupOperationInclusiveScan] = "ballot_inclusive_scan",
		[SpvGroupOperationExclusiveScan] = "ballot_exclusive_scan",
	};
	struct argument ballot = ballot_at(2);

	if (operand_word(1) >= ARRAY_SIZE(names))
		reject("the group operation %u is not supported", operand_word(1));
	return call_with(names[operand_word(1)], ir.i32, &ballot, 1);
}

/* operation->code says whether the operand is unsigned. */
static LLVMValueRef fold(const struct operation *operation)
{
	static const char *const kinds[] = {
		[SpvGroupOperationReduce] = "non_uniform_reduce",
		[SpvGroupOperationInclusiveScan] = "non_uniform_scan_inclusive",
		[SpvGroupOperationExclusiveScan] = "non_uniform_scan_exclusive",
		[SpvGroupOperationClusteredReduce] = "clustered_reduce",
	};
	bool is_clustered = operand_word(1) == SpvGroupOperationClusteredReduce;
	struct argument arguments[] = { { operand_value(2), operation->code },
					is_clustered ? word_at(3) : (struct argument){} };

	if (operand_word(1) >= ARRAY_SIZE(kinds))
		reject("the group operation %u is not supported", operand_word(1));
	return call_for_elements(text_of("%s_%s", kinds[operand_word(1)], operation->name),
				 arguments, 1 + is_clustered);
}

/* Element @index of each work-item lies in row @index of a block, at the work-item's own place. */
static LLVMValueRef block_address(LLVMTypeRef type, unsigned int index)
{
	LLVMValueRef size = builtin_call("get_max_sub_group_size", ir.i32, NULL, 0);
	LLVMValueRef at =
		LLVMBuildAdd(ir.builder, LLVMBuildMul(ir.builder, size, ir_i32(index), ""),
			     builtin_call("get_sub_group_local_id", ir.i32, NULL, 0), "");

	return LLVMBuildGEP2(ir.builder, ir_element(type), operand_scalar(0, CLASS_POINTER), &at, 1,
			     "");
}

static LLVMValueRef read_block(const struct operation *operation)
{
	LLVMTypeRef type = type_in(result_type(), CLASS_NUMBER), element = ir_element(type);
	LLVMValueRef result = LLVMGetPoison(type);

	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		LLVMValueRef value = ir_load(element, block_address(type, i), ir_size_of(element));

		result = element == type ?
				 value :
				 LLVMBuildInsertElement(ir.builder, result, value, ir_i32(i), "");
	}
	return result;
}

static LLVMValueRef write_block(const struct operation *operation)
{
	LLVMValueRef data = operand_in(1, CLASS_NUMBER);
	LLVMTypeRef type = LLVMTypeOf(data), element = ir_element(type);

	for (unsigned int i = 0; i < ir_element_count(type); i++)
		ir_store(element == type ? data :
					   LLVMBuildExtractElement(ir.builder, data, ir_i32(i), ""),
			 block_address(type, i), ir_size_of(element));
	return NULL;
}

const struct operation non_uniform_operations[] = {
	{ SpvOpGroupNonUniformElect, vote, 0, "elect" },
	{ SpvOpGroupNonUniformAll, vote, 1, "non_uniform_all" },
	{ SpvOpGroupNonUniformAny, vote, 1, "non_uniform_any" },
	{ SpvOpGroupNonUniformBallot, vote, 1, "ballot" },
	{ SpvOpGroupNonUniformAllEqual, all_equal, .name = "non_uniform_all_equal" },
	{ SpvOpGroupNonUniformBroadcast, pick, 1, "non_uniform_broadcast" },
	{ SpvOpGroupNonUniformBroadcastFirst, pick, 0, "broadcast_first" },
	{ SpvOpGroupNonUniformShuffle, pick, 1, "shuffle" },
	{ SpvOpGroupNonUniformShuffleXor, pick, 1, "shuffle_xor" },
	{ SpvOpGroupNonUniformShuffleUp, pick, 1, "shuffle_up" },
	{ SpvOpGroupNonUniformShuffleDown, pick, 1, "shuffle_down" },
	{ SpvOpGroupNonUniformRotateKHR, rotate },
	{ SpvOpGroupNonUniformInverseBallot, of_ballot, 0, "inverse_ballot" },
	{ SpvOpGroupNonUniformBallotBitExtract, of_ballot, 1, "ballot_bit_extract" },
	{ SpvOpGroupNonUniformBallotFindLSB, of_ballot, 0, "ballot_find_lsb" },
	{ SpvOpGroupNonUniformBallotFindMSB, of_ballot, 0, "ballot_find_msb" },
	{ SpvOpGroupNonUniformBallotBitCount, count_bits },
	{ SpvOpGroupNonUniformIAdd, fold, false, "add" },
	{ SpvOpGroupNonUniformFAdd, fold, false, "add" },
	{ SpvOpGroupNonUniformIMul, fold, false, "mul" },
	{ SpvOpGroupNonUniformFMul, fold, false, "mul" },
	{ SpvOpGroupNonUniformSMin, fold, false, "min" },
	{ SpvOpGroupNonUniformUMin, fold, true, "min" },
	{ SpvOpGroupNonUniformFMin, fold, false, "min" },
	{ SpvOpGroupNonUniformSMax, fold, false, "max" },
	{ SpvOpGroupNonUniformUMax, fold, true, "max" },
	{ SpvOpGroupNonUniformFMax, fold, false, "max" },
	{ SpvOpGroupNonUniformBitwiseAnd, fold, false, "and" },
	{ SpvOpGroupNonUniformBitwiseOr, fold, false, "or" },
	{ SpvOpGroupNonUniformBitwiseXor, fold, false, "xor" },
	{ SpvOpGroupNonUniformLogicalAnd, fold, false, "logical_and" },
	{ SpvOpGroupNonUniformLogicalOr, fold, false, "logical_or" },
	{ SpvOpGroupNonUniformLogicalXor, fold, false, "logical_xor" },
	{ SpvOpSubgroupBlockReadINTEL, read_block },
	{ SpvOpSubgroupBlockWriteINTEL, write_block },
	{},
};
