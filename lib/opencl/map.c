// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Mapping and migrating buffers. Their memory is coherent, so each command is only a marker. */
#include "opencl/enqueue.h"

static cl_int check_map(struct context *context, cl_map_flags flags, size_t size)
{
	if (flags & ~(CL_MAP_READ | CL_MAP_WRITE) && flags != CL_MAP_WRITE_INVALIDATE_REGION)
		return refuse(context, CL_INVALID_VALUE, "the map flags %#lx are unknown or clash",
			      flags);
	if (!size)
		return refuse(context, CL_INVALID_VALUE, "the range to map is empty");
	return CL_SUCCESS;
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
	err = first_error(check_buffer_range(queue, buffer, offset, size),
			  check_map(queue->context, flags, size), check_host_access(buffer, flags),
			  buffer_map((struct buffer *)buffer, buffer_address(buffer, offset)));
	if (err)
		return failure(err, errcode_ret);

	err = enqueue(queue, &request, event);
	if (err)
		buffer_unmap((struct buffer *)buffer, buffer_address(buffer, offset));
	return outcome(err, buffer_address(buffer, offset), errcode_ret);
}

cl_int clEnqueueUnmapMemObject(cl_command_queue handle, cl_mem buffer, void *mapped, cl_uint count,
			       const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_UNMAP_MEM_OBJECT, false, count, waits);
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);
	cl_int err;

	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	err = check_buffer(queue, buffer) ?: buffer_unmap((struct buffer *)buffer, mapped);
	if (err)
		return err;

	err = enqueue(queue, &request, event);
	if (err)
		buffer_map((struct buffer *)buffer, mapped);
	return err;
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue handle, cl_uint num_buffers,
				  const cl_mem *buffers, cl_mem_migration_flags flags,
				  cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_MIGRATE_MEM_OBJECTS, false, count, waits);
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);

	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	if (!num_buffers || !buffers)
		return refuse(queue->context, CL_INVALID_VALUE, "there is nothing to migrate");
	for (cl_uint i = 0; i < num_buffers; i++) {
		cl_int err = check_buffer(queue, buffers[i]);

		if (err)
			return err;
	}
	return check_migration_flags(queue, flags) ?: enqueue(queue, &request, event);
}
