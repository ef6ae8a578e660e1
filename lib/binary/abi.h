/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How code for a CPU is called, and how it calls back. */
#ifndef SVMDEV_BINARY_ABI_H
#define SVMDEV_BINARY_ABI_H

#include <stdint.h>

/*
 * A binary whose code has another version is compiled again from its IR. So raise this also when a
 * bug in the compiler may have left wrong code in saved binaries.
 */
#define ABI_VERSION 2

#define ABI_GROUP_SIZE_MAX   1024
#define ABI_ARGS_SIZE_MAX    4096
#define ABI_ARGS_BLOCK_MAX   (4 * ABI_ARGS_SIZE_MAX) /* the limit counts an image as a handle */
#define ABI_LOCAL_SIZE_MAX   (256 << 10)
#define ABI_PRIVATE_SIZE_MAX (1 << 20) /* of one work-item */
#define ABI_SCRATCH_SIZE_MAX (64 << 20) /* of one group */
#define ABI_STACK_SIZE	     (32 << 20)

/* The library may give a kernel with BINARY_KERNEL_UNGROUPED groups of up to this size. */
#define ABI_UNGROUPED_SIZE_MAX (1 << 16)

/* Groups whose rows are no longer than this run their loops as scalar code. */
#define ABI_SCALAR_ROW_MAX 2

/* The alignment of local memory, of each local argument and of scratch: that of a long16. */
#define ABI_ALIGN 128

enum abi_service {
	/*
	 * @a is the format. @b points to an abi_type for each argument, and then to 0. @c points to
	 * the values, each at the next multiple of 8 bytes. Returns 0, or -1 as printf does.
	 */
	ABI_SERVICE_PRINTF = 1,
	/* An indirect call has no callee. It fails the launch, and does not return. */
	ABI_SERVICE_BAD_CALL = 2,
	/* Returns the struct check_object for a pointer whose origin is unknown, which is @a. */
	ABI_SERVICE_CHECK_LOOKUP = 3,
	/* @a points to a struct check_access. If that is bad, it fails the launch as above. */
	ABI_SERVICE_CHECK_ACCESS = 4,
	/* An assertion has failed. It fails the launch, and the library then aborts the program. */
	ABI_SERVICE_ASSERT = 5,
	/* 16 and above belong to the kernel headers, which call __svmdev_service(). */
	ABI_SERVICE_STREAM = 16,
};

/* A value's type, in 16 bits. A three-element vector holds three elements, without padding. */
enum abi_kind {
	ABI_KIND_INTEGER = 1,
	ABI_KIND_FLOAT,
	ABI_KIND_POINTER,
};

#define ABI_TYPE(kind, element_size, count) ((kind) << 12 | (element_size) << 8 | (count))
#define ABI_TYPE_KIND(type)		    ((type) >> 12)
#define ABI_TYPE_ELEMENT_SIZE(type)	    ((type) >> 8 & 0xf)
#define ABI_TYPE_COUNT(type)		    ((type) & 0xff)

struct monitor_lanes;
struct monitor_site;

#define ABI_LANES_MAX 64

/* In abi_position.stride. */
#define ABI_STRIDE_NONE INT64_MIN

/* Code that was built with -g keeps this up to date, for the report of a fault or a time-out. */
struct abi_position {
	uint64_t first_item; /* a linear local id */
	uint64_t item_count; /* how many work-items run at once, or 0 if the code does not say */

	/* The latest access to global memory that several work-items made at once. */
	uint64_t mask;
	uint64_t size;
	int64_t stride; /* between lanes; unless it is NONE, only addresses[0] is set */
	uint64_t addresses[ABI_LANES_MAX];
};

/* One work-group. Unused dimensions have sizes of 1, and ids and offsets of 0. */
struct abi_group {
	uint64_t group_id[3];
	uint64_t local_size[3]; /* the last group of a non-uniform range is smaller */
	uint64_t enqueued_local_size[3];
	uint64_t num_groups[3];
	uint64_t global_size[3];
	uint64_t global_offset[3];
	uint64_t work_dim;
	void *local_memory; /* the kernel's own variables, then the local arguments */
	void *scratch; /* holds the private values that are live across barriers */
	/* @item is the caller's linear local id. */
	int64_t (*service)(struct abi_group *group, uint32_t item, uint32_t service, uint64_t a,
			   uint64_t b, uint64_t c);
	const struct check_object *checked_arguments; /* for checked code: see check.h */
	/* For monitored code: see monitor.h. */
	uint64_t (*monitor)(struct abi_group *group, const struct monitor_site *site, uint64_t item,
			    uint64_t a, uint64_t b, uint64_t c);
	/* The same for the lanes in @mask, whose work-items are consecutive. */
	void (*monitor_lanes)(struct abi_group *group, const struct monitor_site *site,
			      uint64_t first_item, uint64_t mask, struct monitor_lanes *lanes);
	struct abi_position position;
	/*
	 * Some regions exist both as vector and as scalar code, with the same results. Bit n makes
	 * the nth of those run its alternative, and not the code that the compiler favours.
	 */
	uint64_t alternatives;
};

/*
 * Runs every work-item of one group, in FLOAT_MODE_DEFAULT. @args is aligned to 8 bytes only,
 * and holds each argument at its binary_arg.offset.
 */
typedef void abi_entry(const void *args, struct abi_group *group);

#endif
