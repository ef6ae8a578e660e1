/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Delivers what kernels print, on a thread of its own. A drain is one pass in which that thread
 * empties the devices' output. A command that has printed ends only after the drain that delivers
 * its output.
 *
 * So if stdout is locked or the program's callback blocks, only the commands that have printed must
 * wait, along with those that depend on them.
 */
#ifndef SVMDEV_CORE_QUEUE_OUTPUT_H
#define SVMDEV_CORE_QUEUE_OUTPUT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct context;
struct event;
struct member;
struct svmdev_stream;

typedef void output_fn(void *data, struct svmdev_stream *stream, const char *text, size_t length,
		       unsigned int flags);

/* All under the context's lock. */
struct output {
	output_fn *call;
	void *data;

	pthread_t thread;
	bool started;
	bool wanted; /* a new drain is needed */
	bool delivering;
	bool polling; /* the last drain found output, so the thread looks again by itself */
	uint64_t drains; /* the number of finished drains */
	TAILQ_HEAD(, event) waiting; /* commands that have run, and end after a drain */
	pthread_cond_t wakeup;
};

void output_init(struct output *output);

/* Sends the context's output to @output, or to stdout for NULL. See svmdev_set_output(). */
void output_set(struct context *context, output_fn *output, void *data);

/* Ends the thread of a context that is closing. */
void output_close(struct context *context);

/* Hold the context's lock for the rest. This finishes @event once its output is delivered. */
void output_await(struct event *event);

void output_wake(struct context *context);

/*
 * Wakes the output thread if the device has output. A service thread calls this at each tick.
 * Returns true if the thread could not be started, and so another tick is needed.
 */
bool output_poll(struct member *member);

#endif
