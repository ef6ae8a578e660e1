/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Follows uninitialized data through the values of one function, as MemorySanitizer does. Beside
 * each value that may hold some, the function computes a shadow. That is an integer, or a vector of
 * them, with a bit set for each bit of the value that is uninitialized.
 *
 * Where the exact answer would cost too much, a result is wholly uninitialized if any bit of an
 * operand is. Structures, arrays, parameters and the results of calls count as initialized.
 */
#ifndef SVMDEV_COMPILER_CHECK_SHADOW_H
#define SVMDEV_COMPILER_CHECK_SHADOW_H

#include "support/ir.h"

struct shadow {
	LLVMValueRef bits;
	LLVMValueRef origin; /* the address of the monitor_site from which they came */
};

struct shadows {
	struct map by_value;
};

/* Returns NULL for a type whose values have no shadow. */
LLVMTypeRef shadow_type(LLVMTypeRef type);

/* Makes @value a source of uninitialized data. The shadow must follow it in its block. */
void shadow_set(struct shadows *shadows, LLVMValueRef value, struct shadow shadow);

/*
 * Builds the shadows of all that is computed from the sources. @instructions are those that the
 * function had before the checker added its own. No block may be unreachable.
 */
void shadow_propagate(struct shadows *shadows, const struct value_list *instructions);

/* The shadow of a value that is surely initialized is a null constant. */
struct shadow shadow_of(const struct shadows *shadows, LLVMValueRef value);

/* Builds a test of whether any of @bits is set. */
LLVMValueRef shadow_any(LLVMValueRef bits);

#endif
