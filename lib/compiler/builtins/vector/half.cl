// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Loads, stores and rounding of halves. A plain conversion rounds only to the nearest. */
#include "width.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define HALF_INFINITY 0x7c00
#define HALF_LARGEST  0x7bff
#define HALF_NAN      0x7e00
#define HALF_SIGN     0x8000

enum rounding {
	TO_EVEN,
	TO_ZERO,
	UPWARD,
	DOWNWARD
};

HELPER floatn from_half(ushortn stored)
{
	return CONVERT(floatn, AS(WIDE(half), stored));
}

HELPER ushortn to_half(floatn value, enum rounding mode)
{
	uintn bits = AS(uintn, value), magnitude = bits & 0x7fffffff;
	intn away = mode == UPWARD   ? AS(intn, bits) >= 0 :
		    mode == DOWNWARD ? AS(intn, bits) < 0 :
				       0;
	floatn units =
		AS(floatn, __builtin_elementwise_min(magnitude, (uintn)(113 << 23))) * 0x1p24f;
	uintn normal = magnitude - (112 << 23), limit, result;

	if (mode == TO_EVEN)
		return AS(ushortn, CONVERT(WIDE(half), value));
	normal = away ? normal + 0x1fff : normal;
	units = away ? __builtin_elementwise_ceil(units) : units;
	limit = away || magnitude == 0x7f800000 ? (uintn)HALF_INFINITY : (uintn)HALF_LARGEST;
	result = magnitude < 113 << 23 ? AS(uintn, CONVERT(intn, units)) :
					 __builtin_elementwise_min(normal >> 13, limit);
	result = magnitude > 0x7f800000 ? (uintn)HALF_NAN : result;
	return CONVERT(ushortn, result | (bits >> 16 & HALF_SIGN));
}

/* Rounding to an odd float first keeps all that the second rounding depends on. */
HELPER ushortn to_half(doublen value, enum rounding mode)
{
	floatn nearest = CONVERT(floatn, value);
	doublen back = CONVERT(doublen, nearest);
	intn above =
		CONVERT(intn, __builtin_elementwise_abs(back) > __builtin_elementwise_abs(value));
	uintn truncated = above ? AS(uintn, nearest) - 1 : AS(uintn, nearest);

	return to_half(AS(floatn, CONVERT(intn, back != value) ? truncated | 1 : truncated), mode);
}

#if WIDTH == 1
#define LOAD(pointer)	      (*(pointer))
#define STORE(value, pointer) (*(pointer) = (value))
#else
#define LOAD(pointer)	      WIDE(vload)(0, pointer)
#define STORE(value, pointer) WIDE(vstore)(value, 0, pointer)
#endif

#define LOADER(name, stride, space)                                                      \
	BUILTIN floatn WIDE(name)(size_t offset, const space half *pointer)              \
	{                                                                                \
		return from_half(LOAD((const space ushort *)pointer + offset * stride)); \
	}

#define STORER(name, mode, type, stride, space)                                         \
	BUILTIN void name(type value, size_t offset, space half *pointer)               \
	{                                                                               \
		STORE(to_half(value, mode), (space ushort *)pointer + offset * stride); \
	}

#define STORERS(name, ...)                                    \
	STORER(WIDE(name), TO_EVEN, __VA_ARGS__)              \
	STORER(PASTE(WIDE(name), _rte), TO_EVEN, __VA_ARGS__) \
	STORER(PASTE(WIDE(name), _rtz), TO_ZERO, __VA_ARGS__) \
	STORER(PASTE(WIDE(name), _rtp), UPWARD, __VA_ARGS__)  \
	STORER(PASTE(WIDE(name), _rtn), DOWNWARD, __VA_ARGS__)

#define ACCESSES_IN(space, load, store, stride) \
	LOADER(load, stride, space)             \
	STORERS(store, floatn, stride, space)   \
	STORERS(store, doublen, stride, space)

#define ACCESSES(load, store, stride)             \
	LOADER(load, stride, constant)            \
	ACCESSES_IN(private, load, store, stride) \
	ACCESSES_IN(global, load, store, stride)  \
	ACCESSES_IN(local, load, store, stride)   \
	ACCESSES_IN(generic, load, store, stride)

ACCESSES(vload_half, vstore_half, WIDTH)
ACCESSES(vloada_half, vstorea_half, (WIDTH == 3 ? 4 : WIDTH))

/* An integer that no float holds exactly is far beyond the largest half. */
#define TO_HALF(suffix, mode, from, via)                                       \
	BUILTIN WIDE(half) PASTE(WIDE(convert_half), suffix)(WIDE(from) value) \
	{                                                                      \
		return AS(WIDE(half), to_half(CONVERT(via, value), mode));     \
	}

#define CONVERSIONS(...)                    \
	TO_HALF(, TO_EVEN, __VA_ARGS__)     \
	TO_HALF(_rte, TO_EVEN, __VA_ARGS__) \
	TO_HALF(_rtz, TO_ZERO, __VA_ARGS__) \
	TO_HALF(_rtp, UPWARD, __VA_ARGS__)  \
	TO_HALF(_rtn, DOWNWARD, __VA_ARGS__)

CONVERSIONS(char, floatn)
CONVERSIONS(uchar, floatn)
CONVERSIONS(short, floatn)
CONVERSIONS(ushort, floatn)
CONVERSIONS(int, floatn)
CONVERSIONS(uint, floatn)
CONVERSIONS(long, floatn)
CONVERSIONS(ulong, floatn)
CONVERSIONS(half, floatn)
CONVERSIONS(float, floatn)
CONVERSIONS(double, doublen)
