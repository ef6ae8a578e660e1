// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Functions that libclc gets wrong at zeros, NaNs or the ends of the range. */
#include "real.h"

BUILTIN realn fdim(realn x, realn y)
{
	return x <= y ? 0 : x - y;
}

#define FRACT(space)                                                                        \
	BUILTIN realn fract(realn x, space realn *whole)                                    \
	{                                                                                   \
		realn below = __builtin_elementwise_floor(x);                               \
                                                                                            \
		*whole = below;                                                             \
		return x == 0 || ABS(x) == INFINITY ? times_sign_of((realn)0, x) :          \
						      at_most(x - below, 1 - 0.5f / WHOLE); \
	}

FOR_EACH_WRITABLE_SPACE(FRACT)

/* Takes as much of @n as one normal factor can hold. */
HELPER realn take_power(private intn *n)
{
	intn part = __builtin_elementwise_min(__builtin_elementwise_max(*n, (intn)(1 - BIAS)),
					      (intn)BIAS);

	*n -= part;
	return FROM_BITS(CONVERT(wordn, part + BIAS) << FRACTION_BITS);
}

/* The extreme factor comes last, so an earlier product is inexact only if the result is zero. */
BUILTIN realn ldexp(realn x, intn n)
{
	realn last = take_power(&n), second = take_power(&n);

	return x * take_power(&n) * second * last;
}

#if WIDTH > 1
BUILTIN realn ldexp(realn x, int n)
{
	return ldexp(x, (intn)n);
}
#endif
