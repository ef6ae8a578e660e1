// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Native kernels: the program's own functions, which run as commands on a thread of the host. */
#include <stdlib.h>
#include <string.h>

#include "opencl/enqueue.h"

struct native_kernel {
	struct host_call host_call;
	void (*function)(void *args);
	size_t size;
	max_align_t args[];
};

static char *run_native(struct host_call *host_call, const struct event *event)
{
	struct native_kernel *native = container_of(host_call, struct native_kernel, host_call);

	event_observe(event);
	native->function(native->size ? native->args : NULL);
	return NULL;
}

/* Puts each buffer's address where the arguments had its handle. */
static cl_int place_buffers(struct queue *queue, struct native_kernel *native, const char *args,
			    cl_uint count, const cl_mem *buffers, const void **places)
{
	for (cl_uint i = 0; i < count; i++) {
		size_t offset = (const char *)places[i] - args;
		cl_int err = validate_buffer(queue, buffers[i]);

		if (err)
			return err;
		if (native->size < sizeof(void *) || offset > native->size - sizeof(void *))
			return refuse(queue->context, CL_INVALID_VALUE,
				      "entry %u of args_mem_loc is not within the arguments", i);
		memcpy((char *)native->args + offset, &((struct buffer *)buffers[i])->host_address,
		       sizeof(void *));
	}
	return CL_SUCCESS;
}

static cl_int validate_native(struct context *context, bool has_function, const void *args,
			      size_t size)
{
	if (context->common.stages)
		return refuse(context, CL_INVALID_OPERATION, "the device has no native kernels");
	if (!has_function || !args != !size)
		return refuse(context, CL_INVALID_VALUE,
			      "the function is NULL, or the arguments and their size disagree");
	return CL_SUCCESS;
}

cl_int clEnqueueNativeKernel(cl_command_queue handle, void (*function)(void *), void *args,
			     size_t size, cl_uint buffer_count, const cl_mem *buffers,
			     const void **places, cl_uint count, const cl_event *waits,
			     cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_NATIVE_KERNEL, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	struct native_kernel *native;
	cl_int err;

	err = first_error(handle_validate(queue, OBJECT_QUEUE),
			  validate_native(queue->context, function, args, size),
			  validate_list(queue->context, buffer_count, buffers, "mem_list"),
			  validate_list(queue->context, buffer_count, places, "args_mem_loc"));
	if (err)
		return err;
	native = size < SIZE_MAX / 2 ? malloc(sizeof(*native) + size) : NULL;
	if (!native)
		return refuse_no_memory(queue->context);
	*native = (struct native_kernel){ { run_native, .uses_svm = true }, function, size };
	if (size)
		memcpy(native->args, args, size);
	request.call = &native->host_call;
	request_name_buffers(&request, buffers, buffer_count);
	err = place_buffers(queue, native, args, buffer_count, buffers, places) ?:
		      enqueue(queue, &request, event);
	if (err)
		free(native);
	return err;
}
