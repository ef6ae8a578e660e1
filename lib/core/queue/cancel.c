// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Ends commands early: when they are cancelled or time out, and when their device is lost. */
#include <svmdev.h>

#include "core/queue/device_queue.h"

static void block_again(struct event *ready)
{
	TAILQ_REMOVE(&ready->queue->member->schedule.ready, ready, by_state);
	ready->state = STATE_BLOCKED;
	schedule_reconsider(ready);
}

bool schedule_abandon(struct member *member, const char *why)
{
	struct device_schedule *schedule = &member->schedule;
	bool any_ran = false;

	device_queues_retire(member);
	for (unsigned int i = 0; i < schedule->open_queues; i++) {
		any_ran |= device_queue_abandon(&schedule->queues[i], why);
		schedule->queues[i].notify_at = 0;
	}
	while (!TAILQ_EMPTY(&schedule->ready))
		block_again(TAILQ_FIRST(&schedule->ready));
	return any_ran;
}

bool schedule_stop(struct event *event, enum stop_cause cause)
{
	struct context *context = event->context;
	struct device_queue *queue = event->device_queue;

	/* A device queue holds one stop request. Do not spend it on a completed command. */
	if (event->stop ||
	    event->seqno <= context->ops->completed(queue->member->opened, queue->index))
		return true;
	if (!context->ops->stop(queue->member->opened, queue->index, event->seqno,
				cause == STOP_TIMEOUT))
		return false;
	event->stop = cause;
	queue->stopped_at_ns = monotonic_ns();
	return true;
}

cl_int schedule_cancel(struct event *event)
{
	struct context *context = event->context;
	bool possible = true;

	if (event->state == STATE_SUBMITTED && context->ops->recall) {
		device_queue_recall(event->device_queue);
		if (event->state == STATE_SUBMITTED && !event->has_packet &&
		    last_submitted(event->device_queue)->seqno == event->seqno)
			device_queue_take_back(event);
	}
	if (event->state == STATE_READY)
		block_again(event);
	if (event->state == STATE_BLOCKED && !event->error && !event->has_run) {
		event->error = SVMDEV_CANCELLED;
		schedule_reconsider(event);
	}
	/* A copy or a fill that has started ends soon by itself. */
	if (event->state == STATE_SUBMITTED)
		possible = event->command->device.op == DEVICE_LAUNCH ?
				   schedule_stop(event, STOP_CANCEL) :
				   !!context->ops->recall;
	schedule_run(context);
	return possible ? CL_SUCCESS : CL_INVALID_OPERATION;
}
