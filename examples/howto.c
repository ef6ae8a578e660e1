// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The well-known OpenCL 2.2 recipe for SVM, as people type it. Some steps are off the
 * specification, and Documentation/reference/opencl.md gives the portable form of each.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <svmdev/opencl.h>

#define SIZE  (1 << 20)
#define COUNT (SIZE / (int)sizeof(int))

static const char *source = "__kernel __attribute__((CL_KERNEL_REQUIRE_SVM_FINE_GRAIN_BUFFER))\n"
			    "void add_one(__global int *data, int count)\n"
			    "{\n"
			    "	int i = get_global_id(0);\n"
			    "	if (i < count)\n"
			    "		data[i] += 1;\n"
			    "}\n";

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_event event;

static void check(cl_int error, const char *what)
{
	if (error)
		errx(1, "cannot %s: error %d (SVMDEV_DEBUG=1 gives the reason)", what, error);
}

static void set_up(void)
{
	cl_queue_properties profiling[] = { CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0 };
	cl_program program;
	cl_int error;

	check(clGetPlatformIDs(1, &platform, NULL), "find a platform");
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "find a device");
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error, "create a context");
	queue = clCreateCommandQueueWithProperties(context, device, profiling, &error);
	check(error, "create a queue");
	program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
	check(error, "create the program");
	check(clBuildProgram(program, 1, &device, "-cl-std=CL2.2", NULL, NULL), "build");
	kernel = clCreateKernel(program, "add_one", &error);
	check(error, "create the kernel");
	clReleaseProgram(program);
}

static void fill(int *data)
{
	for (int i = 0; i < COUNT; i++)
		data[i] = i;
}

static void launch(void)
{
	size_t global = COUNT;
	int count = COUNT;

	check(clSetKernelArg(kernel, 1, sizeof(count), &count), "pass the count");
	check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, &event),
	      "launch");
	check(clWaitForEvents(1, &event), "run the kernel");
}

static void verify(const int *data)
{
	for (int i = 0; i < COUNT; i++) {
		if (data[i] != i + 1)
			errx(1, "element %d is %d, not %d", i, data[i], i + 1);
	}
	printf("  result:       all %d elements are right: %d, %d, ... %d\n", COUNT, data[0],
	       data[1], data[COUNT - 1]);
}

static void run_with_svm(int *data)
{
	check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, data, SIZE, 0, NULL, NULL), "map");
	fill(data);
	check(clEnqueueSVMUnmap(queue, data, 0, NULL, NULL), "unmap");
	check(clSetKernelArg(kernel, 0, sizeof(void *), &data), "pass the pointer");
	launch();
	check(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, data, SIZE, 0, NULL, NULL), "map");
	verify(data);
	check(clEnqueueSVMUnmap(queue, data, 0, NULL, NULL), "unmap");
	clSVMFree(context, data);
}

static void run_with_buffer(void)
{
	static int data[COUNT];
	cl_mem buffer;
	cl_int error;

	fill(data);
	buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, SIZE, NULL, &error);
	check(error, "create a buffer");
	check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, SIZE, data, 0, NULL, NULL), "write");
	check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "pass the buffer");
	launch();
	check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, SIZE, data, 0, NULL, NULL), "read");
	verify(data);
	clReleaseMemObject(buffer);
}

static void report(void)
{
	clQueryContextSVMDEV_fn query =
		clGetExtensionFunctionAddressForPlatform(platform, "clQueryContextSVMDEV");
	cl_ulong start, end, faults, copied;

	check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL), "time");
	check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL), "time");
	printf("  kernel time:  %.3f ms\n", (end - start) / 1e6);
	if (!query)
		return;
	check(query(context, SVMDEV_QUERY_PAGE_FAULTS, &faults), "count page faults");
	check(query(context, SVMDEV_QUERY_BYTES_COPIED, &copied), "count copies");
	printf("  page faults:  %lu\n  bytes copied: %lu\n", faults, copied);
}

int main(void)
{
	cl_ulong max_size;
	int *data = NULL;
	char name[256];
	cl_uint svm;

	set_up();
	check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof(name), name, NULL), "ask the name");
	check(clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof(svm), &svm, NULL),
	      "ask for SVM");
	check(clGetDeviceInfo(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof(max_size), &max_size,
			      NULL),
	      "ask the largest size");
	if (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER && max_size >= SIZE)
		data = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE,
				  64);

	printf("Adding one to 1 MiB of %s on %s\n", data ? "shared memory" : "a buffer", name);
	if (data)
		run_with_svm(data);
	else
		run_with_buffer();
	report();

	clReleaseEvent(event);
	clReleaseKernel(kernel);
	clReleaseCommandQueue(queue);
	clReleaseContext(context);
	return 0;
}
