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

/* ln(1 + f) - f */
HELPER realn log_tail(realn f)
{
#if PRECISION == 32
	return f * f *
	       POLYNOMIAL(f, -0x1.fffffap-2, 0x1.5556f2p-2, -0x1.0004c8p-2, 0x1.98d39p-3,
			  -0x1.53535ep-3, 0x1.317076p-3, -0x1.25497ep-3, 0x1.66f762p-4);
#else
	/* ln(1 + f) = 2 atanh(s), and 2s = f - sf. */
	realn s = f / (2 + f);
	realn series = POLYNOMIAL(s * s, 0x1.5555555555592p-1, 0x1.999999997fefdp-2,
				  0x1.24924941e3c99p-2, 0x1.c71c5211cbc87p-3, 0x1.74663d882be1ep-3,
				  0x1.39a1d73b5b9efp-3, 0x1.2f047cee428ffp-3);

	return s * MAD(s * s, series, -f);
#endif
}

#endif
