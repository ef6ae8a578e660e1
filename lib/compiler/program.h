/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Compiles the linked portable IR of a program for one target. Documentation/internals/compiler.md
 * has a map of the passes, in order, with the file of each.
 */
#ifndef SVMDEV_COMPILER_PROGRAM_H
#define SVMDEV_COMPILER_PROGRAM_H

#include "target/target.h"
#include "debug/coverage.h"
#include "resolve/unsupported.h"
#include "support/kernel.h"

struct program {
	struct kernel_list kernels; /* the last is the constructor, if there is one */
	struct kernel_info_list unsupported; /* the kernels that cannot run on this device */
	struct counter_list counters; /* for coverage */
	bool has_constructor;
	bool optimize;
};

/* Sets the target, code, kernels and size of variables in @binary. It consumes ir.module. */
void program_build(struct binary *binary, const struct target *target);

#endif
