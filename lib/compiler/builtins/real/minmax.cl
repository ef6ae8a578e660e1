// SPDX-License-Identifier: GPL-2.0 OR MIT
/* libclc's also order the two zeros, which OpenCL does not ask, at several instructions each. */
#include "real.h"

#define ORDERING(limit)                                           \
	BUILTIN realn min(realn x, limit y)                       \
	{                                                         \
		return y < x ? (realn)y : x;                      \
	}                                                         \
	BUILTIN realn max(realn x, limit y)                       \
	{                                                         \
		return x < y ? (realn)y : x;                      \
	}                                                         \
	BUILTIN realn fmin(realn x, limit y)                      \
	{                                                         \
		realn other = y != y ? x : (realn)y;              \
                                                                  \
		return x < other ? x : other;                     \
	}                                                         \
	BUILTIN realn fmax(realn x, limit y)                      \
	{                                                         \
		realn other = y != y ? x : (realn)y;              \
                                                                  \
		return x > other ? x : other;                     \
	}                                                         \
	BUILTIN realn clamp(realn x, limit lowest, limit highest) \
	{                                                         \
		return fmin(fmax(x, lowest), highest);            \
	}

ORDERING(realn)
#if WIDTH > 1
ORDERING(real)
#endif
