/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Monitored code reports what it does to the engine: see binary/monitor.h. It is made in two steps.
 * First, marker calls record what inlining the builtins would lose, such as a barrier's flags.
 * After inlining, each marker and each memory access becomes a call of the monitor.
 */
#ifndef SVMDEV_COMPILER_CHECK_MONITOR_H
#define SVMDEV_COMPILER_CHECK_MONITOR_H

#include "binary/monitor.h"
#include "internal.h"

#define MONITOR_MARK_NAME CHECK_PREFIX "mark"

/* One thing that a work-item does. Operands may be integers, pointers, or NULL for 0. */
struct action {
	enum monitor_op op;
	LLVMValueRef operands[MONITOR_OPERANDS];
	uint64_t flags;
	LLVMValueRef name; /* a constant text, or NULL */
	uint64_t alignment;
	uint64_t size;
	LLVMValueRef need; /* whether to call the monitor at all, or NULL for always */
};

/* mark.c */
void mark_instruction(LLVMValueRef instruction);
void mark_coordinate(LLVMValueRef call); /* of IMAGES_CHECK_NAME */
struct action mark_read(LLVMValueRef mark); /* builds at the present position */
LLVMValueRef mark_as_word(LLVMValueRef value);

/* Returns the integer that @instruction has as its metadata @name, or NULL. */
LLVMValueRef mark_integer_metadata(LLVMValueRef instruction, const char *name);

/* uninitialized.c. The first is for the program's own code, and the second for the builtins too. */
void uninitialized_mark(LLVMValueRef instruction);
void uninitialized_mark_store(LLVMValueRef instruction);
void uninitialized_instrument(struct origins *origins, const struct value_list *instructions);

/* monitor.c. These build at the present position, in a function that takes the context. */
void monitor_call(LLVMValueRef instruction, struct action action);

/* The two halves of that, for calls that share a site or have a result. */
LLVMValueRef monitor_site(LLVMValueRef instruction, const struct action *action);
LLVMValueRef monitor_call_at(LLVMValueRef site, struct action action);

/* Builds a test that a pointer's BOUND_UNWATCHED lacks the flag @what. */
LLVMValueRef monitor_watches(LLVMValueRef unwatched, uint64_t what);

/* @pointer is what the program gave to @access. It builds before that. */
void monitor_access(struct origins *origins, LLVMValueRef access, LLVMValueRef pointer,
		    const struct test *test);

void monitor_flag_kernels(const struct kernel_list *kernels);
void monitor_lower(void);

#endif
