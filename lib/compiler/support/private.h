/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Private variables, where several work-items need a copy at the same time: in the lanes of a
 * vector, or across a barrier.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_PRIVATE_H
#define SVMDEV_COMPILER_SUPPORT_PRIVATE_H

#include "ir.h"

struct value_list private_variables(LLVMValueRef function);

/* The bytes that one copy of @variable takes. */
uint64_t private_size_of(LLVMValueRef variable);

/*
 * Rewrites the accesses to @variable for a memory that holds @copies of it, and returns the bytes
 * from the start of one copy to the next. Where it can, it interleaves the copies element by
 * element, so that neighbouring work-items use neighbouring addresses.
 */
uint64_t private_replicate(LLVMValueRef variable, uint64_t copies);

/*
 * Removes lifetime markers, assumptions and alias scopes. They hold for one work-item, and become
 * wrong once the code of several is interleaved.
 */
void private_remove_hints(LLVMValueRef function);

#endif
