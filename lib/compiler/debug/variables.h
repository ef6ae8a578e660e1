/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Keeps the variables of the source where a debugger can find them, as the passes move code. */
#ifndef SVMDEV_COMPILER_DEBUG_VARIABLES_H
#define SVMDEV_COMPILER_DEBUG_VARIABLES_H

#include "debug.h"

DECLARE_LIST(record_list, struct variable_record);

/* Gives @function, which takes the context, variables that hold its work-item's ids. */
void variables_add_ids(LLVMValueRef function);

/* Says that @variable, which is in local memory, is at @address in the present function. */
void variables_add_local(LLVMValueRef variable, LLVMValueRef address);

/* Adds @record, whose address is computed, in a way that holds for all of the present function. */
void variable_declare(struct variable_record record);

/* Keeps the first @count parameters of @function, which may be NULL, alive to its end. */
void variables_keep_arguments(LLVMValueRef function, size_t count);

/* Returns a struct variable_record for each variable that has one address or value all its life. */
struct record_list variables_invariant(LLVMValueRef function);

/*
 * Gives each variable that SROA has promoted a copy on the stack, which is stored at every change,
 * so that a debugger can always read it.
 */
void variables_return_to_memory(LLVMValueRef function);

/* Forgets where the variables of @function are. With an @address, only the one there. */
void variables_drop(LLVMValueRef function, LLVMValueRef address);

/*
 * LLVM loses track of a variable wherever its function's code is mixed with the loops around it.
 * One that never changes, such as a kernel's argument, is cheap to keep in the frame instead.
 */
void variables_pin_invariants(LLVMValueRef function);

#endif
