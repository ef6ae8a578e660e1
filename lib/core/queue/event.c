// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Events as the program sees them: their lifetime, status, callbacks and profiling times. */
#include <stdlib.h>
#include <string.h>

#include "core/queue/queue.h"

struct event_callback {
	struct work work;
	STAILQ_ENTRY(event_callback) link;
	struct event *event; /* a reference, once it is due */
	cl_int status;
	void (*call)(cl_event event, cl_int status, void *data);
	void *data;
};

/*
 * Puts the event on the spare list. Returns its queue or context, whose reference the caller must
 * drop. Hold the context's lock.
 */
static struct object *recycle(struct event *event)
{
	struct object *owner = event->queue ? &event->queue->object : &event->context->object;
	struct schedule *schedule = &event->context->schedule;
	struct event_callback *callback;

	/* Only a user event that was never set has any left. */
	while ((callback = STAILQ_FIRST(&event->callbacks))) {
		STAILQ_REMOVE_HEAD(&event->callbacks, link);
		free(callback);
	}
	if (event->first)
		event_put(event->first);
	free(event->reason);
	if (event->links != event->inline_links)
		free(event->links);
	if (schedule->spare_event_count == SPARES_MAX) {
		free(event);
	} else {
		TAILQ_INSERT_HEAD(&schedule->spare_events, event, by_state);
		schedule->spare_event_count++;
	}
	return owner;
}

static void event_destroy(struct object *object)
{
	struct event *event = container_of(object, struct event, object);
	struct context *context = event->context;
	struct object *owner;

	pthread_mutex_lock(&context->lock);
	owner = recycle(event);
	pthread_mutex_unlock(&context->lock);
	object_release(owner);
}

void event_put(struct event *event)
{
	struct context *context = event->context;

	if (object_release_is_last(&event->object))
		context_put(context, recycle(event));
}

struct event *event_alloc(struct context *context, size_t link_count)
{
	struct event *event = TAILQ_FIRST(&context->schedule.spare_events);
	struct event_link *links = NULL;

	if (link_count > EVENT_INLINE_LINKS) {
		links = calloc(link_count, sizeof(*links));
		if (!links)
			return NULL;
	}
	if (event) {
		TAILQ_REMOVE(&context->schedule.spare_events, event, by_state);
		context->schedule.spare_event_count--;
	} else {
		event = malloc(sizeof(*event));
	}
	if (!event) {
		free(links);
		return NULL;
	}
	memset(event, 0, offsetof(struct event, by_age));
	object_init(&event->object, OBJECT_EVENT, event_destroy);
	event->context = context;
	event->links = links ?: event->inline_links;
	TAILQ_INIT(&event->waiters);
	STAILQ_INIT(&event->callbacks);
	return event;
}

static void run_callback(struct work *work)
{
	struct event_callback *callback = container_of(work, struct event_callback, work);

	if (callback->status <= CL_COMPLETE)
		event_observe(callback->event);
	work_enter();
	callback->call((cl_event)callback->event, callback->status, callback->data);
	work_leave();
	object_release(&callback->event->object);
	free(callback);
}

static void make_due(struct event_callback *callback, cl_int reached)
{
	if (reached < CL_COMPLETE)
		callback->status = reached;
	object_retain(&callback->event->object);
}

static void post_due_callbacks(struct event *event, cl_int status)
{
	struct event_callback *callback = STAILQ_FIRST(&event->callbacks), *next;

	STAILQ_INIT(&event->callbacks);
	for (; callback; callback = next) {
		next = STAILQ_NEXT(callback, link);
		if (callback->status < status) {
			STAILQ_INSERT_TAIL(&event->callbacks, callback, link);
		} else {
			make_due(callback, status);
			work_post(&event->context->callbacks, &callback->work);
		}
	}
}

void event_set_status(struct event *event, cl_int status)
{
	happens_before(&event->status);
	atomic_store_explicit(&event->status, status, memory_order_release);
	event_wake(event);
	if (!STAILQ_EMPTY(&event->callbacks))
		post_due_callbacks(event, status);
}

cl_int event_create_user(struct context *context, struct event **event)
{
	cl_int error = context_validate_owner(context);

	if (error)
		return error;
	pthread_mutex_lock(&context->lock);
	*event = event_alloc(context, 0);
	pthread_mutex_unlock(&context->lock);
	if (!*event)
		return refuse_no_memory(context);
	object_retain(&context->object);
	(*event)->type = CL_COMMAND_USER;
	(*event)->status = CL_SUBMITTED;
	(*event)->state = STATE_ON_HOST;
	(*event)->behind_user_event = true;
	return CL_SUCCESS;
}

cl_int event_set_user_status(struct event *event, cl_int status)
{
	struct context *context = event->context;
	cl_int error = context_validate_owner(context);
	bool was_set;

	if (error)
		return error;
	pthread_mutex_lock(&context->lock);
	was_set = event->state == STATE_ENDED;
	if (!was_set) {
		event->error = status;
		event_end(event);
		schedule_advance(context);
	}
	context_unlock(context);
	if (was_set)
		return refuse(context, CL_INVALID_OPERATION,
			      "the user event's status has been set already");
	return CL_SUCCESS;
}

void event_observe(const struct event *event)
{
	happens_after(&event->status);
	if (event->queue)
		event->context->checker->observe(event->queue, event->ticket);
}

static bool is_running(const struct event *event)
{
	struct context *context = event->context;

	return event->state == STATE_SUBMITTED && event->has_packet &&
	       event->seqno <= context->ops->started(event->queue->member->opened,
						     event->device_queue->index);
}

cl_int event_status(struct event *event)
{
	struct context *context = event->context;
	cl_int status = event->status;

	if (status > CL_COMPLETE && event->queue && !context_validate_owner(context)) {
		pthread_mutex_lock(&context->lock);
		schedule_advance(context);
		if (is_running(event))
			event_set_status(event, CL_RUNNING);
		status = event->status;
		context_unlock(context);
	}
	if (status <= CL_COMPLETE)
		event_observe(event);
	return status;
}

cl_int event_cancel(struct event *event)
{
	struct context *context = event->context;
	cl_int error = context_validate_owner(context);

	if (error)
		return error;
	pthread_mutex_lock(&context->lock);
	schedule_advance(context);
	error = schedule_cancel(event);
	context_unlock(context);
	if (error)
		return refuse(context, error,
			      "the %s device cannot take back a command that it has",
			      event->queue->member->device->label);
	return CL_SUCCESS;
}

cl_int event_add_callback(struct event *event, cl_int status,
			  void (*call)(cl_event event, cl_int status, void *data), void *data)
{
	struct context *context = event->context;
	cl_int error = context_validate_owner(context);
	struct event_callback *callback;
	bool calls_now = false;

	if (error)
		return error;
	callback = malloc(sizeof(*callback));
	if (!callback)
		return refuse_no_memory(context);
	*callback = (struct event_callback){ .work = { .run = run_callback, .callback_of = event },
					     .event = event,
					     .status = status,
					     .call = call,
					     .data = data };
	pthread_mutex_lock(&context->lock);
	schedule_advance(context);
	if (event->status > status) {
		STAILQ_INSERT_TAIL(&event->callbacks, callback, link);
		schedule_watch(event);
	} else {
		make_due(callback, event->status);
		/*
		 * Inside a callback, use the pool. A chain of callbacks would otherwise recurse
		 * without bound.
		 */
		calls_now = !work_is_running();
		if (!calls_now)
			work_post(&context->callbacks, &callback->work);
	}
	context_unlock(context);
	if (calls_now)
		run_callback(&callback->work);
	return CL_SUCCESS;
}

cl_int event_profile(struct event *event, cl_profiling_info what, uint64_t *time_ns)
{
	if (what < CL_PROFILING_COMMAND_QUEUED || what > CL_PROFILING_COMMAND_COMPLETE)
		return refuse(event->context, CL_INVALID_VALUE, "0x%x names no profiling time",
			      what);
	if (!event->profiled)
		return refuse(event->context, CL_PROFILING_INFO_NOT_AVAILABLE,
			      "the event does not come from a queue with profiling");
	if (event_status(event) != CL_COMPLETE)
		return refuse(event->context, CL_PROFILING_INFO_NOT_AVAILABLE,
			      "the command has not completed");
	if (event->first && what <= CL_PROFILING_COMMAND_START)
		event = event->first;
	*time_ns = event->times[MIN(what - CL_PROFILING_COMMAND_QUEUED, EVENT_ENDED)];
	return CL_SUCCESS;
}
