// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Shared virtual memory. */
#include <stdlib.h>
#include <string.h>

#include "core/memory/svm.h"
#include "opencl/enqueue.h"

typedef void free_fn(cl_command_queue queue, cl_uint count, void *pointers[], void *data);

struct queued_free {
	struct host_call host_call;
	free_fn *call;
	void *data;
	cl_uint count;
	struct check_stack enqueued; /* under the checker */
	void *pointers[];
};

void *clSVMAlloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);

	return context ? svm_alloc(context, flags, size, alignment) : NULL;
}

void clSVMFree(cl_context handle, void *pointer)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);

	if (context)
		svm_free(context, pointer);
}

static cl_int validate_svm_queue(const struct queue *queue)
{
	return handle_validate(queue, OBJECT_QUEUE) ?: svm_validate_supported(queue->context);
}

static char *run_free(struct host_call *host_call, const struct event *event)
{
	struct queued_free *job = container_of(host_call, struct queued_free, host_call);

	if (job->call) {
		event_observe(event);
		job->call((cl_command_queue)event->queue, job->count, job->pointers, job->data);
		return NULL;
	}
	for (cl_uint i = 0; i < job->count; i++)
		svm_free_queued(event->context, job->pointers[i], &job->enqueued);
	return NULL;
}

cl_int clEnqueueSVMFree(cl_command_queue handle, cl_uint num_pointers, void *svm_pointers[],
			free_fn *call, void *user_data, cl_uint count, const cl_event *waits,
			cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_SVM_FREE, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	size_t size = num_pointers * sizeof(void *);
	struct queued_free *job;
	cl_int err;

	err = first_error(validate_svm_queue(queue), validate_list(queue->context, num_pointers,
								   svm_pointers, "svm_pointers"));
	if (err)
		return err;

	job = malloc(sizeof(*job) + size);
	if (!job)
		return refuse_no_memory(queue->context);
	*job = (struct queued_free){ { run_free }, call, user_data, num_pointers };
	queue->context->checker->capture(&job->enqueued);
	if (size)
		memcpy(job->pointers, svm_pointers, size);

	request.call = &job->host_call;
	err = enqueue(queue, &request, event);
	if (err)
		free(job);
	return err;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue handle, cl_bool blocking, void *dst, const void *src,
			  size_t size, cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_SVM_MEMCPY, blocking, count, waits);
	struct queue *queue = (struct queue *)handle;

	return first_error(validate_svm_queue(queue),
			   command_svm_copy(queue->context, &request.command, dst, src, size),
			   enqueue(queue, &request, event));
}

cl_int clEnqueueSVMMemFill(cl_command_queue handle, void *pointer, const void *pattern,
			   size_t pattern_size, size_t size, cl_uint count, const cl_event *waits,
			   cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_SVM_MEMFILL, false, count, waits);
	struct queue *queue = (struct queue *)handle;

	return first_error(validate_svm_queue(queue),
			   command_svm_fill(queue->context, &request.command, pointer, pattern,
					    pattern_size, size),
			   enqueue(queue, &request, event));
}

cl_int clEnqueueSVMMap(cl_command_queue handle, cl_bool blocking, cl_map_flags flags, void *pointer,
		       size_t size, cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_SVM_MAP, blocking, count, waits);
	struct queue *queue = (struct queue *)handle;

	request.command = command_map(pointer, size, flags);
	return first_error(validate_svm_queue(queue),
			   svm_validate_map(queue->context, pointer, size, flags),
			   enqueue(queue, &request, event));
}

cl_int clEnqueueSVMUnmap(cl_command_queue handle, void *pointer, cl_uint count,
			 const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_SVM_UNMAP, false, count, waits);
	struct queue *queue = (struct queue *)handle;

	request.command = command_unmap(pointer);
	return first_error(validate_svm_queue(queue),
			   svm_validate_shared(queue->context, "an unmap", pointer, 0),
			   enqueue(queue, &request, event));
}
