// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Command queues, flush and finish. */
#include <stdlib.h>

#include "opencl/device.h"
#include "opencl/info.h"

#define QUEUE_FLAGS_ON_DEVICE (CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)

static cl_int validate_flags(struct context *context, cl_command_queue_properties flags)
{
	if (flags & ~(QUEUE_FLAGS_SUPPORTED | QUEUE_FLAGS_ON_DEVICE))
		return refuse(context, CL_INVALID_VALUE, "unknown queue flags in %#lx", flags);
	if (flags & CL_QUEUE_ON_DEVICE_DEFAULT && !(flags & CL_QUEUE_ON_DEVICE))
		return refuse(context, CL_INVALID_VALUE, "a default queue must be on the device");
	if (flags & CL_QUEUE_ON_DEVICE && !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
		return refuse(context, CL_INVALID_VALUE, "a device queue must be out of order");
	if (flags & CL_QUEUE_ON_DEVICE)
		return refuse(context, CL_INVALID_QUEUE_PROPERTIES, "there are no device queues");
	return CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context handle, cl_device_id device,
				      cl_command_queue_properties flags, cl_int *errcode_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	struct queue *queue = NULL;
	struct member *member;
	cl_int err;

	if (!context)
		return failure(CL_INVALID_CONTEXT, errcode_ret);
	member = handle_member(context, device);
	if (!member)
		return failure(CL_INVALID_DEVICE, errcode_ret);
	err = validate_flags(context, flags) ?: queue_create(member, flags, &queue);
	return outcome(err, queue, errcode_ret);
}

static cl_int read_flags(struct context *context, const cl_queue_properties *list,
			 cl_command_queue_properties *flags, size_t *size)
{
	static const cl_uint names[] = { CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE };
	const cl_properties absent = UINT64_MAX;
	cl_properties values[] = { 0, absent };
	cl_int err = read_properties(context, list, names, values, ARRAY_SIZE(names), size);

	*flags = values[0];
	if (!err && values[1] != absent && !(*flags & CL_QUEUE_ON_DEVICE))
		return refuse(context, CL_INVALID_VALUE, "only a device queue has a size");
	return err;
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context handle, cl_device_id device,
						    const cl_queue_properties *properties,
						    cl_int *errcode_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	cl_command_queue_properties flags = 0;
	struct queue *queue;
	size_t size;
	cl_int err;

	if (!context)
		return failure(CL_INVALID_CONTEXT, errcode_ret);
	err = read_flags(context, properties, &flags, &size);
	if (err)
		return failure(err, errcode_ret);

	queue = (struct queue *)clCreateCommandQueue(handle, device, flags, errcode_ret);
	if (queue && properties) {
		queue->properties = malloc(size);
		if (!queue->properties) {
			object_release(&queue->object);
			return failure(refuse_no_memory(context), errcode_ret);
		}
		memcpy(queue->properties, properties, size);
		queue->properties_size = size;
	}
	return (cl_command_queue)queue;
}

cl_int clRetainCommandQueue(cl_command_queue queue)
{
	return handle_retain(queue, OBJECT_QUEUE);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
	return handle_release(queue, OBJECT_QUEUE);
}

cl_int clGetCommandQueueInfo(cl_command_queue handle, cl_command_queue_info name, size_t size,
			     void *value, size_t *size_ret)
{
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);
	struct query query = { name, size, value, size_ret };

	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	if (name == CL_QUEUE_SIZE)
		return refuse(queue->context, CL_INVALID_COMMAND_QUEUE,
			      "only a device queue has a size");

	const struct info table[] = {
		INFO_HANDLE(CL_QUEUE_CONTEXT, queue->context),
		INFO_HANDLE(CL_QUEUE_DEVICE, queue->member->device),
		INFO(CL_QUEUE_REFERENCE_COUNT, cl_uint, queue->object.refs),
		INFO(CL_QUEUE_PROPERTIES, cl_command_queue_properties, queue->flags),
		{ CL_QUEUE_PROPERTIES_ARRAY, queue->properties, queue->properties_size },
		INFO_HANDLE(CL_QUEUE_DEVICE_DEFAULT, NULL),
	};

	return info_answer(queue->context, &query, table, ARRAY_SIZE(table));
}

/* OpenCL 1.0, which lets no other thread use the queue meanwhile. */
cl_int clSetCommandQueueProperty(cl_command_queue handle, cl_command_queue_properties flags,
				 cl_bool enable, cl_command_queue_properties *old_flags)
{
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);
	cl_command_queue_properties new_flags;
	cl_int err;

	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	new_flags = enable ? queue->flags | flags : queue->flags & ~flags;
	err = validate_flags(queue->context, flags);
	if (!err && (new_flags ^ queue->flags) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
		err = queue_finish(queue);
	if (err)
		return err;
	if (old_flags)
		*old_flags = queue->flags;
	queue_set_flags(queue, new_flags);
	return CL_SUCCESS;
}

cl_int clFlush(cl_command_queue queue)
{
	return handle_validate(queue, OBJECT_QUEUE);
}

cl_int clFinish(cl_command_queue queue)
{
	return handle_validate(queue, OBJECT_QUEUE) ?: queue_finish((struct queue *)queue);
}
