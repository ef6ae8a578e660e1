/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Logarithms start from x = 2^exponent * (1 + f), where 1 + f is between sqrt(1/2) and sqrt(2). */
#ifndef SVMDEV_BUILTINS_LOG_H
#define SVMDEV_BUILTINS_LOG_H

#include "real.h"

#define UNBIAS (-WHOLE - BIAS)

/* Returns f for a positive normal x. An @offset of UNBIAS gives the true exponent. */
HELPER realn split_normal(realn x, realn offset, private realn *exponent)
{
	word lowest = AS(word, (real)M_SQRT1_2);
	wordn moved = BITS(x) + (AS(word, (real)1) - lowest);

	*exponent = FROM_BITS(moved >> FRACTION_BITS | AS(word, WHOLE)) + offset;
	return FROM_BITS((moved & FRACTION_MASK) + lowest) - 1;
}

/* For any x. Where the logarithm is not finite, the exponent is that logarithm. */
HELPER realn split(realn x, private realn *exponent)
{
	realn f = split_normal(x < REAL_MIN ? x * WHOLE : x,
			       x < REAL_MIN ? (realn)(UNBIAS - FRACTION_BITS) : (realn)UNBIAS,
			       exponent);
	realn above_zero = x < INFINITY ? *exponent : x;

	*exponent = x > 0 ? above_zero : x == 0 ? (realn)-INFINITY : (realn)NAN;
	return f;
}

#endif
