/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Divergence analysis. The shape of a value says how it differs between the work-items, or lanes,
 * that compute it together. It is uniform if it does not differ, linear if it differs by a constant
 * stride, and otherwise varying.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_SHAPE_H
#define SVMDEV_COMPILER_SUPPORT_SHAPE_H

#include "flow.h"

/* Metadata on a private variable that has room for every lane: the bytes between two lanes. */
#define SHAPE_STRIDE_METADATA "svmdev.stride"

enum shape_kind {
	SHAPE_UNKNOWN,
	SHAPE_LINEAR, /* lane n has base + n * stride, and a stride of 0 is uniform */
	SHAPE_LIKELY, /* linear if a test at run time says so */
	SHAPE_VARYING,
};

/* How vector code tests at run time that a SHAPE_LIKELY value is linear. */
enum shape_test {
	SHAPE_TEST_OPERANDS, /* it is linear if they are */
	SHAPE_TEST_WRAP, /* and if the operand does not wrap around between the lanes */
	SHAPE_TEST_INCREMENT, /* and if the uniform factor of a product is 1 */
	SHAPE_TEST_LANES, /* the lanes are computed, and then compared */
};

struct shape {
	enum shape_kind kind;
	enum shape_test test;
	bool no_wrap; /* a linear integer of under 64 bits that stays linear when sign-extended */
	int64_t stride;
};

/* Says which work-items the analysis compares. By default they are neighbours in dimension 0. */
struct shape_scope {
	bool whole_group;
	unsigned int sub_group_size; /* above 1, they are one sub-group */
	struct map speculated; /* blocks whose branches are assumed not to diverge */
};

struct shapes {
	LLVMValueRef function;
	struct flow flow;
	struct map by_value;
	struct shape_scope scope;
};

/* @function takes the context, and has been through flow_prepare(). */
struct shapes shapes_find(LLVMValueRef function, struct shape_scope scope);

struct shape shape_of(const struct shapes *shapes, LLVMValueRef value);
bool shape_is_uniform(const struct shapes *shapes, LLVMValueRef value);
bool shape_has_uniform_operands(const struct shapes *shapes, LLVMValueRef value);
/* Whether @value is linear only if a factor such as BLAS's "incx" is 1. */
bool shape_has_increment(const struct shapes *shapes, LLVMValueRef value);
bool shape_branch_diverges(const struct shapes *shapes, const struct flow_block *block);

/* Whether lanes may reach @phi by different edges at once, and so bring it different values. */
bool shape_is_divergent_join(const struct shapes *shapes, LLVMValueRef phi);

#endif
