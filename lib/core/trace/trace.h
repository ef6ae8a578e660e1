/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The timeline, in the Trace Event format that Perfetto opens. A command is recorded as it ends, on
 * a track of its queue. Builds and other work of the host's go on the track of their thread. file.c
 * appends the records, under a lock of its own.
 */
#ifndef SVMDEV_CORE_TRACE_H
#define SVMDEV_CORE_TRACE_H

#include "core/queue/queue.h"
#include "core/trace/file.h"

#define TRACE_BUILD	"build"
#define TRACE_COPY	"copy"
#define TRACE_MIGRATION "migration"

static inline uint64_t trace_clock(void)
{
	return tracing ? monotonic_ns() : 0;
}

/* Each of these does nothing unless there is a trace. */

/* Numbers a new context, and starts its counters. Its devices are open. */
void trace_context(struct context *context);

/* Gives a new queue its track. */
void trace_queue(struct queue *queue);

/* Records work that this thread has done since @start_ns. */
void trace_span(struct context *context, const char *category, const char *name, uint64_t start_ns,
		size_t bytes);

/* Records a command as it ends, under the context's lock. */
void trace_command(const struct event *event);

#endif
