/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The interface between the core and a back end. A back end describes each of its devices in a
 * struct device, and opens a device_context on it for each of the program's contexts that has it.
 * Documentation/internals/devices.md is a guide to writing one.
 *
 * A device context has memory, loaded programs and up to DEVICE_QUEUES_MAX device queues. A queue
 * runs its commands in order and numbers them from 1; different queues run side by side. The core
 * never submits a command that must wait for one on another queue.
 *
 * The core asks a device what it can do, through the fields and the optional operations here, and
 * never which one it is.
 */
#ifndef SVMDEV_DEVICE_H
#define SVMDEV_DEVICE_H

#include <CL/cl.h>

#include "base/util.h"
#include "binary/abi.h"
#include "binary/binary.h"

#define DEVICE_MESSAGE_SIZE 256
#define DEVICE_PATTERN_MAX  128
#define DEVICE_QUEUES_MAX   32
#define DEVICES_MAX	    16 /* of one back end */

#define DEVICE_STREAMS_PER_KERNEL 8
#define DEVICE_STATEMENT_MAX	  8192
#define DEVICE_STREAM_BUFFER_MAX  (1U << 20)

/* Describes a device. A sub-device has a copy of its parent's, with fewer compute units. */
struct device {
	const struct device_ops *ops;
	unsigned int number; /* among the back end's devices, from 0 */
	unsigned int driver_id; /* for the back end's own use, to find the device again */
	const char *description;
	const char *target; /* as svmdev-cc names it */
	cl_device_type type;
	cl_device_svm_capabilities svm;
	unsigned int compute_units;
	unsigned int vector_bytes;
	/* The most commands in a queue whose results are not yet fetched. */
	unsigned int queue_depth;
	unsigned int local_size_max; /* in bytes; the core presets this and the next from abi.h */
	unsigned int group_depth_max; /* the largest local size in dimension 2 */
	unsigned int clock_mhz; /* this and the next are 0 where the processor is the CPU */
	unsigned int cache_size;
	uint64_t memory_size;
	uint64_t vram_size; /* the size of the memory that migrate() moves pages to, or 0 */
	bool can_partition; /* it can be opened with fewer @compute_units, as a sub-device */
	bool has_warps; /* sub-groups have one size, of vector_bytes / 4 */
	bool has_images;
	bool has_assertions;
	bool stages; /* the host has its own copy of coarse-grained memory, so maps move data */
	bool in_process; /* kernels run in the program, so their faults are the program's */
	bool has_time_limit; /* the core sets this if it might stop a launch for taking too long */
};

/* Each back end embeds this in a structure of its own. */
struct device_context {
	const struct device *device;
};

struct device_program;

enum device_op {
	DEVICE_NOP,
	DEVICE_LAUNCH,
	DEVICE_COPY,
	DEVICE_FILL,
	/* Only a device that sets device.stages is given these. */
	DEVICE_MAP,
	DEVICE_UNMAP,
};

/* @args, like all that a command points to, stays valid until its result has been fetched. */
struct device_launch {
	struct device_program *program;
	const struct binary_kernel *kernel;
	const void *args;
	struct check_launch *check; /* for checked code: see binary/check.h */
	uint64_t offset[3];
	uint64_t global[3];
	uint32_t local[3];
	uint32_t local_size; /* bytes of local memory */
	uint16_t dims;
	/* The program chose the local size, so groups may wait for each other. */
	bool explicit_groups;
};

/*
 * @region is bytes, rows and slices. The pitches are those of a row and of a slice. A side is
 * foreign if the library did not allocate it. It may then be partly unmapped, which must fail the
 * command and not end the program.
 */
struct device_copy {
	void *dst;
	const void *src;
	size_t region[3];
	size_t dst_pitch[2];
	size_t src_pitch[2];
	bool dst_is_foreign;
	bool src_is_foreign;
};

/* Returns the distance from the first byte of the side that has @pitch to the end of its last. */
static inline size_t device_copy_span(const struct device_copy *copy, const size_t pitch[2])
{
	return copy->region[0] + (copy->region[1] - 1) * pitch[0] +
	       (copy->region[2] - 1) * pitch[1];
}

/* @pattern_size is a power of two that divides @size. */
struct device_fill {
	void *dst;
	size_t size;
	size_t pattern_size;
	bool dst_is_foreign;
	unsigned char pattern[DEVICE_PATTERN_MAX];
};

/* An unmap has only @start, which is that of an earlier map. The memory may be of any kind. */
struct device_map {
	void *start;
	size_t size;
	cl_map_flags flags;
};

struct device_command {
	enum device_op op;
	union {
		struct device_launch launch;
		struct device_copy copy;
		struct device_fill fill;
		struct device_map map;
	};
};

enum device_outcome {
	DEVICE_DONE,
	DEVICE_FAILED,
	DEVICE_ASSERTED, /* it failed by ABI_SERVICE_ASSERT */
	DEVICE_STOPPED, /* as stop() asked */
};

/* The times are on CLOCK_MONOTONIC, for a command that asked for them. */
struct device_result {
	enum device_outcome outcome;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t bytes_staged; /* by a map or an unmap */
	bool has_output; /* it has undelivered output, which the next drain() to begin delivers */
};

#define DEVICE_POSITIONS_MAX 16

/* The instruction at which one thread was, and the consecutive work-items that it was running. */
struct device_position {
	uint64_t offset; /* in the loaded code, or past its end if the thread was elsewhere */
	uint64_t global_id[3]; /* of the first work-item */
	uint32_t item_count;
};

struct device_positions {
	const struct binary *binary;
	size_t count; /* it may be more than there is room for */
	struct device_position each[DEVICE_POSITIONS_MAX];
};

/* Why a launch fails that makes an indirect call with no callee. */
#define DEVICE_BAD_CALL \
	"it called a function that is host-only, unbound, or in no set that it declares"

/* One statement of a kernel's output. @stream is 0 for printf. */
struct device_statement {
	const char *text;
	size_t length;
	uint32_t stream;
	bool cut;
};

struct device_counters {
	uint64_t page_faults;
	uint64_t doorbells;
	uint64_t bytes_to_vram;
	uint64_t bytes_to_ram;
	uint64_t bytes_from_peers; /* those of @bytes_to_vram that another device had */
};

struct device_allocation {
	size_t size;
	size_t alignment;
	bool fine_grained; /* the host uses it without mapping it */
	const void *contents; /* to start with, or NULL */
	size_t contents_size;
	char *why; /* if not NULL, a device may write the cause of a failure here */
	const struct device *only_user; /* NULL if several devices will use it */
};

/* The values are those of enum svmdev_advice. */
enum device_advice {
	DEVICE_ADVICE_NONE,
	DEVICE_ADVICE_STAY_IN_RAM,
	DEVICE_ADVICE_PREFER_DEVICE,
	DEVICE_ADVICE_MIGRATE_ON_FAULT,
};

/*
 * An operation that fails writes its reason to @why, which has DEVICE_MESSAGE_SIZE bytes. In these
 * comments "the context's lock" is the core's, and sleep() is the operation in which the core's
 * service thread waits for the device.
 */
struct device_ops {
	const char *name;
	/* Describes its devices, in a list that has room for DEVICES_MAX. Returns their count. */
	unsigned int (*probe)(struct device *devices, char *why);
	/* Optional. Does the slow part of a probe, once a program wants the device. */
	bool (*start)(struct device *device, char *why);
	bool runs_checked_code; /* see binary/check.h */
	/*
	 * Set this if load() may block. The core then calls it without the context's lock, and lets
	 * it lower a kernel's group_size_max.
	 */
	bool load_waits;

	/* Any thread may call these. Memory may be freed through another device's context. */
	void *(*alloc)(struct device_context *dc, const struct device_allocation *wanted);
	void (*free)(struct device_context *dc, void *memory);
	/* Returns the number of the queue's last command that has ended. */
	uint64_t (*completed)(struct device_context *dc, unsigned int queue);
	/*
	 * Returns once @seqno has completed or the time is up, or sooner. False means that the
	 * device is lost. With @assist, the thread may meanwhile run commands up to @seqno itself.
	 */
	bool (*wait)(struct device_context *dc, unsigned int queue, uint64_t seqno,
		     uint64_t timeout_ns, bool assist);
	/* Makes sleep() return, or the next call of it if none is in progress. */
	void (*kick)(struct device_context *dc);
	void (*counters)(struct device_context *dc, struct device_counters *counters);

	/* Optional, for any thread. Adds a report to the device's log. @kernel may be NULL. */
	void (*log)(struct device_context *dc, const char *kernel, const char *text);

	/*
	 * Optional, for any thread. They make host memory reachable for a device that cannot reach
	 * all of it, and one call serves all devices of the back end. Ranges may overlap. If @alias
	 * is not NULL, the device may set it to another address of the same pages, which commands
	 * and detach() must then use. detach() may run under the context's lock.
	 */
	bool (*attach)(struct device_context *dc, void *start, size_t size, void **alias,
		       char *why);
	void (*detach)(struct device_context *dc, void *start, size_t size);

	/*
	 * Any thread may call these, which a device needs if its vram_size is not 0. Each acts on
	 * every page that the range touches, and returns 0 or an errno. A page that cannot move is
	 * no error.
	 */
	int (*migrate)(struct device_context *dc, const void *start, size_t size, bool to_vram);
	int (*advise)(struct device_context *dc, const void *start, size_t size,
		      enum device_advice advice);
	int (*locate)(struct device_context *dc, const void *start, size_t size,
		      size_t *pages_in_vram);

	/* Optional, for any thread. Reads the counter at a binary_counter.offset, for coverage. */
	uint64_t (*read_counter)(struct device_context *dc, const struct device_program *program,
				 uint32_t offset);

	/*
	 * From here to has_output(), all run under the context's lock, but see @load_waits. A
	 * debugger is given @symbols, and not the binary's own.
	 */
	struct device_program *(*load)(struct device_context *dc, const struct binary *binary,
				       struct binary_bytes symbols, char *why);
	void (*unload)(struct device_context *dc, struct device_program *program);
	/*
	 * Queue 0 is open from the start, and the others are opened in order. It returns false if
	 * the queue is not ready; the device then ends sleep() when it is worth asking again.
	 */
	bool (*open_queue)(struct device_context *dc, unsigned int queue);
	/* Returns the command's sequence number. With @profile, its result must have its times. */
	uint64_t (*submit)(struct device_context *dc, unsigned int queue,
			   const struct device_command *command, bool profile);
	/* Returns the number up to which every command has started, or was recalled. */
	uint64_t (*started)(struct device_context *dc, unsigned int queue);
	/* Ends sleep() when @seqno completes. It may forget the queue's earlier request. */
	void (*notify)(struct device_context *dc, unsigned int queue, uint64_t seqno);
	/* Fetches a completed command's result. Returns false if drain() must run first. */
	bool (*result)(struct device_context *dc, unsigned int queue, uint64_t seqno,
		       struct device_result *result, char *why);
	/* Optional. Where a failed launch was. Returns false unless its code was built with -g. */
	bool (*positions)(struct device_context *dc, unsigned int queue, uint64_t seqno,
			  struct device_positions *positions);
	/*
	 * Optional. Drops the commands that have not started, and returns the number of the last
	 * that has. A device with this also halts a queue at a command that fails, and ends
	 * sleep(). The queue goes on after a recall with @resume.
	 */
	uint64_t (*recall)(struct device_context *dc, unsigned int queue, bool resume);
	/*
	 * Asks a running launch to stop, and returns false if it cannot. On a GPU a stop loses the
	 * whole device, which is worth it only for a @timeout.
	 */
	bool (*stop)(struct device_context *dc, unsigned int queue, uint64_t seqno, bool timeout);
	/* Optional. Loses the device, as the last resort against a launch that will not stop. */
	void (*reset)(struct device_context *dc);
	/* Whether drain() has something. If not, and with @watch, new output will end sleep(). */
	bool (*has_output)(struct device_context *dc, bool watch);

	/*
	 * One thread at a time calls this. It passes on a bounded amount of output, and returns
	 * whether there was any. @flush is called before that counts as delivered.
	 */
	bool (*drain)(struct device_context *dc,
		      void (*deliver)(void *data, const struct device_statement *statement),
		      void (*flush)(void *data), void *data);

	/* These run on the service thread, which lives from open() to close(). */
	struct device_context *(*open)(const struct device *device, char *why);
	void (*close)(struct device_context *dc);
	/*
	 * Waits for kick(), or for what notify() or has_output() asked for. A negative time is no
	 * limit. Returns false, once, if the device is lost.
	 */
	bool (*sleep)(struct device_context *dc, int timeout_ms, char *why);
	/* For a device that can be lost. Drops every command and starts again, under the lock. */
	bool (*restart)(struct device_context *dc, char *why);
};

/* In the order in which a program is offered them. */
#define DEVICE_BACK_ENDS 3
extern const struct device_ops *const device_back_ends[DEVICE_BACK_ENDS];

/* Writes a reason to @why, and returns false. */
__printf(2, 3) bool explain(char *why, const char *format, ...);

#endif
