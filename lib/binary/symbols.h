/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A program's symbol file: the ELF shared object through which gdb, perf and valgrind know its
 * code. A binary holds only the head of the file, which has the symbols and any DWARF. From the
 * next page on, the file has the loaded text, and then a page that stands for the variables.
 */
#ifndef SVMDEV_BINARY_SYMBOLS_H
#define SVMDEV_BINARY_SYMBOLS_H

#include "binary.h"

/* The text's address in the file. It is not 0, as tools take code at 0 to have been discarded. */
#define SYMBOLS_BASE (1UL << 20)

struct symbols_layout {
	size_t text_offset;
	size_t size;
	bool has_lines;
};

bool symbols_are_valid(struct binary_bytes symbols);

/* @symbols and @code come from binary_parse(), which has checked them. */
struct symbols_layout symbols_layout(struct binary_bytes symbols, struct binary_bytes code);

/* Writes the head to @file, with the addresses of code that starts at @base. */
void symbols_write_head(struct binary_bytes symbols, void *file, uintptr_t base);

#endif
