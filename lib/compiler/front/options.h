/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* OpenCL's build, compile and link options. */
#ifndef SVMDEV_COMPILER_FRONT_OPTIONS_H
#define SVMDEV_COMPILER_FRONT_OPTIONS_H

#include "support/util.h"

struct options {
	const char *standard; /* as clang names it */
	const char *later_standard; /* as it was given, if it names no version of the language */
	struct string_list clang_args;
	bool strict; /* warnings are errors */
	bool unoptimized;
	bool debug;
	bool reports_vectorizer;
	bool flush_denormals;
	bool create_library;
};

struct options options_parse(const char *text);

#endif
