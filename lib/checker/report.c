// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The form of a report, and its delivery. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "checker/checker.h"

static void begin(struct report *report, const char *severity, const char *kind)
{
	*report = (struct report){ .is_left_out = check_is_left_out(kind) };
	report->out = open_memstream(&report->text, &report->length);
	report_more(report, "svmdev: %s [%s]: ", severity, kind);
}

static __printf(2, 0) void add(struct report *report, const char *format, va_list args)
{
	if (report->out)
		vfprintf(report->out, format, args);
}

void report_more(struct report *report, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add(report, format, args);
	va_end(args);
}

void report_error(struct report *report, const char *kind, const char *format, ...)
{
	va_list args;

	begin(report, "error", kind);
	va_start(args, format);
	add(report, format, args);
	va_end(args);
}

void report_warning(struct report *report, const char *what)
{
	begin(report, "warning", "off-specification");
	report_more(report, "%s", what);
}

void report_field(struct report *report, const char *label)
{
	report_more(report, "\n  %s:%*s", label, REPORT_LABEL_WIDTH - (int)strlen(label), "");
}

void report_device(struct report *report, const struct member *member)
{
	report->member = member;
	if (member->context->member_count == 1)
		return;
	report_field(report, "device");
	report_more(report, "%s", member->device->label);
}

void report_stack(struct report *report, const char *label, const struct check_stack *stack)
{
	report_field(report, label);
	if (report->out)
		stack_print(report->out, stack, REPORT_NEXT_LINE "from ");
}

void report_bytes(struct report *report, const char *before, uint64_t count, const char *after)
{
	report_more(report, "%s%lu byte%s%s", before, count, count == 1 ? "" : "s", after);
}

void report_access(struct report *report, const char *verb, uint64_t address, uint64_t size,
		   const struct check_object *object)
{
	int64_t offset = object ? (int64_t)(address - object->start) : 0;

	report_field(report, "address");
	if (object && object->kind == CHECK_OBJECT_PRIVATE)
		report_more(report, "private");
	else
		report_more(report, "0x%lx", address);
	if (verb)
		report_more(report, ", a %s", verb);
	if (size)
		report_bytes(report, verb ? " of " : ", ", size, "");
	if (!object)
		return;
	report_more(report, " at offset %ld", offset);
	if (offset < 0)
		report_bytes(report, ", starting ", -(uint64_t)offset, " before the start");
	else if (size && !check_fits(offset, size, object->size))
		report_bytes(report, ", ending ", offset + size - object->size, " past the end");
}

const char *region_noun(const struct region *region)
{
	if (region->shared.class == MEMORY_BUFFER)
		return "a buffer";
	return region->shared.class == MEMORY_SVM ? "an SVM allocation" : "a USM allocation";
}

static const char *region_kind(const struct check_region *region)
{
	switch (region->class) {
	case MEMORY_BUFFER:
		return "buffer";
	case MEMORY_USM_HOST:
		return "host USM";
	case MEMORY_USM_DEVICE:
		return "device USM";
	case MEMORY_USM_SHARED:
		return "shared USM";
	default:
		if (region->object.allowed[CHECK_HOST_ATOMIC])
			return "fine-grained SVM with atomics";
		return region->fine_grained ? "fine-grained SVM" : "coarse-grained SVM";
	}
}

void report_extent(struct report *report, const struct check_object *object)
{
	report_bytes(report, ", ", object->size, "");
	if (object->kind != CHECK_OBJECT_PRIVATE)
		report_more(report, " at 0x%lx", object->start);
	if (object->read_only)
		report_more(report, ", read-only");
}

void report_region(struct report *report, const struct region *region)
{
	report_field(report, "memory");
	report_more(report, "%s", region_kind(&region->shared));
	if (region->shared.barred_devices)
		report_more(report, " of device %d", __builtin_ctz(~region->shared.barred_devices));
	report_extent(report, &region->shared.object);
}

void report_history(struct report *report, const struct region *region)
{
	report_stack(report, "allocated", &region->made);
	if (region->freed_after != CHECK_LIVE)
		report_stack(report, "freed", &region->freed);
}

uint64_t report_hash(uint64_t hash, const void *bytes, size_t size)
{
	return XXH3_64bits_withSeed(bytes, size, hash);
}

bool report_is_new(struct checker *checker, uint64_t identity)
{
	bool is_new = true;
	uint64_t *grown;

	pthread_mutex_lock(&check_lock);
	for (size_t i = 0; i < checker->reported_count; i++)
		is_new &= checker->reported[i] != identity;
	grown = is_new ? reallocarray(checker->reported, checker->reported_count + 1,
				      sizeof(*grown)) :
			 NULL;
	if (grown) {
		grown[checker->reported_count++] = identity;
		checker->reported = grown;
	}
	pthread_mutex_unlock(&check_lock);
	return is_new;
}

char *report_send(struct report *report, struct context *context, const char *kernel,
		  const char *fix)
{
	const char *text = "svmdev: error: there is no memory for a report";

	report_field(report, "fix");
	report_more(report, "%s", fix);
	if (report->out && !fclose(report->out) && report->text) {
		error_sanitize(report->text);
		text = report->text;
	}
	/* A bad access is still stopped, and the text says why its event failed. */
	if (report->is_left_out)
		return report->text ?: strdup(text);
	fprintf(stderr, "%s\n", text);
	fflush(stderr);
	if (context && context->ops->log)
		context->ops->log((report->member ?: context->members)->opened, kernel, text);
	if (context)
		error_notify(context, text);
	error_exit_if_fatal();
	return report->text ?: strdup(text);
}
