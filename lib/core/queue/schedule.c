// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Decides when each command runs, and on which device queue. schedule.h has the overview. */
#include <stdlib.h>
#include <string.h>

#include "core/queue/device_queue.h"

/*
 * Enqueuing also retires completed commands, but only once in this many. Reading the device's
 * counter takes that cache line away from the dispatcher.
 */
#define RETIRE_INTERVAL 32

/* A command that waits for more events than this is not chained, as the test would be slow. */
#define CHAIN_BLOCKERS_MAX 8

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

void schedule_reconsider(struct event *event)
{
	if (event->state != STATE_BLOCKED || event->listed)
		return;
	event->listed = true;
	TAILQ_INSERT_TAIL(&event->context->schedule.changed, event, by_state);
}

/*
 * Whether the device would go on to the next command if @event failed. A device without recall()
 * does not halt at a failure. So a command that must fail along with @event cannot be chained to
 * it, if @event is of a kind that can fail.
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

/*
 * Returns the device queue that holds everything that @event waits for, or NULL. Sets
 * @waits_for_last if that includes the last command there.
 */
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
	const struct context *context = event->context;
	bool waits_for_last = false;
	struct device_queue *queue;

	if (event->error || event->has_run || event->command->call ||
	    context->checker->forbids_chaining)
		return false;
	queue = queue_of_blockers(event, &waits_for_last);
	if (!queue || queue->member != event->queue->member)
		return false;
	if (!has_room(queue)) {
		if (waits_for_last)
			device_queue_watch_for_room(queue);
		return waits_for_last;
	}
	batch_classify(event);
	if (!waits_for_last && !batch_allows(event, queue))
		return false;
	event->batched = !waits_for_last;
	device_queue_submit(event, queue);
	return true;
}

/*
 * Has the events that @event waits for retired promptly. Without @all, only those that are
 * submitted are watched, because @event is considered again when each of the others is.
 */
static void watch_blockers(struct event *event, bool all)
{
	struct event_link *link;

	LIST_FOREACH(link, &event->blockers, of_waiter) {
		if (all || link->awaited->state == STATE_SUBMITTED)
			schedule_watch(link->awaited);
	}
}

/* @event waits for no other event any more. Moves it to its next state. */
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
		event_start(event);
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
		device_queues_retire(member);
		queue = choose_queue(event) ?: open_queue(member);
	}
	if (!queue) {
		for_each_busy_queue(queue, member)
			schedule_watch(last_submitted(queue));
		return false;
	}
	TAILQ_REMOVE(&member->schedule.ready, event, by_state);
	event->batched = !TAILQ_EMPTY(&queue->submitted);
	device_queue_submit(event, queue);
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
		device_queues_retire(member);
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
		device_queue_retire(last);
	schedule_run(context);
}
