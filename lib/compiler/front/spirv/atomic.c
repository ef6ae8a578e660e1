// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Atomics, fences and barriers. As in OpenCL C, every atomic has the widest scope. */
#include "binary/monitor.h"
#include "check/check.h"
#include "module.h"

enum {
	POINTER,
	SCOPE,
	SEMANTICS,
	VALUE
};

static uint32_t constant_or(unsigned int index, uint32_t otherwise)
{
	return LLVMIsAConstantInt(operand_value(index)) ? operand_constant(index) : otherwise;
}

static LLVMAtomicOrdering ordering_at(unsigned int index)
{
	uint32_t semantics = constant_or(index, SpvMemorySemanticsSequentiallyConsistentMask);

	if (semantics & SpvMemorySemanticsSequentiallyConsistentMask)
		return LLVMAtomicOrderingSequentiallyConsistent;
	if (semantics & (SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
			 SpvMemorySemanticsAcquireReleaseMask))
		return LLVMAtomicOrderingAcquireRelease;
	return LLVMAtomicOrderingMonotonic;
}

/*
 * Notes the scope for the checker. Khronos's translator gives the atomics of OpenCL 1.2 Workgroup
 * and Relaxed, although they work between groups. LLVM 22 does that too, and also where the source
 * of a newer update names no scope or no order, which means the device and seq_cst.
 */
static LLVMValueRef scoped(LLVMValueRef atomic)
{
	uint32_t scope = constant_or(SCOPE, SpvScopeDevice);
	bool may_be_older =
		scope == SpvScopeWorkgroup && ordering_at(SEMANTICS) == LLVMAtomicOrderingMonotonic;
	LLVMValueRef narrow =
		ir_i32(scope == SpvScopeSubgroup ? MONITOR_SCOPE_SUB_GROUP : MONITOR_SCOPE_GROUP);

	if (scope == SpvScopeCrossDevice)
		ir_set_metadata(atomic, CHECK_ALL_DEVICES_METADATA, NULL, 0);
	else if (scope == SpvScopeWorkgroup && spirv.generator == SPIRV_LLVM_BACK_END)
		ir_set_metadata(atomic, CHECK_ANY_ORDER_METADATA, NULL, 0);
	else if (scope != SpvScopeDevice && !may_be_older)
		ir_set_metadata(atomic, CHECK_SCOPE_METADATA, &narrow, 1);
	return atomic;
}

/* A load or a store takes only @half of acquire and release. */
static LLVMValueRef ordered(LLVMValueRef access, LLVMAtomicOrdering half)
{
	LLVMAtomicOrdering ordering = ordering_at(SEMANTICS);

	LLVMSetOrdering(access, ordering == LLVMAtomicOrderingAcquireRelease ? half : ordering);
	return scoped(access);
}

static LLVMValueRef address(void)
{
	return operand_scalar(POINTER, CLASS_POINTER);
}

static LLVMValueRef load(const struct operation *operation)
{
	LLVMTypeRef type = type_scalar_in(result_type(), CLASS_NUMBER | CLASS_POINTER);

	return ordered(ir_load(type, address(), ir_size_of(type)), LLVMAtomicOrderingAcquire);
}

static LLVMValueRef store(const struct operation *operation)
{
	LLVMValueRef value = operation->op == SpvOpAtomicFlagClear ?
				     ir_i32(0) :
				     operand_scalar(VALUE, CLASS_NUMBER | CLASS_POINTER);

	return ordered(ir_store(value, address(), ir_size_of(LLVMTypeOf(value))),
		       LLVMAtomicOrderingRelease);
}

static LLVMValueRef modify_by(const struct operation *operation, LLVMValueRef value)
{
	LLVMValueRef pointer = address();

	return scoped(LLVMBuildAtomicRMW(ir.builder, operation->code, pointer, value,
					 ordering_at(SEMANTICS), false));
}

static LLVMValueRef modify(const struct operation *operation)
{
	return modify_by(operation, operand_scalar(VALUE, CLASS_NUMBER | CLASS_POINTER));
}

static LLVMValueRef step(const struct operation *operation)
{
	return modify_by(operation, ir_int(type_scalar_in(result_type(), CLASS_INTEGER), 1));
}

static LLVMValueRef test_and_set(const struct operation *operation)
{
	return LLVMBuildIsNotNull(ir.builder, modify_by(operation, ir_i32(1)), "");
}

static LLVMValueRef compare_exchange(const struct operation *operation)
{
	LLVMTypeRef type = type_scalar_in(result_type(), CLASS_NUMBER | CLASS_POINTER);
	LLVMTypeRef bits =
		ir_is_kind(type, LLVMPointerTypeKind) ? type : ir_integer_type(type_bits(type));
	LLVMValueRef desired = LLVMBuildBitCast(ir.builder, operand_as(4, type), bits, "");
	LLVMValueRef expected = LLVMBuildBitCast(ir.builder, operand_as(5, type), bits, "");
	LLVMAtomicOrdering ordering = ordering_at(2) == LLVMAtomicOrderingMonotonic ?
					      LLVMAtomicOrderingMonotonic :
					      LLVMAtomicOrderingSequentiallyConsistent;
	LLVMValueRef pair = LLVMBuildAtomicCmpXchg(ir.builder, address(), expected, desired,
						   ordering, ordering, false);

	return LLVMBuildBitCast(ir.builder, LLVMBuildExtractValue(ir.builder, scoped(pair), 0, ""),
				type, "");
}

static bool reaches_beyond_group(unsigned int index)
{
	uint32_t scope = constant_or(index, SpvScopeDevice);

	return scope == SpvScopeDevice || scope == SpvScopeCrossDevice;
}

/* Programs for OpenCL 1.2 order global memory between groups with a fence of the group's scope. */
static LLVMValueRef fence(const struct operation *operation)
{
	bool global = constant_or(1, ~0U) & SpvMemorySemanticsCrossWorkgroupMemoryMask;
	bool full = reaches_beyond_group(0) ?
			    ordering_at(1) == LLVMAtomicOrderingSequentiallyConsistent :
			    global;

	return LLVMBuildFence(ir.builder,
			      full ? LLVMAtomicOrderingSequentiallyConsistent :
				     LLVMAtomicOrderingAcquireRelease,
			      false, "");
}

static LLVMValueRef barrier(const struct operation *operation)
{
	uint32_t semantics = constant_or(SEMANTICS, 0);
	bool local = semantics & SpvMemorySemanticsWorkgroupMemoryMask;
	bool global = semantics & SpvMemorySemanticsCrossWorkgroupMemoryMask;
	bool wide = reaches_beyond_group(1);

	if (wide)
		LLVMBuildFence(ir.builder, LLVMAtomicOrderingAcquireRelease, false, "");
	group_barrier((local ? MONITOR_FENCE_LOCAL : 0) | (global ? MONITOR_FENCE_GLOBAL : 0));
	if (wide)
		LLVMBuildFence(ir.builder, LLVMAtomicOrderingAcquireRelease, false, "");
	return NULL;
}

const struct operation atomic_operations[] = {
	{ SpvOpAtomicLoad, load },
	{ SpvOpAtomicStore, store },
	{ SpvOpAtomicFlagClear, store },
	{ SpvOpAtomicFlagTestAndSet, test_and_set, LLVMAtomicRMWBinOpXchg },
	{ SpvOpAtomicExchange, modify, LLVMAtomicRMWBinOpXchg },
	{ SpvOpAtomicCompareExchange, compare_exchange },
	{ SpvOpAtomicCompareExchangeWeak, compare_exchange },
	{ SpvOpAtomicIIncrement, step, LLVMAtomicRMWBinOpAdd },
	{ SpvOpAtomicIDecrement, step, LLVMAtomicRMWBinOpSub },
	{ SpvOpAtomicIAdd, modify, LLVMAtomicRMWBinOpAdd },
	{ SpvOpAtomicISub, modify, LLVMAtomicRMWBinOpSub },
	{ SpvOpAtomicSMin, modify, LLVMAtomicRMWBinOpMin },
	{ SpvOpAtomicUMin, modify, LLVMAtomicRMWBinOpUMin },
	{ SpvOpAtomicSMax, modify, LLVMAtomicRMWBinOpMax },
	{ SpvOpAtomicUMax, modify, LLVMAtomicRMWBinOpUMax },
	{ SpvOpAtomicAnd, modify, LLVMAtomicRMWBinOpAnd },
	{ SpvOpAtomicOr, modify, LLVMAtomicRMWBinOpOr },
	{ SpvOpAtomicXor, modify, LLVMAtomicRMWBinOpXor },
	{ SpvOpAtomicFAddEXT, modify, LLVMAtomicRMWBinOpFAdd },
	{ SpvOpAtomicFMinEXT, modify, LLVMAtomicRMWBinOpFMin },
	{ SpvOpAtomicFMaxEXT, modify, LLVMAtomicRMWBinOpFMax },
	{ SpvOpMemoryBarrier, fence },
	{ SpvOpControlBarrier, barrier },
	{},
};
