/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The private variables of a function that are in memory, not in registers. */
#ifndef SVMDEV_COMPILER_SUPPORT_PRIVATE_H
#define SVMDEV_COMPILER_SUPPORT_PRIVATE_H

#include "ir.h"

struct value_list private_variables(LLVMValueRef function);

/* The bytes that one copy of @variable takes. */
uint64_t private_size_of(LLVMValueRef variable);

/*
 * Removes lifetime markers, assumptions and alias scopes. They hold for one work-item, and become
 * wrong once the code of several is interleaved.
 */
void private_remove_hints(LLVMValueRef function);

#endif
