/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Values reach the monitor, and come back from it, as the 64-bit words of their bytes in memory. */
#ifndef SVMDEV_COMPILER_CHECK_WORDS_H
#define SVMDEV_COMPILER_CHECK_WORDS_H

#include "support/ir.h"

/* The list is empty for a structure or an array. */
struct value_list words_of(LLVMValueRef value);

/* The reverse, for a @type of integers. */
LLVMValueRef words_join(const struct value_list *words, LLVMTypeRef type);

#endif
