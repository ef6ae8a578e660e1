/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What the engine's files share. engine.h has the overview. */
#ifndef SVMDEV_ENGINE_INTERNAL_H
#define SVMDEV_ENGINE_INTERNAL_H

#include <locale.h>
#include <setjmp.h>

#include "base/util.h"
#include "engine/engine.h"
#include "format/format.h"

/* The smallest page of any supported machine. */
#define PAGE_BYTES 4096UL

#define COST_SLOTS 64

/* Below system SVM, checked code may follow pointers into this many of the latest programs. */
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
	SECTION_SERVICE, /* library code on the program's pointers: only a fault ends it */
	SECTION_KERNEL, /* compiled code: a stop ends it too */
};

struct engine_thread {
	struct abi_group group; /* first, so that a service finds its thread */
	struct engine *engine;
	unsigned int part; /* the part of each job that it starts on */
	pthread_t handle;
	char *memory;
	char *stream_areas;
	unsigned int stream_count;
	struct stream_slot streams[ENGINE_STREAMS];
	uintptr_t stack_top; /* above a checked kernel's variables */
	struct check_object all_local;
	struct monitor_group *monitored; /* the group that it runs, if that has a monitor */
	bool has_turn; /* see monitor/turn.c */

	/* See escape.c. */
	volatile sig_atomic_t section;
	jmp_buf escape;
	void *escape_stack;
	enum packet_error error;
	struct ring_fault fault;
	uintptr_t interrupted_at; /* by the signal that ended its units, or 0 */

	/* Other threads read these. */
	alignas(CACHE_LINE) struct engine_queue *queue; /* whose command it runs, or NULL */
	pid_t tid; /* of the thread that has it: its own, or one of the program's */
	uint32_t taken;
};

/* Units of work that can run in any order. */
struct job {
	void (*run)(struct engine_thread *thread, const void *data, uint64_t begin, uint64_t end);
	const void *data;
	uint64_t count;
	bool large_stack; /* too large for a thread of the program */
	bool concurrent; /* its units may wait for each other, so each needs a thread */
};

/* One core's units of a job. Others take from it when their own part is done. */
struct job_part {
	alignas(CACHE_LINE) uint64_t next;
	uint64_t end;
};

/* The job that a dispatcher shares. */
struct shared_job {
	alignas(CACHE_LINE) uint32_t open; /* others may still join */
	uint32_t number; /* grows with each job */
	uint64_t ticket; /* of a concurrent job */
	const struct job *job;
	uint64_t chunk;

	alignas(CACHE_LINE) uint32_t joined; /* threads in it, besides the dispatcher */
	uint32_t dispatcher_asleep;

	alignas(CACHE_LINE) uint32_t has_assistant; /* a thread of the program stands by */
	uint32_t was_assisted; /* one joined the last job */

	struct job_part parts[ENGINE_CORES_MAX];
};

/* What a kernel cost when it last ran. */
struct cost {
	abi_entry *entry;
	float ticks_per_item;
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
	uint32_t position_count; /* that its threads have recorded */
	uint64_t stream_end; /* of its output so far, or 0 */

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
	struct wakeup last; /* apart, as an assistant may take that helper's place */
	uint32_t open_jobs; /* a bit for each queue */
	uint32_t concurrent_jobs; /* the same, for the jobs of that kind */
	pthread_mutex_t order_lock; /* those become visible in the order of their tickets */
	uint64_t tickets;
	uint32_t closing;
};

struct output {
	alignas(CACHE_LINE) pthread_mutex_t lock; /* makes one writer of many */
	uint64_t head;
	uint64_t tail; /* when last read */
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

/* pool.c. With @solo, helpers are woken only if it proves long. Returns the ticks a unit took. */
float pool_run(struct engine_queue *queue, const struct job *job, bool solo);
void pool_help(struct engine_thread *helper);
void pool_close(struct engine *engine);
void pool_wake(struct wakeup *wakeup);

/* For a helper, which can join any job. */
#define ANY_JOB UINT64_MAX

/* Joins @queue's open job. Returns false if it cannot: an assistant takes only up to @seqno. */
bool pool_join(struct engine_thread *helper, struct engine_queue *queue, uint64_t seqno);

/* escape.c. The engine thread that the calling thread acts as, for signal handlers. */
extern __thread struct engine_thread *current_thread __attribute__((tls_model("initial-exec")));

/* Runs some of a job's units, unless the command has failed. They may end early. */
void run_units(struct engine_thread *thread, const struct job *job, uint64_t begin, uint64_t end);

/* Jumps out of those units, and fails the command unless @error is PACKET_OK. */
_Noreturn void escape(struct engine_thread *thread, enum packet_error error);

/* Returns the section that it leaves. A stop that had to wait takes effect in SECTION_KERNEL. */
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

/* output.c. Waits while more than @buffer_size bytes would be undelivered. */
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

/* monitor/. The first runs a launch's groups, one at a time. */
void monitor_run(struct engine_queue *queue, const struct job *job, uint32_t group_size);
void monitor_run_group(struct engine_thread *thread, abi_entry *entry, const void *args);
void monitor_leave_group(struct engine_thread *thread);
uint64_t monitor_serve(struct abi_group *running, const struct monitor_site *site, uint64_t item,
		       uint64_t a, uint64_t b, uint64_t c);
void monitor_serve_lanes(struct abi_group *running, const struct monitor_site *site,
			 uint64_t first_item, uint64_t mask, struct monitor_lanes *lanes);
void monitor_free(struct engine_queue *queue);

/* Where the device finds a string. That differs from its @address only under the checker. */
const char *check_device_view(uint64_t address);

#endif
