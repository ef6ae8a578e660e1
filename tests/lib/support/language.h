/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* For tests of the kernel language. Their kernel "k" checks itself, with CHECK(condition). */
#ifndef SVMDEV_TESTS_LANGUAGE_H
#define SVMDEV_TESTS_LANGUAGE_H

#include "support/opencl.h"
#include "support/spirv.h"

/* For what the language leaves undefined, and only our own compiler defines. */
#define SKIP_IF_OPTIMIZED_SPIRV(reason)                                \
	do {                                                           \
		if (spirv_level() && strcmp(spirv_level(), "-O0"))     \
			SKIP(return, "on the way to SPIR-V, " reason); \
	} while (0)

struct language_range {
	size_t global[3]; /* dimensions of size 0 are left out */
	size_t local[3];
	size_t offset[3];
};

/*
 * Builds @source with and without optimization, and runs it on zeroed data. It starts its kernel
 * with KERNEL, which has the arguments "global int *data" and "local int *shared", of 4096 ints.
 * Returns 0, or a line whose check failed, or -1 if a work-item made no check.
 */
int language_check(struct opencl *cl, const char *source, const char *options,
		   const struct language_range *range);

/* Returns the log of a build that must fail. */
const char *language_refusal(struct opencl *cl, const char *source, const char *options);

#endif
