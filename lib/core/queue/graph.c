// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The dependencies between events, and what the end of one means for the others. Nothing here
 * recurses: an affected event goes on the scheduler's list, so a long chain needs no deep stack.
 */
#include <string.h>

#include <svmdev.h>

#include "core/queue/queue.h"
#include "core/trace/trace.h"

#define AWAITED_FAILED CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST

void event_link(struct event *waiter, struct event_link *link, struct event *awaited,
		unsigned int kind)
{
	bool failed = awaited->status < CL_COMPLETE;

	if (failed && kind & LINK_SPREADS_FAILURE)
		waiter->error = AWAITED_FAILED;
	if (awaited->state == STATE_ENDED || (failed && !(kind & LINK_KEEPS_ORDER)))
		return;
	link->waiter = waiter;
	link->awaited = awaited;
	link->kind = kind;
	TAILQ_INSERT_TAIL(&awaited->waiters, link, of_awaited);
	LIST_INSERT_HEAD(&waiter->blockers, link, of_waiter);
	waiter->blocker_count++;
	waiter->behind_user_event |=
		awaited->behind_user_event && awaited->state != STATE_SUBMITTED;
	/* The scheduler has a reference to a command's event, but none to a user event. */
	if (!awaited->queue)
		object_retain(&awaited->object);
}

static void remove_link(struct event_link *link)
{
	TAILQ_REMOVE(&link->awaited->waiters, link, of_awaited);
	LIST_REMOVE(link, of_waiter);
	link->waiter->blocker_count--;
	if (!link->awaited->queue)
		event_put(link->awaited);
}

const char *event_reason(const struct event *event)
{
	if (event->error == SVMDEV_CANCELLED && event->queue)
		return "the command was cancelled";
	return event->reason ?: "a user event or an awaited command failed";
}

/* A command that never reached the device gets one value for all its missing times. */
static void complete_times(struct event *event)
{
	uint64_t now = event->times[EVENT_ENDED] ?: monotonic_ns();

	for (int time = EVENT_SUBMITTED; time < EVENT_TIMES; time++)
		event->times[time] = event->times[time] ?: now;
}

static void account(struct event *event)
{
	const struct device_command *command = &event->command->device;
	const size_t *region = command->copy.region;
	struct queue *queue = event->queue;

	if (command->op == DEVICE_COPY && !event->error)
		event->bytes_copied = region[0] * region[1] * region[2];
	if (event->bytes_copied)
		event->context->bytes_copied += event->bytes_copied;
	if (event->timed)
		complete_times(event);
	if (tracing)
		trace_command(event);
	if (event->error && event->error != SVMDEV_CANCELLED && !queue->failure) {
		queue->failure = strdup(event_reason(event));
		queue->failure_status = event->error;
	}
}

static void drop_command(struct event *event)
{
	struct context *context = event->context;

	if (event->check)
		context->checker->discard(event->check);
	if (event->deferred)
		resources_pass_on(event);
	TAILQ_REMOVE(schedule_list_of(&context->schedule, event->command), event, by_age);
	command_free(context, event->command);
	event->check = NULL;
	event->command = NULL;
}

/* Frees the command, publishes the status, and passes a failure on to the waiters. */
static void set_final_status(struct event *event)
{
	struct event_link *link;

	if (event->command) {
		account(event);
		drop_command(event);
	}
	event_set_status(event, event->error);
	if (!event->error)
		return;
	TAILQ_FOREACH(link, &event->waiters, of_awaited) {
		if (link->kind & LINK_SPREADS_FAILURE && !link->waiter->error) {
			link->waiter->error = AWAITED_FAILED;
			schedule_reconsider(link->waiter);
		}
	}
}

void event_fail_early(struct event *event)
{
	struct event_link *link, *next;

	for (link = LIST_FIRST(&event->blockers); link; link = next) {
		next = LIST_NEXT(link, of_waiter);
		if (!(link->kind & LINK_KEEPS_ORDER))
			remove_link(link);
	}
	set_final_status(event);
}

static void leave_queue(struct event *event)
{
	struct queue *queue = event->queue;

	if (queue->barrier == event)
		queue->barrier = NULL;
	if (event->fails_next && event->error && !TAILQ_NEXT(event, in_queue))
		queue->next_must_fail = true;
	TAILQ_REMOVE(&queue->unfinished, event, in_queue);
	event->context->schedule.unfinished_count--;
	event_put(event);
}

void event_end(struct event *event)
{
	struct event_link *link;

	event->state = STATE_ENDED;
	if (event->status > CL_COMPLETE)
		set_final_status(event);
	event_wake(event);
	while ((link = TAILQ_FIRST(&event->waiters))) {
		remove_link(link);
		schedule_reconsider(link->waiter);
	}
	if (event->queue)
		leave_queue(event);
}

void event_finish(struct event *event)
{
	bool has_finding = event->check && event->context->checker->end(event);

	if (has_finding || event->reason)
		event_report(event);
	else
		event_end(event);
}
