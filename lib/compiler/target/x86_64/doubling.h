/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * LLVM 22's code generator can loop for ever on an AVX-512 vector of bytes that is shuffled and
 * then doubled.
 */
#ifndef SVMDEV_COMPILER_TARGET_X86_64_DOUBLING_H
#define SVMDEV_COMPILER_TARGET_X86_64_DOUBLING_H

/* Doubles such vectors in the module as pairs of bytes instead. */
void doubling_avoid_bytes(void);

#endif
