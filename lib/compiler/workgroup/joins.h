/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Each region has its own copy of all the code that it reaches, so a series of barriers under
 * conditions would give code that grows with the square of its length. To prevent that, a block
 * that many regions reach starts a region of its own. Such a block is called a join.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_JOINS_H
#define SVMDEV_COMPILER_WORKGROUP_JOINS_H

#include "barrier.h"

/* Adds a barrier call at each join, and returns those calls in the order of the flow. */
struct value_list joins_add(LLVMValueRef item);

/*
 * Builds a search for the lowest number of a region that a work-item of @group waits for, which
 * gives 0 if all have returned. It is for a plan with may_wait_apart.
 */
LLVMValueRef joins_next_region(const struct barrier_plan *plan, LLVMValueRef group);

#endif
