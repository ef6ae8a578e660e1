// SPDX-License-Identifier: GPL-2.0 OR MIT
/* libclc's shuffle2() branches for each element. Its shuffle() becomes one permutation. */
#include "width.h"

#define SHUFFLE2(type, index, count)                                                            \
	BUILTIN WIDE(type) shuffle2(type##count x, type##count y, WIDE(index) mask)             \
	{                                                                                       \
		return (mask & (index)count) != (index)0 ? shuffle(y, mask) : shuffle(x, mask); \
	}

#define SHUFFLES(type, index)    \
	SHUFFLE2(type, index, 2) \
	SHUFFLE2(type, index, 4) SHUFFLE2(type, index, 8) SHUFFLE2(type, index, 16)

#if WIDTH != 1 && WIDTH != 3
SHUFFLES(char, uchar)
SHUFFLES(uchar, uchar)
SHUFFLES(short, ushort)
SHUFFLES(ushort, ushort)
SHUFFLES(int, uint)
SHUFFLES(uint, uint)
SHUFFLES(long, ulong)
SHUFFLES(ulong, ulong)
SHUFFLES(float, uint)
SHUFFLES(double, ulong)
#endif
