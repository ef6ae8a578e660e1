/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * AVX-512 computes any bitwise function of three vectors in one instruction, vpternlog. LLVM finds
 * only those that are two operations, of which the first has no other use.
 */
#ifndef SVMDEV_COMPILER_TARGET_X86_64_TERNARY_H
#define SVMDEV_COMPILER_TARGET_X86_64_TERNARY_H

/* Finds the others in the module. LLVM's passes do not see through the result, so it runs last. */
void ternary_combine(void);

#endif
