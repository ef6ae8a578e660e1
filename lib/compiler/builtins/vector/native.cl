// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The native_ and half_ functions, which trade range and a little accuracy for speed. */
#include "../real/log.h"

/* Results below 2^-126.5 are zero, and those above 2^127.5 infinite. */
BUILTIN floatn native_exp2(floatn x)
{
	floatn bounded = at_most(at_least(x, -BIAS), BIAS + 1);
	floatn rounded = bounded + (ROUNDER + BIAS), r = bounded - (rounded - (ROUNDER + BIAS));

	return POLYNOMIAL(r, 1, 0x1.62e42ap-1, 0x1.ebf9c2p-3, 0x1.c6b622p-5, 0x1.3ce96p-7,
			  0x1.5c4b1ap-10) *
	       FROM_BITS(BITS(rounded) << FRACTION_BITS);
}

BUILTIN floatn native_exp(floatn x)
{
	return native_exp2(x * M_LOG2E_F);
}

BUILTIN floatn native_exp10(floatn x)
{
	return native_exp2(x * (float)(M_LN10 / M_LN2));
}

/* Denormals count as zero, and infinity as 2^128. */
BUILTIN floatn native_log2(floatn x)
{
	floatn exponent, f = split_normal(x, (floatn)UNBIAS, &exponent);

	exponent = x >= FLT_MIN ? exponent : x >= 0 ? (floatn)-INFINITY : (floatn)NAN;
	return MAD(f,
		   POLYNOMIAL(f, 0x1.715474p0, -0x1.71550ap-1, 0x1.ec77aep-2, -0x1.70ea4p-2,
			      0x1.25fa16p-2, -0x1.fd22cap-3, 0x1.df2e5p-3, -0x1.2bde7ep-3),
		   exponent);
}

BUILTIN floatn native_log(floatn x)
{
	return native_log2(x) * M_LN2_F;
}

BUILTIN floatn native_log10(floatn x)
{
	return native_log2(x) * (float)(M_LN2 / M_LN10);
}

BUILTIN floatn native_powr(floatn x, floatn y)
{
	return native_exp2(y * native_log2(x));
}

/* sin(x + @turn * pi). The result stays near [-1, 1] even where x is too large to reduce. */
HELPER floatn turned_sine(floatn x, float turn)
{
	floatn rounded = turn != 0 ? MAD(x, M_1_PI, turn) + ROUNDER : MAD(x, M_1_PI, ROUNDER);
	floatn n = rounded - ROUNDER - turn;
	floatn r = MAD(n, -9.67653589793e-4, MAD(n, -3.140625, x)), tail;

	r = at_most(at_least(r, -1.6f), 1.6f);
	tail = POLYNOMIAL(r * r, -0x1.55554cp-3, 0x1.110ed4p-7, -0x1.9f6ed2p-13, 0x1.5d9ebep-19);
	return FROM_BITS(BITS(MAD(r * r * r, tail, r)) ^ BITS(rounded) << 31);
}

BUILTIN floatn native_sin(floatn x)
{
	return turned_sine(x, 0);
}

BUILTIN floatn native_cos(floatn x)
{
	return turned_sine(x, 0.5f);
}

BUILTIN floatn native_tan(floatn x)
{
	return native_sin(x) / native_cos(x);
}

/* libclc's half_ functions contain its own full ones, which are slower than ours. */
#define HALF(name)                           \
	BUILTIN floatn half_##name(floatn x) \
	{                                    \
		return name(x);              \
	}

HALF(sin)
HALF(cos)
HALF(tan)
HALF(exp)
HALF(exp2)
HALF(exp10)
HALF(log)
HALF(log2)
HALF(log10)

BUILTIN floatn half_powr(floatn x, floatn y)
{
	return powr(x, y);
}
