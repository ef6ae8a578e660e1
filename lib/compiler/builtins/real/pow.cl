// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Powers, as exponentials of a logarithm that is taken with extra precision. */
#include "exp.h"
#include "log.h"

#define WIDEN(value) CONVERT(doublen, value)

/* magnitude() is |x|^y. It is NaN where the exponent is zero times infinity. */
#if PRECISION == 32
HELPER floatn magnitude(floatn x, doublen y)
{
	floatn exponent, f = split(ABS(x), &exponent), rough, rounded, r;
	doublen sum = WIDEN(POLYNOMIAL(f, -0x1.715436p-2, 0x1.277732p-2, -0x1.ec8d68p-3,
				       0x1.a615e6p-3, -0x1.6eb0f8p-3, 0x1.45a1c4p-3, -0x1.417a0ep-3,
				       0x1.3d27aap-3, -0x1.61c83cp-4));

	sum = multiply_add(sum, WIDEN(f), (doublen)0x1.ec709c02e3536p-2);
	sum = multiply_add(sum, WIDEN(f), (doublen)-0x1.7154767b94585p-1);
	sum = multiply_add(sum, WIDEN(f), (doublen)0x1.71547652ef5d4p0);
	sum = multiply_add(sum, WIDEN(f), WIDEN(exponent)) * y;

	rough = CONVERT(floatn, sum);
	rounded = within_powers(rough, 1) + POWER_ROUNDER;
	r = CONVERT(floatn, sum - WIDEN(rounded - POWER_ROUNDER)) * M_LN2_F;
	/* Past the limits n alone gives zero or infinity, so long as r stays small. */
	return scaled_exp(at_most(at_least(r, -0.5f), 0.5f), rounded);
}

BUILTIN floatn rootn(floatn x, intn y)
{
	floatn result = magnitude(x, 1 / WIDEN(y));

	return (y & 1) != 0 ? times_sign_of(result, x) : y == 0 || x < 0 ? (floatn)NAN : result;
}
#else
/* A value is the sum of the two. */
struct pair {
	doublen high, low;
};

HELPER struct pair product(struct pair a, struct pair b)
{
	doublen high = a.high * b.high;

	return (struct pair){ high,
			      MAD(a.low, b.high, MAD(a.high, b.low, FMA(a.high, b.high, -high))) };
}

/* @larger may also be zero. */
HELPER struct pair sum(doublen larger, doublen smaller, doublen low)
{
	doublen high = larger + smaller;

	return (struct pair){ high, smaller - (high - larger) + low };
}

/* ln(1 + f) = 2s + 2s^3 / 3 + ..., for s = f / (2 + f) */
HELPER struct pair precise_log(doublen x)
{
	doublen exponent, f = split(x, &exponent), inverse = 1 / (2 + f);
	struct pair s = { f * inverse, 0 }, square, series, tail, whole;

	s.low = FMA(-s.high, f, MAD(s.high, -2, f)) * inverse;
	square = product(s, s);
	series = sum((doublen)(2.0 / 3),
		     square.high * POLYNOMIAL(square.high, 0x1.9999999999996p-2,
					      0x1.2492492492f52p-2, 0x1.c71c71c5965dbp-3,
					      0x1.745d182974d26p-3, 0x1.3b1364bffa732p-3,
					      0x1.112070b80069bp-3, 0x1.de3d2da6586d7p-4,
					      0x1.eac809b85faa7p-4),
		     (doublen)0x1.5555555555555p-55);
	tail = product(product(square, s), series);
	whole = sum(2 * s.high, tail.high, MAD(s.low, 2, tail.low));
	return sum(exponent * LN2_HIGH, whole.high, MAD(exponent, LN2_LOW, whole.low));
}

HELPER doublen magnitude(doublen x, doublen y)
{
	struct pair logarithm = precise_log(ABS(x));
	doublen high = logarithm.high * y,
		low = MAD(logarithm.low, y, FMA(logarithm.high, y, -high));
	doublen bounded = within_powers(high, M_LN2),
		rounded = MAD(bounded, M_LOG2E, POWER_ROUNDER);

	return scaled_exp(less_powers(bounded, rounded - POWER_ROUNDER) +
				  (bounded == high ? low : 0),
			  rounded);
}
#endif

BUILTIN realn pow(realn x, realn y)
{
	maskn whole = TRUNC(y) == y;
	realn result = ABS(x) == 1 || y == 0 ? (realn)1 : magnitude(x, WIDEN(y));

	result = whole && TRUNC(y * 0.5f) != y * 0.5f ? times_sign_of(result, x) : result;
	result = !whole && x < 0 && x > -INFINITY ? (realn)NAN : result;
	/* Where y is the constant 2, as it often is, all the rest goes away. */
	return y == 2 ? x * x : result;
}

BUILTIN realn powr(realn x, realn y)
{
	return x < 0 ? (realn)NAN : magnitude(x, WIDEN(y));
}

BUILTIN realn pown(realn x, intn y)
{
	maskn n = CONVERT(maskn, y);
	realn sign = FROM_BITS(BITS(x) & BITS(n) << (PRECISION - 1));

	return n == 2 ? x * x : n == 0 ? (realn)1 : times_sign_of(magnitude(x, WIDEN(y)), sign);
}
