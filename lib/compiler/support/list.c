// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "list.h"
#include "util.h"

void *list_make_room(void *items, size_t count, size_t size)
{
	/* The capacity doubles, so a list is full whenever its count is zero or a power of two. */
	return powerof2(count) ? reallocate(items, larger(2 * count, 1), size) : items;
}
