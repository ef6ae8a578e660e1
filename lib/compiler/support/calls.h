/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Questions about the call graph, and the sets of functions that answer them. */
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

/* These add the transitive callers, or the transitive callees, of the set's members. */
void value_set_add_callers(struct value_set *set);
void value_set_add_callees(struct value_set *set);

bool calls_address_is_taken(LLVMValueRef function);

/* Lists the callee of each direct call in @function, if that callee has a body. */
struct value_list calls_made_by(LLVMValueRef function);

/* Whether its stack depth is known: all calls that it reaches are direct, and none is recursive. */
bool calls_are_bounded(LLVMValueRef function);

/* Bytes of private variables along the deepest chain of calls. Recursion counts once. */
uint64_t calls_private_size(LLVMValueRef function);

#endif
