/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What checked code, the engine and the library share. Checked code follows each pointer back to
 * the object that it came from, and tests every access against that. What fails the test goes to
 * the engine, which has the last word.
 */
#ifndef SVMDEV_IMAGE_CHECK_H
#define SVMDEV_IMAGE_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts a line of the build log that the library passes on as a warning. */
#define CHECK_LOG_MARK "off-specification: "

enum check_access_kind {
	CHECK_READ,
	CHECK_WRITE,
	CHECK_HOST_ATOMIC, /* made beside the read or write of an atomic that the host can see */
	CHECK_ACCESS_KINDS,
};

enum check_object_kind {
	CHECK_OBJECT_STRAY, /* it has no bounds, so each access is judged by its address */
	CHECK_OBJECT_MEMORY, /* an allocation or a buffer */
	CHECK_OBJECT_LOCAL, /* its start is an offset into local memory */
	CHECK_OBJECT_ALL_LOCAL,
	CHECK_OBJECT_PRIVATE, /* it has no start */
	CHECK_OBJECT_VARIABLE,
};

#define CHECK_UNLIMITED (1ULL << 62)

/* All fields are 8 bytes wide, as the compiler makes constants of this. */
struct check_object {
	uint64_t start;
	uint64_t size;
	uint64_t allowed[CHECK_ACCESS_KINDS]; /* bytes from the start that need no closer look */
	int64_t shift; /* the device's view of the memory lies this far from the host's */
	uint64_t kind;
	uint64_t read_only;
	const char *name; /* of a variable, or NULL */
};

/* Nothing is ever mapped below this. */
#define CHECK_NULL_SIZE	   4096UL
#define CHECK_ADDRESS_BITS 47
#define CHECK_HOST_SIZE	   ((1UL << CHECK_ADDRESS_BITS) - CHECK_NULL_SIZE)

/* With system SVM, what a plain host pointer may reach. */
static const struct check_object check_host_object = {
	.start = CHECK_NULL_SIZE,
	.allowed = { CHECK_HOST_SIZE, CHECK_HOST_SIZE, CHECK_UNLIMITED },
};

/* The operand of ABI_SERVICE_CHECK_ACCESS. */
struct check_access {
	const struct check_object *object; /* NULL for what the compiler made itself */
	uint64_t offset; /* from the object's start */
	uint64_t size;
	uint64_t kind;
	const char *where; /* a line for the access, and one for each call that led to it */
	uint64_t global_x;
	uint64_t local_y;
	uint64_t local_z;
};

/* A range that the host has mapped. */
struct check_mapping {
	struct check_mapping *next;
	uint64_t start;
	uint64_t size;
	bool writable;
};

#define CHECK_LIVE UINT64_MAX

/* An allocation, or a buffer's own memory. The record outlives it. */
struct check_region {
	struct check_object object;
	uint64_t owner; /* the number of its context */
	uint64_t named_by; /* the ticket of the last launch that was given it */
	uint64_t usable_until; /* the last ticket that may use it, or CHECK_LIVE */
	uint32_t class; /* one bit, for check_launch.reach */
	bool fine_grained;
	struct check_mapping *mappings;
};

#define CHECK_SLAB_BITS 24

/* Slots of one size, each with room to spare around its region. A slab is never unmapped. */
struct check_slab {
	uint64_t start;
	unsigned int slot_bits;
	struct check_object stray; /* with the shift of all its regions */
	struct check_region *regions[];
};

/* @directory has an entry for each 1 << CHECK_SLAB_BITS addresses. */
static inline struct check_slab *check_slab_at(struct check_slab *const *directory,
					       uint64_t address)
{
	if (address >> CHECK_ADDRESS_BITS)
		return NULL;
	return __atomic_load_n(&directory[address >> CHECK_SLAB_BITS], __ATOMIC_ACQUIRE);
}

/* Returns the region in whose slot @address lies, or NULL. @slab may be NULL. */
static inline struct check_region *check_region_in(const struct check_slab *slab, uint64_t address)
{
	if (!slab)
		return NULL;
	return __atomic_load_n(&slab->regions[(address - slab->start) >> slab->slot_bits],
			       __ATOMIC_ACQUIRE);
}

static inline bool check_fits(uint64_t offset, uint64_t size, uint64_t room)
{
	return size <= room && offset <= room - size;
}

enum check_verdict {
	CHECK_ALLOWED,
	CHECK_OUT_OF_BOUNDS,
	CHECK_NULL,
	CHECK_WILD,
	CHECK_FREED,
	CHECK_FOREIGN,
	CHECK_UNDECLARED,
	CHECK_HOST_POINTER,
	CHECK_STILL_MAPPED,
	CHECK_READ_ONLY,
	CHECK_NO_ATOMICS,
};

/* The first bad access of the first group that made one. It points to nothing of the device's. */
struct check_fault {
	enum check_verdict verdict;
	enum check_access_kind kind;
	uint64_t group; /* its linear id */
	uint64_t global_id[3];
	uint64_t address;
	uint64_t size;
	struct check_object object;
	int argument; /* that the pointer came from, or -1 */
	struct check_region *region;
	const struct check_mapping *mapping;
	char name[128];
	char where[1024];
};

struct check_range {
	uint64_t start;
	uint64_t size;
};

/* It lies in the client's memory. The library changes no mapping while a launch has one. */
struct check_launch {
	struct check_slab *const *directory;
	const struct check_object *arguments;
	const struct check_range *registered; /* host memory that it may use, by address */
	size_t argument_count;
	size_t registered_count;
	uint64_t owner;
	uint64_t ticket;
	uint64_t local_size;
	uint32_t reach; /* the classes of regions that it need not be given */
	bool system; /* it may use any host memory */

	uint32_t lock; /* for the fault */
	struct check_fault fault;
};

static inline bool check_is_given(const struct check_launch *launch,
				  const struct check_region *region)
{
	return region->named_by == launch->ticket || region->class & launch->reach;
}

/* Whether the region's object is all that the launch's accesses need be tested against. */
static inline bool check_is_plain(const struct check_launch *launch,
				  const struct check_region *region)
{
	return region->owner == launch->owner && region->usable_until >= launch->ticket &&
	       !region->mappings && check_is_given(launch, region);
}

#endif
