/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A hash table from pointers to pointers. A map that is all zeros is empty. */
#ifndef SVMDEV_COMPILER_SUPPORT_MAP_H
#define SVMDEV_COMPILER_SUPPORT_MAP_H

#include <stdbool.h>
#include <stddef.h>

struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
};

/* Returns NULL if @key has no value. */
void *map_get(const struct map *map, const void *key);
void map_put(struct map *map, const void *key, const void *value);

/* Returns the value of @key. If there is none, @size zeroed bytes become its value first. */
void *map_get_or_allocate(struct map *map, const void *key, size_t size);

/* Adds @key to a map that is used as a set. Returns whether it is new. */
bool map_add(struct map *map, const void *key);

#endif
