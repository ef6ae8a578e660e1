// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Waiting for commands. If the command is submitted, the thread waits on the device and retires the
 * command itself, which saves a wake-up through the service thread. Otherwise it sleeps on the
 * scheduler's condition variable.
 */
#include <svmdev.h>

#include "core/queue/device_queue.h"

/* The two differ for a command that fails early: see struct event. */
enum wait_until {
	UNTIL_FINAL_STATUS,
	UNTIL_OUT_OF_QUEUE,
};

/* Returns false if the device is lost, and the service thread has yet to deal with @event. */
static bool wait_on_device(struct event *event, uint64_t deadline_ns)
{
	struct context *context = event->context;
	struct device_queue *queue = event->device_queue;
	/*
	 * A waiting thread may help to run work-groups, but it cannot return in the middle of one.
	 * So it helps only if its wait has no time limit, and if no batched command is in the
	 * queue, since it may not depend on that.
	 */
	bool assist = deadline_ns == WAIT_FOREVER && !queue->batched_count;
	/* Nothing tells this thread if its command is recalled, so it looks again each tick. */
	uint64_t timeout_ns = TICK_NS, seqno = event->seqno;
	bool alive;

	if (deadline_ns != WAIT_FOREVER) {
		uint64_t now = monotonic_ns();

		timeout_ns = MIN(timeout_ns, MAX(deadline_ns, now) - now);
	}
	context_unlock_and_clean(context);
	alive = context->ops->wait(queue->member->opened, queue->index, seqno, timeout_ns, assist);
	pthread_mutex_lock(&context->lock);
	return alive || event->state != STATE_SUBMITTED || event->device_queue != queue ||
	       event->seqno != seqno;
}

static void wait_for_change(struct event *event, uint64_t deadline_ns)
{
	struct context *context = event->context;

	if (event->state == STATE_SUBMITTED) {
		if (!event->device_queue->stalled && wait_on_device(event, deadline_ns))
			return;
		schedule_watch(event);
	}
	event->has_sleepers = true;
	context_sleep(context, &context->schedule.wakeup, deadline_ns);
}

/* Hold the lock, and a reference. Returns false at the deadline. */
static bool await(struct event *event, enum wait_until until, uint64_t deadline_ns)
{
	for (;;) {
		if (event->state == STATE_SUBMITTED) {
			device_queue_retire(event->device_queue);
			schedule_run(event->context);
		}
		if (until == UNTIL_OUT_OF_QUEUE ? event->state == STATE_ENDED :
						  event->status <= CL_COMPLETE)
			return true;
		if (deadline_ns != WAIT_FOREVER && monotonic_ns() >= deadline_ns)
			return false;
		wait_for_change(event, deadline_ns);
	}
}

cl_int event_wait(struct event *event, uint64_t timeout_ns)
{
	struct context *context = event->context;
	uint64_t deadline_ns = timeout_ns > INT64_MAX ? WAIT_FOREVER : monotonic_ns() + timeout_ns;

	if (event->status > CL_COMPLETE) {
		cl_int error = context_validate_owner(context);
		bool ended;

		if (error)
			return error;
		pthread_mutex_lock(&context->lock);
		ended = await(event, UNTIL_FINAL_STATUS, deadline_ns);
		if (ended)
			context_await_cleanups(context);
		context_unlock_and_clean(context);
		if (!ended) {
			error_set(SVMDEV_TIMED_OUT, "the command has not ended yet");
			return SVMDEV_TIMED_OUT;
		}
	}
	event_observe(event);
	if (event->status)
		error_set(event->status, event_reason(event));
	return event->status;
}

/* Waits for an event that the caller has no reference to. */
static void await_borrowed(struct event *event, enum wait_until until)
{
	object_retain(&event->object);
	await(event, until, WAIT_FOREVER);
	event_put(event);
}

cl_int queue_finish(struct queue *queue)
{
	struct context *context = queue->context;
	cl_int error = context_validate_owner(context);
	struct event *event;
	uint64_t last;

	if (error)
		return error;
	pthread_mutex_lock(&context->lock);
	last = queue->last_ticket;
	while ((event = TAILQ_FIRST(&queue->unfinished)) && event->ticket <= last) {
		/* Wait for the newest first. The others have mostly ended by then. */
		event = TAILQ_LAST(&queue->unfinished, event_list);
		while (event->ticket > last)
			event = TAILQ_PREV(event, event_list, in_queue);
		await_borrowed(event, UNTIL_OUT_OF_QUEUE);
	}
	context_await_cleanups(context);
	context_unlock_and_clean(context);
	context->checker->observe(queue, last);
	return CL_SUCCESS;
}

struct memory_in_use {
	const struct resource *resource;
	const void *start;
	size_t size;
	uint64_t last_ticket; /* later commands do not count */
};

static struct event *newest_user(struct event_list *list, const struct memory_in_use *memory)
{
	struct event *event = TAILQ_LAST(list, event_list);

	for (; event && event->ticket > memory->resource->created_after;
	     event = TAILQ_PREV(event, event_list, by_age)) {
		if (event->ticket <= memory->last_ticket &&
		    command_may_use(event->command, memory->resource, memory->start, memory->size))
			return event;
	}
	return NULL;
}

void resource_await_users(struct resource *resource, const void *start, size_t size)
{
	struct context *context = resource->context;
	struct schedule *schedule = &context->schedule;
	const struct memory_in_use memory = { resource, start, size, schedule->tickets };
	struct event *event;

	pthread_mutex_lock(&context->lock);
	while ((event = newest_user(&schedule->launches, &memory)))
		await_borrowed(event, UNTIL_FINAL_STATUS);
	while (resource->holders && (event = newest_user(&schedule->others, &memory)))
		await_borrowed(event, UNTIL_FINAL_STATUS);
	context_unlock_and_clean(context);
}
