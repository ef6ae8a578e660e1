/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* With AVX-512, an estimate and Newton's method beat a square root and a division. */
#ifndef SVMDEV_COMPILER_TARGET_X86_64_RSQRT_H
#define SVMDEV_COMPILER_TARGET_X86_64_RSQRT_H

/* Marks the divisions in the builtin rsqrt() functions, before they are inlined. */
void rsqrt_mark(void);

/* Replaces those, and the ones that the program's options relax. The error is within 2 ulp. */
void rsqrt_lower(void);

#endif
