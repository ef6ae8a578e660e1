// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/device.h"
#include "support/opencl.h"
#include "support/spirv.h"

void opencl_must_at(cl_int err, const char *file, int line)
{
	if (err == CL_SUCCESS)
		return;
	fprintf(stderr, "# %s:%d: OpenCL error %d: %s\n", file, line, err, svmdev_reason());
	_exit(EXIT_FAILURE);
}

static void find_device(struct opencl *cl)
{
	/* The library that the test is linked with, whatever else is installed. */
	if (strcmp(getenv("OCL_ICD_VENDORS") ?: "", "libsvmdev.so.1"))
		setenv("OCL_ICD_VENDORS", "libsvmdev.so.1", 1);
	opencl_must(clGetPlatformIDs(1, &cl->platform, NULL));
	opencl_must(clGetDeviceIDs(cl->platform, CL_DEVICE_TYPE_DEFAULT, 1, &cl->device, NULL));
}

cl_ulong device_number(cl_device_info name)
{
	cl_ulong value = 0;
	struct opencl cl;

	find_device(&cl);
	opencl_must(clGetDeviceInfo(cl.device, name, sizeof(value), &value, NULL));
	return value;
}

void opencl_open(struct opencl *cl)
{
	cl_int err;

	find_device(cl);
	cl->context = clCreateContext(NULL, 1, &cl->device, NULL, NULL, &err);
	opencl_must(err);
	cl->queue = clCreateCommandQueue(cl->context, cl->device, CL_QUEUE_PROFILING_ENABLE, &err);
	opencl_must(err);
}

void opencl_close(struct opencl *cl)
{
	opencl_must(clFinish(cl->queue));
	opencl_must(clReleaseCommandQueue(cl->queue));
	opencl_must(clReleaseContext(cl->context));
}

cl_program opencl_source(struct opencl *cl, const char *source)
{
	cl_program program;
	cl_int err;

	program = clCreateProgramWithSource(cl->context, 1, &source, NULL, &err);
	opencl_must(err);
	return program;
}

static cl_program from_spirv(struct opencl *cl, const char *source, const char *options)
{
	struct spirv_module module = spirv_compile(source, options, spirv_level());
	cl_program program;
	cl_int err;

	program = clCreateProgramWithIL(cl->context, module.words, module.size, &err);
	opencl_must(err);
	free(module.words);
	return program;
}

cl_program opencl_build(struct opencl *cl, const char *source, const char *options)
{
	cl_program program =
		spirv_level() ? from_spirv(cl, source, options) : opencl_source(cl, source);

	opencl_must(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	return program;
}

const char *opencl_log(struct opencl *cl, cl_program program)
{
	static _Thread_local char log[64 << 10];

	opencl_must(clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, sizeof(log),
					  log, NULL));
	return log;
}

cl_kernel opencl_kernel(struct opencl *cl, const char *source, const char *options,
			const char *name)
{
	cl_program program = opencl_build(cl, source, options);
	cl_kernel kernel;
	cl_int err;

	kernel = clCreateKernel(program, name, &err);
	opencl_must(err);
	opencl_must(clReleaseProgram(program));
	return kernel;
}

void *opencl_svm(struct opencl *cl, size_t size)
{
	cl_svm_mem_flags flags = CL_MEM_SVM_FINE_GRAIN_BUFFER;
	cl_ulong svm;
	void *memory;

	opencl_must(clGetDeviceInfo(cl->device, CL_DEVICE_SVM_CAPABILITIES, 8, &svm, NULL));
	if (svm & SVM_ATOMICS)
		flags |= CL_MEM_SVM_ATOMICS;
	memory = clSVMAlloc(cl->context, flags, size, 0);

	opencl_must(memory ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
	return memory ? memset(memory, 0, size) : NULL;
}

cl_mem opencl_buffer(struct opencl *cl, size_t size, const void *contents)
{
	cl_mem_flags flags = contents ? CL_MEM_COPY_HOST_PTR : 0;
	cl_mem buffer;
	cl_int err;

	buffer = clCreateBuffer(cl->context, flags, size, (void *)contents, &err);
	opencl_must(err);
	return buffer;
}

cl_int opencl_run(struct opencl *cl, cl_kernel kernel, size_t global, size_t local)
{
	cl_event event;
	cl_int err;

	err = clEnqueueNDRangeKernel(cl->queue, kernel, 1, NULL, &global, local ? &local : NULL, 0,
				     NULL, &event);
	if (err)
		return err;
	clWaitForEvents(1, &event);
	err = opencl_status(event);
	opencl_must(clReleaseEvent(event));
	return err;
}

cl_int opencl_status(cl_event event)
{
	cl_int status;

	opencl_must(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
				   &status, NULL));
	return status;
}

cl_ulong opencl_counter(struct opencl *cl, enum svmdev_query what)
{
	clQueryContextSVMDEV_fn query =
		clGetExtensionFunctionAddressForPlatform(cl->platform, "clQueryContextSVMDEV");
	cl_ulong value;

	opencl_must(query(cl->context, what, &value));
	return value;
}
