/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A context holds memory, queues and their commands, on one or more devices of a platform. A struct
 * member is one device's part of a context: its address space, its device queues and its service
 * thread.
 *
 * One lock guards the context and the state of all its queues, events and resources. The program's
 * code never runs under it. Destroying an object may call the program's destructor callbacks. So an
 * object that loses its last reference under the lock is only put on the list of cleanups, which
 * run after the unlock.
 *
 * Documentation/internals/library.md lists the context's threads, and the order of the locks.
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

/* A set of members is a uint64_t, with one bit for each: see member_bit(). */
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
	bool ticking; /* the service thread wakes every TICK_NS without being kicked */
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
	/* The first device's description, cut down to the SVM and memory size that all have. */
	struct device common;
	const struct device *only_device; /* NULL unless all members are parts of one device */
	const struct checker_ops *checker;
	struct checker *checker_state; /* NULL without the checker */
	_Atomic uint64_t bytes_copied;
	_Atomic uint64_t statements_cut;
	unsigned int trace_id;
	atomic_bool has_queue;
	/* It has had a second queue or an out-of-order one, so commands may race. */
	atomic_bool has_unordered_commands;

	/* Guards all below. */
	pthread_mutex_t lock;
	bool closing;
	bool service_frees; /* nobody joins the first service thread, which must free the context */
	struct work_list cleanups;
	struct work_pool callbacks;
	struct work_pool cleanup_pool;
	struct work_pool host_commands;
	struct schedule schedule;
	struct output output;
	void *allocations; /* a tsearch() tree: see svm.c */
	void *buffers; /* a tsearch() tree of live handles: see buffer.c */
	struct stream **streams; /* by id */
	struct destructor_list destructors;
	notify_fn *notify;
	void *notify_data;

	/* For the OpenCL front end. They come from malloc(), and go with the context. */
	cl_context_properties *properties;
	size_t properties_size;

	unsigned int member_count;
	struct member members[];
};

/* The @devices are of one platform, and there is at least one. Repeats are ignored. */
cl_int context_create(struct platform_device *const *devices, unsigned int count,
		      struct context **context);

/* Returns the member for @device, or NULL. @device is only compared, so it may be invalid. */
struct member *context_member(struct context *context, const void *device);

static inline uint64_t member_bit(const struct member *member)
{
	return 1ULL << member->index;
}

/* Whether both are the same device, or sub-devices of the same device. */
static inline bool members_share_device(const struct member *a, const struct member *b)
{
	return a->device->info.number == b->device->info.number;
}

/* Frees the context, once its devices are closed. */
void context_free(struct context *context);

/* Unlocks the context. Pending cleanups go to the cleanup pool. */
void context_unlock(struct context *context);

/* Unlocks the context, and runs the pending cleanups itself unless it is inside a callback. */
void context_unlock_and_clean(struct context *context);

/* Waits on @condition with the context's lock. @deadline_ns is UINT64_MAX for no limit. */
void context_sleep(struct context *context, pthread_cond_t *condition, uint64_t deadline_ns);

/*
 * Waits for the cleanup pool to be idle, unless it seems blocked. Hold the lock. A program that has
 * waited for its commands expects that they no longer hold anything, so that its release of the
 * context really is the last.
 */
void context_await_cleanups(struct context *context);

/* Drops a reference under the lock. If it was the last, a cleanup destroys the object later. */
void context_put(struct context *context, struct object *object);

/* Makes the service thread wake every TICK_NS until there is no work. Hold the lock. */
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

/* Calls and frees the destructor callbacks, the newest first. */
void destructors_run(struct destructor_list *list, void *object);

/* Refuses a context that this process has inherited through fork(). */
cl_int context_validate_owner(struct context *context);

/*
 * Lets the devices access a range of the program's own memory. Only a back end that cannot reach
 * all host memory does anything here. For @alias, see attach() in device.h.
 */
cl_int context_attach(struct context *context, void *start, size_t size, void **alias);
void context_detach(struct context *context, void *start, size_t size);

struct device_counters member_counters(const struct member *member);

/* @what is one of the SVMDEV_QUERY values of <svmdev.h>. Counters cover the whole context. */
cl_int member_query(struct member *member, unsigned int what, uint64_t *value);

#endif
