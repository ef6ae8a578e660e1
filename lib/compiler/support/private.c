// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "debug/variables.h"
#include "private.h"

struct accesses {
	struct value_list offsets; /* getelementptr instructions */
	struct value_list fills; /* memset() of zeros */
	uint64_t element_size;
};

struct value_list private_variables(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function), variables = {};

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef variable = LLVMIsAAllocaInst(instructions.items[i]);

		if (variable && LLVMGetOperand(variable, 0) != ir_i32(1) &&
		    LLVMGetOperand(variable, 0) != ir_i64(1))
			fail(STATUS_BUILD_ERROR, "alloca() is not supported");
		if (variable)
			list_add(&variables, variable);
	}
	return variables;
}

uint64_t private_size_of(LLVMValueRef variable)
{
	return align_up(larger(ir_size_of(LLVMGetAllocatedType(variable)), 1),
			LLVMGetAlignment(variable));
}

static bool note_access(struct accesses *accesses, LLVMValueRef access, LLVMValueRef pointer)
{
	LLVMValueRef value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
	uint64_t size = ir_access_size(access);

	accesses->element_size = accesses->element_size ?: size;
	return value != pointer && size == accesses->element_size &&
	       LLVMGetAlignment(access) >= size;
}

/* Returns whether every access through @pointer is to one whole element, all of one size. */
static bool find_accesses(struct accesses *accesses, LLVMValueRef pointer)
{
	struct value_list users = ir_users(pointer);

	for (size_t i = 0; i < users.count; i++) {
		LLVMValueRef user = users.items[i];

		if (LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user)) {
			if (LLVMIsAGetElementPtrInst(user))
				list_add(&accesses->offsets, user);
			if (!find_accesses(accesses, user))
				return false;
		} else if (ir_calls(user, "llvm.memset.") && LLVMIsAAllocaInst(pointer) &&
			   LLVMIsNull(LLVMGetOperand(user, 1)) &&
			   LLVMIsAConstantInt(LLVMGetOperand(user, 2))) {
			list_add(&accesses->fills, user);
		} else if (!ir_is_plain_access(user) || !note_access(accesses, user, pointer)) {
			return false;
		}
	}
	return true;
}

static uint64_t fill_size(LLVMValueRef fill)
{
	return LLVMConstIntGetZExtValue(LLVMGetOperand(fill, 2));
}

/* An interleaved memset() becomes a store to each element, so it must be short. */
static bool fills_are_short(const struct accesses *accesses)
{
	for (size_t i = 0; i < accesses->fills.count; i++) {
		uint64_t size = fill_size(accesses->fills.items[i]);

		if (size & (accesses->element_size - 1) || size > 256 * accesses->element_size)
			return false;
	}
	return true;
}

static void interleave_fill(LLVMValueRef fill, uint64_t element_size, uint64_t copies)
{
	LLVMTypeRef type = element_size > 8 ? LLVMVectorType(ir.i64, element_size / 8) :
					      ir_integer_type(element_size * 8);

	ir_before(fill);
	for (uint64_t at = 0; at < fill_size(fill); at += element_size)
		ir_store(LLVMConstNull(type),
			 ir_offset(LLVMGetOperand(fill, 0), ir_i64(at * copies)), 1);
	LLVMInstructionEraseFromParent(fill);
}

static void interleave_offset(LLVMValueRef gep, uint64_t copies)
{
	LLVMValueRef pointer = LLVMGetOperand(gep, 0);

	ir_before(gep);
	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		struct gep_step step = ir_gep_step(gep, i);
		LLVMValueRef bytes =
			LLVMBuildIntCast2(ir.builder, LLVMGetOperand(gep, i), ir.i64, true, "");

		bytes = LLVMBuildMul(ir.builder, bytes, ir_i64(step.scale * copies), "");
		pointer = ir_offset(pointer, step.scale ? bytes : ir_i64(step.offset * copies));
	}
	ir_replace(gep, pointer);
}

static void lower_alignments(LLVMValueRef pointer, unsigned int alignment)
{
	struct value_list users = ir_users(pointer);

	for (size_t i = 0; i < users.count; i++)
		if (ir_address(users.items[i]))
			LLVMSetAlignment(users.items[i], alignment);
		else
			lower_alignments(users.items[i], alignment);
}

uint64_t private_replicate(LLVMValueRef variable, uint64_t copies)
{
	struct accesses accesses = {};

	if (debug_keeps_variables() || !find_accesses(&accesses, variable) ||
	    __builtin_popcountl(accesses.element_size) != 1 ||
	    LLVMGetAlignment(variable) < accesses.element_size || !fills_are_short(&accesses))
		return private_size_of(variable);

	/* A debugger would look for the elements side by side. */
	variables_drop(ir_function_of(variable), variable);
	for (size_t i = 0; i < accesses.fills.count; i++)
		interleave_fill(accesses.fills.items[i], accesses.element_size, copies);
	for (size_t i = 0; i < accesses.offsets.count; i++)
		interleave_offset(accesses.offsets.items[i], copies);
	lower_alignments(variable, accesses.element_size);
	return accesses.element_size;
}

void private_remove_hints(LLVMValueRef function)
{
	struct value_list instructions = ir_instructions(function);

	for (size_t i = 0; i < instructions.count; i++) {
		LLVMValueRef instruction = instructions.items[i];

		ir_remove_metadata(instruction, "alias.scope");
		ir_remove_metadata(instruction, "noalias");
		if (ir_calls(instruction, "llvm.lifetime.") ||
		    ir_calls(instruction, "llvm.assume") ||
		    ir_calls(instruction, "llvm.experimental.noalias."))
			LLVMInstructionEraseFromParent(instruction);
	}
}
