// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <search.h>
#include <stdlib.h>

#include "base/probe.h"
#include "core/memory/buffer.h"
#include "core/memory/migrate.h"
#include "core/memory/svm.h"
#include "core/trace/trace.h"

struct mapping {
	const void *address;
	unsigned int count;
};

static int compare_addresses(const void *a, const void *b)
{
	return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static int compare_mappings(const void *a, const void *b)
{
	return compare_addresses(((const struct mapping *)a)->address,
				 ((const struct mapping *)b)->address);
}

void buffer_put_weak(struct buffer *buffer)
{
	if (atomic_fetch_sub_explicit(&buffer->weak_refs, 1, memory_order_acq_rel) == 1)
		free(buffer);
}

/*
 * The program may unmap its memory as soon as it sees the buffer's last command end, and give the
 * same address to a new buffer. So the device must let go of the old pages before then.
 */
static void buffer_retire(struct resource *resource)
{
	struct buffer *buffer = container_of(resource, struct buffer, resource);

	if (buffer->parent)
		resource_drop(&buffer->parent->resource);
	else if (buffer->attached)
		context_detach(buffer->context, buffer->address, buffer->size);
}

static void buffer_free(struct work *work)
{
	struct buffer *buffer = container_of(work, struct buffer, resource.destroy);
	struct context *context = buffer->context;

	destructors_run(&buffer->destructors, buffer);
	if (!buffer->parent && !(buffer->flags & CL_MEM_USE_HOST_PTR)) {
		migrate_forget(context, buffer->address, buffer->size);
		context->checker->recycle(context, buffer->address);
	}
	tdestroy(buffer->mappings, free);
	buffer_put_weak(buffer);
	object_release(&context->object);
}

static void buffer_destroy(struct object *object)
{
	struct buffer *buffer = container_of(object, struct buffer, object);
	struct context *context = buffer->context;

	pthread_mutex_lock(&context->lock);
	tdelete(buffer, &context->buffers, compare_addresses);
	/* Swap the reference to the parent for a hold, which can be dropped under the lock. */
	if (buffer->parent)
		resource_hold(&buffer->parent->resource);
	pthread_mutex_unlock(&context->lock);
	if (buffer->parent)
		object_release(&buffer->parent->object);
	else if (!(buffer->flags & CL_MEM_USE_HOST_PTR))
		context->checker->free(context, buffer->address, CHECK_FREE_AFTER_WORK, NULL);
	resource_release(&buffer->resource);
}

static struct buffer *buffer_new(struct context *context, cl_mem_flags flags, void *address,
				 size_t size)
{
	struct buffer *buffer = calloc(1, sizeof(*buffer));
	bool listed;

	if (!buffer)
		return NULL;
	object_init(&buffer->object, OBJECT_BUFFER, buffer_destroy);
	resource_init(&buffer->resource, context, buffer_free);
	buffer->resource.retire = buffer_retire;
	atomic_init(&buffer->weak_refs, 1);
	buffer->context = context;
	buffer->flags = flags;
	buffer->address = address;
	buffer->host_address = address;
	buffer->size = size;
	context->checker->capture(&buffer->made);

	pthread_mutex_lock(&context->lock);
	listed = tsearch(buffer, &context->buffers, compare_addresses);
	pthread_mutex_unlock(&context->lock);
	if (!listed) {
		free(buffer);
		return NULL;
	}
	object_retain(&context->object);
	return buffer;
}

static cl_int create_on_host_memory(struct context *context, cl_mem_flags flags, size_t size,
				    void *memory, struct buffer **buffer)
{
	bool attach = !svm_find(context, memory, NULL);
	void *address = memory;
	cl_int err = attach ? context_attach(context, memory, size, &address) : CL_SUCCESS;

	if (err)
		return err;
	*buffer = buffer_new(context, flags, address, size);
	if (*buffer) {
		(*buffer)->host_address = memory;
		(*buffer)->attached = attach;
		return CL_SUCCESS;
	}
	if (attach)
		context_detach(context, address, size);
	return refuse_no_memory(context);
}

/* Refuses memory that the program gave for a buffer, unless all of it is there. */
static cl_int validate_host_memory(struct context *context, const void *start, size_t size)
{
	struct probe probe = {};
	const struct svm_description svm = svm_describe(context, start);
	size_t usable = svm_usable_size(context, start, size);

	if (size > usable)
		return refuse(context, CL_INVALID_BUFFER_SIZE,
			      "a buffer of %zu bytes passes the end of its SVM allocation", size);
	/* The library's own allocations are all mapped, and a probe fails on device memory. */
	if (svm.size && !svm.registered)
		return CL_SUCCESS;
	probe_add(&probe, start, size);
	if (probe_finish(&probe))
		return CL_SUCCESS;
	return refuse(context, CL_INVALID_HOST_PTR,
		      "host_ptr has %zu bytes at %p, but %p cannot be read", size, start,
		      probe.bad);
}

cl_int buffer_create(struct context *context, cl_mem_flags flags, size_t size, void *host_pointer,
		     struct buffer **buffer)
{
	char why[DEVICE_MESSAGE_SIZE] = "";
	const struct device_allocation wanted = {
		size, BUFFER_ALIGNMENT, .contents = host_pointer, size, why, context->only_device
	};
	uint64_t start_ns = trace_clock();
	cl_int err = context_validate_owner(context);
	void *memory;

	if (!err && host_pointer)
		err = validate_host_memory(context, host_pointer, size);
	if (err)
		return err;
	if (flags & CL_MEM_USE_HOST_PTR)
		return create_on_host_memory(context, flags, size, host_pointer, buffer);

	memory = context->checker->alloc(context, &wanted, MEMORY_BUFFER, flags);
	if (!memory)
		return refuse(context, CL_MEM_OBJECT_ALLOCATION_FAILURE,
			      "there is no memory for a buffer of %zu bytes%s%s", size,
			      *why ? ": " : "", why);
	*buffer = buffer_new(context, flags, memory, size);
	if (!*buffer) {
		context->checker->recycle(context, memory);
		return refuse_no_memory(context);
	}
	if (host_pointer) {
		context->bytes_copied += size;
		trace_span(context, TRACE_COPY, "copy into a new buffer", start_ns, size);
	}
	return CL_SUCCESS;
}

cl_int buffer_create_part(struct buffer *parent, cl_mem_flags flags, size_t origin, size_t size,
			  struct buffer **buffer)
{
	*buffer = buffer_new(parent->context, flags, parent->address + origin, size);
	if (!*buffer)
		return refuse_no_memory(parent->context);
	object_retain(&parent->object);
	(*buffer)->parent = parent;
	(*buffer)->host_address = parent->host_address + origin;
	return CL_SUCCESS;
}

struct buffer *buffer_lookup(struct context *context, const void *handle)
{
	bool live;

	pthread_mutex_lock(&context->lock);
	live = tfind(handle, &context->buffers, compare_addresses);
	pthread_mutex_unlock(&context->lock);
	return live ? (struct buffer *)handle : NULL;
}

cl_int buffer_map(struct buffer *buffer, const void *address)
{
	struct context *context = buffer->context;
	struct mapping *mapping, **found;

	mapping = calloc(1, sizeof(*mapping));
	if (!mapping)
		return refuse_no_memory(context);
	mapping->address = address;

	pthread_mutex_lock(&context->lock);
	found = tsearch(mapping, &buffer->mappings, compare_mappings);
	if (found) {
		(*found)->count++;
		buffer->map_count++;
	}
	if (!found || *found != mapping)
		free(mapping);
	pthread_mutex_unlock(&context->lock);
	return found ? CL_SUCCESS : refuse_no_memory(context);
}

cl_int buffer_unmap(struct buffer *buffer, const void *address)
{
	struct mapping key = { .address = address }, *mapping, **found;
	struct context *context = buffer->context;

	pthread_mutex_lock(&context->lock);
	found = tfind(&key, &buffer->mappings, compare_mappings);
	if (!found) {
		pthread_mutex_unlock(&context->lock);
		return refuse(context, CL_INVALID_VALUE, "the buffer is not mapped at %p", address);
	}
	mapping = *found;
	buffer->map_count--;
	if (!--mapping->count) {
		tdelete(mapping, &buffer->mappings, compare_mappings);
		free(mapping);
	}
	pthread_mutex_unlock(&context->lock);
	return CL_SUCCESS;
}
