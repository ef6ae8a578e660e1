/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The last steps for a CPU: from the functions of single work-items to linked machine code. */
#ifndef SVMDEV_COMPILER_TARGET_CPU_CPU_H
#define SVMDEV_COMPILER_TARGET_CPU_CPU_H

#include "program.h"

/* Sets the code, symbols, counters and sources of @binary, and the kernels' entries. */
void cpu_build(struct binary *binary, const struct program *program, const struct target *target);

#endif
