// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Powers, as exponentials of a logarithm that is taken with extra precision. */
#include "exp.h"
#include "log.h"

/* A number with extra precision, held as the sum of a high and a low part. */
struct pair {
	realn high, low;
};

/* ln(1 + f) = 2s + 2s^3 / 3 + ..., for this s = f / (2 + f). */
HELPER struct pair series_argument(realn f)
{
	realn inverse = 1 / (2 + f), high = f * inverse;

	return (struct pair){ high, FMA(-high, f, MAD(high, -2, f)) * inverse };
}

/* magnitude() is |x|^y. It is NaN where the exponent is zero times infinity. */
#if PRECISION == 32
#define TWO_LOG2E_HIGH 0x1.715476p1f
#define TWO_LOG2E_LOW  0x1.4ae0cp-25f

HELPER floatn magnitude(floatn x, struct pair y)
{
	floatn exponent, f = split(ABS(x), &exponent), rough, bounded, rounded, r;
	struct pair s = series_argument(f), log2;
	floatn square = s.high * s.high;
	floatn tail = s.high * POLYNOMIAL(square, TWO_LOG2E_LOW, 0x1.ec709ep-1, 0x1.2776ep-1,
					  0x1.a5d044p-2, 0x1.5890bap-2);

	log2.high = FMA(s.high, TWO_LOG2E_HIGH, exponent);
	log2.low = FMA(s.high, TWO_LOG2E_HIGH, exponent - log2.high) +
		   MAD(s.low, MAD(square, TWO_LOG2E_HIGH, TWO_LOG2E_HIGH), tail);
	rough = y.high * (log2.high + tail);
	bounded = within_powers(rough, 1);
	rounded = bounded + POWER_ROUNDER;
	r = MAD(y.high, log2.low, FMA(y.high, log2.high, POWER_ROUNDER - rounded));
	r = y.low == 0 ? r : MAD(y.low, log2.high + tail, r);
	return scaled_exp(bounded < rough || bounded > rough ? 0 : r * M_LN2_F, rounded);
}

HELPER struct pair exactly(intn n)
{
	floatn high = CONVERT(floatn, n);

	return (struct pair){ high, CONVERT(floatn, n & ~0xff) - high + CONVERT(floatn, n & 0xff) };
}

#else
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

/*
 * The rounding of the series, which is up to a hundredth of the whole, is the largest error. It
 * comes to about 7 ulp in a power that nearly overflows.
 */
HELPER struct pair precise_log(doublen x)
{
	doublen exponent, f = split(x, &exponent), high, low;
	struct pair s = series_argument(f);
	doublen square = s.high * s.high, cube = square * s.high;
	doublen cube_low = MAD(FMA(s.high, s.high, -square), s.high, FMA(square, s.high, -cube));
	doublen series =
		POLYNOMIAL(square, 0x1.9999999999996p-2, 0x1.2492492492f52p-2, 0x1.c71c71c5965dbp-3,
			   0x1.745d182974d26p-3, 0x1.3b1364bffa732p-3, 0x1.112070b80069bp-3,
			   0x1.de3d2da6586d7p-4, 0x1.eac809b85faa7p-4);

	series = 2.0 / 3 + MAD(square, series, 0x1.5555555555555p-55);
	high = FMA(cube, series, 2 * s.high);
	low = MAD(cube_low, series, s.low * MAD(square, 2, 2));
	low += FMA(cube, series, MAD(s.high, 2, -high));
	return sum(exponent * LN2_HIGH, high, MAD(exponent, LN2_LOW, low));
}

HELPER doublen magnitude(doublen x, struct pair y)
{
	struct pair power = product(precise_log(ABS(x)), y);
	doublen bounded = within_powers(power.high, M_LN2);
	doublen rounded = MAD(bounded, M_LOG2E, POWER_ROUNDER);
	doublen r = less_powers(bounded, rounded - POWER_ROUNDER);

	return scaled_exp(bounded == power.high ? r + power.low : r, rounded);
}

HELPER struct pair exactly(intn n)
{
	return (struct pair){ CONVERT(doublen, n), 0 };
}
#endif

BUILTIN realn pow(realn x, realn y)
{
	realn result = ABS(x) == 1 || y == 0 ? (realn)1 : magnitude(x, (struct pair){ y, 0 });

	if (__builtin_expect(ANY(AS(maskn, x) < 0), 0)) {
		maskn whole = TRUNC(y) == y;

		result = whole && TRUNC(y * 0.5f) != y * 0.5f ? times_sign_of(result, x) : result;
		result = !whole && x < 0 && x > -INFINITY ? (realn)NAN : result;
	}
	/* Where y is the constant 2, as it often is, all the rest goes away. */
	return y == 2 ? x * x : result;
}

BUILTIN realn powr(realn x, realn y)
{
	return x < 0 ? (realn)NAN : magnitude(x, (struct pair){ y, 0 });
}

BUILTIN realn pown(realn x, intn y)
{
	maskn n = CONVERT(maskn, y);
	realn sign = FROM_BITS(BITS(x) & BITS(n) << (PRECISION - 1));

	return n == 2 ? x * x : n == 0 ? (realn)1 : times_sign_of(magnitude(x, exactly(y)), sign);
}

BUILTIN realn rootn(realn x, intn y)
{
	maskn n = CONVERT(maskn, y);
	realn inverse = 1 / CONVERT(realn, y);
	realn result = magnitude(x, (struct pair){ inverse,
						   FMA(-inverse, CONVERT(realn, y), 1) * inverse });

	return (n & 1) != 0 ? times_sign_of(result, x) : n == 0 || x < 0 ? (realn)NAN : result;
}
