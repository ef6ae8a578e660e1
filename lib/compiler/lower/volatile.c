// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "support/private.h"
#include "volatile.h"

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

void volatile_forward_integers(LLVMValueRef function)
{
	struct value_list variables = private_variables(function);

	for (size_t i = 0; i < variables.count; i++) {
		LLVMValueRef variable = variables.items[i], store;

		if (!ir_is_kind(LLVMGetAllocatedType(variable), LLVMIntegerTypeKind))
			continue;
		store = only_store_to(variable);
		if (store && LLVMGetVolatile(store) && !LLVMIsAConstant(LLVMGetOperand(store, 0)))
			forward(variable, store);
	}
}
