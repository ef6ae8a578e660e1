/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What checked code, the engine and the library share. Checked code traces each pointer back to the
 * object that it came from, and tests every access against that object's bounds. An access that
 * fails the test goes to the engine, which decides whether it is really bad.
 */
#ifndef SVMDEV_BINARY_CHECK_H
#define SVMDEV_BINARY_CHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arch/address.h"
#include "base/bitmap.h"

/* In binary_kernel.flags: the kernel calls ABI_SERVICE_CHECK_LOOKUP for some pointer. */
#define CHECK_KERNEL_LOOKS_UP (1U << 31)

enum check_access_kind {
	CHECK_READ,
	CHECK_WRITE,
	CHECK_HOST_ATOMIC, /* an extra test for an atomic whose scope includes the host */
	CHECK_ACCESS_KINDS,
};

enum check_object_kind {
	CHECK_OBJECT_STRAY, /* no known origin: an access is judged by its address alone */
	CHECK_OBJECT_MEMORY, /* an allocation or a buffer */
	CHECK_OBJECT_LOCAL, /* its start is an offset into local memory */
	/* All of a group's local memory, for a local pointer whose variable is not known. */
	CHECK_OBJECT_ALL_LOCAL,
	CHECK_OBJECT_PRIVATE, /* it has no start */
	CHECK_OBJECT_VARIABLE,
};

#define CHECK_UNLIMITED (1ULL << 62)

/* All fields are 8 bytes wide, as the compiler makes constants of this. */
struct check_object {
	uint64_t start;
	uint64_t size;
	uint64_t allowed[CHECK_ACCESS_KINDS]; /* bytes from the start that pass the inline test */
	int64_t shift; /* the device's view of the memory lies this far from the host's */
	uint64_t kind;
	uint64_t read_only;
	uint64_t unwatched; /* MONITOR_UNWATCHED_* flags */
	const char *name; /* of a variable, or NULL */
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

/* The record of an allocation, or of a buffer's own memory. It remains after a free. */
struct check_region {
	struct check_object object;
	uint64_t owner; /* the number of its context */
	uint64_t given_to; /* a bit for the slot of each running launch that was given it */
	uint64_t usable_until; /* the ticket of the last command that may use it, or CHECK_LIVE */
	uint32_t class; /* one bit, for check_launch.reach */
	uint32_t barred_devices; /* a bit for the number of each that may not use it */
	bool fine_grained;
	bool host_may_write; /* the host can write it without the checker seeing that */
	struct check_mapping *mappings;
};

#define CHECK_SLAB_BITS 24

/* Slots of one size, each with room to spare around its region. A slab is never unmapped. */
struct check_slab {
	uint64_t start;
	unsigned int slot_bits;
	struct check_object stray; /* for a pointer into it that has no usable region */
	uint64_t *unwritten; /* a bit for each byte that nothing has written, or NULL */
	struct check_region *regions[];
};

/* @directory has an entry for each 1 << CHECK_SLAB_BITS addresses. */
static inline struct check_slab *check_slab_at(struct check_slab *const *directory,
					       uint64_t address)
{
	if (address >> ADDRESS_BITS)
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

/* The word of @slab's bitmap that has the bit of @address. */
static inline uint64_t *check_unwritten_at(const struct check_slab *slab, uint64_t address)
{
	return &slab->unwritten[(address - slab->start) / BITMAP_WORD_BITS];
}

/*
 * New memory is filled with this while uninitialized values are looked for. An aligned word that
 * holds anything else counts as written by the host. As a pointer the value is not canonical, and
 * as floats it is NaNs.
 */
#define CHECK_UNWRITTEN_WORD 0xfff7abcdffd9abcdULL

/* The host may be writing the word just then, which does no harm. */
__attribute__((no_sanitize_thread)) static inline bool check_holds_unwritten(const void *word)
{
	return *(const volatile uint64_t *)word == CHECK_UNWRITTEN_WORD;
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
	CHECK_OTHER_DEVICE,
	CHECK_UNDECLARED,
	CHECK_HOST_POINTER,
	CHECK_STILL_MAPPED,
	CHECK_READ_ONLY,
	CHECK_READ_ONLY_HOST,
	CHECK_NO_ATOMICS,
};

/* The first bad access of the lowest group that made one. It has no pointer into the worker. */
struct check_fault {
	enum check_verdict verdict;
	bool unproven; /* the access was let through, and is bad only if the device then faulted */
	enum check_access_kind kind;
	uint64_t group; /* its linear id */
	uint64_t global_id[3];
	uint64_t address;
	uint64_t size;
	struct check_object object;
	int argument; /* the index of the argument that the pointer came from, or -1 */
	struct check_region *region;
	const struct check_mapping *mapping;
	char name[128];
	char where[1024];
};

struct check_range {
	uint64_t start;
	uint64_t size;
};

/* The plain host memory that a launch may use, in order of address. */
struct check_reach {
	struct check_object *objects;
	size_t count;
};

/* Returns the object around @address, or NULL. */
static inline const struct check_object *check_reach_at(const struct check_reach *reach,
							uint64_t address)
{
	size_t low = 0, high = reach->count;

	while (low < high) {
		const struct check_object *middle = &reach->objects[(low + high) / 2];

		if (address - middle->start < middle->size)
			return middle;
		if (address < middle->start)
			high = middle - reach->objects;
		else
			low = middle - reach->objects + 1;
	}
	return NULL;
}

/* Judges an access of a launch with system SVM to plain host memory. */
static inline enum check_verdict check_reach_judge(const struct check_reach *reach,
						   uint64_t address, uint64_t size,
						   enum check_access_kind kind)
{
	for (uint64_t end = address + size; address < end;) {
		const struct check_object *object = check_reach_at(reach, address);

		if (!object)
			return CHECK_WILD;
		if (kind == CHECK_WRITE && object->read_only)
			return CHECK_READ_ONLY_HOST;
		address = object->start + object->size;
	}
	return CHECK_ALLOWED;
}

/*
 * One launch of checked code, in the client's memory. Other commands start and end while it runs,
 * so the fields of a region that they change are read as atomics.
 */
struct check_launch {
	struct check_slab *const *directory;
	const struct check_object *arguments;
	size_t argument_count;
	struct check_reach host;
	uint64_t owner;
	uint64_t ticket;
	uint64_t slot; /* one bit, which no other running launch of the context has */
	uint64_t local_size;
	uint32_t device; /* one bit, for check_region.barred_devices */
	uint32_t reach; /* the classes of regions that it need not be given */
	bool system; /* it may use any host memory */
	bool in_process; /* the engine runs in the program, and a fault would end that */
	struct monitor_launch *monitor; /* for monitored code, or else NULL */

	uint32_t lock; /* for the fault */
	struct check_fault fault;
};

static inline bool check_is_given(const struct check_launch *launch,
				  const struct check_region *region)
{
	return region->class & launch->reach ||
	       __atomic_load_n(&region->given_to, __ATOMIC_RELAXED) & launch->slot;
}

/* Whether the launch may use the region freely, so that a test of its bounds is enough. */
static inline bool check_is_plain(const struct check_launch *launch,
				  const struct check_region *region)
{
	return region->owner == launch->owner && !(region->barred_devices & launch->device) &&
	       __atomic_load_n(&region->usable_until, __ATOMIC_RELAXED) >= launch->ticket &&
	       !__atomic_load_n(&region->mappings, __ATOMIC_RELAXED) &&
	       check_is_given(launch, region);
}

#endif
