// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating and releasing kernels. */
#include "opencl/handle.h"

cl_kernel clCreateKernel(cl_program handle, const char *kernel_name, cl_int *errcode_ret)
{
	struct program *program = (struct program *)handle;
	struct kernel *kernel = NULL;
	cl_int err;

	err = first_error(handle_validate(program, OBJECT_PROGRAM),
			  kernel_create(program, kernel_name, &kernel));
	return outcome(err, kernel, errcode_ret);
}

static bool is_on_all_devices(struct program *program, const struct binary_kernel *info)
{
	bool found;

	pthread_mutex_lock(&program->lock);
	found = kernel_is_on_all_devices(program, info->name);
	pthread_mutex_unlock(&program->lock);
	return found;
}

/* Kernels that differ between the devices are left out. With @kernels NULL, it only counts. */
static cl_int create_kernels(struct program *program, const struct binary *binary, cl_uint room,
			     cl_kernel *kernels, cl_uint *count)
{
	const struct binary_kernel *end = binary->kernels + binary->kernel_count, *info;
	cl_int err = CL_SUCCESS;
	cl_uint made = 0;

	for (info = binary->kernels; info < end; info++)
		*count += is_on_all_devices(program, info);
	if (kernels && room < *count)
		return refuse(program->context, CL_INVALID_VALUE,
			      "the program has %u kernels, but there is room for %u", *count, room);
	for (info = binary->kernels; kernels && !err && info < end && made < *count; info++) {
		if (!is_on_all_devices(program, info))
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
