// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "retry.h"
#include "support/components.h"
#include "support/llvm_extras.h"

#define RETRY_ATTRIBUTE "svmdev-retry"

/* With more loops than this, the time to extract them would grow with the square of the size. */
#define LOOPS_MAX 64

/* One update takes about as long as this many other instructions. */
#define SHORT_INSTRUCTIONS_MAX 60

/* The fields of a compare-and-exchange's result. */
enum {
	FIELD_FOUND,
	FIELD_SUCCEEDED,
};

static bool is_field_of(LLVMValueRef value, LLVMValueRef exchange, unsigned int field)
{
	return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == exchange &&
	       LLVMGetIndices(value)[0] == field;
}

/* Whether @value is what the address of @exchange held in this iteration or in the last. */
static bool is_fresh(LLVMValueRef value, LLVMValueRef exchange)
{
	LLVMBasicBlockRef loop = LLVMGetInstructionParent(exchange);

	if (LLVMIsAPHINode(value) && LLVMGetInstructionParent(value) == loop) {
		unsigned int i = 0;

		while (LLVMGetIncomingBlock(value, i) != loop)
			i++;
		value = LLVMGetIncomingValue(value, i);
	}
	while (LLVMIsABitCastInst(value))
		value = LLVMGetOperand(value, 0);
	if (LLVMIsALoadInst(value))
		return LLVMGetInstructionParent(value) == loop &&
		       ir_address(value) == ir_address(exchange);
	return is_field_of(value, exchange, FIELD_FOUND);
}

/* Whether @branch leaves its block's loop whenever @exchange succeeds. */
static bool leaves_on_success(LLVMValueRef branch, LLVMValueRef exchange)
{
	return is_field_of(LLVMGetCondition(branch), exchange, FIELD_SUCCEEDED) &&
	       LLVMGetSuccessor(branch, 0) != LLVMGetInstructionParent(branch);
}

static bool is_used_outside(LLVMValueRef instruction)
{
	for (LLVMUseRef use = LLVMGetFirstUse(instruction); use; use = LLVMGetNextUse(use))
		if (LLVMGetInstructionParent(LLVMGetUser(use)) !=
		    LLVMGetInstructionParent(instruction))
			return true;
	return false;
}

static bool is_retry_loop(LLVMBasicBlockRef block)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(block), exchange = NULL, expected;

	if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
	    LLVMGetSuccessor(branch, 1) != block)
		return false;
	for (LLVMValueRef i = LLVMGetFirstInstruction(block); i != branch;
	     i = LLVMGetNextInstruction(i)) {
		if (is_used_outside(i))
			return false;
		if (LLVMIsAAtomicCmpXchgInst(i) && !exchange)
			exchange = i;
		else if (!ir_is_pure(i) && !LLVMIsAPHINode(i) && !LLVMIsALoadInst(i))
			return false;
	}
	if (!exchange || !leaves_on_success(branch, exchange))
		return false;
	expected = LLVMGetOperand(exchange, 1);
	while (LLVMIsABitCastInst(expected))
		expected = LLVMGetOperand(expected, 0);
	return is_fresh(expected, exchange);
}

static bool is_loop(const struct block_list *component)
{
	LLVMValueRef branch = LLVMGetBasicBlockTerminator(component->items[0]);

	for (unsigned int i = 0; i < LLVMGetNumSuccessors(branch); i++)
		if (LLVMGetSuccessor(branch, i) == component->items[0])
			return true;
	return component->count > 1;
}

/* If the function does little but update, its lanes would only add to the cost of each update. */
static bool has_other_work(LLVMValueRef function, const struct block_list *blocks)
{
	struct component_list components = components_find(blocks);

	for (const struct block_list *c = components.items; c < components.items + components.count;
	     c++)
		if (is_loop(c) && (c->count > 1 || !is_retry_loop(c->items[0])))
			return true;
	return ir_is_longer(function, SHORT_INSTRUCTIONS_MAX);
}

void retry_extract_loops(LLVMValueRef function)
{
	struct block_list blocks = ir_blocks(function), loops = {};

	for (size_t i = 0; i < blocks.count; i++)
		if (is_retry_loop(blocks.items[i]))
			list_add(&loops, blocks.items[i]);
	if (!loops.count || loops.count > LOOPS_MAX || !has_other_work(function, &blocks))
		return;
	for (size_t i = 0; i < loops.count; i++) {
		LLVMValueRef extracted = block_extract(loops.items[i]);

		if (!extracted)
			continue;
		LLVMAddTargetDependentFunctionAttr(extracted, RETRY_ATTRIBUTE, "");
		ir_set_inlining(extracted, true);
	}
}

bool retry_is_extracted(LLVMValueRef function)
{
	return ir_string_attribute(function, RETRY_ATTRIBUTE);
}
