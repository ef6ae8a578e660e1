// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <ctype.h>
#include <string.h>

#include "options.h"

static const char *const clang_flags[] = {
	"-Werror",
	"-cl-fast-relaxed-math",
	"-cl-finite-math-only",
	"-cl-mad-enable",
	"-cl-no-signed-zeros",
	"-cl-single-precision-constant",
	"-cl-uniform-work-group-size",
	"-cl-unsafe-math-optimizations",
	"-w",
};

/*
 * These are ignored. Each allows an optimization that we never make, or asks for what we always do.
 */
static const char *const ignored_flags[] = {
	"-cl-fp32-correctly-rounded-divide-sqrt",
	"-cl-kernel-arg-info",
	"-cl-no-signed-zeroes",
	"-cl-no-subgroup-ifp",
	"-cl-strict-aliasing",
	"-enable-link-options",
};

static const struct {
	const char *given;
	const char *used;
} standards[] = {
	{ "CL1.0", "CL1.0" },	    { "CL1.1", "CL1.1" },	  { "CL1.2", "CL1.2" },
	{ "CL2.0", "CL2.0" },	    { "CL2.1", "CL2.0" },	  { "CL2.2", "CL2.0" },
	{ "CL3.0", "CL3.0" },	    { "CL3.1", "CL3.1" },	  { "CLC++", "CLC++1.0" },
	{ "CLC++1.0", "CLC++1.0" }, { "CLC++2021", "CLC++2021" },
};

/* A single quote is text within a word, so that -DLETTER='a' defines a character. */
static bool opens_quote(char c, const char *word)
{
	return c == '"' || (c == '\'' && (!*word || !strcmp(word, "-I")));
}

static struct string_list split_words(const char *text)
{
	char *end = allocate(strlen(text) + 1, 1);
	struct string_list words = {};

	while (*text) {
		char *word = end;
		char quote = 0;

		if (isspace((unsigned char)*text)) {
			text++;
			continue;
		}
		for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
			if (*text == '\\' && text[1] && strchr("\"' ", text[1]))
				*end++ = *++text;
			else if (*text == quote)
				quote = 0;
			else if (!quote && opens_quote(*text, word))
				quote = *text;
			else
				*end++ = *text;
		}
		if (quote)
			fail(STATUS_INVALID_OPTIONS, "the options have a quote that is not closed");
		end++;
		list_add(&words, word);
	}
	return words;
}

static bool is_among(const char *word, const char *const *flags, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!strcmp(word, flags[i]))
			return true;
	return false;
}

static const char *standard_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(standards); i++)
		if (!strcasecmp(name, standards[i].given))
			return standards[i].used;
	fail(STATUS_INVALID_OPTIONS, "-cl-std=%s names no version of the language", name);
}

static void parse_flag(struct options *options, const char *word)
{
	options->strict |= !strcmp(word, "-Werror");
	if (!strcasecmp(word, "-cl-std=CL2.1") || !strcasecmp(word, "-cl-std=CL2.2"))
		options->later_standard = strchr(word, '=') + 1;
	if (starts_with(word, "-cl-std="))
		options->standard = standard_named(strchr(word, '=') + 1);
	else if (!strcmp(word, "-cl-opt-disable"))
		options->unoptimized = true;
	else if (!strcmp(word, "-g"))
		options->debug = true;
	else if (!strcmp(word, "-Rvectorize"))
		options->reports_vectorizer = true;
	else if (!strcmp(word, "-cl-denorms-are-zero"))
		options->flush_denormals = true;
	else if (!strcmp(word, "-create-library"))
		options->create_library = true;
	else if (is_among(word, clang_flags, ARRAY_SIZE(clang_flags)))
		list_add(&options->clang_args, word);
	else if (!is_among(word, ignored_flags, ARRAY_SIZE(ignored_flags)))
		fail(STATUS_INVALID_OPTIONS, "unknown option '%s'", word);
}

struct options options_parse(const char *text)
{
	struct options options = { .standard = "CL1.2" };
	struct string_list words = split_words(text);

	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		const char *value;

		if (word[0] != '-' || !word[1] || !strchr("DIU", word[1])) {
			parse_flag(&options, word);
			continue;
		}
		value = word + 2;
		if (!*value && i + 1 < words.count)
			value = words.items[++i];
		if (!*value)
			fail(STATUS_INVALID_OPTIONS, "option '%s' needs a value", word);
		list_add(&options.clang_args, text_of("-%c%s", word[1], value));
	}
	return options;
}
