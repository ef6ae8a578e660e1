/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A context has memory, queues and their work, on one or more devices of a platform. Those are its
 * members. Each member has an address space, its own copy of each program, and device queues.
 *
 * It has these threads:
 * - A service thread for each member owns that device. It moves commands on when no caller does,
 *   enforces time limits and recovers from a lost device. It never runs the program's code.
 * - The output thread delivers what kernels print.
 * - Work pools run the program's callbacks, the cleanups, and the commands that run on the host.
 * All but the first start when they are first needed.
 *
 * One lock guards the context, and the state of all its queues, events and resources. None of the
 * program's code runs under it. Destroying an object may call that code, so
 * under the lock it is only put on the list of cleanups, which are run after the unlock.
 */
#ifndef SVMDEV_CORE_CONTEXT_H
#define SVMDEV_CORE_CONTEXT_H

#include <semaphore.h>

#include "core/checker.h"
#include "core/error.h"
#include "core/platform.h"
#include "core/queue/output.h"
#include "core/queue/schedule.h"
#include "core/resource.h"

/* The error callback of clCreateContext(). */
typedef void notify_fn(const char *message, const void *info, size_t size, void *data);

struct destructor {
	SLIST_ENTRY(destructor) link;
	void (*call)(void *object, void *data);
	void *data;
};

SLIST_HEAD(destructor_list, destructor);

/* A set of a context's members is a word with a bit for each index. */
#define CONTEXT_MEMBERS_MAX 64

/* One device of one context. */
struct member {
	struct context *context;
	unsigned int index;
	struct platform_device *device; /* a reference */
	struct device_context *opened; /* NULL until the service thread has opened it */
	pthread_t service_thread;
	sem_t may_close;

	/* Under the context's lock. */
	bool ticking; /* the service thread wakes now and then by itself */
	struct device_schedule schedule;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared. */
#define for_each_member(each, context)                 \
	for (struct member *each = (context)->members; \
	     each < (context)->members + (context)->member_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct context {
	struct object object;
	struct platform *platform;
	const struct device_ops *ops;
	struct device common; /* what all members can do, as far as memory goes */
	const struct device *only_device; /* if the members are one device, or parts of one */
	const struct checker_ops *checker;
	struct checker *checker_state; /* the checker's own */
	_Atomic uint64_t bytes_copied;
	_Atomic uint64_t statements_cut;
	unsigned int trace_id;
	atomic_bool has_queue;
	atomic_bool
		has_unordered_commands; /* it has had a second queue, or one that is out of order */

	/* Guards all below. */
	pthread_mutex_t lock;
	bool closing;
	bool service_frees; /* no thread waits for the first service thread to end */
	struct work_list cleanups;
	struct work_pool callbacks;
	struct work_pool cleaners;
	struct work_pool host_commands;
	struct schedule schedule;
	struct output output;
	void *allocations; /* a tsearch() tree: see svm.c */
	void *buffers; /* a tsearch() tree of live handles: see buffer.c */
	struct stream **streams; /* by id */
	struct destructor_list destructors;
	notify_fn *notify;
	void *notify_data;

	/* For the OpenCL front. They come from malloc(), and go with the context. */
	cl_context_properties *properties;
	size_t properties_size;

	unsigned int member_count;
	struct member members[];
};

/* The @devices are of one platform, and there is at least one. Repeats are ignored. */
cl_int context_create(struct platform_device *const *devices, unsigned int count,
		      struct context **context);

/* Returns the member that is @device, or NULL. It does not look behind @device. */
struct member *context_member(struct context *context, const void *device);

static inline uint64_t member_bit(const struct member *member)
{
	return 1ULL << member->index;
}

/* Whether they are one device, or parts of one. */
static inline bool members_share_device(const struct member *a, const struct member *b)
{
	return a->device->info.number == b->device->info.number;
}

/* Frees the context, once its devices are closed. */
void context_free(struct context *context);

/* Lets go of the lock, and leaves the cleanups to their pool. */
void context_unlock(struct context *context);

/* The same, but this thread runs the cleanups, unless it is inside a callback. */
void context_unlock_and_clean(struct context *context);

/* Sleeps on @condition with the lock let go. @deadline_ns is UINT64_MAX for none. */
void context_sleep(struct context *context, pthread_cond_t *condition, uint64_t deadline_ns);

/*
 * Lets the cleanups' pool catch up, unless it is blocked. A program that has waited for its
 * commands expects that what they held is gone, and that its release of the context is the last.
 * Hold the lock.
 */
void context_await_cleanups(struct context *context);

/* Drops a reference under the lock. If it is the last, the object's end becomes a cleanup. */
void context_put(struct context *context, struct object *object);

/* Has the service thread wake at every tick (TICK_NS) until there is no work. Hold the lock. */
static inline void member_need_ticks(struct member *member)
{
	if (member->ticking)
		return;
	member->ticking = true;
	member->context->ops->kick(member->opened);
}

/* Wakes every service thread. */
void context_kick(struct context *context);

/* Sets the function that is given the reason for each refusal and each device fault. */
void context_set_notify(struct context *context, notify_fn *notify, void *data);

/* Adds to @list, which is the context's own or that of one of its objects. */
cl_int context_add_destructor(struct context *context, struct destructor_list *list,
			      void (*call)(void *object, void *data), void *data);

/* Calls and frees them, the newest first. */
void destructors_run(struct destructor_list *list, void *object);

/* Refuses a context that this process has inherited through fork(). */
cl_int context_validate_owner(struct context *context);

/* Lets the devices reach some of the program's own memory, if they cannot anyway. */
cl_int context_attach(struct context *context, void *start, size_t size, void **alias);
void context_detach(struct context *context, void *start, size_t size);

struct device_counters member_counters(const struct member *member);

/* @what is one of the SVMDEV_QUERY values of <svmdev.h>. Counters cover the whole context. */
cl_int member_query(struct member *member, unsigned int what, uint64_t *value);

#endif
