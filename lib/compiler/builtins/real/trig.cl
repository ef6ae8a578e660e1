// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sine, cosine and tangent, from |x| = n * pi/2 + r. The largest arguments go to libclc. */
#include "real.h"

/* Up to here, three terms of pi/2 leave r accurate even beside a multiple of it. */
#define HUGE_ANGLE BY_PRECISION(0x1p17f, 0x1p40)

struct angle {
	wordn quadrant; /* n, in the low bits */
	realn sine, cosine; /* of r */
};

HELPER struct angle make_angle(realn rounded, realn r)
{
#if PRECISION == 32
	realn sine_tail = POLYNOMIAL(r * r, -0x1.555544p-3, 0x1.1106c6p-7, -0x1.991c26p-13);
	realn cosine_tail = POLYNOMIAL(r * r, -0.5, 0x1.55554ap-5, -0x1.6c0c14p-10, 0x1.99de6ap-16);
#else
	realn sine_tail = POLYNOMIAL(r * r, -0x1.5555555555548p-3, 0x1.111111110f731p-7,
				     -0x1.a01a019be9541p-13, 0x1.71de355561f79p-19,
				     -0x1.ae5e4bb4b7ba6p-26, 0x1.5d8b650dfdfe8p-33);
	realn cosine_tail = POLYNOMIAL(r * r, -0.5, 0x1.555555555554bp-5, -0x1.6c16c16c15015p-10,
				       0x1.a01a019c8f253p-16, -0x1.27e4f7f19121ap-22,
				       0x1.1ee9dbcec2732p-29, -0x1.8fa68452ec54p-37);
#endif

	return (struct angle){ BITS(rounded), MAD(r * r * r, sine_tail, r),
			       MAD(r * r, cosine_tail, 1) };
}

HELPER struct angle radians_of(realn x)
{
	realn rounded = MAD(ABS(x), M_2_PI, ROUNDER), n = rounded - ROUNDER;
	realn r = FMA(n, -M_PI_2, ABS(x));

	r = FMA(n, BY_PRECISION(0x1.777a5cp-25, -0x1.1a62633145c07p-54), r);
	r = FMA(n, BY_PRECISION(0x1.ee59dap-50, 0x1.f1976b7ed8fbcp-110), r);
	return make_angle(rounded, r);
}

#if PRECISION == 32
/* Up to here a double has the bits to reduce a float, which is far faster than libclc's way. */
#define VAST_ANGLE 0x1p40f

HELPER struct angle huge_radians_of(floatn x)
{
	doublen wide = CONVERT(doublen, ABS(x)), rounder = 0x1.8p52;
	doublen rounded = multiply_add(wide, (doublen)M_2_PI, rounder), n = rounded - rounder;
	doublen r = __builtin_elementwise_fma(n, (doublen)-M_PI_2, wide);

	r = multiply_add(n, (doublen)-0x1.1a62633145c07p-54, r);
	return make_angle(FROM_BITS(CONVERT(uintn, AS(ulongn, rounded))), CONVERT(floatn, r));
}
#else
#define VAST_ANGLE	HUGE_ANGLE
#define huge_radians_of radians_of
#endif

HELPER struct angle half_turns_of(realn x)
{
	realn rest = MAD(TRUNC(ABS(x) * 0.5f), -2, ABS(x)), rounded = MAD(rest, 2, ROUNDER);

	return make_angle(rounded, MAD(rounded - ROUNDER, -0.5, rest) * (real)M_PI);
}

/* The sine of @angle + @quarters * pi/2. */
HELPER realn turned_sine(struct angle angle, word quarters)
{
	return times_sign_of((angle.quadrant & 1) == quarters ? angle.sine : angle.cosine,
			     FROM_BITS((angle.quadrant + quarters) << (PRECISION - 2)));
}

HELPER realn tangent(struct angle angle)
{
	maskn even = (angle.quadrant & 1) == 0;

	return (even ? angle.sine : -angle.cosine) / (even ? angle.cosine : angle.sine);
}

/* Adding zero makes a zero positive, as the specification has it. */
BUILTIN realn sinpi(realn x)
{
	return times_sign_of(turned_sine(half_turns_of(x), 0) + 0, x);
}

BUILTIN realn cospi(realn x)
{
	return turned_sine(half_turns_of(x), 1) + 0;
}

BUILTIN realn tanpi(realn x)
{
	return sinpi(x) / cospi(x);
}

/* The rare path stays out of line, and takes a whole vector so that its callers stay small. */
#define TRIGONOMETRIC(name, of_angle)                                                              \
	real libclc_##name(real x) ORIGINAL(name, 3, BY_PRECISION("f", "d"));                      \
	BUILTIN __attribute__((noinline, const)) realn __svmdev_huge_##name(realn x, realn result) \
	{                                                                                          \
		struct angle angle = huge_radians_of(x);                                           \
                                                                                                   \
		result = ABS(x) > HUGE_ANGLE ? (of_angle) : result;                                \
		for (int i = 0; i < WIDTH; i++)                                                    \
			if (ABS(ELEMENT(x, i)) > VAST_ANGLE)                                       \
				ELEMENT(result, i) = libclc_##name(ELEMENT(x, i));                 \
		return result;                                                                     \
	}                                                                                          \
	BUILTIN realn name(realn x)                                                                \
	{                                                                                          \
		struct angle angle = radians_of(x);                                                \
		realn result = (of_angle);                                                         \
                                                                                                   \
		if (__builtin_expect(ANY(ABS(x) > HUGE_ANGLE), 0))                                 \
			return __svmdev_huge_##name(x, result);                                    \
		return result;                                                                     \
	}

TRIGONOMETRIC(sin, times_sign_of(turned_sine(angle, 0), x))
TRIGONOMETRIC(cos, turned_sine(angle, 1))
TRIGONOMETRIC(tan, times_sign_of(tangent(angle), x))

#define SINCOS(space)                                      \
	BUILTIN realn sincos(realn x, space realn *cosine) \
	{                                                  \
		*cosine = cos(x);                          \
		return sin(x);                             \
	}

FOR_EACH_WRITABLE_SPACE(SINCOS)
