/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A sub-group is the lanes of one vector, or one work-item where a kernel cannot be vectorized. */
#ifndef SVMDEV_COMPILER_LOWER_SUBGROUP_H
#define SVMDEV_COMPILER_LOWER_SUBGROUP_H

#include "support/calls.h"
#include "support/kernel.h"

#define SUBGROUP_BARRIER_NAME "__svmdev_sub_group_barrier"
#define SUBGROUP_BALLOT_NAME  "__svmdev_ballot" /* see builtins/sub-group.cl */
#define SUBGROUP_SIZE_NAME    "_Z22get_max_sub_group_sizev"

void subgroup_add_users(struct value_set *set);

/*
 * Whether all uses of sub-groups lie in @kernels themselves, and none in a function that they call.
 */
bool subgroup_is_used_only_by(const struct kernel_list *kernels);

/*
 * Makes @function compute its local and global ids from its linear local id. Vector code that is
 * made from it then works for a sub-group that spans rows.
 */
void subgroup_flatten(LLVMValueRef function);

/*
 * Replaces get_max_sub_group_size() in @function by @size. With a size of 1, it also removes the
 * sub-group barriers and ballots.
 */
void subgroup_set_size(LLVMValueRef function, unsigned int size);

#endif
