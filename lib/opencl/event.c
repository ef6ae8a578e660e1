// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Events, markers, barriers and profiling. */
#include "opencl/enqueue.h"
#include "opencl/info.h"

cl_event clCreateUserEvent(cl_context context, cl_int *errcode_ret)
{
	struct event *event = NULL;
	cl_int err;

	err = first_error(handle_validate(context, OBJECT_CONTEXT),
			  event_create_user((struct context *)context, &event));
	return outcome(err, event, errcode_ret);
}

cl_int clSetUserEventStatus(cl_event handle, cl_int status)
{
	struct event *event = handle_object(handle, OBJECT_EVENT);

	if (!event)
		return CL_INVALID_EVENT;
	if (event->queue)
		return refuse(event->context, CL_INVALID_EVENT, "the event is not a user event");
	if (status > CL_COMPLETE)
		return refuse(event->context, CL_INVALID_VALUE,
			      "the status must be CL_COMPLETE or negative, not %d", status);
	return event_set_user_status(event, status);
}

/* @context is NULL if any one will do. */
static cl_int validate_events(struct context *context, cl_uint count, struct event *const *events)
{
	if (!count || !events)
		return refuse(context, CL_INVALID_VALUE, "the list of events is missing or empty");
	for (cl_uint i = 0; i < count; i++) {
		if (handle_validate(events[i], OBJECT_EVENT))
			return CL_INVALID_EVENT;
		context = context ?: events[i]->context;
		if (events[i]->context != context)
			return refuse(context, CL_INVALID_CONTEXT, "event %u is of another context",
				      i);
	}
	return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event *list)
{
	struct event *const *events = (struct event *const *)list;
	cl_int err = validate_events(NULL, count, events);

	if (err)
		return err;
	for (cl_uint i = 0; i < count; i++) {
		if (event_wait(events[i], WAIT_FOREVER) != CL_COMPLETE)
			err = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
	}
	return err;
}

cl_int clGetEventInfo(cl_event handle, cl_event_info name, size_t size, void *value,
		      size_t *size_ret)
{
	struct event *event = handle_object(handle, OBJECT_EVENT);
	struct query query = { name, size, value, size_ret };

	if (!event)
		return CL_INVALID_EVENT;

	/* Get the status first. Finding the command complete changes the reference count. */
	cl_int status = event_status(event);
	const struct info table[] = {
		INFO(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, status),
		INFO_HANDLE(CL_EVENT_COMMAND_QUEUE, event->queue),
		INFO_HANDLE(CL_EVENT_CONTEXT, event->context),
		INFO(CL_EVENT_COMMAND_TYPE, cl_command_type, event->type),
		INFO(CL_EVENT_REFERENCE_COUNT, cl_uint, event->object.refs),
	};

	return info_answer(event->context, &query, table, ARRAY_SIZE(table));
}

cl_int clSetEventCallback(cl_event handle, cl_int status,
			  void (*pfn_notify)(cl_event event, cl_int status, void *data),
			  void *user_data)
{
	struct event *event = handle_object(handle, OBJECT_EVENT);

	if (!event)
		return CL_INVALID_EVENT;
	if (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE)
		return refuse(event->context, CL_INVALID_VALUE, "status %d can have no callback",
			      status);
	return first_error(validate_given(event->context, pfn_notify),
			   event_add_callback(event, status, pfn_notify, user_data));
}

cl_int clRetainEvent(cl_event event)
{
	return handle_retain(event, OBJECT_EVENT);
}

cl_int clReleaseEvent(cl_event event)
{
	return handle_release(event, OBJECT_EVENT);
}

/* With no wait list, it waits for all earlier commands. */
static cl_int enqueue_point(cl_command_queue queue, cl_command_type type, cl_uint count,
			    const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(type, false, count, waits);

	if (!count)
		request.flags |= REQUEST_AFTER_ALL;
	if (type == CL_COMMAND_BARRIER)
		request.flags |= REQUEST_BARRIER;
	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   enqueue((struct queue *)queue, &request, event));
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
				   cl_event *event)
{
	return enqueue_point(queue, CL_COMMAND_MARKER, count, waits, event);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *waits,
				    cl_event *event)
{
	return enqueue_point(queue, CL_COMMAND_BARRIER, count, waits, event);
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event *event)
{
	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_given(((struct queue *)queue)->context, event),
			   enqueue_point(queue, CL_COMMAND_MARKER, 0, NULL, event));
}

cl_int clEnqueueBarrier(cl_command_queue queue)
{
	return enqueue_point(queue, CL_COMMAND_BARRIER, 0, NULL, NULL);
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event *waits)
{
	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_events(((struct queue *)queue)->context, count,
					   (struct event *const *)waits),
			   enqueue_point(queue, CL_COMMAND_BARRIER, count, waits, NULL));
}

cl_int clGetEventProfilingInfo(cl_event handle, cl_profiling_info name, size_t size, void *value,
			       size_t *size_ret)
{
	struct event *event = handle_object(handle, OBJECT_EVENT);
	struct query query = { name, size, value, size_ret };
	uint64_t time_ns;
	const struct info row = { name, &time_ns, sizeof(time_ns) };

	if (!event)
		return CL_INVALID_EVENT;
	return first_error(event_profile(event, name, &time_ns),
			   info_answer(event->context, &query, &row, 1));
}
