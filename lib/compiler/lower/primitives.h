/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The functions that the builtin library leaves to the compiler, because they need the context. */
#ifndef SVMDEV_COMPILER_LOWER_PRIMITIVES_H
#define SVMDEV_COMPILER_LOWER_PRIMITIVES_H

#include "support/calls.h"

#define BARRIER_NAME "__svmdev_barrier"

void primitives_add_users(struct value_set *set);

/* Adds the functions whose behaviour depends on how the range is cut into work-groups. */
void primitives_add_group_users(struct value_set *set);

/* Replaces every call but those of barriers and sub-groups. Each caller must take the context. */
void primitives_lower(void);

#endif
