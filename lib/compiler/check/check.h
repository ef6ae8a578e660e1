/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Instruments a program for the checker. Unless check_prepare() was called, these functions do
 * nothing.
 */
#ifndef SVMDEV_COMPILER_CHECK_H
#define SVMDEV_COMPILER_CHECK_H

#include "support/calls.h"
#include "support/kernel.h"

/*
 * Functions whose names have this prefix are only declared, until check_lower() gives them bodies.
 */
#define CHECK_PREFIX "svmdev.check."

/*
 * The bounds test of one access. It passes if the offset is below the limit. More operands follow
 * these two.
 */
#define CHECK_TEST_NAME CHECK_PREFIX "test"
enum {
	CHECK_TEST_OFFSET,
	CHECK_TEST_LIMIT,
};

/*
 * A function whose name has this prefix calls the engine's monitor if its first operand is true,
 * and otherwise returns 0.
 */
#define CHECK_MONITOR_NAME CHECK_PREFIX "monitor"
enum {
	CHECK_MONITOR_NEED,
	CHECK_MONITOR_GROUP,
	CHECK_MONITOR_SITE,
	CHECK_MONITOR_ITEM,
	CHECK_MONITOR_OPERANDS,
};

/* Marks an atomic instruction whose scope includes the host. */
#define CHECK_ALL_DEVICES_METADATA "svmdev.all_devices"

/*
 * Holds the scope of any other atomic instruction, as OpenCL C numbers it. The default is the
 * device.
 */
#define CHECK_SCOPE_METADATA "svmdev.scope"

/* Marks a relaxed atomic instruction that may have had any order in its source. */
#define CHECK_ANY_ORDER_METADATA "svmdev.any_order"

/* Turns checking on, and notes the program's own variables. Call it before linking the builtins. */
void check_prepare(bool monitored);
void check_prepare_linked(void); /* and this after it */
bool check_is_on(void);

/* Adds the functions that will need the context. */
void check_add_users(struct value_set *set);

/* Returns @address, which is where the local @variable lies, in a form that keeps its bounds. */
LLVMValueRef check_keep_local(LLVMValueRef variable, LLVMValueRef address, uint64_t offset);

/*
 * Puts a test before each access, and then drops the source lines unless a later pass wants them.
 * Call it after inlining and before optimizing.
 */
void check_instrument(const struct kernel_list *kernels);

/* Gives the tests their code, once the vectorizer has seen them. */
void check_lower(void);

#endif
