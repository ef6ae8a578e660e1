// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Migration of SVM, USM and buffers. */
#include <stdlib.h>

#include "core/memory/migrate.h"
#include "core/memory/svm.h"
#include "opencl/enqueue.h"

/* Sets one of a call's ranges from its arguments. */
typedef cl_int range_fn(struct queue *queue, const void *list, const size_t *sizes, cl_uint index,
			struct migration_range *range);

static cl_int enqueue_job(struct queue *queue, const struct request *request, cl_event *event)
{
	cl_int err = enqueue(queue, request, event);

	if (err)
		free(request->call);
	return err;
}

static cl_int enqueue_migration(struct queue *queue, struct request *request, range_fn *get_range,
				cl_uint count, const void *list, const size_t *sizes,
				cl_mem_migration_flags flags, cl_event *event)
{
	struct migration_range *ranges;
	cl_int err = CL_SUCCESS;

	if (!count || !list)
		return refuse(queue->context, CL_INVALID_VALUE, "there is nothing to migrate");
	ranges = calloc(count, sizeof(*ranges));
	if (!ranges)
		return refuse_no_memory(queue->context);
	for (cl_uint i = 0; !err && i < count; i++)
		err = get_range(queue, list, sizes, i, &ranges[i]);
	if (!err)
		err = request_migration(queue->member, request, ranges, count, flags);
	free(ranges);
	return err ?: enqueue_job(queue, request, event);
}

/* A size of 0 means the whole allocation. */
static cl_int svm_range(struct queue *queue, const void *list, const size_t *sizes, cl_uint index,
			struct migration_range *range)
{
	const void *const *pointers = list;
	struct svm_description whole = svm_describe(queue->context, pointers[index]);

	*range = (struct migration_range){ pointers[index], sizes ? sizes[index] : 0 };
	if (!range->size && whole.start)
		*range = (struct migration_range){ whole.start, whole.size };
	return migrate_validate_range(queue->context, *range);
}

static cl_int buffer_range(struct queue *queue, const void *list, const size_t *sizes,
			   cl_uint index, struct migration_range *range)
{
	struct buffer *buffer = ((struct buffer *const *)list)[index];
	cl_int err = validate_memory_object(queue, (cl_mem)buffer);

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

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   svm_validate_supported(queue->context),
			   enqueue_migration(queue, &request, svm_range, num_pointers, pointers,
					     sizes, flags, event));
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue handle, cl_uint num_buffers,
				  const cl_mem *buffers, cl_mem_migration_flags flags,
				  cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_MIGRATE_MEM_OBJECTS, false, count, waits);
	struct queue *queue = (struct queue *)handle;

	request_name_buffers(&request, buffers, num_buffers);
	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   enqueue_migration(queue, &request, buffer_range, num_buffers, buffers,
					     NULL, flags, event));
}

/* A USM hint ends where its allocation does. One for NULL is about nothing. */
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
