/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Builds a fast path that runs if a condition holds, and a slow path for when it does not. */
#ifndef SVMDEV_COMPILER_VECTORIZE_CHOICE_H
#define SVMDEV_COMPILER_VECTORIZE_CHOICE_H

#include "support/ir.h"

struct choice {
	LLVMBasicBlockRef slow; /* NULL if the condition always holds */
	LLVMBasicBlockRef after;
	LLVMBasicBlockRef fast_end;
	LLVMValueRef fast_result;
};

/* What is built next is the fast path. */
struct choice choice_begin(LLVMValueRef condition);

/*
 * Ends the fast path, whose result may be NULL. If this returns true, what is built next is the
 * slow path. Otherwise the choice is complete.
 */
bool choice_has_slow_path(struct choice *choice, LLVMValueRef fast_result);

/* Ends the slow path, and returns the result of whichever path ran. */
LLVMValueRef choice_end(const struct choice *choice, LLVMValueRef slow_result);

#endif
