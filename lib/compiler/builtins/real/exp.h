/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Exponentials, as 2^n * e^r for an integer n and |r| <= ln(2) / 2. */
#ifndef SVMDEV_BUILTINS_EXP_H
#define SVMDEV_BUILTINS_EXP_H

#include "real.h"

/* Powers of two beyond which the result is zero, or infinite even when halved. */
#define LOWEST_POWER  (-BIAS - FRACTION_BITS - 2)
#define HIGHEST_POWER (BIAS + 3)

/* Leaves n in the low bits with the bias of two exponents. */
#define POWER_ROUNDER (ROUNDER + 2 * BIAS)

/* (e^r - 1 - r) / r^2 */
HELPER realn exp_tail(realn r)
{
#if PRECISION == 32
	return POLYNOMIAL(r, 0x1.fffffep-2, 0x1.5554b6p-3, 0x1.5556c8p-5, 0x1.12245ep-7,
			  0x1.6bd196p-10);
#else
	return POLYNOMIAL(r, 0x1.000000000000ap-1, 0x1.555555555550dp-3, 0x1.5555555550834p-5,
			  0x1.11111111252c4p-7, 0x1.6c16c1841731bp-10, 0x1.a01a013184fc9p-13,
			  0x1.a0199a586b0cbp-16, 0x1.71df1e4487897p-19, 0x1.28ad2c4821eb7p-22,
			  0x1.ad81d1095054dp-26);
#endif
}

/* @rounded is n + POWER_ROUNDER. 2^n comes in two factors, so that denormals are rounded once. */
HELPER realn scaled_exp(realn r, realn rounded)
{
	wordn first = BITS(rounded) << (FRACTION_BITS - 1) & ~FRACTION_MASK;
	wordn second = (BITS(rounded) << FRACTION_BITS) - first;

	return MAD(MAD(r * r, exp_tail(r), r), FROM_BITS(first), FROM_BITS(first)) *
	       FROM_BITS(second);
}

HELPER realn less_powers(realn x, realn n)
{
	return MAD(n, -LN2_LOW, MAD(n, -LN2_HIGH, x));
}

/* e^x * 2^@shift, for x between the limits */
HELPER realn shifted_exp(realn x, int shift)
{
	realn rounded = MAD(x, M_LOG2E, POWER_ROUNDER + shift);

	return scaled_exp(less_powers(x, rounded - (POWER_ROUNDER + shift)), rounded);
}

HELPER realn within_powers(realn x, double per_power)
{
	return at_most(at_least(x, LOWEST_POWER * per_power), HIGHEST_POWER * per_power);
}

/* 2^x, for x between the limits */
HELPER realn power_of_two(realn x)
{
	realn rounded = x + POWER_ROUNDER;

	return scaled_exp((x - (rounded - POWER_ROUNDER)) * (real)M_LN2, rounded);
}

#endif
