// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Builds instructions, and edits the control-flow graph. */
#include <llvm-c/DebugInfo.h>

#include "support/ir.h"
#include "support/llvm_extras.h"

/* The function that the builder's debug location belongs to. It may have been deleted. */
static LLVMValueRef located_function;

LLVMValueRef ir_current_function(void)
{
	return LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir.builder));
}

LLVMBasicBlockRef ir_add_block(LLVMValueRef function)
{
	return LLVMAppendBasicBlockInContext(ir.context, function, "");
}

LLVMBasicBlockRef ir_new_block(void)
{
	return ir_add_block(ir_current_function());
}

void ir_clear_location(void)
{
	LLVMSetCurrentDebugLocation2(ir.builder, NULL);
}

void ir_use_location_of(LLVMValueRef instruction)
{
	LLVMSetCurrentDebugLocation2(ir.builder, LLVMInstructionGetDebugLoc(instruction));
}

/* What is built has the source line of the last ir_before(), but only within that function. */
void ir_at_end(LLVMBasicBlockRef block)
{
	if (LLVMGetBasicBlockParent(block) != located_function)
		ir_clear_location();
	located_function = LLVMGetBasicBlockParent(block);
	LLVMPositionBuilderAtEnd(ir.builder, block);
}

void ir_before(LLVMValueRef instruction)
{
	located_function = ir_function_of(instruction);
	LLVMPositionBuilderBefore(ir.builder, instruction);
}

void ir_at_start(LLVMValueRef function)
{
	LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));

	while (LLVMIsAAllocaInst(first))
		first = LLVMGetNextInstruction(first);
	ir_before(first);
	ir_clear_location();
}

void ir_after(LLVMValueRef instruction)
{
	ir_before(LLVMGetNextInstruction(instruction));
	ir_use_location_of(instruction);
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef value)
{
	if (LLVMGetFirstUse(instruction))
		LLVMReplaceAllUsesWith(instruction, value);
	LLVMInstructionEraseFromParent(instruction);
}

void ir_redirect(LLVMValueRef branch, LLVMBasicBlockRef from, LLVMBasicBlockRef to)
{
	unsigned int count = LLVMGetNumSuccessors(branch);

	for (unsigned int i = 0; i < count; i++)
		if (LLVMGetSuccessor(branch, i) == from)
			LLVMSetSuccessor(branch, i, to);
}

void ir_split_before(LLVMValueRef instruction)
{
	LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
	LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(ir.context, tail, "");
	struct value_list branches = ir_users(LLVMBasicBlockAsValue(tail));

	for (size_t i = 0; i < branches.count; i++)
		ir_redirect(branches.items[i], tail, head);
	move_preceding(instruction, head);
	ir_at_end(head);
	ir_use_location_of(instruction);
	LLVMBuildBr(ir.builder, tail);
}

void ir_add_incoming(LLVMValueRef phi, LLVMValueRef value, LLVMBasicBlockRef block)
{
	LLVMAddIncoming(phi, &value, &block, 1);
}

LLVMValueRef ir_phi(LLVMValueRef a, LLVMBasicBlockRef from_a, LLVMValueRef b,
		    LLVMBasicBlockRef from_b)
{
	LLVMValueRef phi = LLVMBuildPhi(ir.builder, LLVMTypeOf(a), "");

	ir_add_incoming(phi, a, from_a);
	ir_add_incoming(phi, b, from_b);
	return phi;
}

LLVMValueRef ir_logical_and(LLVMValueRef a, LLVMValueRef b)
{
	return LLVMBuildSelect(ir.builder, a, b, LLVMConstNull(LLVMTypeOf(b)), "");
}

LLVMValueRef ir_splat(LLVMValueRef scalar, unsigned int count)
{
	LLVMValueRef unset = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), count));
	LLVMValueRef first = LLVMBuildInsertElement(ir.builder, unset, scalar, ir_i64(0), "");

	return LLVMBuildShuffleVector(ir.builder, first, unset,
				      LLVMConstNull(LLVMVectorType(ir.i32, count)), "");
}

LLVMValueRef ir_call(LLVMValueRef function, const struct value_list *args)
{
	return LLVMBuildCall2(ir.builder, LLVMGlobalGetValueType(function), function, args->items,
			      args->count, "");
}

LLVMValueRef ir_call_by_value(LLVMValueRef function, const struct value_list *args)
{
	LLVMValueRef call = ir_call(function, args);

	LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
	for (size_t i = 1; i <= args->count; i++) {
		if (!ir_attribute(function, i, "byval"))
			continue;
		LLVMAddCallSiteAttribute(call, i, ir_attribute(function, i, "byval"));
		LLVMAddCallSiteAttribute(call, i, ir_attribute(function, i, "align"));
	}
	return call;
}

LLVMValueRef ir_call_pointer(LLVMTypeRef result, LLVMValueRef callee, const struct value_list *args)
{
	struct type_list types = ir_types_of(args);
	LLVMTypeRef type = LLVMFunctionType(result, types.items, types.count, false);

	return LLVMBuildCall2(ir.builder, type, callee, args->items, args->count, "");
}

LLVMValueRef ir_call_intrinsic(const char *name, LLVMTypeRef overload, LLVMValueRef a,
			       LLVMValueRef b)
{
	LLVMValueRef args[] = { a, b };

	return ir_call(ir_intrinsic(name, &overload, 1), &(struct value_list){ args, !!a + !!b });
}

LLVMValueRef ir_offset(LLVMValueRef pointer, LLVMValueRef bytes)
{
	return LLVMBuildGEP2(ir.builder, ir.i8, pointer, &bytes, 1, "");
}

LLVMValueRef ir_load(LLVMTypeRef type, LLVMValueRef pointer, unsigned int alignment)
{
	LLVMValueRef load = LLVMBuildLoad2(ir.builder, type, pointer, "");

	LLVMSetAlignment(load, alignment);
	return load;
}

LLVMValueRef ir_store(LLVMValueRef value, LLVMValueRef pointer, unsigned int alignment)
{
	LLVMValueRef store = LLVMBuildStore(ir.builder, value, pointer);

	LLVMSetAlignment(store, alignment);
	return store;
}

LLVMValueRef ir_variable(LLVMTypeRef type)
{
	LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(ir_current_function());
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(ir.context);
	LLVMValueRef variable;

	LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
	variable = LLVMBuildAlloca(builder, type, "");
	LLVMDisposeBuilder(builder);
	return variable;
}

LLVMValueRef ir_load_variable(LLVMValueRef variable)
{
	return LLVMBuildLoad2(ir.builder, LLVMGetAllocatedType(variable), variable, "");
}
