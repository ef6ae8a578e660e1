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
#include "window.h"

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
	unsigned int private_copies; /* of each private variable; at least @count */
	bool takes_shortcuts; /* for gathers and scatters, which make the code longer */
	bool splits_gathers; /* each lane may make its own access, in place of a gather */
	struct map prefetched, swept; /* sets of accesses */
	LLVMValueRef function;
	const struct flow_block *source; /* the block that is being made */
	LLVMValueRef mask; /* the lanes that are on in it */
	bool may_be_empty; /* the block runs even if no lane is on */
	struct map forms;
	struct map variables; /* the forms in which other blocks find a value */
	LLVMValueRef monitor_operands; /* see monitor.c */
};

/*
 * form.c. The form of a scalar value is how the vector function holds it. A linear value has a
 * base, which is lane 0's value. A varying one has a vector. One that is likely to be linear has
 * both, and a flag that says at run time whether it is.
 */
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

/* The form of an operation on linear or likely values. The caller adds the vector, if any. */
struct form form_from_operands(const struct lanes *lanes, LLVMValueRef value);

/*
 * condition.c. Builds a test that @condition equals @wanted in every lane. The test is
 * conservative: it may fail although the lanes agree.
 */
LLVMValueRef condition_holds_in_all(const struct lanes *lanes, LLVMValueRef condition, bool wanted);

/* Whether @condition compares a linear value with a uniform limit, which one lane can decide. */
bool condition_is_linear_bound(const struct lanes *lanes, LLVMValueRef condition);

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

/* Calls LLVM's masked load or gather, or with a value to be @stored its masked store or scatter. */
LLVMValueRef vector_call_masked(const char *name, LLVMTypeRef type, LLVMValueRef address,
				LLVMValueRef mask, LLVMValueRef stored);
/* A masked load or store of any length. */
LLVMValueRef vector_move_masked(LLVMTypeRef element, LLVMValueRef address, LLVMValueRef mask,
				LLVMValueRef stored);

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

/*
 * Returns each lane's address for @access, which moves a @type. An inactive lane gets the address
 * of a dummy variable.
 */
LLVMValueRef *addresses_of_lanes(const struct lanes *lanes, LLVMValueRef access, LLVMTypeRef type);

/* The vector of the addresses of @access, in the form that suits a gather or a scatter. */
LLVMValueRef addresses_for_gather(const struct lanes *lanes, LLVMValueRef access);

/* Builds the number of bytes from @address to the end of its page. */
LLVMValueRef address_room_in_page(LLVMValueRef address);
LLVMValueRef address_stays_in_page(LLVMValueRef address, uint64_t bytes);

/*
 * permute.c. Computes the address of each load that has a table or a window again, in the load's
 * own block, where vector code can reach its parts. This outdates @shapes if it returns true.
 */
bool permute_prepare(const struct shapes *shapes, const struct target *target);

/* Each way to do @load without a gather has a test, and code that is right if it holds. */
LLVMValueRef permute_can_use_table(const struct lanes *lanes, LLVMValueRef load,
				   struct table table);
LLVMValueRef permute_table(const struct lanes *lanes, LLVMValueRef load, struct table table);
LLVMValueRef permute_can_use_window(const struct lanes *lanes, LLVMValueRef load,
				    struct window window);
LLVMValueRef permute_window(const struct lanes *lanes, LLVMValueRef load, struct window window);

/*
 * sweep.c. Chooses the accesses to short private arrays that visit every element, in place of a
 * gather or a scatter. This outdates the shapes if it returns true.
 */
bool sweep_prepare(struct lanes *lanes);
LLVMValueRef sweep_access(const struct lanes *lanes, LLVMValueRef access);

/* For a call of CHECK_TEST_NAME. */
void widen_bounds_test(const struct lanes *lanes, LLVMValueRef test);

/* For a call of CHECK_MONITOR_NAME. */
LLVMValueRef widen_monitor_call(struct lanes *lanes, LLVMValueRef call);

/* Builds plain loads of the values that the lanes of @atomic would find in memory. */
LLVMValueRef widen_atomic_as_load(const struct lanes *lanes, LLVMValueRef atomic);

/* Scalarizes @instruction: runs it for each active lane, in order. At least one must be active. */
LLVMValueRef widen_serially(const struct lanes *lanes, LLVMValueRef instruction);

/* Whether the vector form of @instruction is short, and harmless even if no lane is active. */
bool widen_is_cheap_to_speculate(const struct lanes *lanes, LLVMValueRef instruction);

/*
 * The same for a load or a store. With AVX-512, those of consecutive elements in local memory are,
 * but for stores of bytes and shorts.
 */
bool widen_access_is_cheap_to_speculate(const struct lanes *lanes, LLVMValueRef instruction);

/*
 * control.c. Builds a vector variant of @scalar, and turns its divergent branches into masks. A
 * variant that is not @partial returns false if a speculated branch diverges.
 */
LLVMValueRef control_build(struct lanes *lanes, LLVMValueRef scalar, bool partial);

#endif
