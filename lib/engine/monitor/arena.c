// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The monitor's memory. The worker has no malloc(), and a launch can be stopped at any instruction,
 * so objects are never freed one by one. Each queue has a list of chunks instead, and every launch
 * allocates from the start of that list.
 */
#include <sys/mman.h>

#include "engine/monitor/monitor.h"

#define CHUNK_SIZE (8UL << 20)

/* A queue keeps this much for its next launch, as new pages cost more than clearing old ones. */
#define KEPT_SIZE (256UL << 20)

struct monitor_chunk {
	struct monitor_chunk *next;
	size_t size;
	char room[];
};

_Static_assert(sizeof(struct monitor) < CHUNK_SIZE / 2, "a monitor fits in its first chunk");

static struct monitor_chunk *map_chunk(size_t room)
{
	size_t size = roundup(sizeof(struct monitor_chunk) + room, CHUNK_SIZE);
	struct monitor_chunk *chunk =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (chunk == MAP_FAILED)
		return NULL;
	chunk->size = size;
	return chunk;
}

static void unmap_from(struct monitor_chunk **link)
{
	while (*link) {
		struct monitor_chunk *chunk = *link;

		*link = chunk->next;
		munmap(chunk, chunk->size);
	}
}

struct monitor *arena_open(struct monitor_arena *arena)
{
	struct monitor *monitor;

	if (!arena->chunks)
		arena->chunks = map_chunk(sizeof(*monitor));
	if (!arena->chunks)
		return NULL;
	monitor = (struct monitor *)arena->chunks->room;
	memset(monitor, 0, offsetof(struct monitor, sites));
	monitor->chunk = arena->chunks;
	monitor->chunk_used = roundup(sizeof(*monitor), CACHE_LINE);
	return monitor;
}

void arena_close(struct monitor_arena *arena)
{
	struct monitor_chunk **link = &arena->chunks;

	for (size_t kept = 0; *link && kept + (*link)->size <= KEPT_SIZE; link = &(*link)->next)
		kept += (*link)->size;
	unmap_from(link);
}

void monitor_free(struct engine_queue *queue)
{
	unmap_from(&queue->arena.chunks);
}

static void next_chunk(struct monitor *monitor, size_t size)
{
	struct monitor_chunk *next = monitor->chunk->next;

	if (!next || next->size - sizeof(*next) < size) {
		/* A stop between the mapping and the link would lose the chunk. */
		enum section section = enter_section(current_thread, SECTION_SERVICE);

		next = map_chunk(size);
		if (!next)
			finding_stop_at_limit(monitor);
		next->next = monitor->chunk->next;
		monitor->chunk->next = next;
		enter_section(current_thread, section);
	}
	monitor->chunk = next;
	monitor->chunk_used = 0;
}

void *arena_take(struct monitor *monitor, size_t size)
{
	char *memory;

	size = roundup(size, _Alignof(max_align_t));
	monitor->allocated += size;
	if (monitor->allocated > monitor->launch->shadow_limit)
		finding_stop_at_limit(monitor);
	if (size > monitor->chunk->size - sizeof(*monitor->chunk) - monitor->chunk_used)
		next_chunk(monitor, size);
	memory = monitor->chunk->room + monitor->chunk_used;
	monitor->chunk_used += size;
	return memset(memory, 0, size);
}
