/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A work-item that loops over a row of its own has its neighbouring addresses in that loop, and not
 * in the next work-item. LLVM's loop vectorizer then does better than lanes would.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_INNER_H
#define SVMDEV_COMPILER_VECTORIZE_INNER_H

#include "support/shape.h"

/* Whether the function has such loops, and its other innermost loops could be vectorized too. */
bool inner_loops_walk_rows(const struct shapes *shapes);

#endif
