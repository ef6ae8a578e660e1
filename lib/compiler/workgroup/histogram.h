/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Histogram privatization. Cores that add to one histogram spend their time taking its cache lines
 * from each other. So a work-group's atomic additions go to a small table of its own, which is
 * added to memory when the group ends. This is done only where no work-item could notice the delay.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_HISTOGRAM_H
#define SVMDEV_COMPILER_WORKGROUP_HISTOGRAM_H

#include "support/kernel.h"

bool histogram_can_privatize(const struct kernel *kernel);

/* These two build code in the kernel's entry, before and after the work-items. */
void histogram_clear(LLVMValueRef group);
void histogram_flush(LLVMValueRef group);

/*
 * Sends the additions in @function to the table. @function is @kernel's item, a vector variant of
 * that, or NULL.
 */
void histogram_redirect(const struct kernel *kernel, LLVMValueRef function);

#endif
