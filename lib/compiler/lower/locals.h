/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A kernel's own __local variables, which lie at the start of the group's local memory. */
#ifndef SVMDEV_COMPILER_LOWER_LOCALS_H
#define SVMDEV_COMPILER_LOWER_LOCALS_H

#include "support/calls.h"

void locals_add_users(struct value_set *set);

/* Sets each kernel's local size, and replaces the variables. Their users must take the context. */
void locals_lower(const struct kernel_list *kernels);

#endif
