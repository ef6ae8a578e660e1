// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A program with a bug: it reads coarse-grained SVM that it has not mapped. A device that shares
 * the CPU's memory forgives that, and SVMDEV_CHECK=1 reports it.
 */
#include <CL/cl.h>
#include <stdio.h>

static const char *source = "kernel void answer(global int *result) { *result = 42; }";

int main(void)
{
	cl_platform_id platform;
	cl_command_queue queue;
	cl_device_id device;
	cl_context context;
	cl_program program;
	cl_kernel kernel;
	size_t one = 1;
	int *result;

	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL)) {
		fputs("there is no OpenCL device\n", stderr);
		return 1;
	}
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	kernel = clCreateKernel(program, "answer", NULL);

	result = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof(*result), 0);
	clSetKernelArgSVMPointer(kernel, 0, result);
	clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
	clFinish(queue);
	printf("the answer is %d\n", *result);

	clSVMFree(context, result);
	return 0;
}
