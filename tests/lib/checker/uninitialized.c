// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Uninitialized values under SVMDEV_CHECK=all. */
#include "support/mistakes.h"

#define STORES	 "[uninitialized]: kernel * stores an uninitialized value to global memory"
#define BRANCHES "[uninitialized]: kernel * branches on an uninitialized value"

#define COUNT 64
#define SIZE  (COUNT * sizeof(int))

static __attribute__((constructor)) void choose_words(void)
{
	check_words = "all";
}

static const struct mistake private_mistakes[] = {
	{ "accumulator",
	  { STORES, "| p[GID] = sqrt(sum);", "origin:    a private variable", "| float sum; /" } },
	{ "branch", { BRANCHES, "| if (limit > 2)", "global id 77 of" } },
	{ "choice", { BRANCHES } },
	{ "address", { "makes an address from an uninitialized value" } },
	{ "private_array", { STORES, "a read of private memory", "global id 7 of" } },
	{ "declared_in_loop", { STORES, "| int value;" }, true },
	{ "component", { STORES } },
	{ "stored_vector", { STORES, "| vstore4(" } },
	{ "masked_bits", { STORES }, true },
	{ "times_zero", { STORES } },
};

TEST(from_private_memory)
{
	try_all(_metadata, "all", private_mistakes, ARRAY_SIZE(private_mistakes));
}

TEST(in_code_that_is_not_optimized)
{
	cl_program program;

	begin_program();
	program = build(false, OPTIONS " -cl-opt-disable");
	for (size_t i = 0; i < ARRAY_SIZE(private_mistakes); i++)
		try_mistake(_metadata, program, &private_mistakes[i], false);
	end_program();
}

TEST(from_local_memory_and_other_work_items)
{
	static const struct mistake mistakes[] = {
		{ "local_array",
		  { STORES, "global id 123 of", "offset 16 of the group's local memory",
		    "a local variable named" } },
		{ "local_counter", { STORES, "| p[GID] = count;" } },
		{ "broadcast", { STORES } },
		{ "in_lanes", { STORES } },
		{ "copied_structure", { BRANCHES }, true },
	};

	try_all(_metadata, "uninitialized", mistakes, ARRAY_SIZE(mistakes));
}

/* Runs one work-item on @memory, which is a buffer or SVM, and waits for it. */
static void use(const char *name, void *memory, bool is_buffer, int index)
{
	cl_kernel kernel = own(create(clCreateKernel, build(false, OPTIONS), name));

	opencl_must(is_buffer ? clSetKernelArg(kernel, 0, sizeof(memory), &memory) :
				clSetKernelArgSVMPointer(kernel, 0, memory));
	opencl_must(clSetKernelArgSVMPointer(kernel, 1, svm(FINE, sizeof(int))));
	opencl_must(clSetKernelArg(kernel, 2, sizeof(index), &index));
	opencl_must(opencl_run(&cl, kernel, 1, 1));
}

static cl_mem new_buffer(void)
{
	return own(opencl_buffer(&cl, SIZE, NULL));
}

static void write_ints(cl_mem buffer, size_t first, size_t count)
{
	static const int zeros[COUNT];

	opencl_must(clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, first * sizeof(int),
					 count * sizeof(int), zeros, 0, NULL, NULL));
}

TWINS(a_buffer_that_is_written_in_part)
{
	cl_mem buffer = new_buffer();

	write_ints(buffer, 0, 40);
	expect(STORES);
	expect("at offset 160\n");
	expect("from argument 0");
	expect("new buffers and SVM are not zeroed");
	use("copy_one", buffer, true, 39 + buggy);
}

TWINS(one_byte_of_a_buffer)
{
	cl_mem buffer = new_buffer();

	/* Not even the value that new memory holds makes a written byte look unwritten. */
	opencl_must(clEnqueueFillBuffer(cl.queue, buffer, &(char){ 0xcd }, 1, 8, 1, 0, NULL, NULL));
	expect("at offset 9\n");
	use("copy_byte", buffer, true, 8 + buggy);
}

TWINS(a_copy_passes_it_on)
{
	cl_mem from = new_buffer(), to = new_buffer();

	write_ints(from, 0, 30);
	write_ints(to, 0, COUNT);
	opencl_must(clEnqueueCopyBuffer(cl.queue, from, to, 12, 20, 200, 0, NULL, NULL));
	expect("at offset 128\n");
	use("copy_one", to, true, 31 + buggy);
}

TWINS(a_rectangle_leaves_gaps)
{
	const size_t origin[3] = {}, region[] = { 8, 4, 1 };
	cl_mem buffer = new_buffer();

	opencl_must(clEnqueueWriteBufferRect(cl.queue, buffer, CL_TRUE, origin, origin, region, 16,
					     0, 0, 0, (int[]){ [7] = 0 }, 0, NULL, NULL));
	expect("at offset 56\n");
	use("copy_one", buffer, true, 13 + buggy);
}

TWINS(an_earlier_kernel_writes_it)
{
	cl_mem buffer = new_buffer();

	use("set_one", buffer, true, 5);
	expect("at offset 24\n");
	use("copy_one", buffer, true, 5 + buggy);
}

TWINS(one_component_of_a_vector)
{
	cl_mem buffer = new_buffer();

	use("set_component", buffer, true, 1);
	expect("at offset 24\n");
	use("copy_one", buffer, true, 5 + buggy);
}

TWINS(a_counter_that_was_not_cleared)
{
	cl_mem buffer = new_buffer();

	write_ints(buffer, 0, 1);
	expect("| atomic_inc(counters + index);");
	use("count", buffer, true, buggy);
}

TWINS(fine_grained_svm)
{
	int *memory = svm(FINE, SIZE);

	memset(memory, 0, 10 * sizeof(int));
	expect("memory:    fine-grained SVM, 256 bytes");
	expect("at offset 40\n");
	use("copy_one", memory, false, 9 + buggy);
}

/* An atomic's own write must not pass for one by the host. */
static void update_shared(const char *name, bool buggy)
{
	int *memory = svm(ATOMICS, SIZE);

	memory[0] = 0;
	expect("at offset 8\n");
	use(name, memory, false, 2 * buggy);
}

TWINS(a_shared_counter_that_was_not_cleared)
{
	expect(STORES);
	update_shared("count", buggy);
}

TWINS(a_shared_lock_that_was_not_cleared)
{
	expect(BRANCHES);
	update_shared("claim", buggy);
}

TWINS(the_old_value_of_an_exchange)
{
	expect(STORES);
	update_shared("exchange", buggy);
}

TWINS(an_exchange_initializes_a_counter)
{
	int *memory = svm(ATOMICS, SIZE);

	use("reset", memory, false, 0);
	expect("at offset 8\n");
	use("count", memory, false, 2 * buggy);
}

TWINS(coarse_grained_svm_through_a_map)
{
	int *memory = svm(COARSE, SIZE);

	map(memory, SIZE, CL_MAP_WRITE);
	memset(memory, 0, 10 * sizeof(int));
	unmap(memory);
	expect("at offset 40\n");
	use("copy_one", memory, false, 9 + buggy);
}

TEST(the_host_may_write_a_byte_with_the_value_that_it_had)
{
	volatile char *memory;

	begin_program();
	memory = svm(FINE, SIZE);
	memory[8] = memory[8];
	use("copy_byte", (void *)memory, false, 8);
	EXPECT_EQ(0, reports.count);
	end_program();
}

TEST(the_kind_can_be_left_out)
{
	check_words = "all,-uninitialized";
	begin_program();
	use("copy_one", new_buffer(), true, 0);
	EXPECT_EQ(CL_COMPLETE, launch(build(false, OPTIONS), &private_mistakes[0], true));
	EXPECT_EQ(0, reports.count);
	end_program();
}

TEST_HARNESS_MAIN
