// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Beyond 24 bits the result is ours to define. libclc cuts the operands, which hides from the
 * vectorizer that an index made this way is consecutive.
 */
#include "width.h"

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
