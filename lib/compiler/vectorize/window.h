/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finds the loads whose lanes have no exact stride, but are likely to read from a window of two
 * registers, as in "x[id / 2]", "x[id ^ 1]" or "x[(int)(id * scale)]". Vector code tests that guess
 * at run time. If it holds, it loads the window and permutes it, which costs less than a gather.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_WINDOW_H
#define SVMDEV_COMPILER_VECTORIZE_WINDOW_H

#include "table.h"

struct window {
	LLVMValueRef index; /* the address's only varying part; NULL if there is no window */
	uint64_t scale; /* the bytes that one step of it moves the address */
	bool ascends; /* the indices probably rise from lane to lane */
	bool is_likely; /* if false, it is worth a test, but the cost model must not count on it */
};

struct window window_of(const struct shapes *shapes, LLVMValueRef load,
			const struct target *target);

#endif
