// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Where in the program something happened. binutils turns addresses into lines. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/checker.h"
#include "core/compile.h"
#include "device/spawn.h"

#define ADDR2LINE "/usr/bin/addr2line"

#define OWN_FRAMES_MAX	12
#define LINES_SHOWN_MAX 4

/* The linker defines these, around the library's own code. */
extern const char own_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char own_end[] __asm__("__etext") __attribute__((visibility("hidden")));

struct place {
	const void *address;
	char *text; /* a line for each function there, with those that were inlined first */
};

static void *places;

void check_capture(struct check_stack *stack)
{
	void *frames[OWN_FRAMES_MAX + CHECK_STACK_DEPTH];
	int count = backtrace(frames, ARRAY_SIZE(frames)), kept = 0;

	*stack = (struct check_stack){};
	for (int i = 0; i < count && kept < CHECK_STACK_DEPTH; i++) {
		if ((const char *)frames[i] < own_start || (const char *)frames[i] >= own_end)
			stack->frames[kept++] = frames[i];
	}
}

/* Returns a line with a function and one with its source, for each function, or NULL. */
static char *run_addr2line(const char *path, uintptr_t offset)
{
	int output = memfd_create("addr2line", MFD_CLOEXEC), idle = memfd_create("", MFD_CLOEXEC);
	char address[sizeof("0x") + 16], *answer = NULL;
	char *const argv[] = { ADDR2LINE, "-Cfie", (char *)path, address, NULL };
	struct process process = { argv, (char *[]){ NULL }, (int[]){ idle, output, idle }, 3 };
	size_t size;

	snprintf(address, sizeof(address), "%#lx", offset);
	if (output >= 0 && idle >= 0 && !process_start(&process) && !process_wait(&process))
		answer = read_whole(output, &size);
	close(output);
	close(idle);
	return answer;
}

static void print_functions(FILE *out, const char *path, uintptr_t offset)
{
	char *answer = run_addr2line(path, offset), *rest = answer;

	do {
		const char *function = strsep(&rest, "\n");
		char *source = strsep(&rest, "\n");

		if (source && *function != '?')
			fprintf(out, "%s ", function);
		if (source && strstr(source, " (discriminator"))
			*strstr(source, " (discriminator") = '\0';
		if (source && !strchr(source, '?') && strchr(source, ':'))
			fprintf(out, "at %s\n", source);
		else
			fprintf(out, "at %s+%#lx\n", path, offset);
	} while (rest && *rest);
	free(answer);
}

/* These only pass the program's calls on. */
static bool is_plumbing(const char *path)
{
	static const char *const names[] = { "libOpenCL.", "libc.",    "libsycl.",
					     "libur_",	   "libasan.", "libtsan." };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strncmp(basename(path), names[i], strlen(names[i])))
			return true;
	}
	return false;
}

static char *describe(const void *address)
{
	struct link_map *module;
	char *text = NULL, *path;
	size_t length;
	Dl_info info;
	FILE *out;

	if (!dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) ||
	    is_plumbing(module->l_name))
		return NULL;
	path = realpath(*module->l_name ? module->l_name : "/proc/self/exe", NULL);
	out = path ? open_memstream(&text, &length) : NULL;
	if (out) {
		print_functions(out, path, (uintptr_t)address - 1 - module->l_addr);
		fclose(out);
	}
	free(path);
	return text;
}

static int compare_places(const void *a, const void *b)
{
	uintptr_t left = (uintptr_t)((const struct place *)a)->address;
	uintptr_t right = (uintptr_t)((const struct place *)b)->address;

	return (left > right) - (left < right);
}

/* A mistake in a loop is reported many times, so each answer is kept. */
static const char *text_at(const void *address)
{
	struct place key = { address }, *place, **found;

	pthread_mutex_lock(&check_lock);
	found = tfind(&key, &places, compare_places);
	place = found ? *found : NULL;
	pthread_mutex_unlock(&check_lock);
	if (place)
		return place->text;
	place = malloc(sizeof(*place));
	if (!place)
		return NULL;
	*place = (struct place){ address, describe(address) };
	pthread_mutex_lock(&check_lock);
	found = tsearch(place, &places, compare_places);
	key.text = found ? (*found)->text : NULL;
	if (!found || *found != place) {
		free(place->text);
		free(place);
	}
	pthread_mutex_unlock(&check_lock);
	return key.text;
}

void stack_print(FILE *out, const struct check_stack *stack, const char *separator)
{
	int shown = 0;

	for (int i = 0; i < CHECK_STACK_DEPTH && stack->frames[i]; i++) {
		const char *line = text_at(stack->frames[i]) ?: "";

		for (; *line; line = strchr(line, '\n') + 1) {
			fprintf(out, "%s%.*s", shown ? separator : "", (int)strcspn(line, "\n"),
				line);
			if (++shown == LINES_SHOWN_MAX || !strncmp(line, "main ", strlen("main ")))
				return;
		}
	}
	if (!shown)
		fputs("by the library", out);
}
