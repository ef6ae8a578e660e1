// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Questions about one instruction. */
#include "support/ir.h"

LLVMValueRef ir_function_of(LLVMValueRef instruction)
{
	return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMValueRef ir_first_after_phis(LLVMBasicBlockRef block)
{
	LLVMValueRef first = LLVMGetFirstInstruction(block);

	while (LLVMIsAPHINode(first))
		first = LLVMGetNextInstruction(first);
	return first;
}

LLVMValueRef ir_callee(LLVMValueRef value)
{
	return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

bool ir_calls(LLVMValueRef value, const char *name_prefix)
{
	LLVMValueRef callee = ir_callee(value);

	return callee && starts_with(ir_name(callee), name_prefix);
}

LLVMValueRef ir_address(LLVMValueRef instruction)
{
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMLoad:
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return LLVMGetOperand(instruction, 0);
	case LLVMStore:
		return LLVMGetOperand(instruction, 1);
	default:
		return NULL;
	}
}

LLVMValueRef ir_underlying_object(LLVMValueRef pointer)
{
	while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer))
		pointer = LLVMGetOperand(pointer, 0);
	return pointer;
}

LLVMTypeRef ir_access_type(LLVMValueRef access)
{
	return LLVMTypeOf(LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access);
}

uint64_t ir_access_size(LLVMValueRef access)
{
	return ir_size_of(ir_access_type(access));
}

bool ir_is_plain_access(LLVMValueRef instruction)
{
	return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
	       !LLVMGetVolatile(instruction) &&
	       LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
}

bool ir_is_integer_division(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

bool ir_is_pure(LLVMValueRef instruction)
{
	LLVMValueRef callee = ir_callee(instruction);

	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMAlloca:
	case LLVMFence:
	case LLVMPHI:
		return false;
	case LLVMCall:
		return callee && LLVMIsDeclaration(callee) &&
		       ir_attribute(callee, LLVMAttributeFunctionIndex, "speculatable");
	default:
		return !ir_address(instruction) && !LLVMIsATerminatorInst(instruction);
	}
}

struct gep_step ir_gep_step(LLVMValueRef gep, unsigned int index)
{
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(ir.module);
	LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);

	for (unsigned int i = 2; i <= index; i++) {
		unsigned int field;

		if (!ir_is_kind(type, LLVMStructTypeKind)) {
			type = LLVMGetElementType(type);
			continue;
		}
		field = LLVMConstIntGetZExtValue(LLVMGetOperand(gep, i));
		if (i == index)
			return (struct gep_step){ .offset = LLVMOffsetOfElement(layout, type,
										field) };
		type = LLVMStructGetTypeAtIndex(type, field);
	}
	return (struct gep_step){ .scale = ir_size_of(type) };
}
