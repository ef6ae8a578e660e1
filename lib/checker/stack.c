// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Where in the program something happened. */
#include <execinfo.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker/checker.h"
#include "core/debug/lines.h"

#define OWN_FRAMES_MAX	12
#define NAME_SHOWN_MAX	100
#define LINES_SHOWN_MAX 4

struct place {
	const void *address;
	char *text; /* a line for each function there, with those that were inlined first */
};

static void *places;

/* Keeps the frames that are not the library's own. */
static void keep_frames(struct check_stack *stack, void *const *frames, int count)
{
	int kept = 0;

	*stack = (struct check_stack){};
	for (int i = 0; i < count && kept < CHECK_STACK_DEPTH; i++) {
		if ((const char *)frames[i] < own_start || (const char *)frames[i] >= own_end)
			stack->frames[kept++] = frames[i];
	}
}

void stack_capture_interrupted(struct check_stack *stack, char *instruction)
{
	void *frames[OWN_FRAMES_MAX + CHECK_STACK_DEPTH];
	int count = backtrace(frames, ARRAY_SIZE(frames)), first = 0;

	/* The frames before it are those of the handler, and of the code that returns from it. */
	while (first < count - 1 && frames[first] != instruction)
		first++;
	/* The other frames are return addresses, which lie just after their calls. */
	frames[first] = instruction + 1;
	keep_frames(stack, frames + first, MAX(count - first, 1));
}

void check_capture(struct check_stack *stack)
{
	void *frames[OWN_FRAMES_MAX + CHECK_STACK_DEPTH];

	lines_load();
	keep_frames(stack, frames, backtrace(frames, ARRAY_SIZE(frames)));
}

static const char *from_here(const char *path)
{
	char *folder = get_current_dir_name();
	size_t length = folder ? strlen(folder) : 0;
	bool is_within = length && !strncmp(path, folder, length) && path[length] == '/';

	free(folder);
	return is_within ? path + length + 1 : path;
}

/* The templates of a C++ binding only pass the program's calls on. */
static bool is_binding(const char *source)
{
	return strstr(source, "/include/sycl/") || strstr(source, "/include/CL/") ||
	       strstr(source, "/include/c++/");
}

static void print_symbol(const struct symbol *symbol, void *out)
{
	if (symbol->source && is_binding(symbol->source))
		return;
	if (symbol->function)
		fprintf(out, "%.*s%s ", NAME_SHOWN_MAX, symbol->function,
			strlen(symbol->function) > NAME_SHOWN_MAX ? "..." : "");
	if (symbol->source && symbol->line)
		fprintf(out, "at %s:%d\n", from_here(symbol->source), symbol->line);
	else
		fprintf(out, "at %s+%#lx\n", from_here(symbol->module), symbol->offset);
}

static int compare_places(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct place *)a)->address;
	uintptr_t right = (uintptr_t)((const struct place *)b)->address;

	return (left > right) - (left < right);
}

static const char *recall(const void *address)
{
	const struct place key = { address };
	const char *text;
	struct place **found;

	pthread_mutex_lock(&check_lock);
	found = tfind(&key, &places, compare_places);
	text = found ? (*found)->text : NULL;
	pthread_mutex_unlock(&check_lock);
	return text;
}

/* A mistake in a loop is reported many times, so each answer is kept. This takes @text. */
static void remember(const void *address, char *text)
{
	struct place *place = malloc(sizeof(*place)), **found = NULL;
	bool kept;

	pthread_mutex_lock(&check_lock);
	if (place) {
		*place = (struct place){ address, text };
		found = tsearch(place, &places, compare_places);
	}
	kept = found && *found == place;
	pthread_mutex_unlock(&check_lock);
	if (kept)
		return;
	free(place);
	free(text);
}

static const char *text_of(const void *address)
{
	char *text = NULL;
	size_t length;
	FILE *out = recall(address) ? NULL : open_memstream(&text, &length);

	if (out) {
		/* A frame holds the address after its call. */
		lines_visit((uintptr_t)address - 1, print_symbol, out);
		if (fclose(out))
			free(text);
		else
			remember(address, text);
	}
	return recall(address) ?: "";
}

void stack_print(FILE *out, const struct check_stack *stack, const char *separator)
{
	int shown = 0;

	for (int i = 0; i < CHECK_STACK_DEPTH && stack->frames[i]; i++) {
		const char *line = text_of(stack->frames[i]);

		for (; *line; line = strchr(line, '\n') + 1) {
			fprintf(out, "%s%.*s", shown ? separator : "", (int)strcspn(line, "\n"),
				line);
			if (++shown == LINES_SHOWN_MAX || !strncmp(line, "main ", strlen("main ")))
				return;
		}
	}
	if (!shown)
		fputs(lines_are_loaded() ? "by the library" :
					   "unknown, as libdw.so.1 is not installed",
		      out);
}
