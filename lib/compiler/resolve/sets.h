/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reads the annotations of <svmdev/indirect.h>, which say which functions may be called through a
 * pointer, and by which kernels.
 */
#ifndef SVMDEV_COMPILER_RESOLVE_SETS_H
#define SVMDEV_COMPILER_RESOLVE_SETS_H

#include "support/calls.h"
#include "support/kernel.h"

/*
 * An attribute of functions from SPIR-V. They have no annotations, as their producer has already
 * checked the sets.
 */
#define SETS_UNCHECKED "svmdev-any-set"

struct sets {
	struct value_set callable;
	struct map names; /* from a function or kernel to a list of its sets' names */
	struct map callers; /* from a function to a list of the kernels that reach it */
};

bool sets_is_indirect(LLVMValueRef instruction);

/*
 * @taken lists the functions whose address is taken. The build fails if a kernel makes an indirect
 * call without being marked for that.
 */
struct sets sets_find(const struct kernel_list *kernels, const struct value_list *taken);

/* Whether a kernel that reaches @caller has declared a set of @callee's. */
bool sets_allow(const struct sets *sets, LLVMValueRef caller, LLVMValueRef callee);

#endif
