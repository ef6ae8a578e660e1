/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A recurrence is a loop such as "x[i] = f(x[i - 1])", in which each iteration waits for what an
 * earlier one stored. Its iterations cannot share a vector, but those of several work-items can.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_RECURRENCE_H
#define SVMDEV_COMPILER_VECTORIZE_RECURRENCE_H

#include "support/ir.h"

/* Guesses whether @block loads from a constant distance beside an address to which it stores. */
bool recurrence_is_in(LLVMBasicBlockRef block);

#endif
