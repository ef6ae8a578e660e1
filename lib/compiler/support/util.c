// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util.h"

void fail(enum compile_status status, const char *format, ...)
{
	va_list args;

	fputs(status == STATUS_INTERNAL_ERROR ? "internal error: " : "error: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(status);
}

static void *checked(void *memory)
{
	if (!memory)
		fail(STATUS_BUILD_ERROR, "the compiler ran out of memory");
	return memory;
}

void *allocate(size_t count, size_t size)
{
	return checked(calloc(larger(count, 1), larger(size, 1)));
}

void *reallocate(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count, size));
}

char *text_of(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return checked(length < 0 ? NULL : text);
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

struct binary_bytes read_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = 0, capacity = 0;
	char *data = NULL;
	ssize_t got;

	if (fd < 0)
		return (struct binary_bytes){};
	do {
		if (size == capacity) {
			capacity = larger(2 * capacity, 1 << 16);
			data = reallocate(data, capacity, 1);
		}
		got = read(fd, data + size, capacity - size);
		size += got > 0 ? got : 0;
		if (size > BINARY_SIZE_MAX)
			fail(STATUS_BUILD_ERROR, "%s is larger than 1 GiB", path);
	} while (got > 0);
	close(fd);
	if (got < 0) {
		free(data);
		return (struct binary_bytes){};
	}
	data[size] = '\0';
	return (struct binary_bytes){ data, size };
}

char *support_path(const char *name)
{
	char *self = realpath("/proc/self/exe", NULL);
	char *path;

	if (!self)
		fail(STATUS_BUILD_ERROR, "cannot find the compiler's folder: %s", strerror(errno));
	path = text_of("%s/%s", dirname(self), name);
	free(self);
	return path;
}
