/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Guesses the size of a kernel's work-groups from its code. Most kernels that use their local ids
 * are written for one size, but few declare it. The guess only chooses among codes that are correct
 * for every size, so a wrong one costs speed and nothing else.
 */
#ifndef SVMDEV_COMPILER_LIKELY_SIZE_H
#define SVMDEV_COMPILER_LIKELY_SIZE_H

#include "support/kernel.h"

/*
 * Sets @kernel's likely_size in each of the program's dimensions. That is the required size if
 * there is one, and otherwise a size that groups seem not to exceed, or 0 if nothing hints at one.
 */
void likely_size_find(struct kernel *kernel);

#endif
