// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <string.h>

#include "core/queue/queue.h"
#include "core/trace/trace.h"

static void queue_destroy(struct object *object)
{
	struct queue *queue = container_of(object, struct queue, object);
	struct context *context = queue->context;

	free(queue->failure);
	free(queue->tracks.list);
	free(queue->properties);
	free(queue);
	object_release(&context->object);
}

void queue_set_flags(struct queue *queue, cl_command_queue_properties flags)
{
	queue->flags = flags;
	if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
		queue->context->has_unordered_commands = true;
}

cl_int queue_create(struct member *member, cl_command_queue_properties flags, struct queue **queue)
{
	struct context *context = member->context;

	*queue = calloc(1, sizeof(**queue));
	if (!*queue)
		return refuse_no_memory(context);
	object_init(&(*queue)->object, OBJECT_QUEUE, queue_destroy);
	object_retain(&context->object);
	(*queue)->context = context;
	(*queue)->member = member;
	TAILQ_INIT(&(*queue)->unfinished);
	queue_set_flags(*queue, flags);
	if (atomic_exchange(&context->has_queue, true))
		context->has_unordered_commands = true;
	trace_queue(*queue);
	return CL_SUCCESS;
}

/*
 * Returns how many earlier commands of @queue a new one must wait for. Unless @event is NULL, it
 * also links @event to them. The walk stops at a command that itself waits for all earlier ones.
 */
static unsigned int follow_queue(struct queue *queue, bool after_all, struct event *event,
				 struct event_link *links)
{
	struct event *earlier =
		after_all ? TAILQ_LAST(&queue->unfinished, event_list) : queue->barrier;
	unsigned int count = 0;

	for (; earlier; earlier = TAILQ_PREV(earlier, event_list, in_queue)) {
		if (event)
			event_link(event, &links[count], earlier,
				   LINK_KEEPS_ORDER |
					   (earlier->fails_next ? LINK_SPREADS_FAILURE : 0));
		count++;
		if (!after_all || earlier->after_all)
			break;
	}
	return count;
}

static void join_queue(struct queue *queue, const struct request *request, struct event *event)
{
	struct schedule *schedule = &queue->context->schedule;

	event->queue = queue;
	object_retain(&queue->object);
	event->ticket = atomic_load_explicit(&schedule->tickets, memory_order_relaxed) + 1;
	atomic_store_explicit(&schedule->tickets, event->ticket, memory_order_relaxed);
	queue->last_ticket = event->ticket;

	for (unsigned int i = 0; i < request->wait_count; i++)
		event_link(event, &event->links[i], request->waits[i], LINK_SPREADS_FAILURE);
	follow_queue(queue, event->after_all, event, event->links + request->wait_count);
	if (queue->next_must_fail)
		event->error = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	queue->next_must_fail = false;
	TAILQ_INSERT_TAIL(&queue->unfinished, event, in_queue);
	if (request->flags & REQUEST_BARRIER)
		queue->barrier = event;
}

/* Returns an event for @command that is in @queue but not yet scheduled, or NULL. */
static struct event *make_event(struct queue *queue, const struct request *request,
				struct command *command)
{
	bool after_all = request->flags & REQUEST_AFTER_ALL ||
			 !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	struct event *event =
		event_alloc(queue->context,
			    request->wait_count + follow_queue(queue, after_all, NULL, NULL));

	if (!event)
		return NULL;
	event->type = request->type;
	atomic_init(&event->status, CL_QUEUED);
	event->command = command;
	event->after_all = after_all;
	event->fails_next = request->flags & REQUEST_FAILS_NEXT;
	join_queue(queue, request, event);
	return event;
}

/* Hold the context's lock. Returns false if there is no memory. */
static bool add_locked(struct queue *queue, const struct request *request,
		       struct check_command *check, bool profiled, struct event **handle)
{
	struct context *context = queue->context;
	struct command *command = command_create(context, request);
	struct event *event = command ? make_event(queue, request, command) : NULL;

	if (!event) {
		if (command) {
			command->call = NULL;
			command_free(context, command);
		}
		return false;
	}
	event->profiled = profiled;
	event->timed = profiled || tracing;
	if (event->timed)
		event->times[EVENT_QUEUED] = monotonic_ns();
	if (profiled && request->flags & REQUEST_STARTS_WITH_FIRST) {
		event->first = request->waits[0];
		object_retain(&event->first->object);
	}
	event->check = check;
	context->checker->joined(event, request);
	if (check)
		context->checker->enqueued(event);
	if (handle) {
		atomic_init(&event->object.refs, 2);
		*handle = event;
	}
	schedule_add(event);
	return true;
}

static cl_int add_request(struct queue *queue, const struct request *request, bool profiled,
			  struct event **handle)
{
	struct context *context = queue->context;
	struct check_command *check = NULL;
	cl_int error = context->checker->attach(queue, request, &check);
	bool full, added;

	if (error)
		return error;
	pthread_mutex_lock(&context->lock);
	full = context->schedule.unfinished_count == QUEUE_COMMANDS_MAX;
	added = !full && add_locked(queue, request, check, profiled, handle);
	if (!added && check)
		context->checker->discard(check);
	context_unlock(context);
	if (full)
		return refuse(context, CL_OUT_OF_RESOURCES,
			      "the context has its limit of %u unfinished commands",
			      QUEUE_COMMANDS_MAX);
	return added ? CL_SUCCESS : refuse_no_memory(context);
}

cl_int queue_enqueue(struct queue *queue, const struct request *request, struct event **event)
{
	/* Without a handle nobody can ask for the times. */
	bool profiled = event && (request->flags & REQUEST_PROFILE ||
				  queue->flags & CL_QUEUE_PROFILING_ENABLE);
	cl_int error = context_validate_owner(queue->context);
	struct event *blocking;

	if (error)
		return error;
	if (!(request->flags & REQUEST_BLOCKING))
		return add_request(queue, request, profiled, event);

	error = add_request(queue, request, profiled, &blocking);
	if (error)
		return error;
	error = event_wait(blocking, WAIT_FOREVER);
	if (event && !error)
		*event = blocking;
	else
		object_release(&blocking->object);
	return error;
}

cl_int queue_take_failure(struct queue *queue)
{
	struct context *context = queue->context;
	cl_int status;
	char *failure;

	pthread_mutex_lock(&context->lock);
	failure = queue->failure;
	queue->failure = NULL;
	status = queue->member->schedule.dead ? CL_DEVICE_NOT_AVAILABLE : queue->failure_status;
	pthread_mutex_unlock(&context->lock);
	if (!failure)
		return CL_SUCCESS;
	error_set(status, failure);
	free(failure);
	return status;
}
