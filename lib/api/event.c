// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Ordering commands, waiting for them and cancelling them, and their times. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/api.h"

static struct event *api_event(struct svmdev_event *event)
{
	if (!api_validate_handle(event, OBJECT_EVENT, CL_INVALID_EVENT, "an event"))
		return NULL;
	return (struct event *)event;
}

cl_int api_enqueue(struct queue *queue, struct request *request, struct svmdev_event **event)
{
	request->flags |= REQUEST_PROFILE;
	return queue_enqueue(queue, request, (struct event **)event);
}

cl_int svmdev_depend(struct svmdev_context *context, struct svmdev_event *handle)
{
	struct queue *queue = api_queue(context);
	struct event *event = queue ? api_event(handle) : NULL;
	const struct request barrier = { CL_COMMAND_BARRIER, REQUEST_FAILS_NEXT, 1, &event };

	if (!event)
		return error_code();
	if (event->context != queue->context)
		return refuse(queue->context, CL_INVALID_CONTEXT,
			      "the event is of another context");
	return queue_enqueue(queue, &barrier, NULL);
}

cl_int svmdev_wait_for(struct svmdev_event *handle, cl_ulong timeout_ns)
{
	struct event *event = api_event(handle);

	return event ? event_wait(event, timeout_ns) : error_code();
}

cl_int svmdev_wait(struct svmdev_event *handle)
{
	return svmdev_wait_for(handle, WAIT_FOREVER);
}

cl_int svmdev_cancel(struct svmdev_event *handle)
{
	struct event *event = api_event(handle);

	return event ? event_cancel(event) : error_code();
}

cl_int svmdev_finish(struct svmdev_context *context)
{
	struct queue *queue = api_queue(context);

	if (!queue || queue_finish(queue))
		return error_code();
	return queue_take_failure(queue);
}

static void signal_descriptor(cl_event event, cl_int status, void *data)
{
	int fd = (int)(intptr_t)data;

	eventfd_write(fd, 1);
	close(fd);
}

cl_int svmdev_signal(struct svmdev_event *handle, int eventfd)
{
	struct event *event = api_event(handle);
	cl_int error;
	int fd;

	if (!event)
		return error_code();
	fd = fcntl(eventfd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return refuse(event->context,
			      errno == EBADF ? CL_INVALID_VALUE : CL_OUT_OF_RESOURCES,
			      "cannot keep descriptor %d: %s", eventfd, strerror(errno));
	error = event_add_callback(event, CL_COMPLETE, signal_descriptor, (void *)(intptr_t)fd);
	if (error)
		close(fd);
	return error;
}

cl_int svmdev_profile(struct svmdev_event *handle, cl_profiling_info what, cl_ulong *time_ns)
{
	struct event *event = api_event(handle);

	if (!event)
		return error_code();
	if (!time_ns)
		return refuse(event->context, CL_INVALID_VALUE, "the place for the time is NULL");
	return event_profile(event, what, time_ns);
}
