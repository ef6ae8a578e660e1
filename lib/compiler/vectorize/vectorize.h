/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Whole-function vectorization. From the function of one work-item, it makes variants that run
 * several neighbours in dimension 0 at once, one in each lane of a vector. dimension_choose() may
 * have swapped another of the program's dimensions into that place.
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
	unsigned int rows; /* see jam.h */
};

struct vectorized {
	/* The variant for whole vectors, which needs no mask at its start. It may be absent. */
	struct variant full;
	/*
	 * Whether @full returns false when some lane fails a guard (see guard.h), which it does
	 * before any side effect. If not, its result means the same as the masked variant's.
	 */
	bool full_may_fail;
	/*
	 * The masked variant. An extra, last parameter says how many work-items are left in the
	 * row, which is at least 1. It returns false if the rest of the row would fail its guards,
	 * and can be skipped. A sub-group may span rows, so with sub-groups this variant takes the
	 * whole group as one row, and derives the other ids from the linear one.
	 */
	struct variant partial;
	bool scalar_for_narrow_groups; /* the scalar function is the faster one for those */
	/*
	 * The cost model cannot tell whether the variants beat the scalar function, so each is the
	 * other's alternative at run time.
	 */
	bool has_alternative;
	bool favours_scalar; /* until timing shows otherwise */
	const struct obstacle *obstacle; /* why there is neither */
};

struct vectorize_options {
	unsigned int row_length; /* the widths are tuned for rows of at least this length */
	/* Rows may also be this short, and then run wholly in the masked variant. */
	unsigned int short_row_length;
	unsigned int row_multiple; /* groups are expected to have a multiple of this many rows */
	unsigned int lane_dimension; /* in the program's numbering */
	/* Above 1 it fixes the lanes, and vectorize_obstacle() must have found nothing. */
	unsigned int sub_group_size;
	bool allows_alternative;
};

/*
 * @function must take the context, return nothing and have no barrier. It may be changed, but stays
 * usable as scalar code.
 */
struct vectorized vectorize(LLVMValueRef function, const struct target *target,
			    struct vectorize_options options);

/*
 * Returns why @function, which may have barriers, cannot be vectorized, or NULL. If vectors are
 * required, only unsupported types count, and not build time or the risk of deadlock.
 */
const struct obstacle *vectorize_obstacle(LLVMValueRef function, bool is_required);

#endif
