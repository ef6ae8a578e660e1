// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Launching kernels. */
#include "opencl/enqueue.h"

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue handle, cl_kernel kernel, cl_uint dims,
					    const size_t *offset, const size_t *global,
					    size_t *local)
{
	struct queue *queue = (struct queue *)handle;
	struct request request;
	cl_int err;

	err = first_error(handle_validate(queue, OBJECT_QUEUE),
			  validate_kernel(queue, (struct kernel *)kernel),
			  request_launch(&request, queue->member, (struct kernel *)kernel, dims,
					 offset, global, NULL));
	if (err)
		return err;
	if (request.command.op != DEVICE_LAUNCH)
		return refuse(queue->context, CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
	if (!local)
		return refuse(queue->context, CL_INVALID_VALUE, "the local size has nowhere to go");
	/*
	 * A kernel that cannot observe its groups may get larger ones than a program can ask for.
	 */
	if (request.command.launch.kernel->flags & BINARY_KERNEL_UNGROUPED)
		request_narrow_groups(&request);
	for (cl_uint i = 0; i < dims; i++)
		local[i] = request.command.launch.local[i];
	return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue handle, cl_kernel kernel, cl_uint dims,
			      const size_t *offset, const size_t *global, const size_t *local,
			      cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_NDRANGE_KERNEL, false, count, waits);
	struct queue *queue = (struct queue *)handle;

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_kernel(queue, (struct kernel *)kernel),
			   request_launch(&request, queue->member, (struct kernel *)kernel, dims,
					  offset, global, local),
			   enqueue(queue, &request, event));
}

cl_int clEnqueueTask(cl_command_queue handle, cl_kernel kernel, cl_uint count,
		     const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_TASK, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	const size_t one = 1;

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_kernel(queue, (struct kernel *)kernel),
			   request_launch(&request, queue->member, (struct kernel *)kernel, 1, NULL,
					  &one, &one),
			   enqueue(queue, &request, event));
}
