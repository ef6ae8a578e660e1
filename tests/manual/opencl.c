// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Around the example of opencl.md. */
#include <svmdev/opencl.h>

static const char *source = "#include <svmdev/stream.h>\n"
			    "kernel void k(svmdev_stream os) { svmdev_put(os, 42); }";

static cl_int pass_a_stream(cl_platform_id platform, cl_context context, cl_kernel kernel)
{
	cl_int error;
#include "example1"

	return error;
}

int main(void)
{
	cl_platform_id platform;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	size_t one = 1;

	clGetPlatformIDs(1, &platform, NULL);
	clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	kernel = clCreateKernel(program, "k", NULL);
	return pass_a_stream(platform, context, kernel) ||
	       clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL) ||
	       clFinish(queue);
}
