// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "map.h"
#include "util.h"

struct map_entry {
	const void *key;
	const void *value;
};

static struct map_entry *find_entry(const struct map *map, const void *key)
{
	size_t index = (uintptr_t)key * 0x9e3779b97f4a7c15 >> 32;

	for (;; index++) {
		struct map_entry *entry = &map->entries[index & (map->capacity - 1)];

		if (!entry->key || entry->key == key)
			return entry;
	}
}

void *map_get(const struct map *map, const void *key)
{
	return map->count ? (void *)find_entry(map, key)->value : NULL;
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = larger(2 * old.capacity, 16);
	map->entries = allocate(map->capacity, sizeof(*map->entries));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.entries[i].key)
			*find_entry(map, old.entries[i].key) = old.entries[i];
	free(old.entries);
}

void map_put(struct map *map, const void *key, const void *value)
{
	struct map_entry *entry;

	if (2 * map->count >= map->capacity)
		grow(map);
	entry = find_entry(map, key);
	map->count += !entry->key;
	*entry = (struct map_entry){ key, value };
}

bool map_add(struct map *map, const void *key)
{
	if (map_get(map, key))
		return false;
	map_put(map, key, key);
	return true;
}

void *map_get_or_allocate(struct map *map, const void *key, size_t size)
{
	if (!map_get(map, key))
		map_put(map, key, allocate(1, size));
	return map_get(map, key);
}
