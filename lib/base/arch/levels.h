/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The instruction sets that svmdev-cc has for this kind of processor. */
#ifndef SVMDEV_BASE_ARCH_LEVELS_H
#define SVMDEV_BASE_ARCH_LEVELS_H

#include <stdbool.h>

struct cpu_level {
	const char *target;
	unsigned int vector_bytes;
	bool present;
};

/* CPU_LEVELS initialises an array of struct cpu_level, from the newest to the oldest. */
/* clang-format off */
#ifdef __x86_64__

#define CPU_LEVEL_OLDEST "x86-64-v2"
#define CPU_LEVEL_NAMES	 "x86-64-v2, x86-64-v3 or x86-64-v4"
#define CPU_LEVELS {							\
	{ "x86-64-v4", 64, __builtin_cpu_supports("x86-64-v4") },	\
	{ "x86-64-v3", 32, __builtin_cpu_supports("x86-64-v3") },	\
	{ "x86-64-v2", 16, __builtin_cpu_supports("x86-64-v2") },	\
}

#else /* arm64 */

#define CPU_LEVEL_OLDEST "armv8-a"
#define CPU_LEVEL_NAMES	 "armv8-a"
#define CPU_LEVELS	 { { "armv8-a", 16, true } }

#endif
/* clang-format on */

#endif
