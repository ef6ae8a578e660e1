/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the engine's files share. engine.h has the overview. */
#ifndef SVMDEV_ENGINE_INTERNAL_H
#define SVMDEV_ENGINE_INTERNAL_H

#include <locale.h>
#include <setjmp.h>

#include "base/util.h"
#include "engine/contention.h"
#include "engine/engine.h"
#include "engine/tuner.h"
#include "format/format.h"

/* The smallest page of any supported machine. */
#define PAGE_BYTES 4096UL

#define COST_SLOTS 64

/* Without system SVM, checked code may use pointers into this many of the latest programs. */
#define CHECK_PROGRAMS_MAX 1024

/* A stream's state for each work-item of the running group: see stream.c. */
#define STREAM_ITEM_HEADER 16
#define STREAM_AREA_SIZE \
	((size_t)ABI_GROUP_SIZE_MAX * (STREAM_ITEM_HEADER + DRM_SVMDEV_RECORD_LENGTH_MAX + 16))

struct stream_slot {
	union stream_value stream;
	uint64_t used[ABI_GROUP_SIZE_MAX / 64]; /* a bit for each work-item that has state */
};

/* What a thread is running, which decides whether a signal may make it jump out. */
enum section {
	SECTION_ENGINE, /* the engine's own code, which may hold a lock */
	SECTION_SERVICE, /* library code that uses the program's pointers: a fault ends it */
	SECTION_KERNEL, /* compiled code: a fault or a stop ends it */
};

struct engine_thread {
	struct abi_group group; /* first, so that a pointer to it is also one to the thread */
	struct engine *engine;
	unsigned int part; /* the index of the job_part that it starts on */
	pthread_t handle;
	char *memory;
	char *stream_areas;
	unsigned int stream_count;
	struct stream_slot streams[ENGINE_STREAMS];
	uintptr_t stack_top; /* above a checked kernel's variables */
	struct check_object all_local;
	struct monitor_group *monitored; /* the group that it runs, if that has a monitor */
	bool holds_monitor_lock; /* see monitor/slice.c */
	struct tuners tuners;
	unsigned int local_pages; /* how many are known to be present */

	/* See escape.c. */
	volatile sig_atomic_t section;
	jmp_buf escape;
	void *escape_stack;
	enum packet_error error;
	struct ring_fault fault;
	uintptr_t interrupted_at; /* the instruction at which a signal aborted it, or 0 */

	/* Other threads read these. */
	alignas(CACHE_LINE) struct engine_queue *queue; /* whose command it runs, or NULL */
	pid_t tid; /* of the thread that is using this: the helper, or an assistant */
	/* A helper's memory serves one thread at a time, which sets this. */
	uint32_t taken;
};

/* Units that can run in any order: the groups of a launch, or the blocks of a copy or a fill. */
struct job {
	void (*run)(struct engine_thread *thread, const void *data, uint64_t begin, uint64_t end);
	const void *data;
	uint64_t count;
	bool large_stack; /* it needs more stack than an assistant can be sure to have */
	bool concurrent; /* its units may wait for each other, so each needs a thread */
	struct contention *contention; /* if it is to be timed for that */
	float items_per_unit; /* for that timing */
};

/* One core's share of a job's units. Other threads steal from it when their own is done. */
struct job_part {
	alignas(CACHE_LINE) uint64_t next;
	uint64_t end;
};

/* The job that a dispatcher shares. */
struct shared_job {
	alignas(CACHE_LINE) uint32_t open; /* others may still join */
	uint32_t number; /* grows with each job */
	uint64_t ticket; /* concurrent jobs are joined in the order of their tickets */
	const struct job *job;
	uint64_t chunk;
	uint32_t holds_helpers; /* they wait in the job: see contention.h */

	alignas(CACHE_LINE) uint32_t joined; /* threads in it, besides the dispatcher */
	uint32_t dispatcher_asleep;

	alignas(CACHE_LINE) uint32_t has_assistant; /* a thread of the program is ready to join */
	uint32_t was_assisted; /* such a thread joined the last job */

	struct job_part parts[ENGINE_CORES_MAX];
};

/* How long a kernel took when it last ran, from which its next launch is estimated. */
struct cost {
	uint64_t kernel;
	float ticks_per_item; /* or 0 if unknown */
	struct contention contention;
	/* For launches that have too few groups to tune alone. */
	unsigned int launches;
	struct tuner tuner;
};

struct monitor_arena {
	struct monitor_chunk *chunks;
};

struct engine_queue {
	struct engine_thread dispatcher;
	unsigned int index;
	struct drm_svmdev_control *control;
	struct ring_queue *ring;

	/* The running command. */
	alignas(CACHE_LINE) uint64_t seqno;
	char name[DRM_SVMDEV_NAME_SIZE];
	struct check_launch *check; /* if it is a launch of checked code */
	struct monitor *monitor; /* of a launch of monitored code */
	uint32_t error; /* its first enum packet_error */
	/* The entries that its threads have added to ring_queue.positions. */
	uint32_t position_count;
	uint64_t stream_end; /* the stream ring's head after its latest output, or 0 */
	bool woke_client; /* when the last command ended */

	struct monitor_arena arena;
	struct cost costs[COST_SLOTS];
	struct shared_job shared;
};

/* An event count: a helper reads @epoch, looks for work, and sleeps unless @epoch has moved. */
struct wakeup {
	uint32_t epoch;
	uint32_t sleepers;
};

struct pool {
	alignas(CACHE_LINE) struct wakeup others;
	struct wakeup last; /* the last helper's own, as an assistant may take its place */
	uint32_t open_jobs; /* a bit for each queue */
	uint32_t concurrent_jobs; /* the same, for those open jobs that are concurrent */
	pthread_mutex_t order_lock; /* makes concurrent jobs appear in the order of their tickets */
	uint64_t tickets;
	uint32_t closing;
};

struct output {
	alignas(CACHE_LINE) pthread_mutex_t lock; /* the stream ring takes one writer at a time */
	uint64_t head;
	uint64_t tail; /* the client's stream_tail, when it was last read */
	char name[DRM_SVMDEV_NAME_SIZE]; /* of the kernel that wrote last */
};

struct engine {
	struct engine_config config;
	locale_t locale;
	pid_t pid;
	unsigned int queue_count;
	unsigned int helper_count;
	struct pool pool;
	struct output output;
	uint64_t loads; /* of programs, so far */
	size_t program_count;
	struct check_range programs[CHECK_PROGRAMS_MAX];
	struct engine_queue queues[RING_QUEUES];
	struct engine_thread helpers[];
};

/* Waking a thread takes 10 to 20 µs. A job that takes less is over before a helper joins. */
#define SOLO_TICKS 40000

/* Copies as much of the string as fits in @size bytes, with its terminator. */
static inline void copy_text(char *to, size_t size, const char *from)
{
	*(char *)mempcpy(to, from, strnlen(from, size - 1)) = '\0';
}

static inline uint64_t linear_group_id(const struct abi_group *group)
{
	uint64_t id = 0;

	for (int dim = 2; dim >= 0; dim--)
		id = id * group->num_groups[dim] + group->group_id[dim];
	return id;
}

static inline uint64_t global_id_of(const struct abi_group *group, int dim, uint64_t local_id)
{
	return group->global_offset[dim] + group->group_id[dim] * group->enqueued_local_size[dim] +
	       local_id;
}

/* dispatch.c */
void dispatch_commands(struct engine_queue *queue);

/*
 * pool.c. Runs a job, and returns the ticks that one unit took. With @solo the dispatcher starts
 * alone, and wakes the helpers only if the job proves long.
 */
float pool_run(struct engine_queue *queue, const struct job *job, bool solo);
void pool_help(struct engine_thread *helper);
void pool_close(struct engine *engine);
void pool_wake(struct wakeup *wakeup);

/* The @seqno with which a helper joins, as it may work on any command. */
#define ANY_JOB UINT64_MAX

/*
 * Works on @queue's open job, if it has one. Returns false if @helper is in use, or if the caller
 * is an assistant and the job does not suit it. An assistant works only on commands up to @seqno.
 */
bool pool_join(struct engine_thread *helper, struct engine_queue *queue, uint64_t seqno);

/* escape.c. The engine thread that the calling thread acts as, for signal handlers. */
extern __thread struct engine_thread *current_thread __attribute__((tls_model("initial-exec")));

/* Runs some of a job's units, unless the command has failed. They may end early. */
void run_units(struct engine_thread *thread, const struct job *job, uint64_t begin, uint64_t end);

/* Jumps out of those units, and fails the command unless @error is PACKET_OK. */
_Noreturn void escape(struct engine_thread *thread, enum packet_error error);

/* Returns the previous section. If a stop is pending, entering SECTION_KERNEL jumps out. */
enum section enter_section(struct engine_thread *thread, enum section section);

/* Signals each other thread that runs @queue's command, to see whether it should stop. */
void interrupt_queue(struct engine_queue *queue);

/* position.c. Records where a thread was when it had to jump out. */
void position_record(struct engine_thread *thread);

/* load.c. Returns once @program is loaded, or with the queue's error set. */
void load_program(struct engine_queue *queue, struct ring_program *program);

/* launch.c */
void launch_run(struct engine_queue *queue, const struct packet_launch *launch);
void launch_constructor(struct engine_queue *queue, abi_entry *constructor);

/* transfer.c */
void transfer_copy(struct engine_queue *queue, const struct packet_copy *copy);
void transfer_fill(struct engine_queue *queue, const struct packet_fill *fill);

/* output.c. Writes one statement. It waits while more than @buffer_size bytes would be unread. */
void output_write(struct engine_thread *thread, const struct text *text, uint32_t stream,
		  size_t buffer_size);

/* service.c. This is abi_group.service. */
int64_t service_call(struct abi_group *group, uint32_t item, uint32_t service, uint64_t a,
		     uint64_t b, uint64_t c);

/* stream.c. Serves ABI_SERVICE_STREAM. */
int64_t stream_serve(struct engine_thread *thread, uint32_t item, union stream_value stream,
		     uint64_t request, uint64_t value);

/* Writes out the statements that the work-items of a group have left unfinished. */
void stream_end_group(struct engine_thread *thread);

/* check.c, for checked code. check_allows() records the launch's fault if it returns false. */
void check_begin_groups(struct engine_thread *thread, const struct check_launch *launch,
			const void *stack_top);
void check_note_program(struct engine_queue *queue, const char *base, size_t size);
const struct check_object *check_lookup(const struct engine_thread *thread, uint64_t address);
bool check_allows(struct engine_thread *thread, const struct check_access *access);
bool check_is_private(const struct engine_thread *thread, uint64_t address);

/* monitor/. monitor_run() runs a launch of monitored code, one work-group at a time. */
void monitor_run(struct engine_queue *queue, const struct job *job, uint32_t group_size);
void monitor_run_group(struct engine_thread *thread, abi_entry *entry, const void *args);
void monitor_leave_group(struct engine_thread *thread);
uint64_t monitor_serve(struct abi_group *running, const struct monitor_site *site, uint64_t item,
		       uint64_t a, uint64_t b, uint64_t c);
void monitor_serve_lanes(struct abi_group *running, const struct monitor_site *site,
			 uint64_t first_item, uint64_t mask, struct monitor_lanes *lanes);
void monitor_free(struct engine_queue *queue);

/*
 * Returns the address at which the device can use the memory at @address. The two differ only for
 * coarse-grained SVM under the checker, which is mapped twice.
 */
const char *check_device_view(uint64_t address);

#endif
