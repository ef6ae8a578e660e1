// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "real.h"

#if PRECISION == 32
/* libclc gets these wrong for denormal floats. In doubles each step is exact. */
#define EXPONENT_OF(value) (AS(longn, value) >> 52)

/* |x| modulo |y| * @scale. One step takes off 27 bits of quotient, so one is usually enough. */
HELPER doublen modulo(floatn x, floatn y, double scale)
{
	doublen rest = CONVERT(doublen, ABS(x)), divisor = CONVERT(doublen, ABS(y)) * scale;

	rest = rest < INFINITY && divisor > 0 ? rest : (doublen)NAN;
	do {
		longn excess =
			__builtin_elementwise_max(EXPONENT_OF(rest) - EXPONENT_OF(divisor) - 27,
						  (longn)0);
		doublen step = AS(doublen, AS(ulongn, divisor) + (AS(ulongn, excess) << 52));

		rest = rest >= divisor ? rest - TRUNC(rest / step) * step : rest;
	} while (ANY(rest >= divisor));
	return rest;
}

HELPER floatn full_fmod(floatn x, floatn y)
{
	return times_sign_of(CONVERT(floatn, modulo(x, y, 1)), x);
}

/* The caller gets the lowest seven bits of the quotient. */
HELPER floatn nearest_remainder(floatn x, floatn y, private intn *quotient)
{
	doublen rest = modulo(x, y, 128), divisor = CONVERT(doublen, ABS(y));
	doublen times = rest > 0 ? __builtin_elementwise_rint(rest / divisor) : 0;
	intn low = CONVERT(intn, times) & 127;

	*quotient = (AS(intn, x) ^ AS(intn, y)) < 0 ? -low : low;
	return times_sign_of(CONVERT(floatn, times > 0 ? rest - times * divisor : rest), x);
}

HELPER floatn full_remainder(floatn x, floatn y)
{
	intn quotient;

	return nearest_remainder(x, y, &quotient);
}

#define REMQUO(space)                                                   \
	BUILTIN floatn remquo(floatn x, floatn y, space intn *quotient) \
	{                                                               \
		intn low;                                               \
		floatn result = nearest_remainder(x, y, &low);          \
                                                                        \
		*quotient = low;                                        \
		return result;                                          \
	}

FOR_EACH_WRITABLE_SPACE(REMQUO)
#else
realn full_fmod(realn x, realn y) ORIGINAL(fmod, 4, MANGLED_PAIR);
realn full_remainder(realn x, realn y) ORIGINAL(remainder, 9, MANGLED_PAIR);
#endif

BUILTIN __attribute__((noinline, const)) realn __svmdev_full_fmod(realn x, realn y)
{
	return full_fmod(x, y);
}

/* A quotient that is small enough is at most one too large, and the rest is exact. */
BUILTIN realn fmod(realn x, realn y)
{
	realn times = TRUNC(ABS(x) / ABS(y)), rest = FMA(-times, ABS(y), ABS(x));

	if (__builtin_expect(ANY(!(times < WHOLE && rest == rest)), 0))
		return __svmdev_full_fmod(x, y);
	return times_sign_of(rest < 0 ? rest + ABS(y) : rest, x);
}

BUILTIN __attribute__((noinline, const)) realn __svmdev_full_remainder(realn x, realn y)
{
	return full_remainder(x, y);
}

/* A rest of less than half of y shows that the quotient was the nearest, and then it is exact. */
BUILTIN realn remainder(realn x, realn y)
{
	realn times = __builtin_elementwise_rint(ABS(x) / ABS(y));
	realn rest = FMA(-times, ABS(y), ABS(x));

	if (__builtin_expect(ANY(!(2 * ABS(rest) < ABS(y))), 0))
		return __svmdev_full_remainder(x, y);
	return times_sign_of(rest, x);
}
