// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Migration of SVM, USM and buffers. */
#include <stdlib.h>

#include "core/memory/migrate.h"
#include "core/memory/svm.h"
#include "opencl/enqueue.h"

static cl_int enqueue_job(struct queue *queue, const struct request *request, cl_event *event)
{
	cl_int err = enqueue(queue, request, event);

	if (err)
		free(request->call);
	return err;
}

static cl_int alloc_ranges(struct context *context, cl_uint count, bool has_list,
			   struct migration_range **ranges)
{
	if (!count || !has_list)
		return refuse(context, CL_INVALID_VALUE, "there is nothing to migrate");
	*ranges = calloc(count, sizeof(**ranges));
	return *ranges ? CL_SUCCESS : refuse_no_memory(context);
}

/* A size of 0 means the whole allocation. */
static cl_int svm_range(struct context *context, const void *pointer, size_t size,
			struct migration_range *range)
{
	struct svm_description whole = svm_describe(context, pointer);

	*range = (struct migration_range){ pointer, size };
	if (!size && whole.start)
		*range = (struct migration_range){ whole.start, whole.size };
	return migrate_validate_range(context, *range);
}

static cl_int buffer_range(struct queue *queue, cl_mem handle, struct migration_range *range)
{
	const struct buffer *buffer = (struct buffer *)handle;
	cl_int err = validate_memory_object(queue, handle);

	if (!err)
		*range = (struct migration_range){ buffer->address, buffer->size };
	return err;
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue handle, cl_uint num_pointers, const void **pointers,
			      const size_t *sizes, cl_mem_migration_flags flags, cl_uint count,
			      const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_SVM_MIGRATE_MEM, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	struct migration_range *ranges = NULL;
	cl_int err;

	err = first_error(handle_validate(queue, OBJECT_QUEUE),
			  svm_validate_supported(queue->context),
			  alloc_ranges(queue->context, num_pointers, pointers, &ranges));
	for (cl_uint i = 0; !err && i < num_pointers; i++)
		err = svm_range(queue->context, pointers[i], sizes ? sizes[i] : 0, &ranges[i]);
	err = err ?: request_migration(queue->member, &request, ranges, num_pointers, flags);
	free(ranges);
	return err ?: enqueue_job(queue, &request, event);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue handle, cl_uint num_buffers,
				  const cl_mem *buffers, cl_mem_migration_flags flags,
				  cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_MIGRATE_MEM_OBJECTS, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	struct migration_range *ranges = NULL;
	cl_int err;

	request_name_buffers(&request, buffers, num_buffers);
	err = first_error(handle_validate(queue, OBJECT_QUEUE),
			  alloc_ranges(queue->context, num_buffers, buffers, &ranges));
	for (cl_uint i = 0; !err && i < num_buffers; i++)
		err = buffer_range(queue, buffers[i], &ranges[i]);
	err = err ?: request_migration(queue->member, &request, ranges, num_buffers, flags);
	free(ranges);
	return err ?: enqueue_job(queue, &request, event);
}

/* A USM hint is cut off at the end of its allocation. For NULL the range is empty. */
static struct migration_range hinted_range(struct context *context, const void *pointer,
					   size_t size)
{
	size_t remaining = pointer ? UINTPTR_MAX - (uintptr_t)pointer : 0;

	svm_find(context, pointer, &remaining);
	return (struct migration_range){ pointer, MIN(size, remaining) };
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue handle, const void *pointer, size_t size,
				cl_mem_migration_flags flags, cl_uint count, const cl_event *waits,
				cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_MIGRATEMEM_INTEL, false, count, waits);
	struct queue *queue = handle_object(handle, OBJECT_QUEUE);
	struct migration_range range;

	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	range = hinted_range(queue->context, pointer, size);
	return first_error(request_migration(queue->member, &request, &range, 1, flags),
			   enqueue_job(queue, &request, event));
}

cl_int clEnqueueMemAdviseINTEL(cl_command_queue handle, const void *pointer, size_t size,
			       cl_mem_advice_intel advice, cl_uint count, const cl_event *waits,
			       cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_MEMADVISE_INTEL, false, count, waits);
	struct queue *queue = (struct queue *)handle;

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   request_advice(queue->member, &request,
					  hinted_range(queue->context, pointer, size), advice),
			   enqueue_job(queue, &request, event));
}
