// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Saturating conversions from floating point. libclc's do not turn a NaN into zero. */
#include "width.h"

/* @beyond is the power of two after the highest value, which @from may be unable to hold. */
#define SATURATE(suffix, round, to, from, lowest, highest, beyond)                                \
	BUILTIN WIDE(to) PASTE(WIDE(convert_##to), suffix)(WIDE(from) value)                      \
	{                                                                                         \
		WIDE(from) whole = round(value);                                                  \
		WIDE(from) inside = whole < (from)(lowest) ? (WIDE(from))(lowest) : whole;        \
		WIDE(to) result = CONVERT(WIDE(to), whole < (from)(beyond) ? inside : 0);         \
                                                                                                  \
		return CONVERT(WIDE(to), whole >= (from)(beyond)) ? (WIDE(to))(highest) : result; \
	}

/* The conversion itself rounds toward zero. */
#define UNROUNDED(value) (value)

#define EACH_MODE(...)                                              \
	SATURATE(_sat, UNROUNDED, __VA_ARGS__)                      \
	SATURATE(_sat_rtz, UNROUNDED, __VA_ARGS__)                  \
	SATURATE(_sat_rte, __builtin_elementwise_rint, __VA_ARGS__) \
	SATURATE(_sat_rtp, __builtin_elementwise_ceil, __VA_ARGS__) \
	SATURATE(_sat_rtn, __builtin_elementwise_floor, __VA_ARGS__)

#define CONVERSIONS(to, ...) EACH_MODE(to, float, __VA_ARGS__) EACH_MODE(to, double, __VA_ARGS__)

CONVERSIONS(char, CHAR_MIN, CHAR_MAX, 0x1p7)
CONVERSIONS(uchar, 0, UCHAR_MAX, 0x1p8)
CONVERSIONS(short, SHRT_MIN, SHRT_MAX, 0x1p15)
CONVERSIONS(ushort, 0, USHRT_MAX, 0x1p16)
CONVERSIONS(int, INT_MIN, INT_MAX, 0x1p31)
CONVERSIONS(uint, 0, UINT_MAX, 0x1p32)
CONVERSIONS(long, LONG_MIN, LONG_MAX, 0x1p63)
CONVERSIONS(ulong, 0, ULONG_MAX, 0x1p64)
