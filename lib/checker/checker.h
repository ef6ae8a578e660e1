/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The checker's host side. The core calls it through the hooks of core/checker.h.
 *
 * A region is the record of one allocation or buffer, in a heap of the checker's own. It outlives
 * the memory, so that a later use can be named. Each context has a struct checker, and each command
 * that uses memory a struct check_command. Running kernels read regions through binary/check.h.
 *
 * One lock guards all these records, for the whole process. It nests inside a context's lock.
 */
#ifndef SVMDEV_CHECKER_H
#define SVMDEV_CHECKER_H

#include <stdio.h>

#include "base/futex.h"
#include "binary/check.h"
#include "core/check_settings.h"
#include "core/context.h"
#include "core/memory/buffer.h"

extern pthread_mutex_t check_lock;

/* Per-queue state is hashed into this many slots. A collision can only hide a report. */
#define QUEUE_SLOTS 251

static inline unsigned int queue_slot(const struct queue *queue)
{
	return (uintptr_t)queue % QUEUE_SLOTS;
}

/* An atomic maximum. */
static inline void raise_to(atomic_ulong *mark, uint64_t ticket)
{
	uint64_t seen = *mark;

	while (seen < ticket && !atomic_compare_exchange_weak(mark, &seen, ticket))
		;
}

struct mapping {
	struct check_mapping shared;
	bool open; /* its map has ended, so the host may use it */
	bool closing; /* its unmap is enqueued, so the host may not use it any more */
	struct check_stack made;
	uint64_t readers; /* once unmapped: the slots of the launches that may still read it */

	SLIST_ENTRY(mapping) link;
};

struct region {
	struct check_region shared;
	struct checker *checker; /* until the memory is recycled */
	struct check_slab *slab;
	char *slot;
	unsigned int pins; /* commands that point to this record, which keep it from reuse */
	unsigned int users; /* those of them that read or write the memory */
	uint64_t last_use; /* the ticket of the last of those to end */
	unsigned int last_queue; /* the slot of its queue */
	char last_user[80];
	uint64_t freed_after; /* the last ticket that may still use it, or CHECK_LIVE */
	uint64_t written; /* this many bytes at its start are known to be initialized */
	bool write_only;
	bool exposed; /* a bad access by the host was reported, and the pages were opened */
	struct check_stack made;
	struct check_stack freed;
	TAILQ_ENTRY(region) link; /* in its checker's list of live regions, or in quarantine */
};

TAILQ_HEAD(region_list, region);

/* A running launch has a slot, which is a bit in a mask. The core runs no more at once. */
#define LAUNCH_SLOTS 64

struct checker {
	struct context *context;
	uint64_t number;
	atomic_ulong observed; /* the highest ticket that the program has seen end */
	atomic_ulong observed_in[QUEUE_SLOTS]; /* the same, by queue */
	atomic_ulong linked; /* the highest ticket in a wait list of another queue */
	uint64_t running; /* a bit for each launch slot that is taken */
	SLIST_HEAD(, mapping) unmapped[LAUNCH_SLOTS]; /* freed when that slot's launch ends */
	struct region_list live;
	struct check_range *registered; /* by address */
	size_t registered_count;
	struct history *history; /* NULL unless races between commands are looked for */
	uint64_t *reported; /* see report_is_new() */
	size_t reported_count;
	LIST_ENTRY(checker) link;
};

/* checker.c. Returns a reference to the context of checker @number, or NULL if that is gone. */
struct context *check_find_context(uint64_t number);

/* The same, for the newest context on @platform. */
struct context *check_find_platform_context(const struct platform *platform);

/* The hooks. core/checker.h describes them. */
void check_capture(struct check_stack *stack);
void *check_alloc(struct context *context, const struct device_allocation *wanted,
		  enum memory_class class, cl_mem_flags flags);
void check_mark_usm(const void *memory, cl_uint type, const struct device *only_user);
void check_free(struct context *context, void *memory, enum check_free how,
		const struct check_stack *stack);
void check_recycle(struct context *context, void *memory);
void check_release(struct context *context);
bool check_owns(const void *pointer);
cl_int check_refuse_free(struct context *context, cl_int code, const void *pointer,
			 const struct check_stack *stack);
cl_int check_refuse_range(struct context *context, cl_int code, const char *user,
			  const void *pointer, size_t size);
cl_int check_register(struct context *context, const void *start, size_t size);
void check_unregister(struct context *context, const void *start);
cl_int check_attach(const struct queue *queue, const struct request *request,
		    struct check_command **record);
void check_enqueued(const struct event *event);
const struct device_command *check_start(struct event *event);
bool check_end(struct event *event);
char *check_report(struct check_command *check, cl_int status);
void check_discard(struct check_command *check);
void check_warn(struct context *context, const char *what, const char *source, const char *fix);
void check_warn_of_query(struct platform *platform);
void check_warn_of_build(struct context *context, const struct binary *binary);

/* mapping.c. Hold the lock. The host may use a mapping from its opening until its closing. */
void mapping_add(struct region *region, struct mapping *mapping);
void mapping_open(struct region *region, const struct mapping *mapping);
void mapping_close(struct region *region, const void *start);
void mapping_remove(struct region *region, const void *start);
void mappings_remove_all(struct region *region);

/* Frees the removed mappings that only the launch in @slot, which has ended, might have read. */
void mappings_collect(struct checker *checker, unsigned int slot);

/*
 * heap.c. Hold the lock. A @guarded region is mapped twice, so that the host's view can be
 * protected while the device's stays accessible.
 */
extern struct check_slab **check_directory;
bool heap_start(void);
void heap_forget(void);
struct region *heap_take(size_t size, size_t alignment, bool guarded);
void heap_put(struct region *region);

static inline struct region *region_at(uint64_t address)
{
	return (struct region *)check_region_in(check_slab_at(check_directory, address), address);
}

static inline size_t slot_size(const struct region *region)
{
	return 1UL << region->slab->slot_bits;
}

/* misuse.c. Reports a range that the command named @user must not be given. Returns the text. */
char *memory_report_range(struct context *context, const char *user, struct check_range range,
			  const struct check_stack *stack);

/* memory.c. Copies the record of the region around @address. Returns false if there is none. */
bool memory_describe(uint64_t address, struct region *copy);

/* host.c. Hold the lock. This gives a range the protection that its mappings call for. */
void host_protect(struct region *region, uint64_t start, uint64_t size);

/* Starts catching the host's faults. Returns false if it cannot. */
bool host_watch(void);

/* unwritten.c. The first @initialized bytes of a new region are about to get their contents. */
void unwritten_begin(struct region *region, size_t initialized);

/* Notes what a command that is about to run writes, unless it is a launch. */
void unwritten_follow(const struct device_command *command);

/* From now on the host may write the region around @memory, if there is one. */
void unwritten_expect_host(const void *memory);

/* Whether some of @region is still uninitialized. Hold the lock. */
bool unwritten_remains(struct region *region);

/* watch.c. Hold the lock. Fills in @monitor, and marks the @objects that need no monitoring. */
void watch_launch(struct monitor_launch *monitor, const struct context *context,
		  const struct binary_kernel *kernel, struct check_object *objects,
		  struct buffer *const *buffers);

/* reach.c. These list the host memory that a launch may use. The caller frees the objects. */
bool reach_registered(const struct checker *checker, struct check_reach *reach); /* hold the lock */
void reach_mapped(struct check_reach *reach);

static inline struct check_object object_of(enum check_object_kind kind, struct check_range range,
					    bool read_only)
{
	return (struct check_object){
		.start = range.start,
		.size = range.size,
		.allowed = { range.size, read_only ? 0 : range.size, CHECK_UNLIMITED },
		.kind = kind,
		.read_only = read_only,
	};
}

/* The linker defines these, around the library's own code. */
extern const char own_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char own_end[] __asm__("__etext") __attribute__((visibility("hidden")));

/* stack.c. As check_capture(), for a signal handler once that has been called. */
/* For a signal handler. The stack starts at @instruction, which the signal interrupted. */
void stack_capture_interrupted(struct check_stack *stack, char *instruction);

/* Prints the program's own frames, with @separator between them. */
void stack_print(FILE *out, const struct check_stack *stack, const char *separator);

/* report.c: a report is a headline, and then fields. */
#define REPORT_LABEL_WIDTH 10
#define REPORT_NEXT_LINE   "\n             "

struct report {
	FILE *out; /* NULL if there was no memory */
	char *text;
	size_t length;
	bool is_left_out;
	const struct member *member; /* whose log gets it, or NULL for the context's first */
};

__printf(3, 4) void report_error(struct report *report, const char *kind, const char *format, ...);
void report_warning(struct report *report, const char *what);

/* Names the device of the command that the report is about, if the context has several. */
void report_device(struct report *report, const struct member *member);
void report_field(struct report *report, const char *label);
__printf(2, 3) void report_more(struct report *report, const char *format, ...);
void report_bytes(struct report *report, const char *before, uint64_t count, const char *after);
void report_stack(struct report *report, const char *label, const struct check_stack *stack);

/* Says where an access lies, in relation to @object unless that is NULL. */
void report_access(struct report *report, const char *verb, uint64_t address, uint64_t size,
		   const struct check_object *object);
void report_extent(struct report *report, const struct check_object *object);
void report_region(struct report *report, const struct region *region);
void report_history(struct report *report, const struct region *region);
const char *region_noun(const struct region *region);

/*
 * For mistakes that are reported once. Returns whether @identity, a hash of the mistake from
 * report_hash(), is new to this checker.
 */
bool report_is_new(struct checker *checker, uint64_t identity);
uint64_t report_hash(uint64_t hash, const void *bytes, size_t size);

/*
 * Ends the report with its @fix, and sends it to stderr, the device's log and the context's
 * callback. Returns its text, for the caller to free. @context and @kernel may be NULL.
 */
char *report_send(struct report *report, struct context *context, const char *kernel,
		  const char *fix);

/* fault.c: a kernel's bad access. */
struct failed_launch {
	const struct member *member;
	const struct device_launch *launch;
	struct program *program;
	const struct check_stack *enqueued;
	struct buffer *const *buffers; /* for each argument, or NULL */
	const struct check_stack *mapped; /* where the memory was mapped, for "still-mapped" */
};

char *fault_report(struct context *context, const struct failed_launch *failed);
void report_source(struct report *report, const struct program *program, const char *where);
void report_work_item(struct report *report, const struct device_launch *launch,
		      const uint64_t *global);
void report_argument(struct report *report, const struct binary_kernel *kernel, int index);

/*
 * finding.c. Reports what the monitor found. Returns NULL, or the text of what stopped the launch.
 */
char *findings_report(struct context *context, const struct failed_launch *failed);

/* sanitizer.c. The offset is 0 in a program without AddressSanitizer. */
uint64_t sanitizer_shadow_offset(void);

struct sanitizer_verdict {
	const char *what;
	const char *fix;
};

struct sanitizer_verdict sanitizer_verdict(uint8_t shadow);

/* Adds the fields for an access whose first forbidden byte is at @bad. */
void sanitizer_describe(struct report *report, uint64_t address, uint64_t size, uint64_t bad);

/* command.c. Names a command as a report does. */
void command_describe(char *name, size_t size, const struct device_command *command);

/* footprint.c: the memory that a command has used, and where two commands conflict. */
struct command_user {
	char name[80];
	const struct member *member;
	struct check_stack enqueued;
};

enum command_conflict {
	CONFLICT_BYTES,
	CONFLICT_ATOMICS, /* they are not atomic between devices */
	CONFLICT_BUFFER, /* two devices use different parts of one */
};

/* The command that was enqueued later comes first. */
struct command_race {
	enum command_conflict conflict;
	struct command_user users[2];
	struct monitor_use uses[2];
};

/* A command that has run. */
struct ended_command {
	const struct device_command *command;
	const struct member *member;
	const struct check_stack *enqueued;
	struct buffer *const *buffers; /* of a launch: one for each argument, or NULL */
};

/* Each of these two returns NULL, or a block for the caller to free. */
struct footprint *footprint_of(const struct ended_command *ended);
struct command_race *footprints_conflict(const struct footprint *later,
					 const struct footprint *earlier);

void command_race_report(struct context *context, const struct command_race *race);

/* history.c: the order of commands. */
bool history_open(struct checker *checker);
void history_close(struct checker *checker);
void history_add(const struct event *event, const struct request *request);

/*
 * The program knows that the commands up to @ticket have ended: those of @queue, or for NULL all.
 */
void history_observe(struct checker *checker, const struct queue *queue, uint64_t ticket);

/* Hold the lock for these two. The second returns NULL, or a race for the caller to free. */
void history_start(struct checker *checker, uint64_t ticket);
struct command_race *history_end(struct checker *checker, uint64_t ticket,
				 const struct ended_command *ended);

#endif
