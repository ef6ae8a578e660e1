/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the vectorizer's files share while they build one vector function. A vector holds the lanes
 * one after the other, so that lane n of a float4 is elements 4n to 4n + 3. Lanes that are masked
 * off hold undefined values.
 */
#ifndef SVMDEV_COMPILER_LANES_H
#define SVMDEV_COMPILER_LANES_H

#include "support/shape.h"
#include "target/target.h"

enum part {
	PART_BASE, /* of a linear or likely value; 64 bits wide if it does not wrap */
	PART_VECTOR, /* of a likely or varying value */
	PART_IS_LINEAR, /* of a likely value */
	PARTS,
};

struct form {
	LLVMValueRef parts[PARTS];
};

struct lanes {
	const struct target *target;
	const struct shapes *shapes;
	unsigned int count;
	LLVMValueRef function;
	const struct flow_block *source; /* the block that is being made */
	LLVMValueRef mask; /* the lanes that are on in it */
	struct map forms;
	struct map variables; /* the forms in which other blocks find a value */
	LLVMValueRef monitor_operands; /* see monitor.c */
};

/* form.c: a value's form is how the vector function holds it, as a scalar base or as a vector. */
void form_define(struct lanes *lanes, LLVMValueRef value, struct form form);
LLVMValueRef form_vector(const struct lanes *lanes, LLVMValueRef value);
LLVMValueRef form_base(const struct lanes *lanes, LLVMValueRef value);
LLVMValueRef form_wide_base(const struct lanes *lanes, LLVMValueRef value);
LLVMValueRef form_is_linear(const struct lanes *lanes, LLVMValueRef value);

/* The base of a uniform value, and else the vector. */
LLVMValueRef form_narrowest(const struct lanes *lanes, LLVMValueRef value);

/*
 * Returns a value that starts with the first lane's, or NULL if the block has none. It is a vector
 * only if it @may_be_vector.
 */
LLVMValueRef form_for_debugger(const struct lanes *lanes, LLVMValueRef value, bool may_be_vector);

/* The form of @value, if it is varying or its lanes are to be tested. */
struct form form_from_vector(const struct lanes *lanes, LLVMValueRef value, LLVMValueRef vector);

/* The form of an operation on linear or likely values, but for its vector. */
struct form form_from_operands(const struct lanes *lanes, LLVMValueRef value);

/*
 * condition.c. Builds a test that @condition equals @wanted in every lane. The test is
 * conservative: it may fail although the lanes agree.
 */
LLVMValueRef condition_holds_in_all(const struct lanes *lanes, LLVMValueRef condition, bool wanted);

/* vector.c: vectors and masks. */
LLVMTypeRef vector_type(const struct lanes *lanes, LLVMTypeRef type);
LLVMValueRef vector_splat(const struct lanes *lanes, LLVMValueRef value);
LLVMValueRef vector_steps(const struct lanes *lanes, LLVMTypeRef type, int64_t stride);

/* An index of -1 takes nothing. @b may be NULL. */
LLVMValueRef vector_shuffle(LLVMValueRef a, LLVMValueRef b, const int *indices, unsigned int count);
LLVMValueRef vector_slice(LLVMValueRef vector, unsigned int first, unsigned int count);
LLVMValueRef vector_concatenate(LLVMValueRef *vectors, unsigned int count);

/* Element @index of each lane of @vector. */
LLVMValueRef vector_component(const struct lanes *lanes, LLVMValueRef vector, unsigned int index);

/* Repeats each element of @vector. */
LLVMValueRef vector_stretch(LLVMValueRef vector, unsigned int times);
LLVMValueRef vector_blend(LLVMValueRef mask, LLVMValueRef on, LLVMValueRef off);

LLVMValueRef mask_bits(LLVMValueRef mask);
LLVMValueRef mask_any(LLVMValueRef mask);
LLVMValueRef mask_all(LLVMValueRef mask);
LLVMValueRef mask_and(LLVMValueRef mask, LLVMValueRef condition);
bool mask_is_full(LLVMValueRef mask);

/* Each of these returns the vector of @instruction's results, or NULL if it has none. */
LLVMValueRef widen_operation(const struct lanes *lanes, LLVMValueRef instruction);
LLVMValueRef widen_division(const struct lanes *lanes, LLVMValueRef instruction);
LLVMValueRef widen_access(const struct lanes *lanes, LLVMValueRef instruction);
LLVMValueRef widen_atomic(const struct lanes *lanes, LLVMValueRef instruction);

/* Each lane's address for @access, which moves a @type. A lane that is off gets a harmless one. */
LLVMValueRef *addresses_of_lanes(const struct lanes *lanes, LLVMValueRef access, LLVMTypeRef type);

/* For a call of CHECK_TEST_NAME. */
void widen_test(const struct lanes *lanes, LLVMValueRef test);

/* For a call of CHECK_MONITOR_NAME. */
LLVMValueRef widen_monitor_call(struct lanes *lanes, LLVMValueRef call);

/* Loads what each lane of an atomic operation would find. */
LLVMValueRef widen_peek(const struct lanes *lanes, LLVMValueRef atomic);

/* Runs @instruction for each lane that is on, in order. One must be. */
LLVMValueRef widen_serially(const struct lanes *lanes, LLVMValueRef instruction);

/* Whether widening gives a few instructions, which do no harm when every lane is off. */
bool widen_operation_is_light(LLVMValueRef instruction);

/* control.c. A variant that is not @partial returns false if a speculated branch diverges. */
LLVMValueRef control_build(struct lanes *lanes, LLVMValueRef scalar, bool partial);

#endif
