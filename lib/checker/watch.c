// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tells the engine's monitor what to watch in a launch. Most of a kernel's accesses are reads of
 * input that can neither race nor be uninitialized. The kernel skips the monitor for those.
 */
#include <stdlib.h>

#include "binary/abi.h"
#include "checker/checker.h"

struct arguments {
	const struct binary_kernel *kernel;
	struct check_object *objects;
	struct buffer *const *buffers;
};

static bool overlap(const struct check_object *a, const struct check_object *b)
{
	return a->start < b->start + b->size && b->start < a->start + a->size;
}

static bool is_write_only(const struct arguments *arguments, size_t index)
{
	const struct check_object *object = &arguments->objects[index];
	const struct region *region = region_at(object->start);

	if (arguments->buffers[index])
		return arguments->buffers[index]->flags & CL_MEM_WRITE_ONLY;
	return object->kind == CHECK_OBJECT_MEMORY && region && region->write_only;
}

/* A buffer may be written through one argument, and read through another that overlaps it. */
static bool is_readable(const struct arguments *arguments, const struct check_object *object)
{
	for (size_t i = 0; i < arguments->kernel->arg_count; i++) {
		const struct check_object *other = &arguments->objects[i];

		if (other->kind == CHECK_OBJECT_MEMORY && !is_write_only(arguments, i) &&
		    overlap(object, other))
			return true;
	}
	return false;
}

/* A plain host pointer has no sure bounds, so a write through one may go anywhere. */
static bool may_be_written(const struct arguments *arguments, const struct check_object *object)
{
	for (size_t i = 0; i < arguments->kernel->arg_count; i++) {
		const struct check_object *other = &arguments->objects[i];

		if (arguments->kernel->args[i].qualifiers & MONITOR_ARG_WRITTEN &&
		    other->kind != CHECK_OBJECT_LOCAL &&
		    (other->kind != CHECK_OBJECT_MEMORY || overlap(object, other)))
			return true;
	}
	return arguments->kernel->flags & MONITOR_KERNEL_WRITES_ANYWHERE;
}

/*
 * Whether the monitor must see the reads of an argument. The kernel's inline test looks only at the
 * alignment of the offset, so a start that is not aligned for every type needs the monitor.
 */
static bool needs_its_reads(const struct arguments *arguments, const struct monitor_launch *monitor,
			    size_t index)
{
	const struct check_object *object = &arguments->objects[index];

	return monitor->kinds & 1U << MONITOR_COMMAND_RACE || object->start % ABI_ALIGN ||
	       is_write_only(arguments, index) || may_be_written(arguments, object) ||
	       (monitor->asan_offset && !region_at(object->start));
}

void watch_launch(struct monitor_launch *monitor, const struct context *context,
		  const struct binary_kernel *kernel, struct check_object *objects,
		  struct buffer *const *buffers)
{
	const struct arguments arguments = { kernel, objects, buffers };

	monitor->kinds = check_settings.monitor_kinds;
	if (!context->has_unordered_commands)
		monitor->kinds &= ~(1U << MONITOR_COMMAND_RACE);
	monitor->kernel_flags = kernel->flags;
	monitor->sub_group_size = kernel->sub_group_size;
	monitor->shadow_limit = check_settings.shadow_limit;
	if (check_wants(MONITOR_HOST_MEMORY))
		monitor->asan_offset = sanitizer_shadow_offset();
	for (size_t i = 0; i < kernel->arg_count; i++) {
		struct check_object *object = &objects[i];

		if (object->kind != CHECK_OBJECT_MEMORY)
			continue;
		if (monitor->write_only_count < MONITOR_WRITE_ONLY_MAX &&
		    is_write_only(&arguments, i) && !is_readable(&arguments, object))
			monitor->write_only[monitor->write_only_count++] =
				(struct monitor_use){ object->start, object->size };
		if (!needs_its_reads(&arguments, monitor, i))
			object->unwatched |= MONITOR_UNWATCHED_READS;
		if (!region_at(object->start) || !unwritten_remains(region_at(object->start)))
			object->unwatched |= MONITOR_UNWATCHED_SHADOW;
	}
}
