// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Contexts, handles, errors and streams. */
#include "api/api.h"
#include "core/queue/stream.h"

cl_int svmdev_error(void)
{
	return error_code();
}

const char *svmdev_reason(void)
{
	return error_reason();
}

struct queue *api_queue(struct svmdev_context *context)
{
	if (!api_validate_handle(context, OBJECT_QUEUE, CL_INVALID_CONTEXT, "a context"))
		return NULL;
	return (struct queue *)context;
}

unsigned int svmdev_device_count(const char *device)
{
	const struct platform *platform = platform_find(device);

	return platform ? platform->device_count : 0;
}

static cl_int find_devices(struct platform *platform, const unsigned int *numbers,
			   unsigned int count, struct platform_device **devices)
{
	if (!count || !numbers || count > DEVICES_MAX)
		return refuse(NULL, CL_INVALID_VALUE, "a context needs from 1 to %d devices",
			      DEVICES_MAX);
	for (unsigned int i = 0; i < count; i++) {
		if (numbers[i] >= platform->device_count)
			return refuse(NULL, CL_DEVICE_NOT_FOUND,
				      "there is no %s device %u: the last has number %u",
				      platform->ops->name, numbers[i], platform->device_count - 1);
		devices[i] = &platform->devices[numbers[i]];
	}
	return CL_SUCCESS;
}

struct svmdev_context *svmdev_open_devices(const char *device, const unsigned int *numbers,
					   unsigned int count)
{
	struct platform *platform = platform_find(device);
	struct platform_device *devices[DEVICES_MAX];
	struct context *context;
	struct queue *queue;
	cl_int error;

	if (!platform || find_devices(platform, numbers, count, devices) ||
	    context_create(devices, count, &context))
		return NULL;
	error = queue_create(context->members, 0, &queue);
	object_release(&context->object);
	return error ? NULL : (struct svmdev_context *)queue;
}

struct svmdev_context *svmdev_open(const char *device)
{
	return svmdev_open_devices(device, &(unsigned int){ 0 }, 1);
}

static struct svmdev_context *open_queue(struct member *member)
{
	struct queue *queue;

	if (context_validate_owner(member->context) || queue_create(member, 0, &queue))
		return NULL;
	return (struct svmdev_context *)queue;
}

struct svmdev_context *svmdev_open_queue(struct svmdev_context *context)
{
	struct queue *queue = api_queue(context);

	return queue ? open_queue(queue->member) : NULL;
}

struct svmdev_context *svmdev_open_queue_on(struct svmdev_context *context, unsigned int number)
{
	struct queue *queue = api_queue(context);

	if (!queue)
		return NULL;
	for_each_member(member, queue->context) {
		if (member->device->info.number == number)
			return open_queue(member);
	}
	error_report(queue->context, CL_INVALID_DEVICE, "the context was opened without device %u",
		     number);
	return NULL;
}

void svmdev_release(void *handle)
{
	if (handle)
		object_release(handle);
}

const char *svmdev_device_name(struct svmdev_context *context)
{
	struct queue *queue = api_queue(context);

	return queue ? queue->context->ops->name : NULL;
}

cl_int svmdev_query(struct svmdev_context *context, enum svmdev_query what, cl_ulong *value)
{
	struct queue *queue = api_queue(context);

	if (!queue)
		return error_code();
	if (!value)
		return refuse(queue->context, CL_INVALID_VALUE, "the place for the answer is NULL");
	return member_query(queue->member, what, value);
}

struct svmdev_stream *svmdev_create_stream(struct svmdev_context *context, size_t buffer_size,
					   size_t statement_size)
{
	struct queue *queue = api_queue(context);
	struct stream *stream;

	if (!queue || stream_create(queue->context, buffer_size, statement_size, &stream))
		return NULL;
	return (struct svmdev_stream *)stream;
}

cl_int svmdev_set_output(struct svmdev_context *context,
			 void (*output)(void *data, struct svmdev_stream *stream, const char *text,
					size_t length, unsigned int flags),
			 void *data)
{
	struct queue *queue = api_queue(context);

	if (!queue)
		return error_code();
	output_set(queue->context, output, data);
	return CL_SUCCESS;
}
