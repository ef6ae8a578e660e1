/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Command queues. Each command is submitted as early as it can be, so a flush does nothing. */
#ifndef SVMDEV_CORE_QUEUE_H
#define SVMDEV_CORE_QUEUE_H

#include "core/queue/event.h"
#include "core/trace/tracks.h"

/* Unfinished commands in one context. */
#define QUEUE_COMMANDS_MAX (1U << 20)

struct queue {
	struct object object;
	struct context *context;
	struct member *member; /* its device */
	cl_command_queue_properties flags;
	unsigned int trace_id;

	/* Under the context's lock. */
	uint64_t last_ticket; /* of its newest command */
	struct event_list unfinished;
	struct event *barrier; /* the latest barrier, while it is unfinished */
	bool next_must_fail; /* its last command had REQUEST_FAILS_NEXT, and has failed */
	struct device_queue *device_queue; /* the one that it last used, or NULL */
	char *failure; /* the first failure's reason, until queue_take_failure() */
	cl_int failure_status;
	struct trace_tracks tracks;

	/* For the OpenCL front end. They come from malloc(), and go with the queue. */
	cl_queue_properties *properties;
	size_t properties_size;
	struct command_buffer *recording; /* if it only records: see opencl/command_buffer.h */
};

cl_int queue_create(struct member *member, cl_command_queue_properties flags, struct queue **queue);
void queue_set_flags(struct queue *queue, cl_command_queue_properties flags);

/*
 * Makes a command from @request, with a copy of a launch's arguments, and queues it. @event may be
 * NULL, and is set only on success. A blocking request returns its command's status.
 */
cl_int queue_enqueue(struct queue *queue, const struct request *request, struct event **event);

/* Waits for the commands enqueued so far. It succeeds even if they fail. */
cl_int queue_finish(struct queue *queue);

/* Returns the status of the first command that failed since the last call, or CL_SUCCESS. */
cl_int queue_take_failure(struct queue *queue);

#endif
