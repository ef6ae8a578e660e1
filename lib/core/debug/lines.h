/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Turns addresses in the program and in its kernels into source lines, with elfutils' libdw. */
#ifndef SVMDEV_CORE_DEBUG_LINES_H
#define SVMDEV_CORE_DEBUG_LINES_H

#include <stdbool.h>
#include <stdint.h>

#include "binary/binary.h"

struct symbol {
	const char *module; /* the path of the program or the library */
	uintptr_t offset; /* in that */
	const char *function; /* or NULL */
	const char *source; /* or NULL */
	int line;
};

/* Loads libdw. It is done on demand, because it takes as long as the rest of start-up. */
void lines_load(void);
bool lines_are_loaded(void);

/*
 * Calls @visit for each function at @address, the innermost inlined one first. Without debugging
 * information there is one call. There is none for an address in the C library, in a runtime, or in
 * no file.
 */
void lines_visit(uintptr_t address, void (*visit)(const struct symbol *symbol, void *data),
		 void *data);

/* The same for the instruction at @offset in the code of @binary, which must have lines. */
void lines_visit_kernel(const struct binary *binary, uint64_t offset,
			void (*visit)(const struct symbol *symbol, void *data), void *data);

#endif
