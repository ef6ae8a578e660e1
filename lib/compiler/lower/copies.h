/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_COMPILER_LOWER_COPIES_H
#define SVMDEV_COMPILER_LOWER_COPIES_H

#include "support/ir.h"

/*
 * Turns each short memcpy() into loads and stores, which lanes can do together. LLVM does so only
 * for 1, 2, 4 and 8 bytes, and leaves others, such as the padding of a struct.
 */
void copies_expand_short(LLVMValueRef function);

#endif
