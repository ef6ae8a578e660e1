/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* From source text to portable IR, with clang. */
#ifndef SVMDEV_COMPILER_FRONT_H
#define SVMDEV_COMPILER_FRONT_H

#include "options.h"
#include "target/target.h"

/* A virtual folder, which exists only for clang and holds nothing but <svmdev/...>. */
#define KERNEL_HEADERS "/svmdev-kernel-headers"

/* A header of clCompileProgram(). */
struct embedded_header {
	const char *name;
	const char *path;
};

DECLARE_LIST(header_list, struct embedded_header);

struct source {
	const char *path;
	struct binary_bytes text;
	struct header_list headers;
	const struct options *options;
	const struct target *target;
};

/* The name by which the compiler knows the source. */
const char *front_source_name(const struct source *source);

/* Returns a unit of portable IR, and sets the dependencies of @binary. */
LLVMModuleRef front_compile(const struct source *source, struct binary *binary);

#endif
