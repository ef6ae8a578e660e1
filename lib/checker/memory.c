// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Allocations under the checker: their records, and the mistakes of freeing them. */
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
	/* The host never shares a buffer with a running kernel, whatever the scope says. */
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
void check_label_usm(const void *memory, cl_uint type, const struct device *only_user)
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

/* Work that happens to have ended counts too, so that the report does not depend on timing. */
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
	region->freed_after = how == CHECK_FREE_IN_TURN ? 0 : now;
	/* One report will do, and the memory does last until that work has ended. */
	shared_store(region->shared.usable_until, in_use || how == CHECK_FREE_AFTER_WORK ? now : 0);
	TAILQ_REMOVE(&context->checker_state->live, region, link);
	copy = *region;
	pthread_mutex_unlock(&check_lock);
	/* One such call waits for the work, which the program may count on. */
	if (how == CHECK_FREE_AFTER_WORK)
		history_observe(context->checker_state, NULL, now);
	if (in_use)
		report_free_in_use(context, &copy);
}

static cl_int refuse_with(cl_int code, char *text)
{
	error_set(code, text);
	free(text);
	return code;
}

/* Starts the report, and returns its fix. @region is NULL for a pointer that is in none. */
static const char *begin_bad_free(struct report *report, const void *pointer,
				  const struct region *region)
{
	if (!region) {
		report_error(report, "foreign-free", "%p is freed, but is no SVM allocation",
			     pointer);
		return "pass only what clSVMAlloc() returned; memory from malloc() goes to free()";
	}
	if (region->shared.class == MEMORY_BUFFER) {
		report_error(report, "foreign-free", "%p is freed, but belongs to a buffer",
			     pointer);
		return "unmap the buffer, and release it with clReleaseMemObject()";
	}
	if ((uintptr_t)pointer != region->shared.object.start) {
		report_error(report, "foreign-free", "%p is freed, but is at offset %ld of %s",
			     pointer, (long)((uintptr_t)pointer - region->shared.object.start),
			     region_noun(region));
		return "keep the pointer that the allocation returned, and free that";
	}
	if (region->freed_after != CHECK_LIVE) {
		report_error(report, "double-free", "%s is freed a second time",
			     region_noun(region));
		return "free it once, and then set the pointer to NULL";
	}
	report_error(report, "foreign-free", "%s is freed through another context",
		     region_noun(region));
	return "free it through the context that allocated it";
}

cl_int check_refuse_free(struct context *context, cl_int code, const void *pointer,
			 const struct check_stack *stack)
{
	struct check_stack here;
	struct report report;
	struct region region;
	bool known = memory_describe((uintptr_t)pointer, &region);
	const char *fix = begin_bad_free(&report, pointer, known ? &region : NULL);

	check_capture(&here);
	report_stack(&report, "called", stack ?: &here);
	if (known) {
		report_region(&report, &region);
		report_history(&report, &region);
	}
	return refuse_with(code, report_send(&report, context, NULL, fix));
}

static const char *begin_bad_range(struct report *report, const struct checker *checker,
				   const char *user, struct check_range range,
				   const struct region *region)
{
	const struct check_object *object = region ? &region->shared.object : NULL;

	if (!region || region->shared.class == MEMORY_BUFFER) {
		report_error(report, "host-pointer",
			     "%s is given a plain host pointer, but the device has no system SVM",
			     user);
		return "allocate the memory with clSVMAlloc()";
	}
	if (region->freed_after != CHECK_LIVE) {
		report_error(report, "use-after-free", "%s is given %s that was freed", user,
			     region_noun(region));
		return "free it only after its last use";
	}
	if (region->shared.owner != checker->number) {
		report_error(report, "foreign-pointer", "%s is given %s of another context", user,
			     region_noun(region));
		return "allocate it in the context that uses it";
	}
	if (region->shared.barred_devices &&
	    check_fits(range.start - object->start, range.size, object->size)) {
		report_error(report, "other-device", "%s is given %s of another device", user,
			     region_noun(region));
		return "enqueue it on the device that has the memory, or use shared USM";
	}
	report_error(report, "out-of-bounds", "%s is given a range that is not within %s", user,
		     region_noun(region));
	return "check the pointer and the size, which is in bytes, or allocate more";
}

char *memory_report_range(struct context *context, const char *user, struct check_range range,
			  const struct check_stack *stack)
{
	struct report report;
	struct region region;
	bool known = memory_describe(range.start, &region);
	const char *fix = begin_bad_range(&report, context->checker_state, user, range,
					  known ? &region : NULL);

	report_access(&report, NULL, range.start, range.size, known ? &region.shared.object : NULL);
	report_stack(&report, "called", stack);
	if (known) {
		report_region(&report, &region);
		report_history(&report, &region);
	}
	return report_send(&report, context, NULL, fix);
}

cl_int check_refuse_range(struct context *context, cl_int code, const char *user,
			  const void *pointer, size_t size)
{
	const struct check_range range = { (uintptr_t)pointer, size };
	struct check_stack stack;

	check_capture(&stack);
	return refuse_with(code, memory_report_range(context, user, range, &stack));
}

/* All that was allocated at one place makes one report. */
static void report_leak(struct context *context, struct region *const *regions, size_t count)
{
	struct report report;
	uint64_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += regions[i]->shared.object.size;
	report_error(&report, "leak",
		     "the context is released with %zu allocation%s of %lu bytes%s", count,
		     count > 1 ? "s" : "", bytes, count > 1 ? " in all" : "");
	report_region(&report, regions[0]);
	if (count > 1)
		report_more(&report, ", and %zu more from the same place", count - 1);
	report_history(&report, regions[0]);
	free(report_send(&report, context, NULL, "free it before the context is released"));
}

static int compare_places(const void *a, const void *b)
{
	return memcmp(&(*(struct region *const *)a)->made, &(*(struct region *const *)b)->made,
		      sizeof(struct check_stack));
}

/* No other thread has the context any more, so its list needs no lock. */
static void report_leaks(struct checker *checker)
{
	struct region **regions, *region;
	size_t count = 0, first = 0;

	TAILQ_FOREACH(region, &checker->live, link)
		count++;
	regions = count ? calloc(count, sizeof(struct region *)) : NULL;
	if (!regions)
		return;
	count = 0;
	TAILQ_FOREACH(region, &checker->live, link)
		regions[count++] = region;
	qsort(regions, count, sizeof(struct region *), compare_places);
	for (size_t i = 1; i <= count; i++) {
		if (i < count && !compare_places(&regions[first], &regions[i]))
			continue;
		report_leak(checker->context, &regions[first], i - first);
		first = i;
	}
	free(regions);
}

void check_release(struct context *context)
{
	struct region *region;

	report_leaks(context->checker_state);
	while ((region = TAILQ_FIRST(&context->checker_state->live)))
		check_free(context, (void *)region->shared.object.start, CHECK_FREE_IN_TURN, NULL);
}
