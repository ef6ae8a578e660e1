/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A work-item that stores to a[2 * i] and a[2 * i + 1] leaves gaps with each store. As one store of
 * a vector, it leaves none, and the lanes can then store together.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_INTERLEAVE_H
#define SVMDEV_COMPILER_VECTORIZE_INTERLEAVE_H

#include "support/shape.h"

/* Returns whether it has merged any stores, which makes @shapes stale. */
bool interleave_stores(const struct shapes *shapes);

#endif
