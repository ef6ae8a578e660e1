// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lengths, which libclc guards against overflow and underflow with branches. */
#include "real.h"

#if WIDTH <= 4
#define GROW   BY_PRECISION(0x1p100f, 0x1p600)
#define SHRINK BY_PRECISION(0x1p-66f, 0x1p-514)

/* Chooses the scale at which the squares of @p can be summed. */
HELPER real scale_of(realn p, real grow, real shrink)
{
	real sum = dot(p, p);

	return sum < REAL_MIN * WHOLE ? grow : sum == INFINITY ? shrink : 1;
}

BUILTIN real length(realn p)
{
	realn scaled = p * scale_of(p, GROW, SHRINK);

	return sqrt(dot(scaled, scaled)) * scale_of(p, 1 / GROW, 1 / SHRINK);
}

BUILTIN real distance(realn from, realn to)
{
	return length(from - to);
}

BUILTIN realn normalize(realn p)
{
	realn scaled = p * scale_of(p, GROW, SHRINK);
	real sum = dot(scaled, scaled);

	if (__builtin_expect(sum == INFINITY, 0)) {
		scaled = times_sign_of(ABS(p) == INFINITY ? (realn)1 : 0, p);
		sum = dot(scaled, scaled);
	}
	return scaled * rsqrt(sum == 0 ? 1 : sum);
}
#endif
