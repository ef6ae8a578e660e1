// SPDX-License-Identifier: GPL-2.0 OR MIT
/* libclc's tgamma() is e^lgamma(), which misses the bound and the signs of tiny results. */
#include "real.h"

#if PRECISION == 64
#define STIRLING_FROM 8

/* Steps from between 1/2 and 3/2, where 1 / gamma is nearly a polynomial. */
HELPER doublen gamma_by_steps(doublen x)
{
	doublen n = __builtin_elementwise_rint(x), f = x - n, above = 1;
	doublen below =
		POLYNOMIAL(f, 0x1p0, 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2bp-1,
			   -0x1.5815e8fa271bep-5, 0x1.5512320b437e4p-3, -0x1.59af103c2ea1ap-5,
			   -0x1.3b4af2833c638p-7, 0x1.d919c524150aap-8, -0x1.3171138650f3ap-10,
			   -0x1.c364f8d712681p-13, 0x1.0c8aae0909ebcp-13, -0x1.51cfa6daec1f8p-16,
			   -0x1.5031e3de23e4bp-20, 0x1.30637a0d825e6p-20, -0x1.af08177e724acp-23,
			   0x1.3328b69d0e326p-28);

	for (int i = 0; i <= STIRLING_FROM; i++) {
		above = i + 1 < n ? above * (x - (i + 1)) : above;
		below = i <= -n ? below * (i ? x + i : x) : below;
	}
	return above / below;
}

/* The power comes in two halves, since it overflows long before the result does. */
HELPER doublen gamma_by_stirling(doublen x)
{
	doublen a = at_most(ABS(x), 200), half_power = pow(a, (a - 0.5) / 2);
	doublen rest =
		half_power * exp(-a) *
		POLYNOMIAL(1 / a, 0x1.40d931ff62708p1, 0x1.abcc42a9d52dfp-3, 0x1.1d32d7376baebp-7,
			   -0x1.b8793d5819b96p-8, -0x1.2d83447cf3358p-11, 0x1.0149b65b93a49p-9,
			   0x1.ae0fbe14ed0ebp-13, -0x1.c34f07b191c3p-10, 0x1.e38d9717b1f68p-11);

	return x > 0 ? rest * half_power : M_PI / (a * sinpi(x) * rest) / half_power;
}

BUILTIN doublen tgamma(doublen x)
{
	doublen result = ABS(x) < STIRLING_FROM ? gamma_by_steps(x) : gamma_by_stirling(x);

	return x < 0 && TRUNC(x) == x ? (doublen)NAN : result;
}
#else
BUILTIN doublen tgamma(doublen x);

BUILTIN floatn tgamma(floatn x)
{
	return CONVERT(floatn, tgamma(CONVERT(doublen, x)));
}
#endif
