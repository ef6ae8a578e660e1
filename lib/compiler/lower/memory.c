// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "memory.h"

LLVMValueRef memory_combine(LLVMAtomicRMWBinOp operation, LLVMValueRef old, LLVMValueRef operand)
{
	switch (operation) {
	case LLVMAtomicRMWBinOpXchg:
		return operand;
	case LLVMAtomicRMWBinOpAdd:
		return LLVMBuildAdd(ir.builder, old, operand, "");
	case LLVMAtomicRMWBinOpSub:
		return LLVMBuildSub(ir.builder, old, operand, "");
	case LLVMAtomicRMWBinOpAnd:
		return LLVMBuildAnd(ir.builder, old, operand, "");
	case LLVMAtomicRMWBinOpOr:
		return LLVMBuildOr(ir.builder, old, operand, "");
	case LLVMAtomicRMWBinOpXor:
		return LLVMBuildXor(ir.builder, old, operand, "");
	case LLVMAtomicRMWBinOpMax:
		return ir_call_intrinsic("llvm.smax", LLVMTypeOf(old), old, operand);
	case LLVMAtomicRMWBinOpMin:
		return ir_call_intrinsic("llvm.smin", LLVMTypeOf(old), old, operand);
	case LLVMAtomicRMWBinOpUMax:
		return ir_call_intrinsic("llvm.umax", LLVMTypeOf(old), old, operand);
	case LLVMAtomicRMWBinOpUMin:
		return ir_call_intrinsic("llvm.umin", LLVMTypeOf(old), old, operand);
	default:
		return NULL;
	}
}

static bool is_local(LLVMValueRef address)
{
	return ir_address_space(ir_underlying_object(address)) == SPACE_LOCAL;
}

bool memory_has_global_atomics(LLVMValueRef function)
{
	struct value_list all = ir_instructions(function);

	for (size_t i = 0; i < all.count; i++)
		if ((LLVMIsAAtomicRMWInst(all.items[i]) ||
		     LLVMIsAAtomicCmpXchgInst(all.items[i])) &&
		    !is_local(ir_address(all.items[i])))
			return true;
	return false;
}

static void relax_update(LLVMValueRef update, LLVMValueRef address)
{
	LLVMValueRef old = ir_load(LLVMTypeOf(update), address, 1);
	LLVMValueRef new =
		memory_combine(LLVMGetAtomicRMWBinOp(update), old, LLVMGetOperand(update, 1));

	if (!new)
		return;
	ir_store(new, address, 1);
	ir_replace(update, old);
}

static void relax_exchange(LLVMValueRef exchange, LLVMValueRef address)
{
	LLVMValueRef expected = LLVMGetOperand(exchange, 1);
	LLVMValueRef old = ir_load(LLVMTypeOf(expected), address, 1);
	LLVMValueRef equal = LLVMBuildICmp(ir.builder, LLVMIntEQ, old, expected, "");
	LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(exchange));

	ir_store(LLVMBuildSelect(ir.builder, equal, LLVMGetOperand(exchange, 2), old, ""), address,
		 1);
	result = LLVMBuildInsertValue(ir.builder, result, old, 0, "");
	ir_replace(exchange, LLVMBuildInsertValue(ir.builder, result, equal, 1, ""));
}

static void relax(LLVMValueRef instruction)
{
	LLVMValueRef address = ir_address(instruction);

	if (!address || !is_local(address))
		return;
	ir_before(instruction);
	if (LLVMIsAAtomicRMWInst(instruction))
		relax_update(instruction, address);
	else if (LLVMIsAAtomicCmpXchgInst(instruction))
		relax_exchange(instruction, address);
	else
		LLVMSetOrdering(instruction, LLVMAtomicOrderingNotAtomic);
}

static void simplify_counter(LLVMValueRef update)
{
	LLVMAtomicRMWBinOp operation;

	if (!LLVMIsAAtomicRMWInst(update))
		return;
	operation = LLVMGetAtomicRMWBinOp(update);
	if ((operation != LLVMAtomicRMWBinOpUIncWrap && operation != LLVMAtomicRMWBinOpUDecWrap) ||
	    LLVMGetOperand(update, 1) != LLVMConstAllOnes(LLVMTypeOf(update)))
		return;
	LLVMSetAtomicRMWBinOp(update, LLVMAtomicRMWBinOpAdd);
	LLVMSetOperand(update, 1,
		       ir_int(LLVMTypeOf(update),
			      operation == LLVMAtomicRMWBinOpUIncWrap ? 1 : -1));
}

bool memory_update_is_idempotent(LLVMValueRef update)
{
	if (!LLVMIsAAtomicRMWInst(update) || LLVMGetOrdering(update) != LLVMAtomicOrderingMonotonic)
		return false;
	switch (LLVMGetAtomicRMWBinOp(update)) {
	case LLVMAtomicRMWBinOpAnd:
	case LLVMAtomicRMWBinOpOr:
	case LLVMAtomicRMWBinOpMax:
	case LLVMAtomicRMWBinOpMin:
	case LLVMAtomicRMWBinOpUMax:
	case LLVMAtomicRMWBinOpUMin:
		return true;
	default:
		return false;
	}
}

static void update_only_if_needed(LLVMValueRef update)
{
	LLVMBasicBlockRef after = LLVMGetInstructionParent(update), before, needed;
	LLVMValueRef old, new, updated;

	if (!memory_update_is_idempotent(update))
		return;
	ir_before(update);
	old = ir_load(LLVMTypeOf(update), ir_address(update), LLVMGetAlignment(update));
	LLVMSetOrdering(old, LLVMAtomicOrderingMonotonic);
	ir_split_before(update);
	before = LLVMGetInstructionParent(old);
	needed = ir_add_block(ir_function_of(update));
	LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));

	ir_at_end(before);
	new = memory_combine(LLVMGetAtomicRMWBinOp(update), old, LLVMGetOperand(update, 1));
	LLVMBuildCondBr(ir.builder, LLVMBuildICmp(ir.builder, LLVMIntNE, old, new, ""), needed,
			after);
	ir_at_end(needed);
	updated = LLVMInstructionClone(update);
	LLVMInsertIntoBuilder(ir.builder, updated);
	LLVMBuildBr(ir.builder, after);

	ir_before(update);
	ir_replace(update, ir_phi(old, before, updated, needed));
}

void memory_skip_redundant_updates(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++)
		if (ir_address(instructions.items[i]) &&
		    !is_local(ir_address(instructions.items[i])))
			update_only_if_needed(instructions.items[i]);
}

static void limit_alignment(LLVMValueRef instruction)
{
	if (ir_calls(instruction, "llvm.mem"))
		for (unsigned int i = 1; i <= 2; i++)
			ir_remove_attribute(instruction, i, "align");
	else if ((LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) &&
		 LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic &&
		 LLVMGetAlignment(instruction) > sizeof(uint64_t))
		LLVMSetAlignment(instruction, sizeof(uint64_t));
}

void memory_simplify_counters(void)
{
	ir_visit_instructions(simplify_counter);
}

void memory_relax_local_atomics(void)
{
	ir_visit_instructions(relax);
}

void memory_limit_alignment(void)
{
	ir_visit_instructions(limit_alignment);
}
