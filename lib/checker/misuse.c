// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reports a pointer that a call cannot accept: a bad free, or a bad range for a command. */
#include <stdlib.h>

#include "checker/checker.h"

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
