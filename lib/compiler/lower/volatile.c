// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/context.h"
#include "support/private.h"
#include "target/target.h"
#include "volatile.h"

#define DEPTH_MAX 6

static bool is_from_local_ids(LLVMValueRef item, LLVMValueRef value, unsigned int depth)
{
	for (int field = CONTEXT_X; field <= CONTEXT_LINEAR; field++)
		if (value == context_param(item, field))
			return true;
	if (LLVMIsAConstantInt(value))
		return depth;
	if (depth > DEPTH_MAX || !(LLVMIsABinaryOperator(value) || LLVMIsACastInst(value)))
		return false;
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (!is_from_local_ids(item, LLVMGetOperand(value, i), depth + 1))
			return false;
	return true;
}

/* Returns NULL if there are several stores, or if @variable has any use but as a whole. */
static LLVMValueRef only_store_to(LLVMValueRef variable)
{
	struct value_list users = ir_users(variable);
	LLVMValueRef store = NULL;

	for (size_t i = 0; i < users.count; i++) {
		LLVMValueRef user = users.items[i], data = user;

		if (ir_calls(user, "llvm.lifetime."))
			continue;
		if (LLVMIsAStoreInst(user) && !store) {
			store = user;
			data = LLVMGetOperand(store, 0);
		} else if (!LLVMIsALoadInst(user)) {
			return NULL;
		}
		if (LLVMTypeOf(data) != LLVMGetAllocatedType(variable))
			return NULL;
	}
	return store;
}

/* The loads move to a plain twin of @variable, which SROA will turn into a value. */
static void forward(LLVMValueRef variable, LLVMValueRef store)
{
	struct value_list users = ir_users(variable);
	LLVMValueRef twin;

	ir_before(store);
	twin = ir_variable(LLVMGetAllocatedType(variable));
	LLVMBuildStore(ir.builder, LLVMGetOperand(store, 0), twin);
	for (size_t i = 0; i < users.count; i++) {
		if (!LLVMIsALoadInst(users.items[i]))
			continue;
		ir_before(users.items[i]);
		ir_replace(users.items[i], ir_load_variable(twin));
	}
}

void volatile_forward_indices(LLVMValueRef item)
{
	struct value_list variables = private_variables(item);
	bool has_twins = false;

	for (size_t i = 0; i < variables.count; i++) {
		LLVMValueRef store = only_store_to(variables.items[i]);

		if (!store || !LLVMGetVolatile(store) ||
		    !ir_is_kind(LLVMGetAllocatedType(variables.items[i]), LLVMIntegerTypeKind) ||
		    !is_from_local_ids(item, LLVMGetOperand(store, 0), 0))
			continue;
		forward(variables.items[i], store);
		has_twins = true;
	}
	if (has_twins)
		target_run_passes(item, "sroa");
}
