/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* svmdev-cc compiles one program and exits, so it frees nothing and stops at the first error. */
#ifndef SVMDEV_COMPILER_SUPPORT_UTIL_H
#define SVMDEV_COMPILER_SUPPORT_UTIL_H

#include "base/util.h"
#include "binary/binary.h"
#include "binary/status.h"
#include "list.h"
#include "map.h"

/* Adds an error to the build log, and exits. */
_Noreturn void fail(enum compile_status status, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* These three end the build if memory runs out. allocate() zeroes what it returns. */
void *allocate(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

bool starts_with(const char *text, const char *prefix);

/* The contents are followed by a zero. On failure, data is NULL and errno is set. */
struct binary_bytes read_file(const char *path);

/* The path of @name in the folder that holds this program. */
char *support_path(const char *name);

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) / alignment * alignment;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

#endif
