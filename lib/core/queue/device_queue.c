// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Submits commands to a device queue, and retires them. schedule.h has the overview. */
#include "core/queue/device_queue.h"

#define WINDOW_AFTER_FAILURE 2

static void reconsider_waiters(struct event *event)
{
	struct event_link *link;

	TAILQ_FOREACH(link, &event->waiters, of_awaited)
		schedule_reconsider(link->waiter);
}

static void notify_at(struct device_queue *queue, uint64_t seqno)
{
	struct context *context = queue->member->context;

	if (queue->notify_at && queue->notify_at <= seqno)
		return;
	queue->notify_at = seqno;
	context->ops->notify(queue->member->opened, queue->index, seqno);
}

void schedule_watch(struct event *event)
{
	event->watched = true;
	if (event->state == STATE_SUBMITTED)
		notify_at(event->device_queue, event->seqno);
}

/* It asks to be woken at half full, so that the device has work while the ring is refilled. */
void device_queue_watch_for_room(struct device_queue *queue)
{
	queue->full = true;
	notify_at(queue, TAILQ_FIRST(&queue->submitted)->seqno + window_of(queue) / 2);
}

/* The last notification has come, or its command was recalled. Asks for the next one. */
static void watch_next(struct device_queue *queue)
{
	struct event *event;

	queue->notify_at = 0;
	TAILQ_FOREACH(event, &queue->submitted, by_state) {
		if (event->watched) {
			notify_at(queue, event->seqno);
			return;
		}
	}
}

static void withdraw(struct event *event)
{
	struct device_queue *queue = event->device_queue;

	TAILQ_REMOVE(&queue->submitted, event, by_state);
	queue->slow_count -= !event->is_short;
	queue->batched_count -= event->batched;
	event->batched = false;
	event->state = STATE_BLOCKED;
	if (TAILQ_EMPTY(&queue->submitted))
		queue->member->schedule.busy_queues &= ~(1U << queue->index);
}

void device_queue_take_back(struct event *first)
{
	for (struct event *event = first, *next; event; event = next) {
		next = TAILQ_NEXT(event, by_state);
		withdraw(event);
		schedule_reconsider(event);
	}
}

static bool fetch_result(struct event *event, struct device_result *result, char *why)
{
	struct context *context = event->context;

	*result = (struct device_result){};
	return !event->has_packet ||
	       context->ops->result(event->device_queue->member->opened, event->device_queue->index,
				    event->seqno, result, why);
}

static void apply_result(struct event *event, const struct device_result *result, const char *why)
{
	event->has_run = true;
	event->has_output = result->has_output;
	event->has_asserted = result->outcome == DEVICE_ASSERTED;
	event->bytes_copied = result->bytes_staged;
	if (event->timed) {
		event->times[EVENT_STARTED] = result->start_ns;
		event->times[EVENT_ENDED] = result->end_ns;
	}
	if (result->outcome != DEVICE_DONE)
		event_set_failure(event, result->outcome == DEVICE_STOPPED ? NULL : why);
	else if (event->timed)
		batch_learn(event);
}

/*
 * Restarts a queue that has halted at a failure. All commands behind the failure are taken back, so
 * a run of failures would refill the whole ring each time. To avoid that the window shrinks, and
 * then grows with each command that succeeds.
 */
static void resume(struct device_queue *queue)
{
	struct context *context = queue->member->context;

	context->ops->recall(queue->member->opened, queue->index, true);
	device_queue_take_back(TAILQ_FIRST(&queue->submitted));
	queue->notify_at = 0;
	queue->window = WINDOW_AFTER_FAILURE;
}

/* Returns false if the command's result is not known yet. */
static bool retire_first(struct device_queue *queue)
{
	struct context *context = queue->member->context;
	struct event *event = TAILQ_FIRST(&queue->submitted);
	char why[DEVICE_MESSAGE_SIZE];
	struct device_result result;

	if (!fetch_result(event, &result, why)) {
		output_wake(context);
		return false;
	}
	withdraw(event);
	apply_result(event, &result, why);
	if (result.outcome != DEVICE_DONE && context->ops->recall)
		resume(queue);
	else if (queue->window)
		queue->window = (queue->window + 1) % queue->member->device->info.queue_depth;
	/* A command that it was chained behind may still be delivering its output. */
	if (event->blocker_count || event->has_output)
		schedule_reconsider(event);
	else
		event_finish(event);
	return true;
}

void device_queue_retire(struct device_queue *queue)
{
	struct context *context = queue->member->context;
	uint64_t completed = context->ops->completed(queue->member->opened, queue->index);
	struct event *event;

	queue->stalled = false;
	while ((event = TAILQ_FIRST(&queue->submitted)) && event->seqno <= completed) {
		queue->stalled = !retire_first(queue);
		if (queue->stalled)
			return;
	}
	if (queue->notify_at && queue->notify_at <= completed)
		watch_next(queue);
	if (queue->full && event)
		reconsider_waiters(last_submitted(queue));
	queue->full = false;
}

void device_queues_retire(struct member *member)
{
	struct device_queue *queue;

	for_each_busy_queue(queue, member)
		device_queue_retire(queue);
}

const struct device_command *event_start(struct event *event)
{
	const struct device_command *command =
		event->check ? event->context->checker->start(event) : &event->command->device;

	if (!command)
		event->error = STATUS_DEVICE_FAILED;
	return command;
}

void device_queue_submit(struct event *event, struct device_queue *queue)
{
	const struct device_command *command = event_start(event);
	struct context *context = event->context;

	if (!command) {
		event_finish(event);
		return;
	}
	if (event->timed)
		event->times[EVENT_SUBMITTED] = monotonic_ns();
	/* A marker needs a packet only if it is timed. */
	event->has_packet = event->timed || !is_marker(event);
	if (event->has_packet)
		queue->last_seqno = context->ops->submit(queue->member->opened, queue->index,
							 command, event->timed);
	event->seqno = event->has_packet ? queue->last_seqno : last_submitted(queue)->seqno;
	event->state = STATE_SUBMITTED;
	event->device_queue = queue;
	event->queue->device_queue = queue;
	TAILQ_INSERT_TAIL(&queue->submitted, event, by_state);
	queue->slow_count += !event->is_short;
	queue->batched_count += event->batched;
	queue->member->schedule.busy_queues |= 1U << queue->index;

	event_set_status(event, CL_SUBMITTED);
	if (event->watched)
		schedule_watch(event);
	reconsider_waiters(event);
	member_need_ticks(queue->member);
}

struct event *device_queue_running(struct device_queue *queue)
{
	struct context *context = queue->member->context;
	uint64_t started = context->ops->started(queue->member->opened, queue->index);
	uint64_t completed = context->ops->completed(queue->member->opened, queue->index);
	struct event *event;

	TAILQ_FOREACH(event, &queue->submitted, by_state) {
		if (event->seqno > completed)
			return event->seqno <= started ? event : NULL;
	}
	return NULL;
}

void device_queue_recall(struct device_queue *queue)
{
	struct context *context = queue->member->context;
	uint64_t started = context->ops->recall(queue->member->opened, queue->index, false);
	struct event *event = TAILQ_FIRST(&queue->submitted);

	while (event && event->seqno <= started)
		event = TAILQ_NEXT(event, by_state);
	device_queue_take_back(event);
	watch_next(queue);
}

bool device_queue_abandon(struct device_queue *queue, const char *why_lost)
{
	struct context *context = queue->member->context;
	uint64_t completed = context->ops->completed(queue->member->opened, queue->index);
	struct event *running = device_queue_running(queue), *event;
	char why[DEVICE_MESSAGE_SIZE];
	struct device_result result;

	TAILQ_FOREACH(event, &queue->submitted, by_state) {
		/* A device may know some results only once it has been drained. */
		if (event->seqno <= completed) {
			if (!fetch_result(event, &result, why))
				result.has_output = true;
			apply_result(event, &result, why);
		}
	}
	if (running) {
		if (running->seqno == queue->running_seqno)
			running->times[EVENT_STARTED] = queue->running_since_ns;
		event_set_failure(running, running->stop ? NULL : why_lost);
		running->has_run = true;
		running->has_output = context->ops->has_output(queue->member->opened, false);
	}
	device_queue_take_back(TAILQ_FIRST(&queue->submitted));
	return running;
}
