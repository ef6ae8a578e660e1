// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Powers of floats. Only the last steps of the logarithm, and its product, need doubles. */
#include "../real/exp.h"
#include "../real/log.h"

#define WIDEN(value) CONVERT(doublen, value)

/* |x|^y. It is NaN where the exponent is zero times infinity. */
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

BUILTIN floatn pow(floatn x, floatn y)
{
	intn whole = TRUNC(y) == y;
	floatn result = ABS(x) == 1 || y == 0 ? (floatn)1 : magnitude(x, WIDEN(y));

	result = whole && TRUNC(y * 0.5f) != y * 0.5f ? times_sign_of(result, x) : result;
	result = !whole && x < 0 && x > -INFINITY ? (floatn)NAN : result;
	/* Where y is the constant 2, as it often is, all the rest goes away. */
	return y == 2 ? x * x : result;
}

BUILTIN floatn powr(floatn x, floatn y)
{
	return x < 0 ? (floatn)NAN : magnitude(x, WIDEN(y));
}

BUILTIN floatn pown(floatn x, intn y)
{
	floatn result = times_sign_of(magnitude(x, WIDEN(y)), FROM_BITS(BITS(x) & BITS(y) << 31));

	return y == 2 ? x * x : y == 0 ? (floatn)1 : result;
}

BUILTIN floatn rootn(floatn x, intn y)
{
	floatn result = magnitude(x, 1 / WIDEN(y));

	return (y & 1) != 0 ? times_sign_of(result, x) : y == 0 || x < 0 ? (floatn)NAN : result;
}
