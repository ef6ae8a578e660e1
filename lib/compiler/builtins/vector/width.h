/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Each file of this folder is compiled once for every WIDTH, where 1 is the scalar. They choose
 * with ?: on comparisons, which means the same at each width.
 */
#ifndef SVMDEV_BUILTINS_WIDTH_H
#define SVMDEV_BUILTINS_WIDTH_H

#include "../builtin.h"

#if WIDTH == 1
#define WIDE(name)	     name
#define CONVERT(type, value) ((type)(value))
#define ANY(condition)	     (condition)
#define ELEMENT(vector, i)   (vector)
#else
#define WIDE(name)	     PASTE(name, WIDTH)
#define CONVERT(type, value) __builtin_convertvector(value, type)
#define ANY(condition)	     __builtin_reduce_or(condition)
#define ELEMENT(vector, i)   ((vector)[i])
#endif

#define AS(type, value) __builtin_astype(value, type)

typedef WIDE(ushort) ushortn;
typedef WIDE(int) intn;
typedef WIDE(uint) uintn;
typedef WIDE(long) longn;
typedef WIDE(ulong) ulongn;
typedef WIDE(float) floatn;
typedef WIDE(double) doublen;

#endif
