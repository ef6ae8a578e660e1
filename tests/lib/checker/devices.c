// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Mistakes that only a program with several devices can make. */
#include "support/checker-fixture.h"

#define COUNT 64
#define SIZE  (COUNT * sizeof(int))

static const char source[] =
	"kernel void set(global int *p) { p[get_global_id(0)] = 1; }\n"
	"kernel void follow(global int *global *p) { **p = 1; }\n"
	"#define ADD(name, order, scope) kernel void name(global atomic_int *p) { \\\n"
	"    atomic_fetch_add_explicit(p, 1, memory_order_##order, memory_scope_##scope); }\n"
	"ADD(relaxed_narrow, relaxed, device) ADD(relaxed_wide, relaxed, all_svm_devices)\n"
	"ADD(ordered_narrow, seq_cst, device) ADD(ordered_wide, seq_cst, all_svm_devices)\n";

static cl_device_id devices[2];
static cl_command_queue queues[2];

static __attribute__((constructor)) void ask_for_two(void)
{
	skip_all_on_cuda();
	setenv("SVMDEV_HOST_DEVICES", "2", 1);
	check_words = "all";
}

/* Replaces the fixture's context. */
static void open_devices(void)
{
	opencl_close(&cl);
	cl.context = create(clCreateContext, NULL, 2, devices, keep_report, NULL);
	cl.device = devices[0];
	cl.queue = create(clCreateCommandQueue, cl.context, devices[0], 0);
	queues[0] = cl.queue;
	queues[1] = own(create(clCreateCommandQueue, cl.context, devices[1], 0));
}

static void open_two(void)
{
	opencl_must(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
	open_devices();
}

static cl_kernel kernel_named(const char *name)
{
	return own(opencl_kernel(&cl, source, "-cl-std=CL2.0", name));
}

static cl_event start(int device, cl_kernel kernel, size_t first, size_t items, cl_event awaited)
{
	cl_event event;

	opencl_must(clEnqueueNDRangeKernel(queues[device], kernel, 1, &first, &items, NULL,
					   !!awaited, awaited ? &awaited : NULL, &event));
	return own(event);
}

static cl_event start_on_memory(int device, const char *name, void *memory, cl_event awaited)
{
	cl_kernel kernel = kernel_named(name);

	opencl_must(USM(SetKernelArgMemPointer)(kernel, 0, memory));
	return start(device, kernel, 0, 1, awaited);
}

static void finish(void)
{
	opencl_must(clFinish(queues[0]));
	opencl_must(clFinish(queues[1]));
}

static void *device_usm(int device)
{
	lent[lent_count] = create(USM(DeviceMemAlloc), cl.context, devices[device], NULL, SIZE, 0);
	return lent[lent_count++];
}

TWINS(a_kernel_is_given_the_other_devices_usm)
{
	cl_event event;

	open_two();
	event = start_on_memory(!buggy, "set", device_usm(1), NULL);
	finish();
	EXPECT_EQ(buggy, opencl_status(event) < 0);
	expect("[other-device]: kernel \"set\" writes a USM allocation of another device\n");
	expect("memory:    device USM of device 1, 256 bytes");
	expect("device:    * 0\n");
}

TWINS(a_kernel_finds_it_through_a_pointer)
{
	const cl_bool indirect = CL_TRUE;
	cl_kernel kernel;
	int **table;

	open_two();
	table = svm(FINE, sizeof(*table));
	*table = device_usm(!buggy);
	kernel = kernel_named("follow");
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, table));
	opencl_must(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
					sizeof(indirect), &indirect));
	start(1, kernel, 0, 1, NULL);
	finish();
	expect("[other-device]: kernel \"follow\" writes");
	expect("device USM of device 0");
}

TWINS(a_copy_may_cross_but_a_fill_may_not)
{
	const int zero = 0;
	int *first, *second;

	open_two();
	first = device_usm(0);
	second = device_usm(1);
	opencl_must(USM(EnqueueMemFill)(queues[buggy], first, &zero, sizeof(zero), SIZE, 0, NULL,
					NULL));
	finish();
	opencl_must(USM(EnqueueMemcpy)(queues[0], CL_TRUE, second, first, SIZE, 0, NULL, NULL));
	expect("[other-device]: a fill is given a USM allocation of another device\n");
}

TWINS(kernels_on_two_devices_race)
{
	cl_event first;
	int *data;

	open_two();
	data = svm(FINE, SIZE);
	first = start_on_memory(0, "set", data, NULL);
	start_on_memory(1, "set", data, buggy ? NULL : first);
	finish();
	expect("[command-race]: kernel \"set\" on * 1 writes memory that kernel");
	expect(" 0 writes, and no event orders them");
}

static void count_on_both(const char *first, const char *second)
{
	int *counter;

	open_two();
	counter = svm(ATOMICS, sizeof(*counter));
	*counter = 0;
	start_on_memory(0, first, counter, NULL);
	start_on_memory(1, second, counter, NULL);
	finish();
	expect("writes an atomic, with a scope too narrow for two devices, that kernel");
	expect("memory_scope_all_svm_devices");
}

TWINS(relaxed_atomics_need_the_widest_scope_on_both)
{
	count_on_both("relaxed_wide", buggy ? "relaxed_narrow" : "relaxed_wide");
}

TWINS(so_do_those_that_order)
{
	const char *name = buggy ? "ordered_narrow" : "ordered_wide";

	count_on_both(name, name);
}

TWINS(two_devices_write_halves_of_one_buffer)
{
	cl_kernel kernel;
	cl_mem buffer;

	open_two();
	kernel = kernel_named("set");
	buffer = own(opencl_buffer(&cl, SIZE, NULL));
	for (int device = 0; device < 2; device++) {
		const cl_buffer_region region = { device * SIZE / 2, SIZE / 2 };
		cl_mem half = own(create(clCreateSubBuffer, buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
					 &region));

		opencl_must(clSetKernelArg(kernel, 0, sizeof(cl_mem), buggy ? &buffer : &half));
		start(device, kernel, buggy ? device * COUNT / 2 : 0, COUNT / 2, NULL);
	}
	finish();
	expect(" 1 writes a buffer that kernel \"set\" on ");
	expect("its own sub-buffer");
}

TWINS(a_buffer_on_fine_grained_svm_may_be_shared_byte_by_byte)
{
	cl_kernel kernel;
	cl_mem buffer;

	open_two();
	kernel = kernel_named("set");
	buffer =
		own(create(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR, SIZE, svm(FINE, SIZE)));
	opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	start(0, kernel, 0, COUNT / 2 + buggy, NULL);
	start(1, kernel, COUNT / 2, COUNT / 2, NULL);
	finish();
	expect(" 1 writes memory that kernel \"set\" on ");
}

TEST(parts_of_one_device_share_its_memory_and_its_scope)
{
	const cl_device_partition_property parts[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0 };
	const int zero = 0;
	int *counter;

	begin_program();
	SKIP_IF(clCreateSubDevices(cl.device, parts, 2, devices, NULL), "the device has one core");
	open_devices();
	counter = device_usm(0);
	opencl_must(USM(EnqueueMemcpy)(queues[1], CL_TRUE, counter, &zero, 4, 0, NULL, NULL));
	for (int device = 0; device < 2; device++) {
		start_on_memory(device, "relaxed_narrow", counter, NULL);
		clReleaseDevice(devices[device]);
	}
	finish();
	end_program();
	EXPECT_EQ(0, reports.count);
}

TEST_HARNESS_MAIN
