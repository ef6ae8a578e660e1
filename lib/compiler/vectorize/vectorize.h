/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The whole-function vectorizer. From the function of one work-item, it makes variants that run
 * several neighbours in dimension 0 at once, one in each lane of a vector. dimension.h may have put
 * another of the program's dimensions in that place.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_H
#define SVMDEV_COMPILER_VECTORIZE_H

#include "obstacle.h"
#include "target/target.h"

/*
 * A function with the parameters of the scalar one, whose context is that of the first lane. The
 * lanes must not straddle a multiple of 2^31 in the global id.
 */
struct variant {
	LLVMValueRef function;
	unsigned int lanes;
};

struct vectorized {
	/*
	 * Optional, and without a mask. It returns false, having done nothing, if some lane fails a
	 * bounds check at its start.
	 */
	struct variant full;
	/*
	 * A last parameter says how many work-items are left in the row, at least 1. It returns
	 * false if those after its own have nothing to do.
	 */
	struct variant partial;
	bool scalar_for_narrow_groups; /* the scalar function is the faster one for those */
	const struct obstacle *obstacle; /* why there is neither */
};

/*
 * @function takes the context, returns nothing and has no barrier. It stays correct. Rows of
 * @row_length work-items or more will be the fastest. A @sub_group_size above 1 is the number of
 * lanes, and needs a function in which vectorize_obstacle() finds nothing.
 */
struct vectorized vectorize(LLVMValueRef function, const struct target *target,
			    unsigned int row_length, unsigned int sub_group_size);

/*
 * Why @function, which may have barriers, cannot be vectorized, or NULL. If that
 * @is_required, then neither the time to build it nor the risk of waiting in lockstep counts.
 */
const struct obstacle *vectorize_obstacle(LLVMValueRef function, bool is_required);

#endif
