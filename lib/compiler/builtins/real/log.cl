// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Logarithms, and the functions that are built on them. */
#include "log.h"

BUILTIN realn log(realn x)
{
	realn exponent, f = split(x, &exponent);

	return MAD(exponent, M_LN2, f + log_tail(f));
}

BUILTIN realn log2(realn x)
{
	realn exponent, f = split(x, &exponent);

	return MAD(f + log_tail(f), M_LOG2E, exponent);
}

BUILTIN realn log10(realn x)
{
	realn exponent, f = split(x, &exponent);
	realn low = MAD(f, M_LOG10E, MAD(log_tail(f), M_LOG10E, exponent * LOG10_2_LOW));

	return ABS(exponent) < INFINITY ? MAD(exponent, LOG10_2_HIGH, low) : exponent;
}

BUILTIN realn log1p(realn x)
{
	realn sum = 1 + x, exponent, f = split(sum, &exponent);
	realn low = MAD(exponent, LN2_LOW, (x - (sum - 1)) / sum) + log_tail(f);
	realn result = ABS(exponent) < INFINITY ? MAD(exponent, LN2_HIGH, f + low) : exponent;

	return x == 0 ? x : result;
}

/* Beyond this, 1 is lost in a sum. */
#define LARGE (4 * WHOLE)

/* ln(1 + @excess), which for a large x is ln(2x). */
HELPER realn area(realn x, realn excess)
{
	return log1p(x > LARGE ? x : excess) + (x > LARGE ? (realn)M_LN2 : 0);
}

BUILTIN realn asinh(realn x)
{
	realn root = __builtin_elementwise_sqrt(MAD(x, x, 1));

	return times_sign_of(area(ABS(x), ABS(x) + x * x / (1 + root)), x);
}

BUILTIN realn acosh(realn x)
{
	realn excess = x - 1, root = __builtin_elementwise_sqrt(MAD(excess, excess, 2 * excess));

	return x < 1 ? (realn)NAN : area(x, excess + root);
}

BUILTIN realn atanh(realn x)
{
	return times_sign_of(log1p(2 * ABS(x) / (1 - ABS(x))) * 0.5f, x);
}

/* For x = 2^3n * m, Newton's method finds m^(-1/3) without a division. */
BUILTIN realn cbrt(realn x)
{
	realn exponent, f = split(ABS(x), &exponent);
	realn rounded = MAD(exponent, 1.0 / 3, ROUNDER + BIAS);
	realn left = MAD(rounded - (ROUNDER + BIAS), -3, exponent);
	realn m = (1 + f) * POLYNOMIAL(left, 1, 0.75, 0.25);
	realn inverse =
		POLYNOMIAL(f, 1, -0.3349, 0.2332, -0.1413) * POLYNOMIAL(left, 1, -0.23311, 0.02681);
	realn root;

#pragma unroll
	for (int i = 0; i < BY_PRECISION(1, 2); i++)
		inverse = MAD(inverse * (real)(1.0 / 3), MAD(-m * inverse, inverse * inverse, 1),
			      inverse);
	root = m * inverse * inverse;
#pragma unroll
	for (int i = 0; i < BY_PRECISION(1, 2); i++)
		root = MAD(inverse * inverse * (real)(1.0 / 3), MAD(-root * root, root, m), root);
	root *= FROM_BITS(BITS(rounded) << FRACTION_BITS);
	return ABS(exponent) < INFINITY ? times_sign_of(root, x) : x;
}
