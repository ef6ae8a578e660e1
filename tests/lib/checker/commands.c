// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What SVMDEV_CHECK=all finds between commands. */
#include <unistd.h>

#include "support/checker-fixture.h"

#define COUNT 64
#define SIZE  (COUNT * sizeof(int))

static const char source[] =
	"kernel void set(global int *p) { p[get_global_id(0)] = 1; }\n"
	"kernel void set_alternate(global int *p) { p[2 * get_global_id(0)] = 1; }\n"
	"kernel void count(global int *p) { atomic_inc(p); }\n"
	"kernel void count_each(global int *p) { atomic_inc(p + 2 * get_global_id(0)); }\n"
	"kernel void signal(global atomic_int *p) {\n"
	"    atomic_store_explicit(p, 1, memory_order_release, memory_scope_all_svm_devices);\n"
	"}\n";

static __attribute__((constructor)) void ask_for_all(void)
{
	skip_all_on_cuda();
	check_words = "all";
}

static cl_command_queue other_queue(cl_command_queue_properties properties)
{
	return own(create(clCreateCommandQueue, cl.context, cl.device, properties));
}

static cl_event enqueue(cl_command_queue queue, const char *name, void *memory, size_t items,
			cl_event awaited)
{
	cl_kernel kernel = own(opencl_kernel(&cl, source, "-cl-std=CL2.0", name));
	cl_event event;

	opencl_must(clSetKernelArgSVMPointer(kernel, 0, memory));
	opencl_must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, !!awaited,
					   awaited ? &awaited : NULL, &event));
	return own(event);
}

static void fill(cl_command_queue queue, void *memory, size_t size)
{
	const int two = 2;

	opencl_must(clEnqueueSVMMemFill(queue, memory, &two, sizeof(two), size, 0, NULL, NULL));
}

TWINS(a_kernel_and_a_copy_in_two_queues)
{
	int *data = at_line("allocated", clSVMAlloc(cl.context, FINE, SIZE, 0)), copy[COUNT];
	cl_command_queue second = other_queue(0);
	cl_event set = enqueue(cl.queue, "set", data + 8, 4, NULL);

	opencl_must(at_line("enqueued", clEnqueueSVMMemcpy(second, CL_TRUE, copy, data, SIZE,
							   !buggy, buggy ? NULL : &set, NULL)));
	opencl_must(clFinish(cl.queue));
	clSVMFree(cl.context, data);
	expect("[command-race]: a copy reads memory that kernel \"set\" writes, and no event");
	expect("other:     enqueue at ");
	expect("%p, 16 bytes at offset 32\n", data + 8);
}

/* The first has long ended, but the program has not asked. */
TWINS(commands_race_although_they_do_not_overlap_in_time)
{
	volatile int *data = svm(FINE, SIZE);
	cl_command_queue second = other_queue(0);

	data[0] = 0;
	enqueue(cl.queue, "set", (void *)data, 1, NULL);
	opencl_must(clFlush(cl.queue));
	while (!data[0])
		usleep(100);
	if (!buggy)
		opencl_must(clFinish(cl.queue));
	fill(second, (void *)data, SIZE);
	opencl_must(clFinish(second));
	expect("[command-race]: a fill writes memory that kernel \"set\" writes");
}

TWINS(a_barrier_orders_an_out_of_order_queue)
{
	cl_command_queue queue = other_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	int *data = svm(FINE, SIZE);

	fill(queue, data, SIZE);
	if (buggy)
		opencl_must(clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL));
	else
		opencl_must(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
	enqueue(queue, "set", data, COUNT, NULL);
	opencl_must(clFinish(queue));
	expect("[command-race]: kernel \"set\" writes memory that a fill writes");
}

TWINS(order_passes_through_a_third_queue)
{
	cl_command_queue second = other_queue(0), third = other_queue(0);
	int *data = svm(FINE, SIZE), *other = svm(FINE, SIZE);
	cl_event first, middle;

	/* In the race "count" may run first, and must not then find uninitialized memory too. */
	*data = 0;
	first = enqueue(cl.queue, "set", data, COUNT, NULL);
	middle = enqueue(second, "set", other, COUNT, buggy ? NULL : first);
	enqueue(third, "count", data, COUNT, middle);
	opencl_must(clFinish(third));
	expect("kernel \"count\" writes memory that kernel \"set\" writes");
}

TWINS(a_user_event_orders_what_the_program_waited_for)
{
	cl_event gate = own(create(clCreateUserEvent, cl.context));
	cl_command_queue second = other_queue(0);
	int *data = svm(FINE, SIZE);

	enqueue(second, "set", data, COUNT, gate);
	fill(cl.queue, data, SIZE);
	if (!buggy)
		opencl_must(clFinish(cl.queue));
	opencl_must(clSetUserEventStatus(gate, CL_COMPLETE));
	opencl_must(clFinish(second));
	expect("[command-race]");
}

TWINS(commands_may_share_an_allocation_word_by_word)
{
	cl_command_queue second = other_queue(0);
	int *data = svm(FINE, SIZE);

	enqueue(cl.queue, "set_alternate", data, COUNT / 4, NULL);
	enqueue(second, "set_alternate", data + (buggy ? 30 : 1), COUNT / 4, NULL);
	opencl_must(clFinish(second));
	expect("4 bytes at offset 120\n");
}

TWINS(a_rectangular_copy_uses_only_its_rows)
{
	const size_t origin[3] = {}, region[3] = { sizeof(int), 2, 2 }, pitch = 4 * sizeof(int);
	cl_mem from = own(opencl_buffer(&cl, SIZE, NULL)), to = own(opencl_buffer(&cl, SIZE, NULL));
	const size_t last_row = 5 * pitch, filled = buggy ? last_row : last_row + sizeof(int);
	cl_command_queue second = other_queue(0);
	const int two = 2;

	opencl_must(clEnqueueCopyBufferRect(cl.queue, from, to, origin, origin, region, 0, 0, pitch,
					    4 * pitch, 0, NULL, NULL));
	opencl_must(clEnqueueFillBuffer(second, to, &two, sizeof(two), filled, sizeof(two), 0, NULL,
					NULL));
	opencl_must(clFinish(second));
	expect("4 bytes at offset 80\n");
}

TWINS(commands_may_share_atomics)
{
	cl_command_queue second = other_queue(0);
	int *data = svm(ATOMICS, SIZE);

	*data = 0;
	enqueue(cl.queue, "count", data, COUNT, NULL);
	enqueue(second, buggy ? "set" : "count", data, 1, NULL);
	opencl_must(clFinish(second));
	expect("[command-race]");
}

/*
 * Both launches find out, word by word and at the same time, that the host has written there. The
 * start of the allocation stays unwritten, or the checker would find that out before they run.
 */
TEST(two_launches_share_counters_that_the_host_has_cleared)
{
	const size_t counters = 1 << 17, size = 2 * counters * sizeof(int);

	begin_program();
	for (int round = 0; round < 8; round++) {
		cl_event gate = own(create(clCreateUserEvent, cl.context));
		cl_command_queue second = other_queue(0);
		int *data = (int *)svm(ATOMICS, SIZE + size) + COUNT;

		memset(data, 0, size);
		enqueue(cl.queue, "count_each", data, counters, gate);
		enqueue(second, "count_each", data, counters, gate);
		opencl_must(clSetUserEventStatus(gate, CL_COMPLETE));
		opencl_must(clFinish(second));
		opencl_must(clFinish(cl.queue));
		EXPECT_EQ(2, data[2 * (counters - 1)]);
	}
	end_program();
	EXPECT_EQ(0, reports.count);
}

TWINS(a_kernel_may_tell_the_host_that_earlier_ones_have_ended)
{
	int *data = svm(FINE, SIZE), *flag = svm(ATOMICS, SIZE);
	cl_command_queue second = other_queue(0);

	*flag = 0;
	enqueue(cl.queue, "set", data, COUNT, NULL);
	if (!buggy)
		enqueue(cl.queue, "signal", flag, 1, NULL);
	opencl_must(clFlush(cl.queue));
	while (!buggy && !__atomic_load_n(flag, __ATOMIC_ACQUIRE))
		usleep(100);
	fill(second, data, SIZE);
	opencl_must(clFinish(second));
	expect("[command-race]");
}

TEST_HARNESS_MAIN
