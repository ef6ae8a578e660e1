/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A buffer for one statement of output. Text beyond its limit is dropped, which sets @cut. */
#ifndef SVMDEV_FORMAT_TEXT_H
#define SVMDEV_FORMAT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TEXT_LIMIT_MAX 8192

struct text {
	char *data; /* has room for @limit bytes and a terminator */
	size_t length;
	size_t limit;
	bool cut;
	/* Turns the address of a kernel's string into a pointer. NULL if the two are the same. */
	const char *(*translate)(uint64_t address);
};

static inline const char *text_string_at(const struct text *text, uint64_t address)
{
	return text->translate ? text->translate(address) : (const char *)address;
}

void text_add(struct text *text, const char *bytes, size_t length);
void text_format(struct text *text, const char *format, ...);

/* Returns the length without a last UTF-8 character that the limit has cut in two. */
size_t text_whole_length(const struct text *text);

/*
 * Returns the fewest significant digits from which @value reads back unchanged. That is at least 6
 * for a float, and 15 for a double.
 */
int text_exact_digits(double value, bool single);

#endif
