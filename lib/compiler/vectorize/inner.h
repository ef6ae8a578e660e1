/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * When each work-item loops over its own row of a matrix, the consecutive addresses are in that
 * loop, and not in neighbouring work-items. LLVM's loop vectorizer then does better than ours.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_INNER_H
#define SVMDEV_COMPILER_VECTORIZE_INNER_H

#include "support/shape.h"

/* Whether the function has such loops, and its other innermost loops could be vectorized too. */
bool inner_loops_walk_rows(const struct shapes *shapes);

#endif
