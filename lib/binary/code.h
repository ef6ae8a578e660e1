/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Puts a binary's machine code in memory. It allocates nothing and makes no system call. */
#ifndef SVMDEV_BINARY_CODE_H
#define SVMDEV_BINARY_CODE_H

#include "binary.h"

/* Loaded code is text (with constants) and then data. Both sizes are whole pages. */
struct code_layout {
	size_t text_size;
	size_t data_size;
	bool has_constructor;
	uint32_t constructor; /* the offset of an abi_entry to run once, as one work-item */
};

/* Whether @code is whole, and loads within its own layout. */
bool code_is_valid(struct binary_bytes code);

/* @code comes from binary_parse(), which has checked it. */
struct code_layout code_layout(struct binary_bytes code);

/* Each fills its own part of the zeroed, writable memory at @base, and relocates it. */
void code_load_text(struct binary_bytes code, void *base);
void code_load_data(struct binary_bytes code, void *base);

#endif
