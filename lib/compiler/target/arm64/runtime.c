// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "target/cpu/runtime.h"

/* One vector register, at any address. */
typedef char __attribute__((vector_size(16), aligned(1), may_alias)) piece;

/* It copies upwards, and reads each piece before it writes it, which memmove() relies on. */
void *memcpy(void *to, const void *from, size_t size)
{
	const char *source = from;
	char *target = to;
	size_t done = 0;

	for (; size - done >= sizeof(piece); done += sizeof(piece))
		*(piece *)(target + done) = *(const piece *)(source + done);
	for (; done < size; done++)
		target[done] = source[done];
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if ((uintptr_t)to - (uintptr_t)from >= size)
		return memcpy(to, from, size);
	while (size--)
		((char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = (char)byte;
	return to;
}
