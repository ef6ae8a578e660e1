/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A statement in the making, which is cut at its limit. */
#ifndef SVMDEV_ENGINE_TEXT_H
#define SVMDEV_ENGINE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

struct text {
	char *data; /* has room for @limit bytes and a terminator */
	size_t length;
	size_t limit;
	bool cut;
};

void text_add(struct text *text, const char *bytes, size_t length);
void text_format(struct text *text, const char *format, ...);

/* Its length, less a UTF-8 character that the cut has broken. */
size_t text_whole_length(const struct text *text);

/* The fewest significant digits, at least 6 or 15, from which @value reads back unchanged. */
int text_exact_digits(double value, bool single);

#endif
