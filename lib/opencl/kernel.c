// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating kernels, setting their arguments, and running them. */
#include <stdio.h>
#include <string.h>

#include "core/memory/svm.h"
#include "opencl/enqueue.h"
#include "opencl/usm.h"

cl_kernel clCreateKernel(cl_program handle, const char *kernel_name, cl_int *errcode_ret)
{
	struct program *program = (struct program *)handle;
	struct kernel *kernel = NULL;
	cl_int err;

	err = first_error(handle_validate(program, OBJECT_PROGRAM),
			  kernel_create(program, kernel_name, &kernel));
	return outcome(err, kernel, errcode_ret);
}

static bool is_everywhere(struct program *program, const struct binary_kernel *info)
{
	bool found;

	pthread_mutex_lock(&program->lock);
	found = kernel_is_everywhere(program, info->name);
	pthread_mutex_unlock(&program->lock);
	return found;
}

/* Those that differ between the devices are left out. With @kernels NULL, it only counts. */
static cl_int create_kernels(struct program *program, const struct binary *binary, cl_uint room,
			     cl_kernel *kernels, cl_uint *count)
{
	const struct binary_kernel *end = binary->kernels + binary->kernel_count, *info;
	cl_int err = CL_SUCCESS;
	cl_uint made = 0;

	for (info = binary->kernels; info < end; info++)
		*count += is_everywhere(program, info);
	if (kernels && room < *count)
		return refuse(program->context, CL_INVALID_VALUE,
			      "the program has %u kernels, but there is room for %u", *count, room);
	for (info = binary->kernels; kernels && !err && info < end && made < *count; info++) {
		if (!is_everywhere(program, info))
			continue;
		kernels[made] = clCreateKernel((cl_program)program, info->name, &err);
		made += !err;
	}
	while (err && made--)
		clReleaseKernel(kernels[made]);
	return err;
}

cl_int clCreateKernelsInProgram(cl_program handle, cl_uint num_kernels, cl_kernel *kernels,
				cl_uint *num_kernels_ret)
{
	struct program *program = handle_object(handle, OBJECT_PROGRAM);
	const struct binary *binary;
	cl_uint count = 0;
	cl_int err;

	if (!program)
		return CL_INVALID_PROGRAM;

	/* This call counts as a kernel, so that no build replaces the binary under it. */
	pthread_mutex_lock(&program->lock);
	binary = program_executable(program);
	program->kernel_count += !!binary;
	pthread_mutex_unlock(&program->lock);
	if (!binary)
		return refuse(program->context, CL_INVALID_PROGRAM_EXECUTABLE,
			      "the program has not been built");

	err = create_kernels(program, binary, num_kernels, kernels, &count);
	if (!err && num_kernels_ret)
		*num_kernels_ret = count;

	pthread_mutex_lock(&program->lock);
	program->kernel_count--;
	pthread_mutex_unlock(&program->lock);
	return err;
}

cl_kernel clCloneKernel(cl_kernel source, cl_int *errcode_ret)
{
	struct kernel *kernel = NULL;
	cl_int err;

	err = first_error(handle_validate(source, OBJECT_KERNEL),
			  kernel_clone((struct kernel *)source, &kernel));
	return outcome(err, kernel, errcode_ret);
}

cl_int clRetainKernel(cl_kernel kernel)
{
	return handle_retain(kernel, OBJECT_KERNEL);
}

cl_int clReleaseKernel(cl_kernel kernel)
{
	return handle_release(kernel, OBJECT_KERNEL);
}

static void warn_of_svm_arg(struct kernel *kernel, cl_uint index)
{
	struct context *context = kernel->program->context;
	char what[256];

	if (kernel->args[index].warned)
		return;
	kernel->args[index].warned = true;
	snprintf(what, sizeof(what),
		 "clSetKernelArg() is given an SVM pointer, for argument %u of kernel \"%.80s\"",
		 index, kernel->info->name);
	context->checker->warn(context, what, NULL, "use clSetKernelArgSVMPointer()");
}

static cl_int set_memory_arg(struct kernel *kernel, cl_uint index, size_t size, const void *value)
{
	struct context *context = kernel->program->context;
	struct buffer *buffer;
	void *given = NULL;

	if (size != sizeof(cl_mem))
		return refuse(context, CL_INVALID_ARG_SIZE,
			      "argument %u of %s is a buffer, whose handle has %zu bytes, not %zu",
			      index, kernel->info->name, sizeof(cl_mem), size);
	if (value)
		memcpy(&given, value, sizeof(given));

	if (!given) {
		kernel_set_address(kernel, index, NULL);
		return CL_SUCCESS;
	}
	buffer = buffer_lookup(context, given);
	if (buffer && !buffer->image.shape) {
		kernel_set_buffer(kernel, index, buffer);
		return CL_SUCCESS;
	}
	/* Off the specification: a well-known recipe passes its SVM pointer this way. */
	if (svm_find(context, given, NULL)) {
		warn_of_svm_arg(kernel, index);
		return kernel_set_svm_pointer(kernel, index, given);
	}
	if (context->checker->owns(given))
		return kernel_refuse_pointer(kernel, index, CL_INVALID_MEM_OBJECT, given);
	return refuse(context, CL_INVALID_MEM_OBJECT,
		      "argument %u of %s: %p is no buffer or SVM of the context", index,
		      kernel->info->name, given);
}

cl_int clSetKernelArg(cl_kernel handle, cl_uint index, size_t size, const void *value)
{
	struct kernel *kernel = (struct kernel *)handle;
	const struct binary_arg *arg;
	cl_int err;

	err = handle_validate(kernel, OBJECT_KERNEL) ?: kernel_arg_info(kernel, index, &arg);
	if (err)
		return err;
	if (arg->kind == BINARY_ARG_GLOBAL || arg->kind == BINARY_ARG_CONSTANT)
		return set_memory_arg(kernel, index, size, value);
	return kernel_set_arg(kernel, index, size, value);
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void *pointer)
{
	return first_error(handle_validate(kernel, OBJECT_KERNEL),
			   kernel_set_svm_pointer((struct kernel *)kernel, index, pointer));
}

static cl_int set_system_svm(struct kernel *kernel, size_t size, const cl_bool *wanted)
{
	struct context *context = kernel->program->context;

	if (size != sizeof(*wanted) || !wanted)
		return refuse(context, CL_INVALID_VALUE, "the value must be one cl_bool");
	if (*wanted && !(context->common.svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
		return refuse(context, CL_INVALID_OPERATION, "the device has no system SVM");
	kernel->renounces_system = !*wanted;
	return CL_SUCCESS;
}

static cl_int set_reach(struct kernel *kernel, cl_kernel_exec_info name, enum memory_class class,
			size_t size, const cl_bool *wanted)
{
	cl_int err = usm_check_exec_info(kernel->program->context, name, size, wanted);

	if (!err)
		kernel->reach = *wanted ? kernel->reach | class : kernel->reach & ~class;
	return err;
}

static cl_int set_pointers(struct kernel *kernel, enum kernel_list list, size_t size,
			   void *const *pointers)
{
	if (size % sizeof(void *) || (size && !pointers))
		return refuse(kernel->program->context, CL_INVALID_VALUE,
			      "the value must be a list of pointers");
	return kernel_declare(kernel, list, pointers, size / sizeof(void *));
}

cl_int clSetKernelExecInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size,
			   const void *value)
{
	struct kernel *kernel = (struct kernel *)handle;
	cl_int err;

	err = handle_validate(kernel, OBJECT_KERNEL) ?:
		      svm_validate_supported(kernel->program->context);
	if (err)
		return err;

	switch (name) {
	case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
		return set_reach(kernel, name, MEMORY_USM_HOST, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
		return set_reach(kernel, name, MEMORY_USM_DEVICE, size, value);
	case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
		return set_reach(kernel, name, MEMORY_USM_SHARED, size, value);
	case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
		return set_pointers(kernel, KERNEL_USM_POINTERS, size, value);
	case CL_KERNEL_EXEC_INFO_SVM_PTRS:
		return set_pointers(kernel, KERNEL_SVM_POINTERS, size, value);
	case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
		return set_system_svm(kernel, size, value);
	default:
		return refuse(kernel->program->context, CL_INVALID_VALUE,
			      "unknown execution info %#x", name);
	}
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue handle, cl_kernel kernel, cl_uint dims,
					    const size_t *offset, const size_t *global,
					    size_t *local)
{
	struct queue *queue = (struct queue *)handle;
	struct request request;
	cl_int err;

	err = first_error(handle_validate(queue, OBJECT_QUEUE),
			  validate_kernel(queue, (struct kernel *)kernel),
			  request_launch(&request, queue->member, (struct kernel *)kernel, dims,
					 offset, global, NULL));
	if (err)
		return err;
	if (request.command.op != DEVICE_LAUNCH)
		return refuse(queue->context, CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
	if (!local)
		return refuse(queue->context, CL_INVALID_VALUE, "the local size has nowhere to go");
	/*
	 * A kernel that cannot observe its groups may get larger ones than a program can ask for.
	 */
	if (request.command.launch.kernel->flags & BINARY_KERNEL_UNGROUPED)
		request_narrow_groups(&request);
	for (cl_uint i = 0; i < dims; i++)
		local[i] = request.command.launch.local[i];
	return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue handle, cl_kernel kernel, cl_uint dims,
			      const size_t *offset, const size_t *global, const size_t *local,
			      cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_NDRANGE_KERNEL, false, count, waits);
	struct queue *queue = (struct queue *)handle;

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_kernel(queue, (struct kernel *)kernel),
			   request_launch(&request, queue->member, (struct kernel *)kernel, dims,
					  offset, global, local),
			   enqueue(queue, &request, event));
}

cl_int clEnqueueTask(cl_command_queue handle, cl_kernel kernel, cl_uint count,
		     const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_TASK, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	const size_t one = 1;

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_kernel(queue, (struct kernel *)kernel),
			   request_launch(&request, queue->member, (struct kernel *)kernel, 1, NULL,
					  &one, &one),
			   enqueue(queue, &request, event));
}
