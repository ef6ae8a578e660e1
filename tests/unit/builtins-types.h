/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* OpenCL's scalar types. A long double holds any value of any of them exactly. */
#ifndef SVMDEV_TESTS_BUILTINS_TYPES_H
#define SVMDEV_TESTS_BUILTINS_TYPES_H

#include <float.h>

#include "builtins.h"

struct type {
	const char *name;
	int size;
	bool is_signed;
	int digits,
		top; /* for floating point: of the significand, and the exponent that overflows */
};

#define INTEGER_TYPES 8

static const struct type types[] = {
	{ "char", 1, true },
	{ "uchar", 1 },
	{ "short", 2, true },
	{ "ushort", 2 },
	{ "int", 4, true },
	{ "uint", 4 },
	{ "long", 8, true },
	{ "ulong", 8 },
	{ "float", 4, true, 24, 128 },
	{ "double", 8, true, 53, 1024 },
};

static inline __int128 lowest(const struct type *type)
{
	return -((__int128)type->is_signed << (8 * type->size - 1));
}

static inline __int128 highest(const struct type *type)
{
	return lowest(type) + ((__int128)1 << 8 * type->size) - 1;
}

static inline __int128 wrapped(const struct type *type, __int128 value)
{
	return ((value - lowest(type)) & (highest(type) - lowest(type))) + lowest(type);
}

static inline long double element(const struct type *type, const void *array, size_t i)
{
	uint64_t bits = 0;

	if (type->digits)
		return type->size == 4 ? ((const float *)array)[i] : ((const double *)array)[i];
	memcpy(&bits, array + i * type->size, type->size);
	return wrapped(type, bits);
}

/* Runs of equal bits make ties, carries and the ends of ranges likely. */
static inline uint64_t random_runs(void)
{
	uint64_t bits = random_bits() >> random_between(0, 63);

	bits = (bits << random_between(0, 63)) + random_between(-1, 1);
	return random_bits() & 1 ? -bits : bits;
}

static inline void *random_array(const struct type *type, size_t count)
{
	const double specials[] = { NAN,   INFINITY, -INFINITY, -0.0,	 65504,
				    65520, 0x1p64,   1e300,	-DBL_MIN };
	void *array = shared(count * type->size);

	for (size_t i = 0; i < count; i++) {
		uint64_t bits = random_runs();
		double real =
			ldexp((int64_t)bits, i & 1 ? 0 : -random_between(1, i & 2 ? 64 : 200));

		real = i < ARRAY_SIZE(specials) ? specials[i] : real;
		if (!type->digits)
			memcpy(array + i * type->size, &bits, type->size);
		else if (type->size == 4)
			((float *)array)[i] = real;
		else
			((double *)array)[i] = real;
	}
	return array;
}

static inline bool same(long double a, long double b)
{
	return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

#endif
