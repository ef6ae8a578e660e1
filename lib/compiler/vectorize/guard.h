/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Bounds checks such as "if (i < count)", which nearly all work-items pass. */
#ifndef SVMDEV_COMPILER_GUARD_H
#define SVMDEV_COMPILER_GUARD_H

#include "shape.h"

/* Maps each block that ends in one, before anything has been changed, to where those go. */
struct map guards_find(const struct shapes *shapes);

#endif
