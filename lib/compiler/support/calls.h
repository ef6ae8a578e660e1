/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The graph of direct calls. */
#ifndef SVMDEV_COMPILER_SUPPORT_CALLS_H
#define SVMDEV_COMPILER_SUPPORT_CALLS_H

#include "ir.h"

/* A set that remembers the order in which its members were added, like LLVM's SetVector. */
struct value_set {
	struct value_list list;
	struct map members;
};

void value_set_add(struct value_set *set, LLVMValueRef value);
bool value_set_has(const struct value_set *set, LLVMValueRef value);

/* Adds the functions that use @value, also inside constants. */
void value_set_add_users(struct value_set *set, LLVMValueRef value);
void value_set_add_users_of_name(struct value_set *set, const char *function_name);

/* These add all that call a member, or that a member calls, at any depth. */
void value_set_add_callers(struct value_set *set);
void value_set_add_callees(struct value_set *set);

bool calls_address_is_taken(LLVMValueRef function);

/* The defined function of each direct call in @function. */
struct value_list calls_made_by(LLVMValueRef function);

/* Whether its calls are all direct, and none is recursive. */
bool calls_are_bounded(LLVMValueRef function);

/* Bytes of private variables along the deepest chain of calls. Recursion counts once. */
uint64_t calls_private_size(LLVMValueRef function);

#endif
