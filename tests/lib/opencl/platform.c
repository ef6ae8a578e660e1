// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Platforms and devices: what they say of themselves, and of what they lack. */
#include "support/opencl-fixture.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>

#define device_info(type, name) info_of(type, clGetDeviceInfo, cl.device, name)

TEST_F(opencl, names_and_types)
{
	const char *device = getenv("SVMDEV_DEVICE") ?: "host";
	cl_device_type type = strcmp(device, "cuda") ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU;
	cl_device_type other = type ^ (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU);
	cl_device_id found;
	cl_uint count;

	EXPECT_TEXT(text_of(clGetPlatformInfo, cl.platform, CL_PLATFORM_NAME), device);
	EXPECT_TEXT(text_of(clGetDeviceInfo, cl.device, CL_DEVICE_NAME), device);
	EXPECT_TEXT(text_of(clGetDeviceInfo, cl.device, CL_DEVICE_VERSION), "OpenCL 3.1 ");
	EXPECT_EQ(cl.platform, device_info(cl_platform_id, CL_DEVICE_PLATFORM));

	EXPECT_EQ(strcmp(device, "accel") ? CL_DEVICE_NOT_FOUND : CL_SUCCESS,
		  clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &found, NULL));
	EXPECT_EQ(CL_SUCCESS, clGetDeviceIDs(cl.platform, type, 1, &found, &count));
	EXPECT_EQ(cl.device, found);
	EXPECT_EQ(1, count);
	EXPECT_EQ(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(cl.platform, other, 0, NULL, &count));
	EXPECT_EQ(0, count);
	EXPECT_EQ(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(cl.platform, 1 << 20, 1, &found, NULL));
	EXPECT_NONE(CL_DEVICE_NOT_FOUND, clCreateContextFromType, NULL, other, NULL, NULL);
	own(create(clCreateContextFromType, NULL, CL_DEVICE_TYPE_ALL, NULL, NULL));
}

TEST(a_processor_can_pose_as_a_gpu)
{
	cl_device_id found;

	SKIP_IF(machine_has_gpu(), "a real GPU does not pose");
	setenv("SVMDEV_TYPE", "gpu", 1);
	opencl_open(&cl);
	EXPECT_EQ(CL_DEVICE_TYPE_GPU, device_info(cl_device_type, CL_DEVICE_TYPE));
	EXPECT_EQ(CL_SUCCESS, clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_GPU, 1, &found, NULL));
	EXPECT_EQ(CL_DEVICE_NOT_FOUND,
		  clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_CPU, 1, &found, NULL));
	opencl_close(&cl);
}

/* Left to itself, ocl-icd sorts platforms by the types of their devices. */
TEST(loader_keeps_the_order)
{
	const char *best = strdupa(getenv("SVMDEV_DEVICE") ?: "host");

	if ((strcmp(best, "accel") && !access("/dev/accel", F_OK)) ||
	    (!strcmp(best, "host") && machine_has_gpu()))
		SKIP(return, "this machine may have a better device than %s", best);
	unsetenv("SVMDEV_DEVICE");
	opencl_open(&cl);
	EXPECT_TEXT(text_of(clGetPlatformInfo, cl.platform, CL_PLATFORM_NAME), best);
	opencl_close(&cl);
}

TEST_F(opencl, every_device_query_answers)
{
	for (cl_device_info name = CL_DEVICE_TYPE;
	     name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; name++) {
		/* The specification leaves these gaps. */
		bool unassigned = name == 0x105f || (name > 0x1069 && name < 0x106f);
		char value[4096];
		size_t size;

		if (unassigned)
			continue;
		ASSERT_EQ(CL_SUCCESS, clGetDeviceInfo(cl.device, name, 0, NULL, &size))
		TH_LOG("query %#x", name);
		EXPECT_EQ(CL_SUCCESS, clGetDeviceInfo(cl.device, name, size, value, NULL));
		if (size)
			EXPECT_EQ(CL_INVALID_VALUE,
				  clGetDeviceInfo(cl.device, name, size - 1, value, NULL));
	}
	EXPECT_EQ(CL_INVALID_VALUE, clGetDeviceInfo(cl.device, 0, 0, NULL, NULL));
}

TEST_F(opencl, doubles_meet_the_minimum_of_every_version)
{
	EXPECT_EQ(CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF |
			  CL_FP_INF_NAN | CL_FP_DENORM,
		  device_info(cl_device_fp_config, CL_DEVICE_DOUBLE_FP_CONFIG));
}

TEST_F(opencl, svm_capabilities_fit_four_bytes)
{
	cl_uint words[2] = { 0, 77 };

	EXPECT_EQ(CL_SUCCESS,
		  clGetDeviceInfo(cl.device, CL_DEVICE_SVM_CAPABILITIES, 4, words, NULL));
	EXPECT_EQ(device_info(cl_device_svm_capabilities, CL_DEVICE_SVM_CAPABILITIES), words[0]);
	EXPECT_EQ(77, words[1]);
	EXPECT_EQ(CL_INVALID_VALUE,
		  clGetDeviceInfo(cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 4, words, NULL));
}

TEST_F(opencl, both_extension_lists_agree)
{
	char joined[4096] = "", *end = joined;
	cl_name_version list[64];
	size_t size;

	opencl_must(clGetDeviceInfo(cl.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof(list),
				    list, &size));
	for (size_t i = 0; i < size / sizeof(*list); i++)
		end = stpcpy(stpcpy(end, i ? " " : ""), list[i].name);
	EXPECT_STREQ(joined, text_of(clGetDeviceInfo, cl.device, CL_DEVICE_EXTENSIONS));
	EXPECT_TEXT(joined, "cl_svmdev_stream");
	EXPECT_TEXT(joined, "cl_svmdev_query");
}

TEST_F(opencl, dispatch_table_is_full)
{
	const cl_icd_dispatch *table = *(const cl_icd_dispatch **)cl.platform;
	const int windows_only = 16;
	int empty = 0;

	for (size_t i = 0; i < sizeof(*table) / sizeof(void *); i++)
		empty += !((void *const *)table)[i];
	EXPECT_EQ(windows_only, empty);
}

/* This program links -lsvmdev before -lOpenCL. */
TEST_F(opencl, loader_is_not_hidden)
{
	void *library = dlopen("libsvmdev.so.1", RTLD_NOW | RTLD_NOLOAD);
	Dl_info found;

	ASSERT_NE(0, dladdr(clGetExtensionFunctionAddress, &found));
	EXPECT_TEXT(found.dli_fname, "libOpenCL");
	ASSERT_NE(NULL, library);
	EXPECT_NE(NULL, dlsym(library, "clGetExtensionFunctionAddress"));
	EXPECT_EQ(NULL, dlsym(library, "clGetPlatformInfo"));
	dlclose(library);

	EXPECT_NE(NULL, clGetExtensionFunctionAddress("clQueryContextSVMDEV"));
	EXPECT_EQ(NULL, clGetExtensionFunctionAddressForPlatform(cl.platform, "clNothingSVMDEV"));
}

TEST_F(opencl, absent_features)
{
	cl_queue_properties on_device[] = {
		CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0
	};

	EXPECT_FALSE(device_info(cl_bool, CL_DEVICE_PIPE_SUPPORT));
	EXPECT_NONE(CL_INVALID_OPERATION, clCreatePipe, cl.context, 0, 4, 4, NULL);
	EXPECT_NONE(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties, cl.context,
		    cl.device, on_device);
	EXPECT_NONE(CL_INVALID_CONTEXT, clCreateFromGLBuffer, cl.context, 0, 1);
}

TEST_F(opencl, properties_come_back)
{
	cl_context_properties asked[] = { CL_CONTEXT_PLATFORM, (cl_context_properties)cl.platform,
					  0 };
	cl_queue_properties flags[] = { CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0 };
	cl_device_id twice[] = { cl.device, cl.device };
	cl_context context = own(create(clCreateContext, asked, 2, twice, NULL, NULL));
	cl_command_queue queue;
	cl_ulong list[3];
	size_t size;

	EXPECT_EQ(1, info_of(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
	opencl_must(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, sizeof(list), list, &size));
	ASSERT_EQ(sizeof(asked), size);
	EXPECT_EQ(0, memcmp(asked, list, size));

	queue = own(create(clCreateCommandQueueWithProperties, context, cl.device, flags));
	opencl_must(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, size, list, &size));
	ASSERT_EQ(sizeof(flags), size);
	EXPECT_EQ(0, memcmp(flags, list, size));

	opencl_must(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_FALSE, list));
	EXPECT_EQ(CL_QUEUE_PROFILING_ENABLE, list[0]);
	EXPECT_EQ(0, info_of(cl_ulong, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES));
}

TEST_F(opencl, bad_contexts_and_queues)
{
	cl_context_properties platform = (cl_context_properties)cl.platform;
	cl_context_properties repeated[] = { CL_CONTEXT_PLATFORM, platform, CL_CONTEXT_PLATFORM,
					     platform, 0 };
	cl_context_properties unknown[] = { 0x7777, 1, 0 };
	cl_queue_properties sized[] = { CL_QUEUE_SIZE, 64, 0 };
	cl_device_id mixed[] = { cl.device, (cl_device_id)cl.queue };

	EXPECT_NONE(CL_INVALID_PROPERTY, clCreateContext, repeated, 1, &cl.device, NULL, NULL);
	EXPECT_NONE(CL_INVALID_PROPERTY, clCreateContext, unknown, 1, &cl.device, NULL, NULL);
	EXPECT_NONE(CL_INVALID_DEVICE, clCreateContext, NULL, 2, mixed, NULL, NULL);
	EXPECT_NONE(CL_INVALID_VALUE, clCreateContext, NULL, 1, &cl.device, NULL, &cl);
	EXPECT_NONE(CL_INVALID_VALUE, clCreateCommandQueue, cl.context, cl.device, 1 << 20);
	EXPECT_NONE(CL_INVALID_DEVICE, clCreateCommandQueue, cl.context, NULL, 0);
	EXPECT_NONE(CL_INVALID_VALUE, clCreateCommandQueueWithProperties, cl.context, cl.device,
		    sized);
}

TEST_F(opencl, handles_of_the_wrong_kind)
{
	void *context = cl.context, *queue = cl.queue;

	EXPECT_EQ(CL_INVALID_CONTEXT, clRetainContext(queue));
	EXPECT_EQ(CL_INVALID_COMMAND_QUEUE, clFinish(context));
	EXPECT_EQ(CL_INVALID_MEM_OBJECT, clReleaseMemObject(queue));
	EXPECT_EQ(CL_INVALID_PROGRAM, clBuildProgram(queue, 0, NULL, NULL, NULL, NULL));
	EXPECT_EQ(CL_INVALID_KERNEL, clSetKernelArg(queue, 0, 0, NULL));
	EXPECT_EQ(CL_INVALID_KERNEL, clEnqueueTask(queue, context, 0, NULL, NULL));
	EXPECT_EQ(CL_INVALID_EVENT, clWaitForEvents(1, (cl_event *)&queue));
	EXPECT_EQ(CL_INVALID_DEVICE, clRetainDevice(context));
	EXPECT_TEXT(svmdev_reason(), "is not a device");
}

static void keep_message(const char *message, const void *info, size_t size, void *copy)
{
	snprintf(copy, 256, "%s", message);
}

TEST_F(opencl, reasons_reach_the_callback)
{
	static char message[256];
	cl_context context =
		own(create(clCreateContext, NULL, 1, &cl.device, keep_message, message));

	EXPECT_NONE(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
	EXPECT_TEXT(message, "size must be from 1");
}

TEST_HARNESS_MAIN
