/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The context is a set of hidden parameters that follow a function's own, and tell it which
 * work-item it runs.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_CONTEXT_H
#define SVMDEV_COMPILER_SUPPORT_CONTEXT_H

#include "binary/abi.h"
#include "ir.h"

enum context_field {
	CONTEXT_GROUP, /* the abi_group */
	CONTEXT_STACK_TOP, /* above every private variable */
	CONTEXT_X, /* the local id */
	CONTEXT_Y,
	CONTEXT_Z,
	CONTEXT_LINEAR,
	CONTEXT_GLOBAL_X,
	CONTEXT_GLOBAL_X32, /* cut to 32 bits, as most kernels use it */
	CONTEXT_FIELDS,
};

#define GROUP_FIELD(name) offsetof(struct abi_group, name)

/* Adds a function whose parameters are of @types, and then the context. */
LLVMValueRef context_add_function(const char *name, LLVMTypeRef result, struct type_list types);

/*
 * Replaces each of @functions, in the module and in the list, by one that takes the context. The
 * list must also hold every caller of its members.
 */
void context_add_params(const struct value_list *functions);

LLVMValueRef context_param(LLVMValueRef function, enum context_field field);
bool context_is_used(LLVMValueRef function, enum context_field field);

/* Tells LLVM that the local id in @field is below @end. */
void context_limit_id(LLVMValueRef function, enum context_field field, uint64_t end);

/* These build code in a function that takes the context. */
LLVMValueRef context_get(enum context_field field);

LLVMValueRef context_global_id(unsigned int dimension);
LLVMValueRef context_pointer(size_t field, LLVMTypeRef type);

/* Whether @value loads element @dimension of @field, from the group in its function's context. */
bool context_loads_field(LLVMValueRef value, size_t field, unsigned int dimension);

/* Whether @value is a sum that context_global_id() has built, for a @dimension other than 0. */
bool context_is_global_id(LLVMValueRef value, unsigned int dimension);
bool context_is_group_id(LLVMValueRef value, unsigned int dimension);
bool context_is_local_memory(LLVMValueRef value); /* the address at which it starts */

/* Loads element @index of the integer or array at @field of @group. */
LLVMValueRef group_integer(LLVMValueRef group, size_t field, unsigned int index);

/* Loads the pointer at @field of @group. Unlike context_pointer()'s, the load is not invariant. */
LLVMValueRef group_pointer(LLVMValueRef group, size_t field, LLVMTypeRef type);

/* The global id of @group's first work-item. */
LLVMValueRef group_first_global_id(LLVMValueRef group, unsigned int dimension);

/* Gives @function's parameter @index the attributes of a pointer to a struct abi_group. */
void group_describe_param(LLVMValueRef function, unsigned int index);

#endif
