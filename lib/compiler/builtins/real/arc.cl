// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Inverse sine, cosine and tangent. */
#include "real.h"

#define HALF_PI	    ((real)M_PI_2)
#define HALF_PI_LOW ((real)BY_PRECISION(-0x1.777a5cp-25, 0x1.1a62633145c07p-54))

/* (atan(q) - q) / q^3, in z = q^2 up to 1 */
HELPER realn atan_tail(realn z)
{
#if PRECISION == 32
	return POLYNOMIAL(z, -0x1.5554dcp-2, 0x1.9978fp-3, -0x1.230acep-3, 0x1.b4e126p-4,
			  -0x1.355768p-4, 0x1.62010ap-5, -0x1.0c31bcp-6, 0x1.7ee0b6p-9);
#else
	return POLYNOMIAL(z, -0x1.5555555555444p-2, 0x1.9999999983ab2p-3, -0x1.2492491f924fcp-3,
			  0x1.c71c709b7b17fp-4, -0x1.745d020e78e3ap-4, 0x1.3b12b1b6d4cb3p-4,
			  -0x1.11089584ca26p-4, 0x1.e177d27577641p-5, -0x1.ad31ce07abe2ap-5,
			  0x1.7ee18ced04786p-5, -0x1.4f404e14c46a7p-5, 0x1.170e6f64302f8p-5,
			  -0x1.a71536e5367d6p-6, 0x1.161cbc1ea5f05p-6, -0x1.2ce3045a5e174p-7,
			  0x1.f9466ae9b2bp-9, -0x1.311208064d218p-10, 0x1.d39693593ced4p-13,
			  -0x1.53cd492ebee11p-16);
#endif
}

/* For a ratio of up to 1. */
HELPER realn first_octant(realn ratio)
{
	return MAD(ratio * ratio * ratio, atan_tail(ratio * ratio), ratio);
}

/* For the ratio of the smaller side to the larger, which is y if @steep. */
HELPER realn first_quadrant(realn ratio, maskn steep)
{
	realn angle = first_octant(ratio);

	return steep ? HALF_PI - (angle - HALF_PI_LOW) : angle;
}

BUILTIN realn atan(realn x)
{
	maskn steep = ABS(x) > 1;

	return times_sign_of(first_quadrant(steep ? 1 / ABS(x) : ABS(x), steep), x);
}

HELPER realn smaller_over_larger(realn y, realn x)
{
	maskn steep = ABS(y) > ABS(x);
	realn ratio = (steep ? ABS(x) : ABS(y)) / (steep ? ABS(y) : ABS(x));

	/* Two zeros and two infinities have no ratio. */
	return ABS(x) != ABS(y) ? ratio : y == 0 ? (realn)0 : (realn)1;
}

BUILTIN realn atan2(realn y, realn x)
{
	realn angle = first_quadrant(smaller_over_larger(y, x), ABS(y) > ABS(x));

	return times_sign_of(AS(maskn, x) < 0 ? 2 * HALF_PI - (angle - 2 * HALF_PI_LOW) : angle, y);
}

/* OpenCL wants exact results on the axes, and on the diagonals at infinity. */
BUILTIN realn atan2pi(realn y, realn x)
{
	realn ratio = smaller_over_larger(y, x);
	realn angle = ratio == 1 ? (realn)0.25f : first_octant(ratio) * (real)M_1_PI;

	angle = ABS(y) > ABS(x) ? 0.5f - angle : angle;
	return times_sign_of(AS(maskn, x) < 0 ? 1 - angle : angle, y);
}

BUILTIN realn atanpi(realn x)
{
	return atan(x) * (real)M_1_PI;
}

/* The inverse sine of |x| up to a half, or else of sqrt((1 - |x|) / 2), in two parts. */
struct arc {
	realn head;
	realn tail;
};

HELPER struct arc small_arc(realn x)
{
	realn z = ABS(x) <= 0.5f ? x * x : (1 - ABS(x)) / 2;
	realn sine = ABS(x) <= 0.5f ? ABS(x) : __builtin_elementwise_sqrt(z);
#if PRECISION == 32
	realn series = POLYNOMIAL(z, 0x1.5555cap-3, 0x1.33016ep-4, 0x1.74898ap-5, 0x1.8bbd3p-6,
				  0x1.59c4ap-5);
#else
	realn series =
		POLYNOMIAL(z, 0x1.5555555555386p-3, 0x1.333333336f95bp-4, 0x1.6db6db41d216ep-5,
			   0x1.f1c72c6c4cbeep-6, 0x1.6e89efaf14439p-6, 0x1.1c6c233d1c71bp-6,
			   0x1.c6f8ed0c069ccp-7, 0x1.8ee14fe486036p-7, 0x1.aad427e34926p-8,
			   0x1.40997eddde714p-6, -0x1.0acb8e3a59e72p-6, 0x1.05bf46ea3a699p-5);
#endif

	return (struct arc){ sine, sine * z * series };
}

BUILTIN realn asin(realn x)
{
	struct arc arc = small_arc(x);
	realn far = (HALF_PI - 2 * arc.head) + (HALF_PI_LOW - 2 * arc.tail);

	return times_sign_of(ABS(x) <= 0.5f ? arc.head + arc.tail : far, x);
}

BUILTIN realn acos(realn x)
{
	struct arc arc = small_arc(x);
	realn angle = arc.head + arc.tail;

	return ABS(x) <= 0.5f ? HALF_PI - (times_sign_of(angle, x) - HALF_PI_LOW) :
	       x > 0	      ? 2 * angle :
				2 * (HALF_PI - (angle - HALF_PI_LOW));
}

BUILTIN realn asinpi(realn x)
{
	return asin(x) * (real)M_1_PI;
}

BUILTIN realn acospi(realn x)
{
	return acos(x) * (real)M_1_PI;
}
