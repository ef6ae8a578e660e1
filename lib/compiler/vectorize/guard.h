/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A guard is a kernel's own bounds check, such as "if (i < count)", which nearly all work-items
 * pass. Vector code tests it once for all lanes, and then needs no mask.
 */
#ifndef SVMDEV_COMPILER_GUARD_H
#define SVMDEV_COMPILER_GUARD_H

#include "support/shape.h"

/*
 * Finds the bounds checks that come before any side effect. Maps each one's block to the successor
 * that work-items within the bound take. A check of a local id usually fails in every group,
 * and not just at the edge of the range, so it counts only if @takes_all is set.
 */
struct map guards_find(const struct shapes *shapes, bool takes_all);

/* Whether @id grows along the row without wrapping around. */
bool guard_id_is_increasing(const struct shapes *shapes, LLVMValueRef id, bool is_signed);

/* A branch that only work-items with "id < limit", or with "id == limit", take. */
struct bound {
	LLVMValueRef id; /* it rises along the row; NULL if the branch is of another kind */
	LLVMValueRef limit;
	LLVMIntPredicate order;
	bool admits_one;
};

struct bound guard_bound(const struct shapes *shapes, const struct flow_block *block);

/*
 * Whether a work-item that fails every bounds check has no effect of its own, and can be skipped.
 */
bool guards_bound_all_work(const struct shapes *shapes);

/* Whether that holds, and each of those bounds admits only one work-item, as "if (i == 0)" does. */
bool guards_admit_one_item(const struct shapes *shapes);

#endif
