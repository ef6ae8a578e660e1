/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_COMPILER_LOWER_POWERS_H
#define SVMDEV_COMPILER_LOWER_POWERS_H

/*
 * Turns each pow() or pown() whose exponent is written as a small whole number into
 * multiplications. It must run before the builtins are linked.
 */
void powers_multiply_out(void);

#endif
