// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <CL/cl_ext.h>
#include <search.h>
#include <stdlib.h>

#include "core/memory/migrate.h"
#include "core/memory/svm.h"

#define ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)

struct allocation {
	char *start;
	size_t size;
	struct context *context;
	struct resource resource;
	struct usm_info usm;
	cl_svm_mem_flags flags;
	bool registered; /* it is the program's own memory */
};

/* Overlapping ranges compare equal, so a key of one byte finds the allocation around it. */
static int compare(const void *left, const void *right)
{
	const struct allocation *a = left, *b = right;

	if ((uintptr_t)a->start < (uintptr_t)b->start)
		return (uintptr_t)b->start - (uintptr_t)a->start < a->size ? 0 : -1;
	return (uintptr_t)a->start - (uintptr_t)b->start < b->size ? 0 : 1;
}

static struct allocation *find_locked(struct context *context, const void *pointer)
{
	struct allocation key = { (char *)pointer, 1 };
	struct allocation **found = tfind(&key, &context->allocations, compare);

	return found ? *found : NULL;
}

static void destroy(void *data)
{
	struct allocation *allocation = data;
	struct context *context = allocation->context;

	if (allocation->registered) {
		context_detach(context, allocation->start, allocation->size);
	} else {
		migrate_forget(context, allocation->start, allocation->size);
		context->checker->recycle(context, allocation->start);
	}
	free(allocation);
}

static void release(struct work *work)
{
	destroy(container_of(work, struct allocation, resource.destroy));
}

static cl_int validate_flags(struct context *context, cl_svm_mem_flags flags)
{
	cl_svm_mem_flags known = ACCESS_FLAGS | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
	cl_device_svm_capabilities svm = context->common.svm;

	if (flags & ~known)
		return refuse(context, CL_INVALID_VALUE, "the flags 0x%lx do not apply to SVM",
			      flags & ~known);
	if (!powerof2(flags & ACCESS_FLAGS))
		return refuse(context, CL_INVALID_VALUE,
			      "the flags for read-write, write-only and read-only clash");
	if (flags & CL_MEM_SVM_ATOMICS && !(flags & CL_MEM_SVM_FINE_GRAIN_BUFFER))
		return refuse(context, CL_INVALID_VALUE,
			      "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER");
	if (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER && !(svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
		return refuse(context, CL_INVALID_VALUE, "the device has no fine-grained SVM");
	if (flags & CL_MEM_SVM_ATOMICS && !(svm & CL_DEVICE_SVM_ATOMICS))
		return refuse(context, CL_INVALID_VALUE, "the device has no SVM atomics");
	return CL_SUCCESS;
}

static cl_int validate_extent(struct context *context, size_t size, size_t alignment)
{
	if (!size || size > alloc_size_max(&context->common))
		return refuse(context, CL_INVALID_BUFFER_SIZE,
			      "the size is %zu, not from 1 to the limit of %lu", size,
			      alloc_size_max(&context->common));
	if (!powerof2(alignment) || alignment > SVM_ALIGNMENT_MAX)
		return refuse(context, CL_INVALID_VALUE,
			      "the alignment is %zu, not a power of two up to %u", alignment,
			      SVM_ALIGNMENT_MAX);
	return CL_SUCCESS;
}

static bool tree_insert(struct context *context, struct allocation *allocation)
{
	struct allocation **entry;
	bool inserted;

	pthread_mutex_lock(&context->lock);
	entry = tsearch(allocation, &context->allocations, compare);
	inserted = entry && *entry == allocation;
	pthread_mutex_unlock(&context->lock);
	return inserted;
}

void *svm_alloc(struct context *context, cl_svm_mem_flags flags, size_t size, size_t alignment)
{
	return svm_alloc_usm(context, flags, size, alignment, (struct usm_info){});
}

void *svm_alloc_usm(struct context *context, cl_svm_mem_flags flags, size_t size, size_t alignment,
		    struct usm_info usm)
{
	bool is_device_usm = usm.type == CL_MEM_TYPE_DEVICE_INTEL;
	char why[DEVICE_MESSAGE_SIZE] = "";
	const struct device_allocation wanted = { size, alignment ?: SVM_ALIGNMENT_DEFAULT,
						  flags & CL_MEM_SVM_FINE_GRAIN_BUFFER, .why = why,
						  is_device_usm ? &usm.member->device->info :
								  context->only_device };
	struct allocation *allocation;
	void *memory;

	if (context_validate_owner(context) || svm_validate_supported(context) ||
	    validate_flags(context, flags) || validate_extent(context, size, alignment))
		return NULL;
	allocation = malloc(sizeof(*allocation));
	memory = context->checker->alloc(context, &wanted, MEMORY_SVM, flags);
	if (allocation && memory) {
		*allocation = (struct allocation){ memory, size, context, .usm = usm, flags };
		if (usm.type)
			context->checker->mark_usm(memory, usm.type, wanted.only_user);
		resource_init(&allocation->resource, context, release);
		if (tree_insert(context, allocation))
			return memory;
	}
	if (memory)
		context->checker->recycle(context, memory);
	free(allocation);
	error_report(context, *why ? CL_OUT_OF_RESOURCES : CL_OUT_OF_HOST_MEMORY,
		     "there is no memory for %zu bytes%s%s", size, *why ? ": " : "", why);
	return NULL;
}

cl_int svm_register(struct context *context, void *start, size_t size)
{
	const cl_svm_mem_flags flags = CL_MEM_SVM_FINE_GRAIN_BUFFER;
	struct allocation *allocation;
	cl_int error;

	if (context_validate_owner(context) || svm_validate_range(context, start, size) ||
	    validate_flags(context, flags) || validate_extent(context, size, 0))
		return error_code();
	allocation = malloc(sizeof(*allocation));
	if (!allocation)
		return refuse_no_memory(context);
	*allocation = (struct allocation){ start, size, context, .flags = flags, true };
	resource_init(&allocation->resource, context, release);
	error = context_attach(context, start, size, NULL);
	if (error) {
		free(allocation);
		return error;
	}
	if (tree_insert(context, allocation)) {
		error = context->checker->add_range(context, start, size);
		if (error)
			svm_unregister(context, start);
		return error;
	}
	destroy(allocation);
	return refuse(context, CL_INVALID_VALUE,
		      "the %zu bytes at %p overlap an allocation or a registered range", size,
		      start);
}

/* Takes the allocation at @pointer out of the tree, or returns NULL. */
static struct allocation *tree_remove(struct context *context, void *pointer, bool registered)
{
	struct allocation *allocation;

	pthread_mutex_lock(&context->lock);
	allocation = find_locked(context, pointer);
	if (allocation && allocation->registered == registered && allocation->start == pointer)
		tdelete(allocation, &context->allocations, compare);
	else
		allocation = NULL;
	pthread_mutex_unlock(&context->lock);
	return allocation;
}

static cl_int refuse_removal(struct context *context, void *pointer, bool registered)
{
	void *start = svm_describe(context, pointer).start;

	if (start && start != pointer)
		return refuse(context, CL_INVALID_VALUE, "%p is inside the %s at %p", pointer,
			      registered ? "registered range" : "allocation", start);
	if (registered)
		return refuse(context, CL_INVALID_VALUE, "%p is not registered", pointer);
	return refuse(context, CL_INVALID_VALUE,
		      "%p was freed already, or is no allocation of this context", pointer);
}

static cl_int free_allocation(struct context *context, void *pointer, enum check_free how,
			      const struct check_stack *stack, bool blocks)
{
	cl_int error = context_validate_owner(context);
	struct allocation *allocation;

	if (error || !pointer)
		return error;
	allocation = tree_remove(context, pointer, false);
	if (!allocation && svm_describe(context, pointer).registered)
		return refuse(context, CL_INVALID_VALUE,
			      "%p is no allocation, but is registered: use svmdev_unregister()",
			      pointer);
	if (!allocation)
		return context->checker->refuse_free(context, CL_INVALID_VALUE, pointer, stack) ?:
			       refuse_removal(context, pointer, false);
	context->checker->free(context, pointer, how, stack);
	if (blocks)
		resource_await_users(&allocation->resource, allocation->start, allocation->size);
	resource_release_after_launches(&allocation->resource);
	return CL_SUCCESS;
}

cl_int svm_free(struct context *context, void *pointer)
{
	return free_allocation(context, pointer, CHECK_FREE_AT_ONCE, NULL, false);
}

cl_int svm_free_after_work(struct context *context, void *pointer)
{
	return free_allocation(context, pointer, CHECK_FREE_AFTER_WORK, NULL, false);
}

cl_int svm_free_blocking(struct context *context, void *pointer)
{
	return free_allocation(context, pointer, CHECK_FREE_AFTER_WORK, NULL, true);
}

cl_int svm_free_queued(struct context *context, void *pointer, const struct check_stack *enqueued)
{
	return free_allocation(context, pointer, CHECK_FREE_QUEUED, enqueued, false);
}

cl_int svm_unregister(struct context *context, void *start)
{
	struct allocation *allocation;

	if (context_validate_owner(context) || svm_validate_range(context, start, 0))
		return error_code();
	allocation = tree_remove(context, start, true);
	if (!allocation)
		return refuse_removal(context, start, true);
	resource_await_users(&allocation->resource, allocation->start, allocation->size);
	context->checker->remove_range(context, start);
	destroy(allocation);
	return CL_SUCCESS;
}

bool svm_find(struct context *context, const void *pointer, size_t *remaining)
{
	const struct allocation *allocation;

	pthread_mutex_lock(&context->lock);
	allocation = find_locked(context, pointer);
	if (allocation && remaining)
		*remaining = allocation->start + allocation->size - (const char *)pointer;
	pthread_mutex_unlock(&context->lock);
	return allocation;
}

struct svm_owner svm_owner_of(struct context *context, const void *start, size_t size)
{
	struct allocation *found = find_locked(context, start);

	if (!found)
		return (struct svm_owner){};
	return (struct svm_owner){ &found->resource,
				   !found->registered && size <= found->start + found->size -
									 (const char *)start };
}

bool svm_is_reachable(struct context *context, const void *pointer)
{
	return context->common.svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM ||
	       svm_find(context, pointer, NULL);
}

struct svm_description svm_describe(struct context *context, const void *pointer)
{
	struct svm_description description = {};
	const struct allocation *found;

	pthread_mutex_lock(&context->lock);
	found = find_locked(context, pointer);
	if (found)
		description = (struct svm_description){ found->start, found->size, found->usm,
							found->flags, found->registered };
	pthread_mutex_unlock(&context->lock);
	return description;
}

size_t svm_usable_size(struct context *context, const char *pointer, size_t wanted)
{
	const struct allocation *found, *next;
	size_t size = SIZE_MAX;

	pthread_mutex_lock(&context->lock);
	for (found = find_locked(context, pointer); found; found = next) {
		size = found->start + found->size - pointer;
		/* Registered ranges that touch are one piece of the program's memory. */
		next = found->registered && size < wanted ? find_locked(context, pointer + size) :
							    NULL;
		if (next && !next->registered)
			break;
	}
	pthread_mutex_unlock(&context->lock);
	return size;
}

void svm_free_all(struct context *context)
{
	tdestroy(context->allocations, destroy);
}
