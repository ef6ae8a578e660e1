// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Lists the program's own memory that a launch may use: all that is mapped, or what is registered.
 */
#include <stdlib.h>
#include <string.h>

#include "checker/checker.h"

static size_t ranges_before(const struct checker *checker, const void *start)
{
	size_t count = checker->registered_count;

	while (count && checker->registered[count - 1].start >= (uintptr_t)start)
		count--;
	return count;
}

cl_int check_register(struct context *context, const void *start, size_t size)
{
	struct checker *checker = context->checker_state;
	struct check_range *ranges;

	pthread_mutex_lock(&check_lock);
	ranges = reallocarray(checker->registered, checker->registered_count + 1, sizeof(*ranges));
	if (ranges) {
		size_t at;

		checker->registered = ranges;
		at = ranges_before(checker, start);
		memmove(&ranges[at + 1], &ranges[at],
			(checker->registered_count++ - at) * sizeof(*ranges));
		ranges[at] = (struct check_range){ (uintptr_t)start, size };
	}
	pthread_mutex_unlock(&check_lock);
	return ranges ? CL_SUCCESS : refuse_no_memory(context);
}

void check_unregister(struct context *context, const void *start)
{
	struct checker *checker = context->checker_state;
	size_t at;

	pthread_mutex_lock(&check_lock);
	at = ranges_before(checker, start);
	if (at < checker->registered_count && checker->registered[at].start == (uintptr_t)start)
		memmove(&checker->registered[at], &checker->registered[at + 1],
			(--checker->registered_count - at) * sizeof(*checker->registered));
	pthread_mutex_unlock(&check_lock);
}

/* @range follows those so far. Returns false if there is no memory. */
static bool add_range(struct check_reach *reach, struct check_range range, bool read_only)
{
	struct check_object *objects = reach->objects;

	if (powerof2(reach->count))
		objects = reallocarray(objects, 2 * reach->count + 1, sizeof(*objects));
	if (!objects)
		return false;
	objects[reach->count++] = object_of(CHECK_OBJECT_STRAY, range, read_only);
	reach->objects = objects;
	return true;
}

bool reach_registered(const struct checker *checker, struct check_reach *reach)
{
	for (size_t i = 0; i < checker->registered_count; i++) {
		if (!add_range(reach, checker->registered[i], false))
			return false;
	}
	return true;
}

/* @line is "START-END rw..." One array may lie across several mappings, so those are joined. */
static void add_mapping(struct check_reach *reach, char *line)
{
	const struct check_object *last = reach->count ? &reach->objects[reach->count - 1] : NULL;
	uint64_t start = strtoul(line, &line, 16), end = strtoul(line + 1, &line, 16);
	bool read_only = line[2] != 'w';

	if (line[1] != 'r' && read_only)
		return;
	if (last && last->start + last->size == start && last->read_only == read_only) {
		start = last->start;
		reach->count--;
	}
	add_range(reach, (struct check_range){ start, end - start }, read_only);
}

/* Errors are ignored. Memory that is missing from the list is only checked more slowly. */
void reach_mapped(struct check_reach *reach)
{
	char *line = NULL;
	int cancel_state;
	size_t size = 0;
	FILE *maps;

	/* The caller may hold the context's lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	maps = fopen("/proc/self/maps", "re");
	while (maps && getline(&line, &size, maps) > 0)
		add_mapping(reach, line);
	if (maps)
		fclose(maps);
	free(line);
	pthread_setcancelstate(cancel_state, NULL);
}
