/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Writes out the source text that a binary carries, for the tools that can only show files. */
#ifndef SVMDEV_CORE_DEBUG_SOURCES_H
#define SVMDEV_CORE_DEBUG_SOURCES_H

#include <limits.h>
#include <string.h>

#include "binary/binary.h"

/* Whether @path starts with the placeholder folder of source that came as a string. */
static inline bool sources_are_in(const char *path)
{
	return !strncmp(path, BINARY_FOLDER_PREFIX, strlen(BINARY_FOLDER_PREFIX));
}

/* Writes @source to its own folder under @root, and names that in @folder. */
bool sources_write(const struct binary_source *source, const char *root, char folder[PATH_MAX]);

/*
 * Writes all of the binary's sources to the user's cache. Returns a copy of its symbols that names
 * those files, for the caller to free, or NULL if the binary's own will do.
 */
void *sources_for_debugger(const struct binary *binary);

#endif
