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

/* Where @from can hold the highest value, a minimum and a maximum are enough. */
#define CLAMP(suffix, round, to, from, lowest, highest, beyond)                      \
	BUILTIN WIDE(to) PASTE(WIDE(convert_##to), suffix)(WIDE(from) value)         \
	{                                                                            \
		WIDE(from) inside = (lowest) ? (value == value ? value : 0) : value; \
                                                                                     \
		inside = inside > (from)(lowest) ? inside : (WIDE(from))(lowest);    \
		inside = inside < (from)(highest) ? inside : (WIDE(from))(highest);  \
		return CONVERT(WIDE(to), round(inside));                             \
	}

/* The conversion itself rounds toward zero. */
#define UNROUNDED(value) (value)

#define EACH_MODE(FORM, ...)                                    \
	FORM(_sat, UNROUNDED, __VA_ARGS__)                      \
	FORM(_sat_rtz, UNROUNDED, __VA_ARGS__)                  \
	FORM(_sat_rte, __builtin_elementwise_rint, __VA_ARGS__) \
	FORM(_sat_rtp, __builtin_elementwise_ceil, __VA_ARGS__) \
	FORM(_sat_rtn, __builtin_elementwise_floor, __VA_ARGS__)

#define CONVERSIONS(FORM, to, ...) \
	EACH_MODE(FORM, to, float, __VA_ARGS__) EACH_MODE(FORM, to, double, __VA_ARGS__)

CONVERSIONS(CLAMP, char, CHAR_MIN, CHAR_MAX, 0x1p7)
CONVERSIONS(CLAMP, uchar, 0, UCHAR_MAX, 0x1p8)
CONVERSIONS(CLAMP, short, SHRT_MIN, SHRT_MAX, 0x1p15)
CONVERSIONS(CLAMP, ushort, 0, USHRT_MAX, 0x1p16)
CONVERSIONS(SATURATE, int, INT_MIN, INT_MAX, 0x1p31)
CONVERSIONS(SATURATE, uint, 0, UINT_MAX, 0x1p32)
CONVERSIONS(SATURATE, long, LONG_MIN, LONG_MAX, 0x1p63)
CONVERSIONS(SATURATE, ulong, 0, ULONG_MAX, 0x1p64)
