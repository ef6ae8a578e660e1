// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Command buffers, and native kernels. */
#include "support/opencl-fixture.h"

#include <CL/cl_ext.h>

#define COUNT 64

static const int zeros[COUNT];

/* Debian 12's headers have an older form of the extension, so each call goes by its name. */
#define function(type, name, ...) \
	((type (*)(__VA_ARGS__))clGetExtensionFunctionAddressForPlatform(cl.platform, name))
#define call(name, commands) function(cl_int, "cl" name "CommandBufferKHR", void *)(commands)

struct update {
	void *command;
	cl_uint arg_count, svm_arg_count, exec_info_count, dims;
	const cl_mutable_dispatch_arg_khr *args, *svm_args;
	const void *exec_infos;
	const size_t *offset, *global, *local;
};

static const char source[] = "kernel void add(global int *p, int n) { p[get_global_id(0)] += n; }";

static void *new_commands(cl_command_queue queue, cl_bitfield flags)
{
	return create(function(void *, "clCreateCommandBufferKHR", cl_uint, cl_command_queue *,
			       cl_properties *, cl_int *),
		      1, &queue, (cl_properties[]){ CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0 });
}

static cl_int record_fill(void *commands, cl_mem buffer, int value, cl_uint *point)
{
	return function(cl_int, "clCommandFillBufferKHR", void *, void *, void *, cl_mem, void *,
			size_t, size_t, size_t, cl_uint, cl_uint *, cl_uint *,
			void *)(commands, NULL, NULL, buffer, &value, sizeof(value), 0,
				COUNT * sizeof(value), 0, NULL, point, NULL);
}

static cl_int record_add(void *commands, cl_mem buffer, int value, cl_uint *after, void **handle)
{
	cl_kernel kernel = opencl_kernel(&cl, source, "", "add");
	cl_int err;

	opencl_must(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(value), &value));
	err = function(cl_int, "clCommandNDRangeKernelKHR", void *, void *, void *, cl_kernel,
		       cl_uint, size_t *, size_t *, size_t *, cl_uint, cl_uint *, cl_uint *,
		       void **)(commands, NULL, NULL, kernel, 1, NULL, &(size_t){ COUNT }, NULL,
				!!after, after, after, handle);
	opencl_must(clReleaseKernel(kernel));
	return err;
}

static cl_int play(void *commands, cl_event *after, cl_event *event)
{
	return function(cl_int, "clEnqueueCommandBufferKHR", cl_uint, void *, void *, cl_uint,
			cl_event *, cl_event *)(0, NULL, commands, !!after, after, event);
}

static cl_int update(void *commands, cl_uint count, const struct update **updates)
{
	static const cl_uint types[2];

	return function(cl_int, "clUpdateMutableCommandsKHR", void *, cl_uint, const cl_uint *,
			const struct update **)(commands, count, types, updates);
}

static int element(cl_mem buffer, size_t index)
{
	int value;

	opencl_must(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, index * sizeof(value),
					sizeof(value), &value, 0, NULL, NULL));
	return value;
}

TEST_F(opencl, recorded_commands_run_each_time)
{
	cl_mem buffer = own(opencl_buffer(&cl, COUNT * sizeof(int), zeros));
	void *commands = new_commands(cl.queue, 0);

	opencl_must(record_add(commands, buffer, 3, NULL, NULL));
	opencl_must(record_add(commands, buffer, 4, NULL, NULL));
	EXPECT_EQ(CL_INVALID_OPERATION, play(commands, NULL, NULL));
	opencl_must(call("Finalize", commands));
	EXPECT_EQ(CL_INVALID_OPERATION, record_fill(commands, buffer, 1, NULL));
	EXPECT_EQ(0, element(buffer, 0));
	for (int run = 1; run <= 3; run++) {
		opencl_must(play(commands, NULL, NULL));
		EXPECT_EQ(7 * run, element(buffer, COUNT - 1));
	}
	opencl_must(call("Release", commands));
}

TEST_F(opencl, sync_points_and_events_order_an_unordered_queue)
{
	cl_command_queue queue = own(create(clCreateCommandQueue, cl.context, cl.device,
					    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
	cl_mem buffer = own(opencl_buffer(&cl, COUNT * sizeof(int), zeros));
	cl_event gate = own(create(clCreateUserEvent, cl.context)), done;
	void *commands = new_commands(queue, 0);
	cl_uint point;

	EXPECT_EQ(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
		  record_add(commands, buffer, 1, &(cl_uint){ 1 }, NULL));
	opencl_must(record_fill(commands, buffer, 100, &point));
	for (int i = 0; i < 20; i++)
		opencl_must(record_add(commands, buffer, 1, &point, NULL));
	opencl_must(call("Finalize", commands));
	opencl_must(play(commands, &gate, &done));
	opencl_must(call("Release", commands));
	EXPECT_EQ(0, element(buffer, 0));
	opencl_must(clSetUserEventStatus(gate, CL_COMPLETE));
	opencl_must(clWaitForEvents(1, &done));
	EXPECT_EQ(CL_COMMAND_COMMAND_BUFFER_KHR,
		  info_of(cl_command_type, clGetEventInfo, own(done), CL_EVENT_COMMAND_TYPE));
	EXPECT_EQ(120, element(buffer, COUNT - 1));
}

TEST_F(opencl, an_update_is_whole_or_has_no_effect)
{
	cl_mem buffer = own(opencl_buffer(&cl, COUNT * sizeof(int), zeros));
	void *commands = new_commands(cl.queue, CL_COMMAND_BUFFER_MUTABLE_KHR);
	const cl_mutable_dispatch_arg_khr fifty = { 1, sizeof(int), &(int){ 50 } };
	const cl_mutable_dispatch_arg_khr unknown = { 2, sizeof(int), &(int){ 0 } };
	struct update good = { .arg_count = 1, .args = &fifty, .global = &(size_t){ 10 } };
	struct update bad = { .arg_count = 1, .args = &unknown };

	opencl_must(record_add(commands, buffer, 1, NULL, &good.command));
	bad.command = good.command;
	opencl_must(call("Finalize", commands));
	EXPECT_EQ(CL_INVALID_ARG_INDEX,
		  update(commands, 2, (const struct update *[]){ &good, &bad }));
	opencl_must(play(commands, NULL, NULL));
	opencl_must(update(commands, 1, (const struct update *[]){ &good }));
	opencl_must(play(commands, NULL, NULL));
	EXPECT_EQ(51, element(buffer, 9));
	EXPECT_EQ(1, element(buffer, 10));
	opencl_must(call("Release", commands));
}

struct observer {
	void *commands;
	unsigned int answers;
};

static void query_commands(const char *message, const void *info, size_t size, void *data)
{
	struct observer *observer = data;
	cl_uint state;

	observer->answers +=
		!function(cl_int, "clGetCommandBufferInfoKHR", void *, cl_uint, size_t, void *,
			  size_t *)(observer->commands, CL_COMMAND_BUFFER_STATE_KHR, sizeof(state),
				    &state, NULL);
}

TEST_F(opencl, the_error_callback_may_query_the_command_buffer)
{
	struct observer observer = {};
	cl_context context =
		own(create(clCreateContext, NULL, 1, &cl.device, query_commands, &observer));

	observer.commands =
		new_commands(own(create(clCreateCommandQueue, context, cl.device, 0)), 0);
	EXPECT_EQ(CL_INVALID_MEM_OBJECT, record_fill(observer.commands, NULL, 1, NULL));
	EXPECT_EQ(CL_INVALID_OPERATION, play(observer.commands, NULL, NULL));
	EXPECT_EQ(CL_INVALID_OPERATION,
		  update(observer.commands, 1, &(const struct update *){ 0 }));
	EXPECT_EQ(3, observer.answers);
	opencl_must(call("Release", observer.commands));
}

struct native_args {
	int factor;
	int *numbers;
};

static void multiply(void *data)
{
	struct native_args *args = data;

	for (int i = 0; i < COUNT; i++)
		args->numbers[i] *= args->factor;
}

TEST_F(opencl, a_native_kernel_gets_its_buffers_in_turn)
{
	cl_mem buffer = own(opencl_buffer(&cl, COUNT * sizeof(int), NULL));
	bool is_offered = device_number(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL;
	struct native_args args = { 6 };
	const void *place = &args.numbers;

	opencl_must(clEnqueueFillBuffer(cl.queue, buffer, &(int){ 7 }, sizeof(int), 0,
					COUNT * sizeof(int), 0, NULL, NULL));
	EXPECT_EQ(is_offered ? CL_SUCCESS : CL_INVALID_OPERATION,
		  clEnqueueNativeKernel(cl.queue, multiply, &args, sizeof(args), 1, &buffer, &place,
					0, NULL, NULL));
	args.factor = 0;
	EXPECT_EQ(is_offered ? 42 : 7, element(buffer, COUNT - 1));
}

TEST_HARNESS_MAIN
