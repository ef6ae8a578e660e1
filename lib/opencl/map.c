// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Mapping buffers. */
#include "opencl/enqueue.h"

static char *host_address(cl_mem buffer, size_t offset)
{
	return ((struct buffer *)buffer)->host_address + offset;
}

void *enqueue_map(struct queue *queue, struct request request, cl_mem buffer, cl_map_flags flags,
		  size_t offset, size_t size, cl_event *event, cl_int *errcode_ret)
{
	cl_int err = first_error(command_validate_map(queue->context, flags, size),
				 validate_host_access(buffer, flags),
				 buffer_map((struct buffer *)buffer, host_address(buffer, offset)));

	if (err)
		return failure(err, errcode_ret);
	request_name_buffers(&request, &buffer, 1);
	request.command = command_map(buffer_address(buffer, offset), size, flags);
	err = enqueue(queue, &request, event);
	if (err)
		buffer_unmap((struct buffer *)buffer, host_address(buffer, offset));
	return outcome(err, host_address(buffer, offset), errcode_ret);
}

void *clEnqueueMapBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocking,
			 cl_map_flags flags, size_t offset, size_t size, cl_uint count,
			 const cl_event *waits, cl_event *event, cl_int *errcode_ret)
{
	struct request request = REQUEST(CL_COMMAND_MAP_BUFFER, blocking, count, waits);
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);
	cl_int err;

	if (!queue)
		return failure(CL_INVALID_COMMAND_QUEUE, errcode_ret);
	err = validate_buffer_range(queue, buffer, offset, size);
	if (err)
		return failure(err, errcode_ret);
	return enqueue_map(queue, request, buffer, flags, offset, size, event, errcode_ret);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue handle, cl_mem buffer, void *mapped, cl_uint count,
			       const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_UNMAP_MEM_OBJECT, false, count, waits);
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);
	cl_int err;

	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	err = validate_memory_object(queue, buffer) ?:
						      buffer_unmap((struct buffer *)buffer, mapped);
	if (err)
		return err;

	request_name_buffers(&request, &buffer, 1);
	request.command =
		command_unmap(buffer_address(buffer, (char *)mapped - host_address(buffer, 0)));
	err = enqueue(queue, &request, event);
	if (err)
		buffer_map((struct buffer *)buffer, mapped);
	return err;
}
