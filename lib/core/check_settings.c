// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Parses SVMDEV_CHECK, which is a list of words with commas between them. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "core/check_settings.h"

#define SHADOW_WORD	   "shadow="
#define SHADOW_MIB_DEFAULT 4096
#define SHADOW_MIB_MAX	   65536

#define WORDS "1, fatal, all, a kind of report, - and a kind, or " SHADOW_WORD "1 to %d"

#define MONITOR_KINDS_MASK ((1U << MONITOR_KINDS) - 1)

/*
 * The names of the kinds of report. The monitor's kinds come first, and must be asked for. The rest
 * are on whenever the checker is.
 */
static const char *const kinds[] = {
	[MONITOR_DATA_RACE] = "data-race",
	[MONITOR_SAME_VALUE] = "same-value-race",
	[MONITOR_COMMAND_RACE] = "command-race",
	[MONITOR_DIVERGENCE] = "divergence",
	[MONITOR_UNWAITED_COPY] = "unwaited-copy",
	[MONITOR_UNINITIALIZED] = "uninitialized",
	[MONITOR_MISALIGNED] = "misaligned",
	[MONITOR_ARRAY_INDEX] = "array-index",
	[MONITOR_COORDINATE] = "image-coordinate",
	[MONITOR_DIVISION] = "division-by-zero",
	[MONITOR_WRITE_ONLY] = "write-only",
	[MONITOR_HOST_MEMORY] = "host-memory",
	[MONITOR_KINDS] = "out-of-bounds",
	"null-pointer",
	"wild-pointer",
	"use-after-free",
	"double-free",
	"foreign-free",
	"free-in-use",
	"leak",
	"undeclared-pointer",
	"foreign-pointer",
	"other-device",
	"host-pointer",
	"not-mapped",
	"still-mapped",
	"read-only",
	"no-atomics",
	"off-specification",
};

struct check_settings check_settings = { .shadow_limit = (uint64_t)SHADOW_MIB_DEFAULT << 20 };

static uint64_t left_out;

static bool is_word(const char *word, size_t length, const char *name)
{
	return length == strlen(name) && !memcmp(word, name, length);
}

/* Returns 0 for a word that names no kind. */
static uint64_t bit_of(const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (is_word(word, length, kinds[i]))
			return 1ULL << i;
	}
	return 0;
}

static bool read_limit(const char *number, const char *word_end)
{
	char *end;
	unsigned long mib = strtoul(number, &end, 10);

	check_settings.shadow_limit = (uint64_t)mib << 20;
	return isdigit((unsigned char)*number) && end == word_end && mib && mib <= SHADOW_MIB_MAX;
}

static bool read_word(const char *word, size_t length)
{
	if (is_word(word, length, "fatal"))
		check_settings.fatal = true;
	else if (is_word(word, length, "all"))
		check_settings.monitor_kinds |= MONITOR_KINDS_MASK & ~(1U << MONITOR_SAME_VALUE);
	else if (!strncmp(word, SHADOW_WORD, strlen(SHADOW_WORD)))
		return read_limit(word + strlen(SHADOW_WORD), word + length);
	else if (*word == '-' && bit_of(word + 1, length - 1))
		left_out |= bit_of(word + 1, length - 1);
	else if (bit_of(word, length))
		check_settings.monitor_kinds |= bit_of(word, length) & MONITOR_KINDS_MASK;
	else
		return is_word(word, length, "1");
	return true;
}

bool check_settings_read(const char *words, char *why, size_t why_size)
{
	if (!*words || !strcmp(words, "0"))
		return true;
	for (const char *word = words; word; word = *word ? word + 1 : NULL) {
		size_t length = strcspn(word, ",");

		if (!read_word(word, length)) {
			snprintf(why, why_size, "SVMDEV_CHECK has \"%.*s\", not " WORDS,
				 (int)MIN(length, 64), word, SHADOW_MIB_MAX);
			check_settings = (struct check_settings){};
			return false;
		}
		word += length;
	}
	check_settings.on = true;
	check_settings.monitor_kinds &= ~left_out;
	return true;
}

bool check_is_left_out(const char *kind)
{
	return left_out & bit_of(kind, strlen(kind));
}

const char *check_kind_name(enum monitor_kind kind)
{
	return kind == MONITOR_LIMIT ? "shadow-limit" : kinds[kind];
}
