/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The scheduler's operations on one device queue. Hold the context's lock for all of them. */
#ifndef SVMDEV_CORE_QUEUE_DEVICE_QUEUE_H
#define SVMDEV_CORE_QUEUE_DEVICE_QUEUE_H

#include "core/queue/queue.h"

static inline struct event *last_submitted(const struct device_queue *queue)
{
	return TAILQ_LAST(&queue->submitted, event_list);
}

static inline unsigned int window_of(const struct device_queue *queue)
{
	return queue->window ?: queue->member->device->info.queue_depth;
}

static inline bool has_room(const struct device_queue *queue)
{
	return queue->last_seqno + 1 - TAILQ_FIRST(&queue->submitted)->seqno < window_of(queue);
}

/* Whether the device has nothing to do for it. */
static inline bool is_marker(const struct event *event)
{
	enum device_op op = event->command->device.op;

	if (op == DEVICE_MAP || op == DEVICE_UNMAP)
		return !event->context->common.stages;
	return op == DEVICE_NOP;
}

/* Returns what the device should run, or NULL if the checker fails the command. */
const struct device_command *event_start(struct event *event);

/* Puts @event's command at the end of @queue, which must have room. */
void device_queue_submit(struct event *event, struct device_queue *queue);

/* Has the service thread woken when a full @queue has room again. */
void device_queue_watch_for_room(struct device_queue *queue);

/* Ends the commands that the device has completed. Call schedule_run() afterwards. */
void device_queue_retire(struct device_queue *queue);
void device_queues_retire(struct member *member);

/* Returns the command that @queue is in the middle of, or NULL. */
struct event *device_queue_running(struct device_queue *queue);

/* Takes back the commands that have not started. The device must have the recall() operation. */
void device_queue_recall(struct device_queue *queue);

/*
 * Makes @first, which may be NULL, and all behind it blocked again. It does not tell the device,
 * which must have dropped them already.
 */
void device_queue_take_back(struct event *first);

/*
 * For a lost device: fails the running command, and takes back the others. Returns whether one was
 * running.
 */
bool device_queue_abandon(struct device_queue *queue, const char *why_lost);

#endif
