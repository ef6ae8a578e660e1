// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The records of allocations, and the report of one that is freed while in use. */
#include <stdlib.h>
#include <string.h>

#include <CL/cl_ext.h>

#include "checker/checker.h"

static void describe_new(struct region *region, enum memory_class class, cl_mem_flags flags)
{
	struct check_object *object = &region->shared.object;

	object->kind = CHECK_OBJECT_MEMORY;
	object->read_only = !!(flags & CL_MEM_READ_ONLY);
	object->allowed[CHECK_READ] = object->size;
	object->allowed[CHECK_WRITE] = object->read_only ? 0 : object->size;
	/* The host never uses a buffer while a kernel does, so atomics of any scope are fine. */
	if (class == MEMORY_BUFFER || flags & CL_MEM_SVM_ATOMICS)
		object->allowed[CHECK_HOST_ATOMIC] = CHECK_UNLIMITED;
	region->write_only = flags & CL_MEM_WRITE_ONLY;
	region->shared.class = class;
	region->shared.fine_grained = class != MEMORY_BUFFER && !object->shift;
	region->shared.usable_until = CHECK_LIVE;
	region->freed_after = CHECK_LIVE;
}

void *check_alloc(struct context *context, const struct device_allocation *wanted,
		  enum memory_class class, cl_mem_flags flags)
{
	bool guarded = class != MEMORY_BUFFER && !wanted->fine_grained;
	struct check_stack stack;
	struct region *region;

	check_capture(&stack);
	pthread_mutex_lock(&check_lock);
	region = !guarded || host_watch() ? heap_take(wanted->size, wanted->alignment, guarded) :
					    NULL;
	if (region) {
		describe_new(region, class, flags);
		region->shared.owner = context->checker_state->number;
		region->checker = context->checker_state;
		region->made = stack;
		TAILQ_INSERT_TAIL(&context->checker_state->live, region, link);
	}
	pthread_mutex_unlock(&check_lock);
	if (!region)
		return NULL;
	unwritten_begin(region, wanted->contents ? wanted->contents_size : 0);
	if (wanted->contents)
		memcpy((void *)region->shared.object.start, wanted->contents,
		       wanted->contents_size);
	return (void *)region->shared.object.start;
}

/* USM has no flag for atomics: the device's capabilities decide. */
void check_mark_usm(const void *memory, cl_uint type, const struct device *only_user)
{
	struct region *region = region_at((uintptr_t)memory);

	pthread_mutex_lock(&check_lock);
	if (!region->checker->context->only_device && only_user)
		region->shared.barred_devices = ~(1U << only_user->number);
	region->shared.object.allowed[CHECK_HOST_ATOMIC] = CHECK_UNLIMITED;
	region->shared.class = type == CL_MEM_TYPE_HOST_INTEL	? MEMORY_USM_HOST :
			       type == CL_MEM_TYPE_DEVICE_INTEL ? MEMORY_USM_DEVICE :
								  MEMORY_USM_SHARED;
	pthread_mutex_unlock(&check_lock);
}

bool check_owns(const void *pointer)
{
	return region_at((uintptr_t)pointer);
}

void check_recycle(struct context *context, void *memory)
{
	struct region *region = region_at((uintptr_t)memory);

	pthread_mutex_lock(&check_lock);
	if (region->freed_after == CHECK_LIVE)
		TAILQ_REMOVE(&context->checker_state->live, region, link);
	mappings_remove_all(region);
	region->checker = NULL;
	heap_put(region);
	pthread_mutex_unlock(&check_lock);
}

bool memory_describe(uint64_t address, struct region *copy)
{
	const struct region *region;

	pthread_mutex_lock(&check_lock);
	region = region_at(address);
	if (region)
		*copy = *region;
	pthread_mutex_unlock(&check_lock);
	return region;
}

static void report_free_in_use(struct context *context, const struct region *region)
{
	struct report report;

	report_error(&report, "free-in-use", "%s is freed while queued work uses it",
		     region_noun(region));
	report_field(&report, "used by");
	report_more(&report, "%s, which the program has not waited for", region->last_user);
	report_region(&report, region);
	report_history(&report, region);
	free(report_send(&report, context, NULL,
			 region->shared.class == MEMORY_SVM ?
				 "call clFinish() first, or free it with clEnqueueSVMFree()" :
				 "call clFinish() first, or use clMemBlockingFreeINTEL()"));
}

/*
 * A command counts as using the region until the program has waited for it, even if it has ended.
 * So the report does not depend on timing.
 */
static bool is_in_use(const struct checker *checker, const struct region *region)
{
	uint64_t last = region->last_use;

	if (region->users || last > checker->observed)
		return true;
	return last > checker->observed_in[region->last_queue] && last > checker->linked;
}

void check_free(struct context *context, void *memory, enum check_free how,
		const struct check_stack *stack)
{
	struct region *region = region_at((uintptr_t)memory), copy;
	uint64_t now = context->schedule.tickets;
	struct check_stack here;
	bool in_use;

	if (!stack)
		check_capture(&here);
	pthread_mutex_lock(&check_lock);
	in_use = how == CHECK_FREE_AT_ONCE && is_in_use(context->checker_state, region);
	region->freed = stack ? *stack : here;
	region->freed_after = how == CHECK_FREE_QUEUED ? 0 : now;
	/* After a free-in-use report, let the queued work use the memory without more reports. */
	shared_store(region->shared.usable_until, in_use || how == CHECK_FREE_AFTER_WORK ? now : 0);
	TAILQ_REMOVE(&context->checker_state->live, region, link);
	copy = *region;
	pthread_mutex_unlock(&check_lock);
	/* clMemBlockingFreeINTEL() waits for the work, so the program may rely on that order. */
	if (how == CHECK_FREE_AFTER_WORK)
		history_observe(context->checker_state, NULL, now);
	if (in_use)
		report_free_in_use(context, &copy);
}
