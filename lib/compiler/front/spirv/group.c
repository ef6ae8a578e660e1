// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a work-group or a sub-group does together. The first operand says which. */
#include "module.h"

static const char *group_name(void)
{
	uint64_t scope = operand_constant(0);

	if (scope != SpvScopeWorkgroup && scope != SpvScopeSubgroup)
		reject("the scope %lu is neither Workgroup nor Subgroup", scope);
	return scope == SpvScopeWorkgroup ? "work_group" : "sub_group";
}

/* Only the checker reads @flags, which are those of OpenCL C. */
void group_barrier(uint32_t flags)
{
	builtin_call(text_of("%s_barrier", group_name()), ir.none,
		     &(struct argument){ ir_i32(flags), true }, 1);
}

/* The builtins take scalars of 32 bits or more. The first argument is widened or taken apart. */
static LLVMValueRef call_on_elements(const char *name, struct argument *arguments, size_t count)
{
	LLVMValueRef value = arguments->value, result;
	LLVMTypeRef type = type_in(LLVMTypeOf(value), CLASS_NUMBER);

	if (ir_is_kind(type, LLVMHalfTypeKind)) {
		arguments->value = LLVMBuildFPExt(ir.builder, value, ir.f32, "");
		return LLVMBuildFPTrunc(ir.builder, builtin_call(name, ir.f32, arguments, count),
					type, "");
	}
	if (ir_is_kind(type, LLVMIntegerTypeKind) && type_bits(type) < 32) {
		arguments->value =
			LLVMBuildIntCast2(ir.builder, value, ir.i32, !arguments->is_unsigned, "");
		result = builtin_call(name, ir.i32, arguments, count);
		return LLVMBuildTrunc(ir.builder, result, type, "");
	}
	if (ir_element(type) == type)
		return builtin_call(name, type, arguments, count);
	result = LLVMGetPoison(type);
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		arguments->value = LLVMBuildExtractElement(ir.builder, value, ir_i32(i), "");
		result = LLVMBuildInsertElement(ir.builder, result,
						call_on_elements(name, arguments, count), ir_i32(i),
						"");
	}
	return result;
}

static LLVMValueRef vote(const struct operation *operation)
{
	LLVMValueRef predicate = LLVMBuildZExt(ir.builder, operand_as(1, ir.i1), ir.i32, "");

	return LLVMBuildIsNotNull(ir.builder,
				  builtin_call(text_of("%s_%s", group_name(), operation->name),
					       ir.i32, &(struct argument){ predicate }, 1),
				  "");
}

/*
 * A signed minimum or maximum of 8 or 16 bits. An exclusive scan gives its first work-item the
 * 32-bit identity, so the value goes in the top bits, where that identity has the right value.
 */
static LLVMValueRef narrow_extreme(const char *name, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value), wide = ir_with_element(type, ir.i32);
	LLVMValueRef shift = ir_int(wide, 32 - type_bits(type));

	value = LLVMBuildShl(ir.builder, LLVMBuildZExt(ir.builder, value, wide, ""), shift, "");
	value = call_on_elements(name, &(struct argument){ value }, 1);
	return LLVMBuildTrunc(ir.builder, LLVMBuildLShr(ir.builder, value, shift, ""), type, "");
}

static LLVMValueRef fold(const struct operation *operation)
{
	static const char *const kinds[] = {
		[SpvGroupOperationReduce] = "reduce",
		[SpvGroupOperationInclusiveScan] = "scan_inclusive",
		[SpvGroupOperationExclusiveScan] = "scan_exclusive",
	};
	bool extreme = operation->op == SpvOpGroupSMin || operation->op == SpvOpGroupSMax;
	LLVMValueRef value = operand_in(2, extreme ? CLASS_INTEGER : CLASS_NUMBER);
	const char *name;

	if (operand_word(1) >= ARRAY_SIZE(kinds))
		reject("the group operation %u is not supported", operand_word(1));
	name = text_of("%s_%s_%s", group_name(), kinds[operand_word(1)], operation->name);
	if (extreme && type_bits(LLVMTypeOf(value)) < 32)
		return narrow_extreme(name, value);
	return call_on_elements(name, &(struct argument){ value, operation->code }, 1);
}

static LLVMValueRef broadcast(const struct operation *operation)
{
	LLVMTypeRef id_type = operand_constant(0) == SpvScopeWorkgroup ? ir.i64 : ir.i32;
	struct argument arguments[4] = { { operand_value(1) } };
	LLVMValueRef id = operand_in(2, CLASS_INTEGER);
	unsigned int count = ir_element_count(LLVMTypeOf(id));

	if (count >= ARRAY_SIZE(arguments))
		reject("the local id has %u dimensions", count);
	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef part =
			count == 1 ? id : LLVMBuildExtractElement(ir.builder, id, ir_i32(i), "");

		arguments[i + 1] =
			(struct argument){ LLVMBuildIntCast2(ir.builder, part, id_type, false, ""),
					   true };
	}
	return call_on_elements(text_of("%s_broadcast", group_name()), arguments, count + 1);
}

static LLVMValueRef from_lane(LLVMValueRef value, LLVMValueRef lane)
{
	/* The number of the lane wraps around. */
	return call_on_elements("sub_group_shuffle",
				(struct argument[]){ { value }, { lane, true } }, 2);
}

static LLVMValueRef lane_moved_by(LLVMOpcode opcode, unsigned int index)
{
	LLVMValueRef own = builtin_call("get_sub_group_local_id", ir.i32, NULL, 0);

	return LLVMBuildBinOp(ir.builder, opcode, own, operand_as(index, ir.i32), "");
}

static LLVMValueRef shuffle(const struct operation *operation)
{
	LLVMValueRef lane =
		operation->code ? lane_moved_by(operation->code, 1) : operand_as(1, ir.i32);

	return from_lane(operand_value(0), lane);
}

/* A lane beyond the sub-group lies in the other operand. */
static LLVMValueRef slide(const struct operation *operation)
{
	bool up = operation->code == LLVMSub;
	LLVMValueRef lane = lane_moved_by(operation->code, 2);
	LLVMValueRef size = builtin_call("get_max_sub_group_size", ir.i32, NULL, 0);
	LLVMValueRef current = from_lane(operand_as(up, result_type()), lane);
	LLVMValueRef other = from_lane(operand_as(!up, result_type()), lane);

	return LLVMBuildSelect(ir.builder, LLVMBuildICmp(ir.builder, LLVMIntULT, lane, size, ""),
			       current, other, "");
}

/* A copy is done when its call returns, so events hold nothing. */
static LLVMValueRef copy(const struct operation *operation)
{
	LLVMTypeRef event = LLVMTargetExtTypeInContext(ir.context, "spirv.Event", NULL, 0, NULL, 0);
	LLVMTypeRef element = operand_pointee(1);
	const struct argument arguments[] = {
		{ operand_value(1), .pointee = element },
		{ operand_scalar(2, CLASS_POINTER), .pointee = element, .is_const = true },
		{ operand_size(3), true },
		{ operand_size(4), true },
		{ LLVMConstNull(event) },
	};

	if (operand_constant(0) != SpvScopeWorkgroup)
		reject("its scope is not Workgroup");
	builtin_call("async_work_group_strided_copy", event, arguments, ARRAY_SIZE(arguments));
	return LLVMConstNull(ir.pointer);
}

static LLVMValueRef wait_for_copies(const struct operation *operation)
{
	group_barrier(0);
	return NULL;
}

const struct operation group_operations[] = {
	{ SpvOpGroupAll, vote, .name = "all" },
	{ SpvOpGroupAny, vote, .name = "any" },
	{ SpvOpGroupBroadcast, broadcast },
	{ SpvOpGroupIAdd, fold, false, "add" },
	{ SpvOpGroupFAdd, fold, false, "add" },
	{ SpvOpGroupFMin, fold, false, "min" },
	{ SpvOpGroupUMin, fold, true, "min" },
	{ SpvOpGroupSMin, fold, false, "min" },
	{ SpvOpGroupFMax, fold, false, "max" },
	{ SpvOpGroupUMax, fold, true, "max" },
	{ SpvOpGroupSMax, fold, false, "max" },
	{ SpvOpGroupIMulKHR, fold, true, "mul" },
	{ SpvOpGroupFMulKHR, fold, false, "mul" },
	{ SpvOpGroupBitwiseAndKHR, fold, true, "and" },
	{ SpvOpGroupBitwiseOrKHR, fold, true, "or" },
	{ SpvOpGroupBitwiseXorKHR, fold, true, "xor" },
	{ SpvOpGroupLogicalAndKHR, fold, true, "and" },
	{ SpvOpGroupLogicalOrKHR, fold, true, "or" },
	{ SpvOpGroupLogicalXorKHR, fold, true, "xor" },
	{ SpvOpSubgroupShuffleINTEL, shuffle },
	{ SpvOpSubgroupShuffleXorINTEL, shuffle, LLVMXor },
	{ SpvOpSubgroupShuffleDownINTEL, slide, LLVMAdd },
	{ SpvOpSubgroupShuffleUpINTEL, slide, LLVMSub },
	{ SpvOpGroupAsyncCopy, copy },
	{ SpvOpGroupWaitEvents, wait_for_copies },
	{},
};
