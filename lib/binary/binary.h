/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A compiled program: what svmdev-cc writes, the cache keeps and clGetProgramInfo() returns. */
#ifndef SVMDEV_BINARY_H
#define SVMDEV_BINARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define BINARY_SIZE_MAX (1U << 30)

/* Follows the name of a target whose code checks its accesses. */
#define BINARY_TARGET_CHECKED	"+check"
#define BINARY_TARGET_MONITORED "+monitor"

/* Comes last in the name of a target whose code counts the lines that it runs. */
#define BINARY_TARGET_COVERED "+coverage"

enum binary_kind {
	BINARY_OBJECT = 1,
	BINARY_LIBRARY,
	BINARY_EXECUTABLE,
};

enum binary_arg_kind {
	BINARY_ARG_VALUE,
	BINARY_ARG_GLOBAL, /* 8 bytes: an address */
	BINARY_ARG_CONSTANT, /* 8 bytes: an address */
	BINARY_ARG_LOCAL, /* 8 bytes: an offset into abi_group.local_memory */
	BINARY_ARG_STREAM, /* 8 bytes: a struct svmdev_stream */
	BINARY_ARG_IMAGE, /* a struct image_descriptor: see image.h */
	BINARY_ARG_SAMPLER, /* 4 bytes of flags */
};

#define BINARY_ARG_CONST    (1 << 0)
#define BINARY_ARG_RESTRICT (1 << 1)
#define BINARY_ARG_VOLATILE (1 << 2)

/* An image has these qualifiers, and its shape above them. */
#define BINARY_ARG_READS	     (1 << 3)
#define BINARY_ARG_WRITES	     (1 << 4)
#define BINARY_ARG_SHAPE_SHIFT	     8
#define BINARY_ARG_SHAPE(qualifiers) ((qualifiers) >> BINARY_ARG_SHAPE_SHIFT & 0xff)

struct binary_arg {
	const char *name;
	const char *type_name;
	enum binary_arg_kind kind;
	uint32_t qualifiers;
	uint32_t offset;
	uint32_t size;
};

/* Whether its value starts with the address of global or constant memory. */
static inline bool binary_arg_has_address(const struct binary_arg *arg)
{
	return arg->kind == BINARY_ARG_GLOBAL || arg->kind == BINARY_ARG_CONSTANT ||
	       arg->kind == BINARY_ARG_IMAGE;
}

#define BINARY_KERNEL_UNIFORM	(1 << 0) /* the local size must divide the global size */
#define BINARY_KERNEL_BARRIERS	(1 << 1)
#define BINARY_KERNEL_UNGROUPED (1 << 2) /* its results do not depend on the local size */
#define BINARY_KERNEL_SHALLOW	(1 << 3) /* it has no recursion and no indirect call */
/* Ungrouped PTX that skips work-items past the end of a row. */
#define BINARY_KERNEL_GUARDED	       (1 << 4)
#define BINARY_KERNEL_OUTPUT	       (1 << 5) /* PTX that may write records */
#define BINARY_KERNEL_SIZED_SUB_GROUPS (1 << 6) /* it requires its sub_group_size */
/* It needs something that the target lacks, which its attributes name, and so has no code. */
#define BINARY_KERNEL_UNSUPPORTED (1 << 7)
/* Two bits give the dimension whose consecutive work-items share a vector. */
#define BINARY_KERNEL_LANE_DIMENSION_SHIFT 8
#define BINARY_KERNEL_TILED \
	(1 << 10) /* its accesses are scattered, and neighbouring rows share cache lines */
/* Three bits give the number of its parts that have an alternative: see abi_group. */
#define BINARY_KERNEL_ALTERNATIVES_SHIFT 11
#define BINARY_KERNEL_ALTERNATIVES_MAX	 7
#define BINARY_KERNEL_GLOBAL_ATOMICS	 (1 << 14) /* its groups may contend for cache lines */
#define BINARY_KERNEL_TILED_IN_DEPTH (1 << 15) /* the rows that share lines lie along dimension 2 */
/* It is ungrouped only as long as its groups are all of one size. */
#define BINARY_KERNEL_ONLY_EQUAL_GROUPS (1 << 16)

struct binary_kernel {
	const char *name;
	const char *attributes; /* as CL_KERNEL_ATTRIBUTES gives them */
	const struct binary_arg *args;
	uint32_t arg_count;
	uint32_t args_size;
	uint32_t flags;
	uint32_t required_size[3]; /* zeros if any will do */
	uint32_t group_size_max; /* the largest group whose private data fits in scratch memory */
	uint32_t local_size; /* bytes of its own local variables */
	uint32_t private_size; /* bytes for each work-item */
	uint32_t lanes; /* work-items that run at once */
	uint32_t sub_group_size;
	uint32_t entry; /* the offset of its abi_entry in the loaded code */
};

static inline unsigned int binary_lane_dimension(const struct binary_kernel *kernel)
{
	return (kernel->flags >> BINARY_KERNEL_LANE_DIMENSION_SHIFT & 3) % 3;
}

static inline unsigned int binary_alternatives(const struct binary_kernel *kernel)
{
	return kernel->flags >> BINARY_KERNEL_ALTERNATIVES_SHIFT & BINARY_KERNEL_ALTERNATIVES_MAX;
}

/*
 * A file that the build read, other than its inputs and the compiler's own. A relative path starts
 * at the current folder of whoever builds.
 */
struct binary_dependency {
	const char *path;
	bool absent; /* the compiler looked for this file or folder, and did not find it */
	uint8_t hash[16]; /* the canonical XXH3_128bits() of its contents */
};

enum binary_deviation_kind {
	BINARY_LATER_STANDARD = 1, /* the detail is the value of -cl-std */
	BINARY_FINE_GRAIN_ATTRIBUTE, /* the detail is FILE:LINE */
};

/* Something in the source or the options that works here, and is off the specification. */
struct binary_deviation {
	enum binary_deviation_kind kind;
	const char *detail;
};

struct binary_bytes {
	const void *data;
	size_t size;
};

/*
 * Source text that came from no file has a placeholder for its folder in the debugging information.
 * The placeholder has this prefix, then a hash of the text, and then padding that leaves room for
 * the name of a real folder.
 */
#define BINARY_FOLDER_PREFIX	"/svmdev-source:"
#define BINARY_FOLDER_HASH_SIZE 16
#define BINARY_FOLDER_SIZE	1024

struct binary_source {
	const char *folder;
	const char *name;
	const char *text;
};

enum binary_counter_kind {
	BINARY_COUNTS_FUNCTION = 1,
	BINARY_COUNTS_LINE, /* if a line has several counters, the highest is its count */
	BINARY_COUNTS_BRANCH,
};

/*
 * A use of a 64-bit counter among the program's variables. They are sorted by function, file, line
 * and kind.
 */
struct binary_counter {
	enum binary_counter_kind kind;
	const char *function;
	const char *folder;
	const char *file;
	uint32_t line;
	uint32_t decision; /* which of the line's conditional jumps a branch belongs to */
	uint32_t branch;
	uint32_t offset; /* in the loaded code */
};

/* Only an executable has kernels, a target and code. */
struct binary {
	enum binary_kind kind;
	struct binary_bytes ir; /* portable, and readable by every later release */
	const char *target; /* NULL if there is no code that this release can run */
	struct binary_bytes code; /* see code.h, or for PTX_TARGET its text and a zero */
	struct binary_bytes symbols; /* see symbols.h; it may be empty */
	const struct binary_source *sources; /* those that its debugging information names */
	uint32_t source_count;
	const struct binary_counter *counters;
	uint32_t counter_count;
	const struct binary_kernel *kernels;
	uint32_t kernel_count;
	uint64_t variables_size; /* bytes of program-scope variables in global memory */
	const struct binary_dependency *dependencies;
	uint32_t dependency_count;
	const struct binary_deviation *deviations;
	uint32_t deviation_count;
	bool unrepeatable; /* the same inputs may give another result, as with __TIME__ */
};

/*
 * Checks @size bytes at any alignment, and returns a view that points into them. On failure it
 * returns NULL and sets @why to a static text.
 */
struct binary *binary_parse(const void *bytes, size_t size, const char **why);
void binary_free(struct binary *binary);

/* Whether @bytes start as a binary does, which no source text can. */
bool binary_has_magic(const void *bytes, size_t size);

/* Returns 0, or -1 with errno set. */
int binary_write(const struct binary *binary, FILE *file);

#endif
