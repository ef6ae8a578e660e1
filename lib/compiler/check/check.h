/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Makes code that checks its own accesses. Unless check_prepare() was called, these do nothing. */
#ifndef SVMDEV_COMPILER_CHECK_H
#define SVMDEV_COMPILER_CHECK_H

#include "support/calls.h"
#include "support/kernel.h"

/* Functions whose names start so have no bodies until check_lower(). */
#define CHECK_PREFIX "svmdev.check."

/* One access's test, which passes if the offset is below the limit. Other operands follow. */
#define CHECK_TEST_NAME CHECK_PREFIX "test"
enum {
	CHECK_TEST_OFFSET,
	CHECK_TEST_LIMIT,
};

/* Names that start so call the engine's monitor, if there is a need. Otherwise they return 0. */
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

/* Gives the scope of any other, as OpenCL C numbers it. Without this it is the device. */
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

/* Puts a test before each access, and drops the lines. Call it between inlining and optimizing. */
void check_instrument(const struct kernel_list *kernels);

/* Gives the tests their code, once the vectorizer has seen them. */
void check_lower(void);

#endif
