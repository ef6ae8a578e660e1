/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The memory that a client shares with its engine: a command ring for each device queue, and one
 * stream ring for all output.
 *
 * A command has a sequence number in its queue. The client fills the packet and raises @submitted.
 * The queue's dispatcher thread raises @claimed, runs the packet and raises @completed.
 *
 * The client can recall the packets that have not started, by raising @claimed past them itself.
 * When a command fails, the dispatcher sets RING_HALTED there and starts nothing more. The client
 * then recalls the rest, as some of them may depend on the one that failed.
 */
#ifndef SVMDEV_ENGINE_RING_H
#define SVMDEV_ENGINE_RING_H

#include <stdalign.h>
#include <string.h>

#include <svmdev_accel.h>

#include "base/arch/cpu.h"
#include "base/futex.h"
#include "base/tsan.h"
#include "binary/abi.h"
#include "binary/check.h"
#include "binary/code.h"

#define RING_QUEUES	 DRM_SVMDEV_QUEUES_MAX
#define RING_PACKETS	 2048
#define RING_INLINE_ARGS 128
#define RING_PATTERN_MAX 128
#define RING_STREAM_SIZE (256 << 10)

#define RING_HALTED (1ULL << 63)

#define SMALL_STACK_SIZE (256 << 10)

/* How long the client or a dispatcher spins before it sleeps, in ticks(): some tens of µs. */
#define SPIN_TICKS 100000

/* The value that a sleeper stores in its flag. It is never 0, and tells what the sleeper saw. */
static inline uint32_t sleep_mark(uint64_t seen)
{
	return (uint32_t)seen | 1U << 31;
}

/*
 * Call it after moving a counter to @value. Returns whether the caller must wake the counter's
 * sleeper, and if so clears @flag. A sleeper that has already seen @value is waiting for a later
 * one. Its flag stays set, so that the next move wakes it.
 */
static inline bool take_sleeper(uint32_t *flag, uint64_t value)
{
	uint32_t mark = shared_load(*flag);

	return mark && mark != sleep_mark(value) &&
	       __atomic_compare_exchange_n(flag, &mark, 0, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

/* A program, in the client's memory. The engine loads it at its first launch. */
struct ring_program {
	struct binary_bytes code;
	struct binary_bytes symbols;
	char *base;
	uint64_t file_offset; /* of @base, in the engine's variables file */
	uint64_t loading_by; /* the generation of the engine that has begun to load it */
	uint64_t loaded_by; /* the generation of the engine that has finished loading it */
	uint64_t load_number; /* tells it from earlier programs that the engine had at @base */
	bool initialised; /* its variables have their first values; they outlive an engine */
	bool text_is_mapped; /* the client has mapped the text itself, as only host's can */
	struct debugger_entry *announced; /* in the engine's memory: see debugger.h */
};

enum packet_op {
	PACKET_NOP,
	PACKET_LAUNCH,
	PACKET_COPY,
	PACKET_FILL,
	PACKET_EXIT, /* ends the dispatcher */
};

#define LOCAL_PAGE_SIZE 4096

struct packet_launch {
	struct ring_program *program;
	const char *name;
	const void *args; /* NULL for @inline_args */
	struct check_launch *check; /* for checked code */
	uint32_t entry;
	uint8_t dims;
	uint8_t alternatives; /* how many the kernel has: see abi_group */
	bool has_global_atomics;
	bool explicit_groups;
	bool small_stack; /* its variables take at most SMALL_STACK_SIZE */
	uint8_t local_pages; /* of LOCAL_PAGE_SIZE, which its local memory takes */
	uint32_t local[3];
	uint64_t global[3];
	uint64_t offset[3];
	unsigned char inline_args[RING_INLINE_ARGS];
};

/* Where a fault would end the program, the engine first tests the memory: see base/probe.h. */
struct packet_copy {
	char *dst;
	const char *src;
	size_t region[3];
	size_t dst_pitch[2];
	size_t src_pitch[2];
	bool probe_dst;
	bool probe_src;
};

struct packet_fill {
	char *dst;
	size_t size;
	bool probe_dst;
	unsigned char pattern[RING_PATTERN_MAX]; /* repeated to its full length */
};

enum packet_error {
	PACKET_OK,
	PACKET_FAULTED, /* see ring_queue.fault */
	PACKET_STOPPED, /* as the client asked */
	PACKET_BAD_CALL,
	PACKET_NOT_LOADED,
	PACKET_ASSERTED,
};

struct packet {
	alignas(CACHE_LINE) uint8_t op;
	bool profile;

	/* The engine writes these only after a failure, after output, or for @profile. */
	enum packet_error error;
	uint64_t stream_end; /* its output is delivered once the tail is here */
	uint64_t start_ns;
	uint64_t end_ns;

	union {
		struct packet_launch launch;
		struct packet_copy copy;
		struct packet_fill fill;
	};
};

struct ring_fault {
	uint64_t address;
	uint32_t reason; /* an enum drm_svmdev_loss, or 0 for memory that failed a probe */
	bool write;
};

#define RING_POSITIONS 16

/* Where a thread was, in code that was built with -g. */
struct ring_position {
	uint64_t address; /* of the instruction, or 0 */
	uint64_t global_id[3];
	uint32_t item_count;
};

struct ring_queue {
	alignas(CACHE_LINE) uint64_t claimed;
	struct ring_fault fault; /* of the command that halted the queue */

	alignas(CACHE_LINE) uint64_t stop; /* the seqno of a launch that the client wants stopped */
	uint32_t stop_is_timeout;
	uint32_t dispatcher_cpu; /* where each side last waited: see spin_deadline() */
	uint32_t client_cpu;

	/* Where the last failed launch was: the thread that faulted, or all that were stopped. */
	alignas(CACHE_LINE) uint64_t positions_seqno;
	uint32_t position_count;
	struct ring_position positions[RING_POSITIONS];

	struct packet packets[RING_PACKETS];
};

struct ring {
	alignas(DRM_SVMDEV_CONTROL_SIZE) union {
		struct drm_svmdev_control control;
		char room[DRM_SVMDEV_CONTROL_STRIDE];
	} controls[RING_QUEUES];
	alignas(DRM_SVMDEV_CONTROL_SIZE) char stream[RING_STREAM_SIZE];

	/* The driver does not look inside the rest, which it calls the command ring. */
	uint32_t worker_ready; /* the worker's process id once it is ready, and 0 before */
	uint32_t queues_wanted; /* how many queues the client has asked for */
	uint32_t queues_open; /* how many queues have a dispatcher */
	struct ring_queue queues[RING_QUEUES];
};

static inline struct drm_svmdev_control *ring_control(struct ring *ring, unsigned int queue)
{
	return &ring->controls[queue].control;
}

/* Queue 0's control block also holds what belongs to no queue. */
static inline struct drm_svmdev_control *ring_common(struct ring *ring)
{
	return ring_control(ring, 0);
}

static inline struct packet *ring_packet(struct ring_queue *queue, uint64_t seqno)
{
	return &queue->packets[seqno % RING_PACKETS];
}

/*
 * Returns the time in ticks() at which to stop spinning. That is 0 if the other side last waited on
 * this CPU, as spinning would then only keep it from running.
 */
static inline uint64_t spin_deadline(uint32_t *own_cpu, const uint32_t *other_cpu)
{
	uint32_t cpu = current_cpu();

	if (__atomic_load_n(own_cpu, __ATOMIC_RELAXED) != cpu)
		__atomic_store_n(own_cpu, cpu, __ATOMIC_RELAXED);
	return __atomic_load_n(other_cpu, __ATOMIC_RELAXED) == cpu ? 0 : ticks() + SPIN_TICKS;
}

/* The bytes that a record takes in the stream ring. */
static inline size_t record_size(size_t length)
{
	return sizeof(struct drm_svmdev_record) +
	       ((length + DRM_SVMDEV_RECORD_ALIGN - 1) & -DRM_SVMDEV_RECORD_ALIGN);
}

#endif
