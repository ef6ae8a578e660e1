/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The file that SVMDEV_TRACE names. It is a JSON array, and is valid after every append. */
#ifndef SVMDEV_CORE_TRACE_FILE_H
#define SVMDEV_CORE_TRACE_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Set before there is any context, and never cleared. */
extern bool tracing;

/* Empties the file, unless a running process traces to it. Returns 0 or an errno. */
int trace_file_open(const char *path);

/* Adds @text, which is one or more values with a comma before each. */
void trace_file_append(const char *text, size_t length);

/* Writes any bytes as a JSON string. */
void trace_put_string(FILE *record, const char *text);

#endif
