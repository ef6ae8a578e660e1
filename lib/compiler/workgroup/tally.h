/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Cores that count in one histogram spend their time taking its cache lines from each other. So a
 * group's atomic additions go to a table of its own, the tally, which is added to memory when the
 * group ends. This is done only where no work-item could notice the delay.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_TALLY_H
#define SVMDEV_COMPILER_WORKGROUP_TALLY_H

#include "support/kernel.h"

bool tally_suits(const struct kernel *kernel);

/* These two build code in the kernel's entry, before and after the work-items. */
void tally_clear(LLVMValueRef group);
void tally_flush(LLVMValueRef group);

/* Sends the additions in @function to the tally. It is @kernel's item, a variant of it, or NULL. */
void tally_redirect(const struct kernel *kernel, LLVMValueRef function);

#endif
