// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "width.h"

/*
 * Beyond 24 bits the result is ours to define. libclc cuts the operands, which hides from the
 * vectorizer that an index made this way is consecutive.
 */
#define MULTIPLY_24(type)                                                    \
	BUILTIN type mad24(type x, type y, type z)                           \
	{                                                                    \
		return AS(type, AS(uintn, x) * AS(uintn, y) + AS(uintn, z)); \
	}                                                                    \
	BUILTIN type mul24(type x, type y)                                   \
	{                                                                    \
		return mad24(x, y, (type)0);                                 \
	}

MULTIPLY_24(intn)
MULTIPLY_24(uintn)

/* libclc's mad_sat() of longs saturates some sums that would fit. */
BUILTIN longn mad_sat(longn x, longn y, longn z)
{
	ulongn low = AS(ulongn, x) * AS(ulongn, y) + AS(ulongn, z);
	longn high = mul_hi(x, y) + (z >> 63) + (low < AS(ulongn, z) ? (longn)1 : 0);

	return high == AS(longn, low) >> 63 ? AS(longn, low) : high >> 63 ^ LONG_MAX;
}
