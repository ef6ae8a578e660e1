/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Thread pools, for the program's callbacks and whatever else may block. Because these have threads
 * of their own, a callback that blocks holds up neither the service thread nor any queue.
 */
#ifndef SVMDEV_CORE_WORK_H
#define SVMDEV_CORE_WORK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* While this many are blocked, further work waits. */
#define WORK_THREADS_MAX 32

struct context;
struct event;

struct work {
	STAILQ_ENTRY(work) link;
	void (*run)(struct work *work); /* with no lock held; it may free @work */
	const struct event *callback_of; /* one event's callbacks never overlap; else NULL */
};

STAILQ_HEAD(work_list, work);

/* Guarded by the context's lock. Threads start on demand, and end with the context. */
struct work_pool {
	struct context *context;
	const char *name;
	/* It runs one item at a time, in order, unless that item seems to be blocked. */
	bool serial;
	struct work_list waiting;
	unsigned int waiting_count;
	unsigned int running;
	unsigned int running_max;
	uint64_t progress_ns; /* when work last started, or arrived at an idle pool */
	/* The events whose callbacks are running, in any order. */
	const struct event *running_events[WORK_THREADS_MAX];
	bool closing;
	pthread_cond_t wakeup;
	pthread_cond_t idle;
	unsigned int thread_count;
	pthread_t threads[WORK_THREADS_MAX];
};

void work_pool_init(struct work_pool *pool, struct context *context, const char *name, bool serial);

/*
 * Hold the lock for these two. The first service thread calls the second at each tick, to add a
 * thread if the running work is blocked.
 */
void work_post(struct work_pool *pool, struct work *work);
void work_pool_tick(struct work_pool *pool);

/* Waits until it has no work, or seems to be blocked. Hold the lock. */
void work_pool_await_idle(struct work_pool *pool);

/* Runs what is left, and ends the threads. Hold no lock. */
void work_pool_close(struct work_pool *pool);

/*
 * These enclose every call of a program's callback, and all work in a pool. In between,
 * work_is_running() is true and further callbacks go to a pool, so that callbacks never nest.
 */
void work_enter(void);
void work_leave(void);
bool work_is_running(void);

#endif
