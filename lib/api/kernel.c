// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finding and launching kernels, and binding host functions for them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "core/program/kernel.h"

struct svmdev_kernel *svmdev_find_kernel(struct svmdev_program *program, const char *name)
{
	struct kernel *kernel;

	if (!api_validate_handle(program, OBJECT_PROGRAM, CL_INVALID_PROGRAM, "a program") ||
	    kernel_create((struct program *)program, name, &kernel))
		return NULL;
	/* This interface has no clSetKernelExecInfo(), so a kernel may use any SVM or USM. */
	kernel->indirect_access = ~MEMORY_BUFFER;
	return (struct svmdev_kernel *)kernel;
}

static cl_int set_arg(struct kernel *kernel, unsigned int index, const struct svmdev_arg *arg)
{
	void *pointer;

	/* kernel_set_arg() refuses a pointer that is missing or has the wrong size. */
	if (!arg_is_pointer(&kernel->info->args[index]) || !arg->value ||
	    arg->size != sizeof(pointer))
		return kernel_set_arg(kernel, index, arg->size, arg->value);
	memcpy(&pointer, arg->value, sizeof(pointer));
	return kernel_set_svm_pointer(kernel, index, pointer);
}

static cl_int set_args(struct kernel *kernel, const struct svmdev_arg *args, unsigned int count)
{
	cl_int error = CL_SUCCESS;

	if (count != kernel->info->arg_count || (count && !args))
		return refuse(kernel->program->context, CL_INVALID_KERNEL_ARGS,
			      "kernel \"%s\" takes %u arguments, not %u", kernel->info->name,
			      kernel->info->arg_count, args ? count : 0);
	for (unsigned int i = 0; !error && i < count; i++)
		error = set_arg(kernel, i, &args[i]);
	return error;
}

cl_int svmdev_launch(struct svmdev_context *context, struct svmdev_kernel *handle,
		     const struct svmdev_range *range, const struct svmdev_arg *args,
		     unsigned int arg_count, struct svmdev_event **event)
{
	struct request request = { CL_COMMAND_NDRANGE_KERNEL };
	struct kernel *kernel = (struct kernel *)handle;
	struct queue *queue = api_queue(context);
	bool has_local;

	if (!queue || !api_validate_handle(kernel, OBJECT_KERNEL, CL_INVALID_KERNEL, "a kernel"))
		return error_code();
	if (kernel->program->context != queue->context)
		return refuse(queue->context, CL_INVALID_CONTEXT,
			      "kernel \"%s\" was built in another context", kernel->info->name);
	if (!range)
		return refuse(queue->context, CL_INVALID_VALUE, "the range is NULL");
	has_local = range->local[0] || range->local[1] || range->local[2];
	if (set_args(kernel, args, arg_count) ||
	    request_launch(&request, queue->member, kernel, range->dims ?: 1, range->offset,
			   range->global, has_local ? range->local : NULL))
		return error_code();
	return api_enqueue(queue, &request, event);
}

static cl_int run_binder(struct svmdev_context *context, struct svmdev_kernel *binder,
			 const void *host)
{
	const struct svmdev_range one = { .global = { 1 } };
	const struct svmdev_arg arg = SVMDEV_ARG(host);
	struct svmdev_event *event = NULL;
	cl_int error = svmdev_launch(context, binder, &one, &arg, 1, &event) ?: svmdev_wait(event);

	svmdev_release(event);
	return error;
}

/* Each device has its own copy of the program's variables, and so of its bindings. */
static cl_int bind_on_all(struct queue *queue, struct svmdev_kernel *binder, const void *host)
{
	struct svmdev_context *context = (struct svmdev_context *)queue;
	cl_int error = run_binder(context, binder, host);

	for_each_member(member, queue->context) {
		struct svmdev_context *other;

		if (error || member == queue->member)
			continue;
		other = svmdev_open_queue_on(context, member->device->info.number);
		error = run_binder(other, binder, host);
		svmdev_release(other);
	}
	return error;
}

cl_int svmdev_bind(struct svmdev_context *context, struct svmdev_program *program, const char *name,
		   const void *host)
{
	struct queue *queue = api_queue(context);
	struct svmdev_kernel *kernel;
	char *binder;
	cl_int error;

	if (!queue)
		return error_code();
	if (!name || !host)
		return refuse(queue->context, CL_INVALID_VALUE, "the name or the address is NULL");
	if (asprintf(&binder, "svmdev_bind_%s", name) < 0)
		return refuse_no_memory(queue->context);
	kernel = svmdev_find_kernel(program, binder);
	free(binder);
	if (!kernel && program && error_code() == CL_INVALID_KERNEL_NAME)
		return refuse(queue->context, CL_INVALID_VALUE,
			      "the program has not made \"%s\" bindable", name);
	if (!kernel)
		return error_code();
	error = bind_on_all(queue, kernel, host);
	svmdev_release(kernel);
	return error;
}
