/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* From portable IR to an executable. */
#ifndef SVMDEV_COMPILER_PROGRAM_H
#define SVMDEV_COMPILER_PROGRAM_H

#include "target.h"

/* Sets the target, code, kernels and size of variables in @image. It uses up ir.module. */
void program_build(struct image *image, const struct target *target);

#endif
