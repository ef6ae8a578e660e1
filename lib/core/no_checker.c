// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The hooks of a context that is not checked. */
#include <limits.h>

#include "core/memory/buffer.h"

static cl_int open_nothing(struct context *context)
{
	return CL_SUCCESS;
}

static void ignore_context(struct context *context)
{
}

static void ignore_stack(struct check_stack *stack)
{
}

static void *alloc(struct context *context, const struct device_allocation *wanted,
		   enum memory_class class, cl_mem_flags flags)
{
	struct device_allocation padded = *wanted;

	/* Some kernels run a little past the end of a buffer, which is harmless on GPUs. */
	if (class == MEMORY_BUFFER)
		padded.size = roundup(padded.size, BUFFER_ALIGNMENT);
	return context->ops->alloc(context->members->opened, &padded);
}

static void ignore_usm(const void *memory, cl_uint type, const struct device *only_user)
{
}

static void ignore_free(struct context *context, void *memory, enum check_free how,
			const struct check_stack *stack)
{
}

static void recycle(struct context *context, void *memory)
{
	context->ops->free(context->members->opened, memory);
}

static cl_int ignore_new_range(struct context *context, const void *start, size_t size)
{
	return CL_SUCCESS;
}

static void ignore_old_range(struct context *context, const void *start)
{
}

static bool owns_nothing(const void *pointer)
{
	return false;
}

static cl_int ignore_bad_free(struct context *context, cl_int code, const void *pointer,
			      const struct check_stack *stack)
{
	return 0;
}

static cl_int ignore_bad_range(struct context *context, cl_int code, const char *user,
			       const void *pointer, size_t size)
{
	return 0;
}

static cl_int attach_nothing(const struct queue *queue, const struct request *request,
			     struct check_command **record)
{
	return CL_SUCCESS;
}

static void ignore_end(const struct queue *queue, uint64_t ticket)
{
}

static void ignore_warning(struct context *context, const char *what, const char *source,
			   const char *fix)
{
}

static void ignore_query(struct platform *platform)
{
}

static void ignore_build(struct context *context, const struct binary *binary)
{
}

static void ignore_new_command(const struct event *event, const struct request *request)
{
}

const struct checker_ops no_checker = {
	.target_suffix = "",
	.launches_max = UINT_MAX,
	.open = open_nothing,
	.release = ignore_context,
	.close = ignore_context,
	.capture = ignore_stack,
	.alloc = alloc,
	.mark_usm = ignore_usm,
	.free = ignore_free,
	.recycle = recycle,
	.add_range = ignore_new_range,
	.remove_range = ignore_old_range,
	.owns = owns_nothing,
	.refuse_free = ignore_bad_free,
	.refuse_range = ignore_bad_range,
	.attach = attach_nothing,
	.joined = ignore_new_command,
	.observe = ignore_end,
	.warn = ignore_warning,
	.warn_of_query = ignore_query,
	.warn_of_build = ignore_build,
};
