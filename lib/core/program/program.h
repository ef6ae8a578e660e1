/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A program starts as source, SPIR-V or saved binaries, and has a struct build for each of its
 * devices. Building gives that a binary, from the cache or from a run of svmdev-cc, and loads it on
 * the device. Kernels (kernel.h) are then made from the program. While it has any it cannot be
 * built again. A launch holds the binary, and not the program.
 *
 * Each program has a lock for its builds. That is not held while the compiler runs,
 * and never together with the context's lock.
 */
#ifndef SVMDEV_CORE_PROGRAM_H
#define SVMDEV_CORE_PROGRAM_H

#include "core/context.h"

#define PROGRAM_SOURCE_MAX (256U << 20)

/* The bytes of a binary, their parsed view, and their place on the device. */
struct owned_binary {
	struct resource resource;
	struct member *member;
	void *bytes;
	size_t size;
	struct binary *parsed;
	struct device_program *loaded; /* for an executable that is ready to run */
	void *debugger_symbols; /* see sources_for_debugger() */

	/* See debug/coverage.c. */
	LIST_ENTRY(owned_binary) counting;
	bool is_counting;
	char *build_folder; /* where relative paths in its source start */
};

/* What a program has for one device. */
struct build {
	struct member *member;
	bool is_inherited; /* a sub-device's, which was last built along with its parent's */
	cl_build_status status;
	char *options; /* NULL before the first build, as is @log */
	char *log;
	struct owned_binary *binary; /* NULL if there is none */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared. */
#define for_each_build(each, program)                  \
	for (__auto_type each = &(program)->builds[0]; \
	     each < (program)->builds + (program)->build_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct program {
	struct object object;
	struct context *context;
	char *source; /* terminated text, or specialized SPIR-V, or NULL if it came from neither */
	size_t source_size;
	void *il; /* the SPIR-V as it was given, or NULL */
	bool linked; /* it came from a link */
	uint64_t members; /* the set of members that it has builds for */
	/* The builds for the devices that were named come first. The rest are for sub-devices. */
	unsigned int listed_count;
	unsigned int build_count;

	/* Guards all below. While the program has a kernel, they do not change. */
	pthread_mutex_t lock;
	unsigned int kernel_count;
	unsigned int link_count; /* links that are reading its binaries */
	struct build builds[];
};

struct program_header {
	const char *name;
	struct program *program;
};

/* Takes @bytes and @parsed, even if it fails. */
struct owned_binary *owned_binary_create(struct member *member, void *bytes, size_t size,
					 struct binary *parsed);

/* Makes one from a copy of @bytes, or refuses them. */
cl_int owned_binary_read(struct member *member, const void *bytes, size_t size,
			 struct owned_binary **binary);

/* It lasts until its launches have ended. NULL is allowed. */
void owned_binary_release(struct owned_binary *binary);

/*
 * Returns a program with neither source nor binary, or NULL. It has a build for each of the @count
 * distinct @members, in order, and then for their sub-devices. NULL means all of the context's.
 */
struct program *program_create(struct context *context, struct member *const *members,
			       unsigned int count);

/* Returns the build for the nearest of @member's parent devices that is in the set, or NULL. */
struct build *program_parent_build(struct program *program, const struct member *member,
				   uint64_t set);

/* Returns NULL if @member is none of the program's devices. */
struct build *program_build_for(struct program *program, const struct member *member);

/* Joins the strings, as clCreateProgramWithSource() does. */
cl_int program_create_source(struct context *context, unsigned int count,
			     const char *const *strings, const size_t *lengths,
			     struct program **program);

/*
 * These act on a set of the program's @members, and return the errors of the OpenCL calls of the
 * same names. @options may be NULL.
 */
cl_int program_build(struct program *program, uint64_t members, const char *options);
cl_int program_compile(struct program *program, uint64_t members, const char *options,
		       unsigned int header_count, const struct program_header *headers);

/* Whether the source would compile with @options. The program does not change. */
bool program_would_compile(const struct program *program, const char *options);

/* Links the @inputs into a new program from program_create(). */
cl_int program_link(struct program *program, const char *options, unsigned int input_count,
		    struct program *const *inputs);

/* Hold the program's lock for the rest. */
static inline bool build_is_executable(const struct build *build)
{
	return build->status == CL_BUILD_SUCCESS && build->binary->loaded;
}

/* Returns the binary of the first device that the program is built for, or NULL. */
const struct binary *program_executable(const struct program *program);

bool program_is_being_built(const struct program *program);

#endif
