/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The second level of checking. Monitored code is checked code that also tells the engine's monitor
 * of each access to shared memory, each atomic, each fence and each barrier. This is what that
 * code, the engine and the library share.
 */
#ifndef SVMDEV_BINARY_MONITOR_H
#define SVMDEV_BINARY_MONITOR_H

#include <stdbool.h>
#include <stdint.h>

/* In binary_kernel.flags. */
#define MONITOR_KERNEL_POLLS (1U << 30) /* it reads atomic or volatile memory, so it may wait */
#define MONITOR_KERNEL_SYNCS (1U << 29) /* it may synchronize with the host or a kernel */
#define MONITOR_KERNEL_WRITES_ANYWHERE (1U << 28) /* through a pointer that is from no argument */
#define MONITOR_KERNEL_SPANS_DEVICES   (1U << 27) /* it may signal to other devices, or the host */

/* In binary_arg.qualifiers: the kernel may write through it. */
#define MONITOR_ARG_WRITTEN (1U << 31)

/* In check_object.unwatched: calls of the monitor that the code may skip for this argument. */
#define MONITOR_UNWATCHED_READS	 (1 << 0)
#define MONITOR_UNWATCHED_SHADOW (1 << 1) /* all of it is initialized */

/* The kinds of mistake that need monitored code. */
enum monitor_kind {
	MONITOR_DATA_RACE,
	MONITOR_SAME_VALUE,
	MONITOR_COMMAND_RACE,
	MONITOR_DIVERGENCE,
	MONITOR_UNWAITED_COPY,
	MONITOR_UNINITIALIZED,
	MONITOR_MISALIGNED,
	MONITOR_ARRAY_INDEX,
	MONITOR_COORDINATE,
	MONITOR_DIVISION,
	MONITOR_WRITE_ONLY,
	MONITOR_HOST_MEMORY,
	MONITOR_KINDS,
	MONITOR_LIMIT = MONITOR_KINDS, /* not a mistake: the shadow memory ran out */
};

/* These three have the values of OpenCL C. */
enum monitor_order {
	MONITOR_RELAXED,
	MONITOR_ACQUIRE = 2,
	MONITOR_RELEASE,
	MONITOR_ACQ_REL,
	MONITOR_SEQ_CST,
};

enum monitor_scope {
	MONITOR_SCOPE_GROUP = 1,
	MONITOR_SCOPE_DEVICE,
	MONITOR_SCOPE_ALL_DEVICES,
	MONITOR_SCOPE_SUB_GROUP,
};

#define MONITOR_FENCE_LOCAL  1
#define MONITOR_FENCE_GLOBAL 2
#define MONITOR_FENCE_BOTH   (MONITOR_FENCE_LOCAL | MONITOR_FENCE_GLOBAL)

/* What a work-item does, with the three operands that abi_group.monitor gets for it. */
enum monitor_op {
	MONITOR_OP_READ, /* address, unused, size */
	MONITOR_OP_STORE, /* address, value, size of at most 8 */
	MONITOR_OP_COPY, /* address, the device's view of the source, size */
	MONITOR_OP_FILL, /* address, byte, size */
	MONITOR_OP_BEFORE_ATOMIC, /* address, whether it may write, size */
	MONITOR_OP_AFTER_ATOMIC, /* address, a union monitor_atomic, size */
	MONITOR_OP_FENCE, /* flags, order, scope */
	MONITOR_OP_ARRIVE, /* at a group function: flags, scope, a hash of what must agree */
	MONITOR_OP_LEAVE,
	MONITOR_OP_BEGIN_ASYNC, /* unused, unused, a hash of the copy's arguments */
	MONITOR_OP_END_ASYNC,
	MONITOR_OP_DIVIDE, /* divisor */
	MONITOR_OP_INDEX, /* index, the array's length */
	MONITOR_OP_COORDINATE, /* in an image, and the image's size in that dimension */

	/*
	 * A shadow has a bit set for each uninitialized bit. Its origin is the address of a site.
	 */
	MONITOR_OP_LOAD_SHADOW, /* address, unused, size of at most 8; returns the shadow */
	MONITOR_OP_STORE_SHADOW, /* address, shadow, origin; the site has the size, of at most 8 */
	MONITOR_OP_COPY_SHADOW, /* address, source, size */
	MONITOR_OP_FILL_SHADOW, /* address, the shadow of each byte, size */
	MONITOR_OP_BRANCH, /* on an uninitialized value: origin */
	MONITOR_OP_ADDRESS, /* that is uninitialized: origin */
	MONITOR_OP_DECLARE, /* never called: the site is the origin of a private variable's data */
};

#define MONITOR_OPERANDS  3
#define MONITOR_LANES_MAX 64

/* The operands of all lanes of vector code. Results take the place of the first operands. */
struct monitor_lanes {
	_Alignas(64) uint64_t operands[MONITOR_OPERANDS][MONITOR_LANES_MAX];
};

union monitor_atomic {
	uint64_t bits;
	struct {
		uint8_t order;
		uint8_t scope;
		uint8_t reads;
		uint8_t wrote;
	};
};

#define MONITOR_SITE_VOLATILE	   (1 << 0)
#define MONITOR_SITE_SUB_GROUP	   (1 << 1) /* a function of the sub-group */
#define MONITOR_SITE_WAITS	   (1 << 2) /* for asynchronous copies */
#define MONITOR_SITE_MAYBE_PRIVATE (1 << 3) /* its pointer is generic */
#define MONITOR_SITE_VALUE	   (1 << 4) /* it stores a value, rather than a part of a copy */
#define MONITOR_SITE_PADDED	   (1 << 5) /* some of that value may be padding */

#define MONITOR_SITE_BITS 18

/* A place in the code. All fields are 8 bytes wide, as the compiler makes constants of this. */
struct monitor_site {
	uint64_t op;
	uint64_t flags;
	uint64_t index; /* among the program's sites */
	uint64_t alignment; /* that the address must have */
	uint64_t size; /* of the whole access, or 0 if that varies */
	uint64_t line; /* a number that the sites on one source line share */
	const char *where; /* as in struct check_access */
	const char *name; /* of the variable or the group function, or NULL */
};

/* The scope within which an access is atomic. A wider one races with fewer others. */
enum monitor_atomicity {
	MONITOR_PLAIN,
	MONITOR_IN_SUB_GROUP,
	MONITOR_IN_GROUP,
	MONITOR_IN_DEVICE,
};

/* In place of a local id, for the accesses of an asynchronous copy. */
#define MONITOR_ASYNC_ITEM 1024

/* One of the work-items that a finding is about. It has no pointer into the worker. */
struct monitor_party {
	uint64_t group; /* its linear id */
	uint32_t item; /* its linear local id */
	uint32_t line;
	uint64_t size;
	bool writes;
	enum monitor_atomicity atomicity;
	char name[64];
	char where[512];
};

enum monitor_divergence {
	MONITOR_ABSENT, /* the second work-item never reached the call */
	MONITOR_ELSEWHERE, /* it reached another call */
	MONITOR_DISAGREES, /* it passed other arguments */
};

struct monitor_finding {
	enum monitor_kind kind;
	enum monitor_divergence divergence;
	bool is_local; /* the address is then an offset into local memory */
	bool is_private; /* there is then no address */
	bool in_sub_group;
	uint64_t address;
	uint64_t values[2]; /* what else the report needs, which depends on the kind */
	struct monitor_party parties[2];
};

/* Bytes of global memory that a command has used in one way. */
struct monitor_use {
	uint64_t start;
	uint64_t size;
	bool writes;
	bool is_atomic;
};

#define MONITOR_FINDINGS_MAX   16
#define MONITOR_USES_MAX       256
#define MONITOR_WRITE_ONLY_MAX 8

/* The monitor's part of a struct check_launch. It lies in the client's memory. */
struct monitor_launch {
	uint32_t kinds; /* a bit for each that is looked for */
	uint32_t kernel_flags;
	uint32_t sub_group_size;
	uint64_t shadow_limit; /* in bytes */
	uint64_t asan_offset; /* of AddressSanitizer's shadow memory, or 0 */
	uint32_t write_only_count;
	struct monitor_use write_only[MONITOR_WRITE_ONLY_MAX];

	/* The engine writes the rest. A finding that stops the launch always has room. */
	uint32_t finding_count;
	uint32_t use_count;
	struct monitor_use uses[MONITOR_USES_MAX];
	struct monitor_finding findings[MONITOR_FINDINGS_MAX + 1];
};

static inline bool monitor_kind_stops(enum monitor_kind kind)
{
	return kind == MONITOR_HOST_MEMORY || kind == MONITOR_LIMIT;
}

#endif
