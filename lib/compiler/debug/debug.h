/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Carries debugging information through the compiler.
 *
 * The passes copy code from one function to another all the time, which LLVM allows only while
 * those functions have no debugging information of their own. So debug_prepare() takes that from
 * every function, and leaves each instruction its source line. debug_finish() gives it back. A
 * function that the compiler has made then appears as a frame into which the kernel was inlined.
 */
#ifndef SVMDEV_COMPILER_DEBUG_H
#define SVMDEV_COMPILER_DEBUG_H

#include "support/ir.h"
#include "support/llvm_extras.h"

/* @optimize says whether the program will be. */
void debug_prepare(bool optimize);

/* Whether the program was built with -g. */
bool debug_is_on(void);

/* Whether it is also unoptimized. Every variable then stays in memory, where gdb can find it. */
bool debug_keeps_variables(void);

/*
 * The name for a function that is derived from @name. The two parts are joined by '$', as gdb would
 * take a name with a dot for Ada.
 */
const char *debug_derived_name(const char *name, const char *part);

/* Drops the source lines, unless a later pass wants them. */
void debug_drop_if_unwanted(void);

/* Returns the function of the source that the code in @function comes from, or NULL. */
LLVMMetadataRef debug_root_of(LLVMValueRef function);

/* Returns "FILE:LINE:COLUMN: " for a message about @instruction, or "" if that is not known. */
const char *debug_place(LLVMValueRef instruction);

/* The same for the line at which the source of @function starts. */
const char *debug_place_of_function(LLVMValueRef function);

/* Gives each function its debugging information back. Functions must have their final names. */
void debug_finish(void);

#endif
