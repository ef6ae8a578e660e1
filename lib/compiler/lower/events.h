/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Removes event_t, which LLVM's code generators can neither hold nor pass. An asynchronous copy is
 * complete when its call returns, so an event carries no information.
 */
#ifndef SVMDEV_COMPILER_LOWER_EVENTS_H
#define SVMDEV_COMPILER_LOWER_EVENTS_H

#include "support/ir.h"

/* Whether @function takes or returns an event. It must then be inlined. */
bool events_are_passed_by(LLVMValueRef function);

/* Erases the instructions that load, store and choose events. Call it after inlining. */
void events_erase(LLVMValueRef function);

#endif
