// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Contexts with several devices, and sub-devices. */
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"

#include <CL/cl_ext.h>

#define NEEDS_PARTITIONS() \
	SKIP_IF(!device_number(CL_DEVICE_PARTITION_MAX_SUB_DEVICES), "the device cannot be split")

/* Both have the context of @cl, and each a device and a queue of its own. */
static struct opencl on[2];
static cl_device_id devices[2];

static __attribute__((constructor)) void ask_for_two(void)
{
	setenv("SVMDEV_HOST_DEVICES", "2", 1);
}

static void open_pair(void)
{
	cl_context context = own(create(clCreateContext, NULL, 2, devices, NULL, NULL));

	for (int i = 0; i < 2; i++)
		on[i] = (struct opencl){ cl.platform, devices[i], context,
					 own(create(clCreateCommandQueue, context, devices[i],
						    0)) };
}

static bool open_two_devices(void)
{
	cl_uint count;

	opencl_must(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
	if (count > 1)
		open_pair();
	return count > 1;
}

#define NEEDS_TWO() SKIP_IF(!open_two_devices(), "there is only one GPU")

static cl_build_status status_on(cl_program program, int index)
{
	return info_of(cl_build_status, clGetProgramBuildInfo, program, devices[index],
		       CL_PROGRAM_BUILD_STATUS);
}

TEST_F(opencl, a_platform_lists_them)
{
	cl_uchar uuids[2][CL_UUID_SIZE_KHR];
	cl_device_id listed[2];
	cl_context context;
	cl_uint count;

	NEEDS_TWO();
	opencl_must(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_DEFAULT, 2, listed, &count));
	EXPECT_EQ(1, count);
	EXPECT_EQ(devices[0], listed[0]);
	for (int i = 0; i < 2; i++)
		opencl_must(clGetDeviceInfo(devices[i], CL_DEVICE_UUID_KHR, sizeof(uuids[i]),
					    uuids[i], NULL));
	EXPECT_NE(0, memcmp(uuids[0], uuids[1], sizeof(uuids[0])));

	opencl_must(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count));
	context = own(create(clCreateContextFromType, NULL, CL_DEVICE_TYPE_ALL, NULL, NULL));
	EXPECT_EQ(count, info_of(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
	EXPECT_EQ(devices[1],
		  info_of(cl_device_id, clGetCommandQueueInfo, on[1].queue, CL_QUEUE_DEVICE));
	EXPECT_NONE(CL_INVALID_DEVICE, clCreateCommandQueue, cl.context, devices[1], 0);
}

TEST_F(opencl, each_device_has_its_own_build)
{
	cl_program program;
	cl_kernel kernel;
	size_t size;

	NEEDS_TWO();
	program = own(opencl_source(on, ANSWER("VALUE")));
	EXPECT_EQ(CL_SUCCESS, clBuildProgram(program, 1, &devices[1], "-DVALUE=11", NULL, NULL));
	EXPECT_EQ(CL_BUILD_NONE, status_on(program, 0));

	kernel = create(clCreateKernel, program, "answer");
	opencl_must(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
	EXPECT_EQ(CL_INVALID_PROGRAM_EXECUTABLE, clEnqueueTask(on[0].queue, kernel, 0, NULL, NULL));
	EXPECT_EQ(CL_INVALID_DEVICE,
		  clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof(size),
					   &size, NULL));
	clReleaseKernel(kernel);

	EXPECT_EQ(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 1, devices, "", NULL, NULL));
	EXPECT_EQ(CL_BUILD_ERROR, status_on(program, 0));
	EXPECT_EQ(CL_BUILD_SUCCESS, status_on(program, 1));
	EXPECT_EQ(CL_SUCCESS, clBuildProgram(program, 1, devices, "-DVALUE=10", NULL, NULL));
	EXPECT_EQ(10, answer_of(&on[0], program));
	EXPECT_EQ(11, answer_of(&on[1], program));
}

TEST_F(opencl, a_kernel_must_be_alike_on_all)
{
	cl_program program;
	cl_kernel kernel;
	cl_uint count;

	NEEDS_TWO();
	program = own(opencl_source(on, "kernel void varies(TYPE x) {}\n"
					"kernel void NAME() {}\n" ANSWER("1")));
	opencl_must(clBuildProgram(program, 1, &devices[0], "-DTYPE=int -DNAME=a", NULL, NULL));
	opencl_must(clBuildProgram(program, 1, &devices[1], "-DTYPE=float -DNAME=b", NULL, NULL));
	EXPECT_NONE(CL_INVALID_KERNEL_DEFINITION, clCreateKernel, program, "varies");
	EXPECT_NONE(CL_INVALID_KERNEL_DEFINITION, clCreateKernel, program, "b");
	ASSERT_EQ(CL_SUCCESS, clCreateKernelsInProgram(program, 1, &kernel, &count));
	EXPECT_EQ(1, count);
	EXPECT_STREQ("answer", text_of(clGetKernelInfo, own(kernel), CL_KERNEL_FUNCTION_NAME));
}

TEST_F(opencl, local_arguments_follow_the_larger_variables)
{
	static const char source[] = "kernel void sum(global int *out, local int *given) {\n"
				     "	volatile local int own[COUNT];\n"
				     "	for (int i = 0; i < COUNT; i++) own[i] = 1;\n"
				     "	*(volatile local int *)given = 1000;\n"
				     "	*out = 0;\n"
				     "	for (int i = 0; i < COUNT; i++) *out += own[i];\n"
				     "}";
	cl_program program;
	cl_kernel kernel;
	cl_mem out;
	int sum;

	NEEDS_TWO();
	program = own(opencl_source(on, source));
	opencl_must(clBuildProgram(program, 1, &devices[0], "-DCOUNT=4", NULL, NULL));
	opencl_must(clBuildProgram(program, 1, &devices[1], "-DCOUNT=400", NULL, NULL));
	kernel = own(create(clCreateKernel, program, "sum"));
	out = own(opencl_buffer(on, sizeof(sum), NULL));
	opencl_must(clSetKernelArg(kernel, 0, sizeof(out), &out));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(int), NULL));
	opencl_must(opencl_run(&on[1], kernel, 1, 1));
	opencl_must(clEnqueueReadBuffer(on[0].queue, out, CL_TRUE, 0, sizeof(sum), &sum, 0, NULL,
					NULL));
	EXPECT_EQ(400, sum);
}

TEST_F(opencl, binaries_are_in_the_order_of_the_devices)
{
	cl_device_id reversed[2], listed[2];
	unsigned char *binaries[2];
	cl_int statuses[2];
	cl_program program;
	size_t sizes[2];

	NEEDS_TWO();
	program = own(opencl_source(on, ANSWER("VALUE")));
	opencl_must(clBuildProgram(program, 1, &devices[0], "-DVALUE=10", NULL, NULL));
	opencl_must(clBuildProgram(program, 1, &devices[1], "-DVALUE=11", NULL, NULL));
	opencl_must(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(sizes), sizes, NULL));
	for (int i = 0; i < 2; i++) {
		binaries[i] = malloc(sizes[i]);
		reversed[i] = devices[1 - i];
	}
	ASSERT_EQ(CL_SUCCESS,
		  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(binaries), binaries, NULL));

	program = own(create(clCreateProgramWithBinary, on->context, 2, reversed, sizes,
			     (const unsigned char **)binaries, NULL));
	opencl_must(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	opencl_must(clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(listed), listed, NULL));
	EXPECT_EQ(devices[1], listed[0]);
	EXPECT_EQ(11, answer_of(&on[0], program));
	EXPECT_EQ(10, answer_of(&on[1], program));

	program = own(create(clCreateProgramWithBinary, on->context, 1, reversed, sizes,
			     (const unsigned char **)binaries, NULL));
	EXPECT_EQ(CL_INVALID_DEVICE, clBuildProgram(program, 2, devices, NULL, NULL, NULL));

	binaries[1][0] ^= 1;
	EXPECT_NONE(CL_INVALID_BINARY, clCreateProgramWithBinary, on->context, 2, devices, sizes,
		    (const unsigned char **)binaries, statuses);
	EXPECT_EQ(CL_SUCCESS, statuses[0]);
	EXPECT_EQ(CL_INVALID_BINARY, statuses[1]);
	free(binaries[0]);
	free(binaries[1]);
}

TEST_F(opencl, a_link_needs_all_inputs_of_a_device_or_none)
{
	cl_program parts[2], linked;

	NEEDS_TWO();
	parts[0] = own(opencl_source(on, "int value(void);" ANSWER("value()")));
	parts[1] = own(opencl_source(on, "int value(void) { return 5; }"));
	for (int i = 0; i < 2; i++)
		opencl_must(clCompileProgram(parts[i], 1, &devices[1], NULL, 0, NULL, NULL, NULL,
					     NULL));
	linked = own(create(clLinkProgram, on->context, 0, NULL, "", 2, parts, NULL, NULL));
	EXPECT_EQ(CL_BUILD_NONE, status_on(linked, 0));
	EXPECT_EQ(5, answer_of(&on[1], linked));

	opencl_must(clCompileProgram(parts[0], 1, &devices[0], "", 0, NULL, NULL, NULL, NULL));
	EXPECT_NONE(CL_INVALID_OPERATION, clLinkProgram, on->context, 0, NULL, "", 2, parts, NULL,
		    NULL);
}

TEST_F(opencl, an_image_passes_from_one_to_the_other)
{
	static const char source[] =
		"kernel void draw(write_only image2d_t image) { write_imagei(image, (int2)3, 77); }\n"
		"kernel void look(read_only image2d_t image, global int *out) {\n"
		"	*out = read_imagei(image, (int2)3).x;\n"
		"}";
	const cl_image_format format = { CL_R, CL_SIGNED_INT32 };
	cl_kernel draw, look;
	cl_mem image, out;
	cl_event drawn, seen;
	int value;

	NEEDS_CPU("it has no images");
	NEEDS_TWO();
	draw = own(opencl_kernel(on, source, NULL, "draw"));
	look = own(opencl_kernel(on, source, NULL, "look"));
	image = own(create(clCreateImage2D, on->context, 0, &format, 8, 8, 0, NULL));
	out = own(opencl_buffer(on, sizeof(value), NULL));
	opencl_must(clSetKernelArg(draw, 0, sizeof(image), &image));
	opencl_must(clSetKernelArg(look, 0, sizeof(image), &image));
	opencl_must(clSetKernelArg(look, 1, sizeof(out), &out));
	opencl_must(clEnqueueTask(on[1].queue, draw, 0, NULL, &drawn));
	opencl_must(clEnqueueTask(on[0].queue, look, 1, &drawn, &seen));
	opencl_must(clEnqueueReadBuffer(on[1].queue, out, CL_TRUE, 0, sizeof(value), &value, 1,
					&seen, NULL));
	EXPECT_EQ(77, value);
	clReleaseEvent(drawn);
	clReleaseEvent(seen);
}

#define USM(name)                                                                  \
	((cl##name##INTEL_fn)clGetExtensionFunctionAddressForPlatform(cl.platform, \
								      "cl" #name "INTEL"))

TEST_F(opencl, device_usm_has_its_device_and_can_be_copied_to_another)
{
	int *memory[2], value = 42;

	NEEDS_TWO();
	for (int i = 0; i < 2; i++) {
		memory[i] = create(USM(DeviceMemAlloc), on->context, devices[i], NULL, 4, 0);
		EXPECT_EQ(devices[i], info_of(cl_device_id, USM(GetMemAllocInfo), on->context,
					      memory[i], CL_MEM_ALLOC_DEVICE_INTEL));
	}
	opencl_must(USM(EnqueueMemcpy)(on[0].queue, CL_TRUE, memory[0], &value, 4, 0, NULL, NULL));
	ASSERT_EQ(CL_SUCCESS,
		  USM(EnqueueMemcpy)(on[1].queue, CL_TRUE, memory[1], memory[0], 4, 0, NULL, NULL));
	value = 0;
	opencl_must(USM(EnqueueMemcpy)(on[1].queue, CL_TRUE, &value, memory[1], 4, 0, NULL, NULL));
	EXPECT_EQ(42, value);
	for (int i = 0; i < 2; i++)
		opencl_must(USM(MemFree)(on->context, memory[i]));
}

#define SPLIT(count, ...)                                                                          \
	clCreateSubDevices(cl.device, (cl_device_partition_property[]){ __VA_ARGS__, 0 }, 0, NULL, \
			   count)

TEST_F(opencl, partitions_are_checked)
{
	cl_uint units = device_number(CL_DEVICE_MAX_COMPUTE_UNITS), count;

	if (!device_number(CL_DEVICE_PARTITION_MAX_SUB_DEVICES)) {
		EXPECT_EQ(CL_INVALID_VALUE, SPLIT(&count, CL_DEVICE_PARTITION_EQUALLY, 1));
		return;
	}
	EXPECT_EQ(CL_SUCCESS, SPLIT(&count, CL_DEVICE_PARTITION_EQUALLY, 1));
	EXPECT_EQ(units, count);
	EXPECT_EQ(CL_INVALID_VALUE, SPLIT(&count, CL_DEVICE_PARTITION_EQUALLY, 0));
	EXPECT_EQ(CL_DEVICE_PARTITION_FAILED,
		  SPLIT(&count, CL_DEVICE_PARTITION_EQUALLY, units + 1));
	EXPECT_EQ(CL_INVALID_DEVICE_PARTITION_COUNT,
		  SPLIT(&count, CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0));
	EXPECT_EQ(CL_INVALID_DEVICE_PARTITION_COUNT,
		  SPLIT(&count, CL_DEVICE_PARTITION_BY_COUNTS, -1, 0));
	EXPECT_EQ(CL_INVALID_VALUE, SPLIT(&count, CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
					  CL_DEVICE_AFFINITY_DOMAIN_NUMA));
}

TEST_F(opencl, sub_devices_last_as_long_as_their_context)
{
	const cl_device_partition_property halves[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0 };
	cl_device_partition_property kept[ARRAY_SIZE(halves)];
	cl_program program;

	NEEDS_PARTITIONS();
	EXPECT_EQ(CL_INVALID_VALUE, clCreateSubDevices(cl.device, halves, 1, devices, NULL));
	opencl_must(clCreateSubDevices(cl.device, halves, 2, devices, NULL));
	open_pair();
	program = own(opencl_build(on, ANSWER("6"), NULL));
	for (int i = 0; i < 2; i++) {
		opencl_must(clReleaseDevice(devices[i]));
		EXPECT_EQ(1, info_of(cl_uint, clGetDeviceInfo, devices[i],
				     CL_DEVICE_MAX_COMPUTE_UNITS));
		EXPECT_EQ(cl.device, info_of(cl_device_id, clGetDeviceInfo, devices[i],
					     CL_DEVICE_PARENT_DEVICE));
		opencl_must(clGetDeviceInfo(devices[i], CL_DEVICE_PARTITION_TYPE, sizeof(kept),
					    kept, NULL));
		EXPECT_EQ(0, memcmp(kept, halves, sizeof(kept)));
		EXPECT_EQ(6, answer_of(&on[i], program));
	}
}

TEST_F(opencl, a_list_of_counts_is_reported_with_its_terminator)
{
	const cl_device_partition_property one[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0 };
	cl_device_partition_property kept[8];
	cl_device_id part;
	size_t size;

	NEEDS_PARTITIONS();
	opencl_must(clCreateSubDevices(cl.device, one, 1, &part, NULL));
	opencl_must(clGetDeviceInfo(part, CL_DEVICE_PARTITION_TYPE, sizeof(kept), kept, &size));
	EXPECT_EQ(sizeof(one), size);
	EXPECT_EQ(0, memcmp(kept, one, sizeof(one)));
	clReleaseDevice(part);
}

TEST_F(opencl, a_sub_device_without_a_build_uses_its_parents)
{
	const cl_device_partition_property one[] = { CL_DEVICE_PARTITION_BY_COUNTS, 1, 0, 0 };
	struct saved_binary saved;
	cl_program program;

	NEEDS_PARTITIONS();
	devices[0] = cl.device;
	opencl_must(clCreateSubDevices(cl.device, one, 1, &devices[1], NULL));
	open_pair();
	clReleaseDevice(devices[1]);
	program = own(opencl_source(on, ANSWER("VALUE")));
	opencl_must(clBuildProgram(program, 1, &devices[0], "-DVALUE=1", NULL, NULL));
	EXPECT_EQ(1, answer_of(&on[1], program));
	opencl_must(clBuildProgram(program, 1, &devices[1], "-DVALUE=2", NULL, NULL));
	opencl_must(clBuildProgram(program, 1, &devices[0], "-DVALUE=3", NULL, NULL));
	EXPECT_EQ(2, answer_of(&on[1], program));

	saved = save_binary(own(opencl_build(&cl, ANSWER("4"), NULL)));
	program = own(load_binary(&on[0], saved, NULL));
	opencl_must(clBuildProgram(program, 1, &devices[0], NULL, NULL, NULL));
	EXPECT_EQ(1, info_of(cl_uint, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES));
	EXPECT_EQ(4, answer_of(&on[1], program));
	free(saved.bytes);
}

TEST_HARNESS_MAIN
