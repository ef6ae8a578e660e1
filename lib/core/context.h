/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A context: one device's address space, its work, and the thread that serves it. */
#ifndef SVMDEV_CORE_CONTEXT_H
#define SVMDEV_CORE_CONTEXT_H

#include <pthread.h>
#include <sys/queue.h>

#include "core/error.h"
#include "core/platform.h"

struct stream;

/* A kernel may be allowed to reach all memory of a class at once. */
enum memory_class {
	MEMORY_BUFFER = 1 << 0,
	MEMORY_SVM = 1 << 1,
	MEMORY_USM_HOST = 1 << 2,
	MEMORY_USM_DEVICE = 1 << 3,
	MEMORY_USM_SHARED = 1 << 4,
};

TAILQ_HEAD(event_list, event);
STAILQ_HEAD(callback_list, event_callback);

/* All under the context's lock: see schedule.c. */
struct schedule {
	struct event_list unfinished; /* every command, oldest first */
	struct event_list ready; /* waiting for room in the device's queue */
	struct event_list submitted;
	struct event_list spare; /* for reuse */
	struct callback_list due; /* for the service thread to call */
	unsigned int unfinished_count;
	unsigned int submitted_count;
	unsigned int spare_count;
	unsigned int sleepers; /* threads that wait for @changed */
	_Atomic uint64_t tickets; /* commands ever enqueued; may be read without the lock */
	uint64_t notify_at; /* what the device was last asked to report, or 0 */
	uint64_t last_end_ns; /* of the last completed command, if it was profiled */
	unsigned int restarts;
	bool ticking; /* the service thread looks in now and then */
	bool dead; /* the device could not be restarted */
	char why_dead[DEVICE_MESSAGE_SIZE];
	pthread_cond_t changed;
};

struct context_callback {
	SLIST_ENTRY(context_callback) link;
	void (*call)(void *object, void *data);
	void *data;
};

SLIST_HEAD(destructor_list, context_callback);

struct context {
	struct object object;
	struct platform *platform;
	const struct device_ops *ops;
	struct device_context *device;
	pthread_t service_thread;
	bool service_frees; /* the last reference was dropped by the service thread */
	_Atomic uint64_t bytes_copied;
	_Atomic uint64_t statements_cut;
	unsigned int trace_id;
	struct checker *checker; /* NULL unless SVMDEV_CHECK is on */
	atomic_bool settling; /* the service thread has yet to let go of a command that it ended */

	/* Guards all below, and the state of queues and events. No user code runs under it. */
	pthread_mutex_t lock;
	bool closing;
	struct schedule schedule;
	void *allocations; /* a tsearch() tree: see svm.c */
	void *buffers; /* a tsearch() tree of live handles: see buffer.c */
	struct stream **streams; /* by id */
	struct destructor_list destructors;
	void (*output)(void *data, struct stream *stream, const char *text, size_t length,
		       unsigned int flags);
	void *output_data;
	void (*notify)(const char *message, const void *info, size_t size, void *data);
	void *notify_data;

	/* For the OpenCL front. They come from malloc(), and go with the context. */
	cl_context_properties *properties;
	size_t properties_size;
};

cl_int context_create(struct platform *platform, struct context **context);

/* Sets the function that is given the reason for each refusal and each device fault. */
void context_set_notify(struct context *context,
			void (*notify)(const char *message, const void *info, size_t size,
				       void *data),
			void *data);

/* Adds to @list, which is the context's own or that of one of its objects. */
cl_int context_add_destructor(struct context *context, struct destructor_list *list,
			      void (*call)(void *object, void *data), void *data);

/* Calls and frees them, the newest first. */
void destructors_run(struct destructor_list *list, void *object);

/* Refuses a context that this process has inherited through fork(). */
cl_int context_check_owner(struct context *context);

/* Memory that both sides can reach, or NULL. @flags are the program's. */
void *context_alloc(struct context *context, const struct device_allocation *wanted,
		    enum memory_class class, cl_mem_flags flags);
void context_dealloc(struct context *context, void *memory);

/* Lets the device reach some of the program's own memory, if it cannot anyway. */
cl_int context_attach(struct context *context, void *start, size_t size);
void context_detach(struct context *context, void *start, size_t size);

struct device_counters context_counters(struct context *context);

/* @what is one of the SVMDEV_QUERY values of <svmdev.h>. */
cl_int context_query(struct context *context, unsigned int what, uint64_t *value);

/*
 * Commands hold no reference to the memory and programs that they use. Instead the release of such
 * a thing is put off until each command that was enqueued during its life has ended.
 */
struct deferred {
	SLIST_ENTRY(deferred) link;
	uint64_t birth;
	void (*release)(struct deferred *deferred);
};

SLIST_HEAD(deferred_list, deferred);

/* Call this when the thing is made. */
static inline void deferred_init(struct deferred *deferred, struct context *context,
				 void (*release)(struct deferred *deferred))
{
	deferred->birth = atomic_load_explicit(&context->schedule.tickets, memory_order_relaxed);
	deferred->release = release;
}

/* Calls its release(), with no lock held: now, or later and on any thread. */
void context_defer(struct context *context, struct deferred *deferred);

#endif
