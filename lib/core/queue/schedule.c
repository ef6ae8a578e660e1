// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Gives commands to device queues, and takes them off again. schedule.h has the overview. */
#include <stdlib.h>
#include <string.h>

#include <svmdev.h>

#include "core/queue/queue.h"

/* Reading the device's progress takes its cache line away, so a burst does it only so often. */
#define RETIRE_INTERVAL 32

/* A command with more blockers than this is not chained, so that each look at it stays cheap. */
#define CHAIN_BLOCKERS_MAX 8

#define WINDOW_AFTER_FAILURE 2

static void init_member(struct member *member)
{
	const struct context *context = member->context;
	struct device_schedule *schedule = &member->schedule;

	TAILQ_INIT(&schedule->ready);
	schedule->open_queues = 1;
	schedule->queues_max =
		MIN(context->checker->launches_max / context->member_count, DEVICE_QUEUES_MAX);
	for (unsigned int i = 0; i < DEVICE_QUEUES_MAX; i++) {
		schedule->queues[i].member = member;
		schedule->queues[i].index = i;
		TAILQ_INIT(&schedule->queues[i].submitted);
	}
}

void schedule_init(struct context *context)
{
	struct schedule *schedule = &context->schedule;

	TAILQ_INIT(&schedule->launches);
	TAILQ_INIT(&schedule->others);
	TAILQ_INIT(&schedule->changed);
	TAILQ_INIT(&schedule->spare_events);
	pthread_cond_init(&schedule->wakeup, NULL);
	for_each_member(member, context)
		init_member(member);
}

void schedule_fini(struct schedule *schedule)
{
	struct event *event, *next;
	struct command *command;

	for (event = TAILQ_FIRST(&schedule->spare_events); event; event = next) {
		next = TAILQ_NEXT(event, by_state);
		free(event);
	}
	while ((command = SLIST_FIRST(&schedule->spare_commands))) {
		SLIST_REMOVE_HEAD(&schedule->spare_commands, spare);
		free(command);
	}
	pthread_cond_destroy(&schedule->wakeup);
}

struct event_list *schedule_list_of(struct schedule *schedule, const struct command *command)
{
	return command_uses_any_svm(command) ? &schedule->launches : &schedule->others;
}

static struct event *last_of(const struct device_queue *queue)
{
	return TAILQ_LAST(&queue->submitted, event_list);
}

void schedule_reconsider(struct event *event)
{
	if (event->state != STATE_BLOCKED || event->listed)
		return;
	event->listed = true;
	TAILQ_INSERT_TAIL(&event->context->schedule.changed, event, by_state);
}

static void reconsider_waiters(struct event *event)
{
	struct event_link *link;

	TAILQ_FOREACH(link, &event->waiters, of_awaited)
		schedule_reconsider(link->waiter);
}

static void notify_at(struct context *context, struct device_queue *queue, uint64_t seqno)
{
	if (queue->notify_at && queue->notify_at <= seqno)
		return;
	queue->notify_at = seqno;
	context->ops->notify(queue->member->opened, queue->index, seqno);
}

void schedule_watch(struct event *event)
{
	event->watched = true;
	if (event->state == STATE_SUBMITTED)
		notify_at(event->context, event->device_queue, event->seqno);
}

static unsigned int window_of(const struct device_queue *queue)
{
	return queue->window ?: queue->member->device->info.queue_depth;
}

static bool has_room(const struct device_queue *queue)
{
	return queue->last_seqno + 1 - TAILQ_FIRST(&queue->submitted)->seqno < window_of(queue);
}

/* The queue is topped up while it still has half of its work to go on with. */
static void watch_for_room(struct context *context, struct device_queue *queue)
{
	queue->full = true;
	notify_at(context, queue, TAILQ_FIRST(&queue->submitted)->seqno + window_of(queue) / 2);
}

/* The last request has been met, or was for a recalled command. Ask for the next. */
static void watch_next(struct context *context, struct device_queue *queue)
{
	struct event *event;

	queue->notify_at = 0;
	TAILQ_FOREACH(event, &queue->submitted, by_state) {
		if (event->watched) {
			notify_at(context, queue, event->seqno);
			return;
		}
	}
}

static void withdraw(struct event *event)
{
	struct device_queue *queue = event->device_queue;

	TAILQ_REMOVE(&queue->submitted, event, by_state);
	queue->slow_count -= !event->brief;
	queue->batched_count -= event->batched;
	event->batched = false;
	event->state = STATE_BLOCKED;
	if (TAILQ_EMPTY(&queue->submitted))
		queue->member->schedule.busy_queues &= ~(1U << queue->index);
}

/* Blocks @first, which may be NULL, and all that follow it in its device queue. */
static void take_back(struct event *first)
{
	for (struct event *event = first, *next; event; event = next) {
		next = TAILQ_NEXT(event, by_state);
		withdraw(event);
		schedule_reconsider(event);
	}
}

static void block_again(struct event *ready)
{
	TAILQ_REMOVE(&ready->queue->member->schedule.ready, ready, by_state);
	ready->state = STATE_BLOCKED;
	schedule_reconsider(ready);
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
 * Each failure takes back all that is behind it. So the window shrinks, or a run of failures would
 * cost a whole ring each. It grows again with each command that succeeds.
 */
static void resume(struct context *context, struct device_queue *queue)
{
	context->ops->recall(queue->member->opened, queue->index, true);
	take_back(TAILQ_FIRST(&queue->submitted));
	queue->notify_at = 0;
	queue->window = WINDOW_AFTER_FAILURE;
}

/* Returns false if the command's result is not known yet. */
static bool retire_first(struct context *context, struct device_queue *queue)
{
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
		resume(context, queue);
	else if (queue->window)
		queue->window = (queue->window + 1) % queue->member->device->info.queue_depth;
	/* A command that it was chained behind may still be delivering its output. */
	if (event->blocker_count || event->has_output)
		schedule_reconsider(event);
	else
		event_finish(event);
	return true;
}

void schedule_retire(struct context *context, struct device_queue *queue)
{
	uint64_t completed = context->ops->completed(queue->member->opened, queue->index);
	struct event *event;

	queue->stalled = false;
	while ((event = TAILQ_FIRST(&queue->submitted)) && event->seqno <= completed) {
		queue->stalled = !retire_first(context, queue);
		if (queue->stalled)
			return;
	}
	if (queue->notify_at && queue->notify_at <= completed)
		watch_next(context, queue);
	if (queue->full && event)
		reconsider_waiters(last_of(queue));
	queue->full = false;
}

static void retire_all(struct member *member)
{
	struct device_queue *queue;

	for_each_busy_queue(queue, member)
		schedule_retire(member->context, queue);
}

/* Whether the device has nothing to do for it. */
static bool is_marker(const struct event *event)
{
	enum device_op op = event->command->device.op;

	if (op == DEVICE_MAP || op == DEVICE_UNMAP)
		return !event->context->common.stages;
	return op == DEVICE_NOP;
}

/* Returns what the device should run, or NULL if the checker fails the command. */
static const struct device_command *start(struct event *event)
{
	const struct device_command *command =
		event->check ? event->context->checker->start(event) : &event->command->device;

	if (!command)
		event->error = STATUS_DEVICE_FAILED;
	return command;
}

static void submit(struct event *event, struct device_queue *queue)
{
	const struct device_command *command = start(event);
	struct context *context = event->context;

	if (!command) {
		event_finish(event);
		return;
	}
	if (event->timed)
		event->times[EVENT_SUBMITTED] = monotonic_ns();
	/* A marker needs the device only to learn the time at which its turn came. */
	event->has_packet = event->timed || !is_marker(event);
	if (event->has_packet)
		queue->last_seqno = context->ops->submit(queue->member->opened, queue->index,
							 command, event->timed);
	event->seqno = event->has_packet ? queue->last_seqno : last_of(queue)->seqno;
	event->state = STATE_SUBMITTED;
	event->device_queue = queue;
	event->queue->device_queue = queue;
	TAILQ_INSERT_TAIL(&queue->submitted, event, by_state);
	queue->slow_count += !event->brief;
	queue->batched_count += event->batched;
	queue->member->schedule.busy_queues |= 1U << queue->index;

	event_set_status(event, CL_SUBMITTED);
	if (event->watched)
		schedule_watch(event);
	reconsider_waiters(event);
	member_need_ticks(queue->member);
}

/*
 * Whether a command behind @event could run although @event has failed. A device that cannot recall
 * does not halt either, so what must fail with such a command is not chained to it.
 */
static bool may_run_past_failure(const struct event *event)
{
	const struct device_command *command = &event->command->device;

	if (event->context->ops->recall)
		return false;
	switch (command->op) {
	case DEVICE_COPY:
		return command->copy.dst_is_foreign || command->copy.src_is_foreign;
	case DEVICE_FILL:
		return command->fill.dst_is_foreign;
	case DEVICE_LAUNCH:
		/* The flag also marks a kernel that may report a bad indirect call. */
		return command->launch.kernel->flags & BINARY_KERNEL_OUTPUT;
	default:
		return false;
	}
}

/* Returns the device queue that has all that @event waits for, if there is one. */
static struct device_queue *queue_of_blockers(const struct event *event, bool *waits_for_last)
{
	struct device_queue *queue = NULL;
	const struct event_link *link;

	LIST_FOREACH(link, &event->blockers, of_waiter) {
		const struct event *awaited = link->awaited;

		if (awaited->state != STATE_SUBMITTED || (queue && awaited->device_queue != queue))
			return NULL;
		if (link->kind & LINK_SPREADS_FAILURE && may_run_past_failure(awaited))
			return NULL;
		queue = awaited->device_queue;
		*waits_for_last |= !TAILQ_NEXT(awaited, by_state);
	}
	return queue;
}

/* Returns whether @event is now submitted, or will be as soon as its device queue has room. */
static bool chain(struct event *event)
{
	struct context *context = event->context;
	bool waits_for_last = false;
	struct device_queue *queue;

	if (event->error || event->has_run || event->command->call ||
	    context->checker->sees_each_end)
		return false;
	queue = queue_of_blockers(event, &waits_for_last);
	if (!queue || queue->member != event->queue->member)
		return false;
	if (!has_room(queue)) {
		if (waits_for_last)
			watch_for_room(context, queue);
		return waits_for_last;
	}
	batch_classify(event);
	if (!waits_for_last && !batch_allows(event, queue))
		return false;
	event->batched = !waits_for_last;
	submit(event, queue);
	return true;
}

/* Other blockers need no watch yet: @event is looked at again when each is submitted. */
static void watch_blockers(struct event *event, bool all)
{
	struct event_link *link;

	LIST_FOREACH(link, &event->blockers, of_waiter) {
		if (all || link->awaited->state == STATE_SUBMITTED)
			schedule_watch(link->awaited);
	}
}

static void unblock(struct event *event)
{
	struct device_schedule *schedule = &event->queue->member->schedule;

	if (event->status <= CL_COMPLETE) {
		event_end(event);
	} else if (event->has_output) {
		output_await(event);
	} else if (event->has_run) {
		event_finish(event);
	} else if (schedule->dead) {
		event->error = CL_DEVICE_NOT_AVAILABLE;
		event->reason = strdup(schedule->why_dead);
		event_finish(event);
	} else if (event->command->call) {
		event_run_on_host(event);
	} else if (is_marker(event)) {
		start(event);
		event_finish(event);
	} else {
		event->state = STATE_READY;
		TAILQ_INSERT_TAIL(&schedule->ready, event, by_state);
	}
}

static void consider(struct event *event)
{
	if (event->error && event->status > CL_COMPLETE && !event->has_run)
		event_fail_early(event);
	if (!event->blocker_count)
		unblock(event);
	else if (event->blocker_count <= CHAIN_BLOCKERS_MAX && !chain(event))
		watch_blockers(event, false);
}

/* A queue keeps to the device queue that it last used, whose thread is likely to be awake. */
static struct device_queue *choose_queue(struct event *event)
{
	struct device_schedule *schedule = &event->queue->member->schedule;
	struct device_queue *last = event->queue->device_queue;
	uint32_t idle = ~schedule->busy_queues & ((1ULL << schedule->open_queues) - 1);

	if (last && idle & 1U << last->index)
		return last;
	if (last && !TAILQ_EMPTY(&last->submitted) && batch_allows(event, last) && has_room(last))
		return last;
	return idle ? &schedule->queues[__builtin_ctz(idle)] : NULL;
}

static struct device_queue *open_queue(struct member *member)
{
	struct device_schedule *schedule = &member->schedule;

	if (schedule->open_queues == schedule->queues_max ||
	    !member->context->ops->open_queue(member->opened, schedule->open_queues))
		return NULL;
	return &schedule->queues[schedule->open_queues++];
}

/* Returns false if the oldest ready command must wait for a device queue, or there is none. */
static bool submit_ready(struct member *member)
{
	struct event *event = TAILQ_FIRST(&member->schedule.ready);
	struct device_queue *queue;

	if (!event)
		return false;
	batch_classify(event);
	queue = choose_queue(event);
	if (!queue) {
		retire_all(member);
		queue = choose_queue(event) ?: open_queue(member);
	}
	if (!queue) {
		for_each_busy_queue(queue, member)
			schedule_watch(last_of(queue));
		return false;
	}
	TAILQ_REMOVE(&member->schedule.ready, event, by_state);
	event->batched = !TAILQ_EMPTY(&queue->submitted);
	submit(event, queue);
	return true;
}

static bool submit_any_ready(struct context *context)
{
	for_each_member(member, context) {
		if (submit_ready(member))
			return true;
	}
	return false;
}

void schedule_run(struct context *context)
{
	struct schedule *schedule = &context->schedule;

	for (;;) {
		struct event *event = TAILQ_FIRST(&schedule->changed);

		if (event) {
			TAILQ_REMOVE(&schedule->changed, event, by_state);
			event->listed = false;
			consider(event);
		} else if (!submit_any_ready(context) && TAILQ_EMPTY(&schedule->changed)) {
			return;
		}
	}
}

void schedule_advance(struct context *context)
{
	for_each_member(member, context)
		retire_all(member);
	schedule_run(context);
}

void schedule_add(struct event *event)
{
	struct context *context = event->context;
	struct schedule *schedule = &context->schedule;
	struct device_queue *last = event->queue->device_queue;
	bool retires = last && event->ticket % RETIRE_INTERVAL == 0;

	TAILQ_INSERT_TAIL(schedule_list_of(schedule, event->command), event, by_age);
	schedule->unfinished_count++;
	if (event->blocker_count > CHAIN_BLOCKERS_MAX)
		watch_blockers(event, true);
	schedule_reconsider(event);
	if (retires)
		schedule_retire(context, last);
	schedule_run(context);
}

struct event *schedule_running(struct context *context, struct device_queue *queue)
{
	uint64_t started = context->ops->started(queue->member->opened, queue->index);
	uint64_t completed = context->ops->completed(queue->member->opened, queue->index);
	struct event *event;

	TAILQ_FOREACH(event, &queue->submitted, by_state) {
		if (event->seqno > completed)
			return event->seqno <= started ? event : NULL;
	}
	return NULL;
}

void schedule_recall(struct context *context, struct device_queue *queue)
{
	uint64_t started = context->ops->recall(queue->member->opened, queue->index, false);
	struct event *event = TAILQ_FIRST(&queue->submitted);

	while (event && event->seqno <= started)
		event = TAILQ_NEXT(event, by_state);
	take_back(event);
	watch_next(context, queue);
}

static bool abandon_queue(struct context *context, struct device_queue *queue, const char *why_lost)
{
	uint64_t completed = context->ops->completed(queue->member->opened, queue->index);
	struct event *running = schedule_running(context, queue), *event;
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
	take_back(TAILQ_FIRST(&queue->submitted));
	return running;
}

bool schedule_abandon(struct member *member, const char *why)
{
	struct device_schedule *schedule = &member->schedule;
	bool any_ran = false;

	retire_all(member);
	for (unsigned int i = 0; i < schedule->open_queues; i++) {
		any_ran |= abandon_queue(member->context, &schedule->queues[i], why);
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

	/* A queue has one request to stop at a time, and a later command may need it. */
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
		schedule_recall(context, event->device_queue);
		if (event->state == STATE_SUBMITTED && !event->has_packet &&
		    last_of(event->device_queue)->seqno == event->seqno)
			take_back(event);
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
