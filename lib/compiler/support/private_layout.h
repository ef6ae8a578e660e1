/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Lays out private variables where several work-items need a copy at the same time: in the lanes of
 * a vector, or across a barrier.
 */
#ifndef SVMDEV_COMPILER_SUPPORT_PRIVATE_LAYOUT_H
#define SVMDEV_COMPILER_SUPPORT_PRIVATE_LAYOUT_H

#include "ir.h"

/*
 * Rewrites the accesses to @variables for memories that each hold @copies of one. Returns, for each
 * variable, the bytes from the start of one copy to the next. Where it can, it interleaves the
 * copies element by element, so that neighbouring work-items use neighbouring addresses.
 */
uint64_t *private_replicate(const struct value_list *variables, uint64_t copies);

#endif
