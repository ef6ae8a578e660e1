// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Correctly rounded a * b + c, which the compiler calls on processors without the instruction. */
#include "builtin.h"

typedef unsigned _BitInt(128) wide;

/* The product is exact in a double. A sum that is rounded to odd can safely be rounded again. */
float __svmdev_soft_fmaf(float a, float b, float c)
{
	double product = (double)a * b, sum = product + c, share = sum - product;
	double error = (product - (sum - share)) + (c - share);
	ulong truncated = as_ulong(sum) - ((as_ulong(sum) ^ as_ulong(error)) >> 63);

	return error < 0 || error > 0 ? as_double(truncated | 1) : sum;
}

/* digits * 2^exponent */
struct number {
	wide digits;
	int exponent;
	bool negative;
};

/* The highest digit is bit 52. */
HELPER struct number unpack(double x)
{
	ulong bits = as_ulong(x) & LONG_MAX;
	int field = bits >> 52, shift = field ? 0 : __builtin_clzl(bits) - 11;
	ulong digits = field ? (bits & ((1UL << 52) - 1)) | 1UL << 52 : bits << shift;

	return (struct number){ digits, (field ?: 1) - shift - 1075, as_long(x) < 0 };
}

/* Shifts @x to @exponent. The lowest bit is sticky: it is set if any bits were shifted out. */
HELPER struct number with_exponent(struct number x, int exponent)
{
	int shift = __builtin_elementwise_min(exponent - x.exponent, 127);
	wide digits = shift < 0 ? x.digits << -shift :
				  x.digits >> shift | (x.digits >> shift << shift != x.digits);

	return (struct number){ digits, exponent, x.negative };
}

HELPER struct number add(struct number x, struct number y)
{
	int exponent = __builtin_elementwise_max(x.exponent, y.exponent);

	x = with_exponent(x, exponent);
	y = with_exponent(y, exponent);
	if (x.negative == y.negative)
		return (struct number){ x.digits + y.digits, exponent, x.negative };
	if (x.digits > y.digits)
		return (struct number){ x.digits - y.digits, exponent, x.negative };
	return (struct number){ y.digits - x.digits, exponent, y.negative };
}

HELPER double pack(struct number x)
{
	int highest = 127 - __builtin_clzg(x.digits);
	int unit = __builtin_elementwise_max(x.exponent + highest - 52, -1074);
	ulong quarters = with_exponent(x, unit - 2).digits;
	ulong digits = (quarters + 1 + (quarters >> 2 & 1)) >> 2;
	double magnitude = unit > 971 ? INFINITY : as_double(((unit + 1074UL) << 52) + digits);

	return x.negative ? -magnitude : magnitude;
}

double __svmdev_soft_fma(double a, double b, double c)
{
	struct number x, y, z, product, sum;

	if (!__builtin_isfinite(a) || !__builtin_isfinite(b) || a == 0 || b == 0)
		return a * b + c;
	if (!__builtin_isfinite(c))
		return c;
	if (c == 0)
		return a * b;
	x = unpack(a);
	y = unpack(b);
	z = unpack(c);
	/* With both near the top of 128 bits, digits are lost only where little can cancel. */
	product = (struct number){ x.digits * y.digits, x.exponent + y.exponent,
				   x.negative != y.negative };
	sum = add(with_exponent(product, product.exponent - 20), with_exponent(z, z.exponent - 73));
	return sum.digits ? pack(sum) : 0;
}
