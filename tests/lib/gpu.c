// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a GPU's own memory and limits put at risk. Where a test can run on any device, it does. */
#include <fcntl.h>
#include <sys/mman.h>

#define OPTIONS "-cl-std=CL3.0 -w"

#include "support/native-fixture.h"

#define LOST "Only a new process"

static void *coarse(size_t size)
{
	return svmdev_alloc(native.context, 0, size, 0);
}

static void *zeros(size_t size)
{
	void *memory = coarse(size);

	svmdev_fill(native.context, memory, "", 1, size, NULL);
	return memory;
}

static cl_int add(void *data, size_t count)
{
	return native_run(&native, "add", ITEMS(count), ARGS(POINTER(data)));
}

/* Each step comes from the host or from the device. */
static void follow_a_model(struct __test_metadata *_metadata, size_t count)
{
	uint32_t *data = zeros(4 * count), *model = calloc(count, 4), *copy = malloc(4 * count);
	struct svmdev_context *context = native.context;
	uint32_t pattern[32];

	srand48(7);
	ASSERT_EQ(0, svmdev_map(context, data, 4 * count, CL_MAP_READ));
	ASSERT_EQ(0, svmdev_unmap(context, data));
	for (int step = 0; step < 60; step++) {
		size_t unit = 1 << lrand48() % 6;
		size_t size =
			(32 + lrand48() % ((count / 2 + count / 3) >> lrand48() % 3 * 6)) & -unit;
		size_t at = lrand48() % (count - size) & -unit;

		for (size_t i = 0; i < unit; i++)
			pattern[i] = mrand48();
		for (size_t i = 0; i < size; i++)
			model[at + i] = step % 4 < 2 ? model[at + i] + 1 : pattern[i % unit];
		if (step % 4 == 0) {
			ASSERT_EQ(0, add(data + at, size));
		} else if (step % 4 == 1) {
			ASSERT_EQ(0, svmdev_map(context, data + at, 4 * size, CL_MAP_WRITE));
			for (size_t i = 0; i < size; i++)
				data[at + i]++;
			ASSERT_EQ(0, svmdev_unmap(context, data + at));
		} else if (step % 4 == 2) {
			ASSERT_EQ(0, svmdev_fill(context, data + at, pattern, 4 * unit, 4 * size,
						 NULL));
		} else {
			ASSERT_EQ(0, svmdev_copy(context, data + at, model + at, 4 * size, NULL));
			ASSERT_EQ(0, svmdev_finish(context));
		}
	}
	ASSERT_EQ(0, svmdev_copy(context, copy, data, 4 * count, NULL));
	ASSERT_EQ(0, svmdev_map(context, data, 4 * count, CL_MAP_READ));
	EXPECT_EQ(0, memcmp(model, data, 4 * count));
	EXPECT_EQ(0, memcmp(model, copy, 4 * count));
	free(copy);
	free(model);
}

/* Both are more than is staged at once. The host's copy of the second is pinned. */
TEST_F(native, coarse_memory_matches_a_model)
{
	follow_a_model(_metadata, 900 << 10);
	follow_a_model(_metadata, 1100 << 10);
}

TEST_F(native, copies_of_plain_memory_keep_their_place_in_the_queue)
{
	uint32_t *first = zeros(4), *second = coarse(4), between = 7, last = 0;
	int go = 0;

	native_start(&native, "spin", ITEMS(1), ARGS(SHARED(go)), NULL);
	native_start(&native, "add", ITEMS(1), ARGS(POINTER(first)), NULL);
	EXPECT_EQ(0, svmdev_copy(native.context, &between, first, 4, NULL));
	EXPECT_EQ(0, svmdev_copy(native.context, second, &between, 4, NULL));
	native_start(&native, "add", ITEMS(1), ARGS(POINTER(second)), NULL);
	EXPECT_EQ(0, svmdev_copy(native.context, &last, second, 4, NULL));
	__atomic_store_n(&go, 1, __ATOMIC_SEQ_CST);
	EXPECT_EQ(0, svmdev_finish(native.context));
	EXPECT_EQ(2, last);
}

TEST_F(native, more_groups_than_one_grid_holds)
{
	const size_t rows = 3 * 70000 + 2;
	struct svmdev_range range = { 2, { 2, rows }, { 1, 3 } };
	uint32_t *data = zeros(8 * rows);
	size_t wrong = 0;

	ASSERT_EQ(0, native_run(&native, "add_group_ids", &range, ARGS(POINTER(data))));
	ASSERT_EQ(0, svmdev_map(native.context, data, 8 * rows, CL_MAP_READ));
	for (size_t i = 0; i < 2 * rows; i++)
		wrong += data[i] != i / 6 + (i / 6 < 70000 ? 3 : 2);
	EXPECT_EQ(0, wrong);
}

TEST_F(native, all_of_local_memory_and_no_more)
{
	size_t size = device_number(CL_DEVICE_LOCAL_MEM_SIZE);
	struct svmdev_range range = { 1, { 64 }, { 64 } };
	int out = 0;
	struct svmdev_arg args[] = { SHARED(out), { NULL, size }, VALUE(int, size / 4) };

	EXPECT_EQ(0, native_run(&native, "last_of_local", &range, args, 3));
	EXPECT_EQ(size / 4 - 1, out);
	args[1].size++;
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "local memory",
		       svmdev_launch(native.context, native_kernel(&native, "last_of_local"),
				     &range, args, 3, NULL));
}

TEST_F(native, printf_reads_only_its_strings_and_only_so_far)
{
	native_capture(&native);
	EXPECT_EQ(0, native_run(&native, "strings", ITEMS(1), NULL, 0));
	EXPECT_STREQ("ab abc x 0x10 1", native_output(&native));
}

/* A GPU's driver keeps the old pages pinned for as long as a kernel runs. */
TEST_F(native, a_range_is_registered_again_with_new_pages)
{
	uint32_t *data = NULL;

	for (int round = 0; round < 3; round++) {
		data = mmap(data, 3 * 4096, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (data ? MAP_FIXED : 0), -1, 0);
		ASSERT_EQ(0, svmdev_register(native.context, data + 1, 2 * 4096));
		EXPECT_EQ(0, add(data + 1, 2048));
		EXPECT_EQ(0, svmdev_unregister(native.context, data + 1));
		EXPECT_EQ(3, data[1] + data[1024] + data[2048]);
	}
}

TEST_F(native, pages_that_outlive_their_range_are_not_used_again)
{
	const size_t size = 8 * 4096;
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *outer = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0), *tail = outer + 4096;
	struct svmdev_context *other = svmdev_open(NULL);

	NEEDS_GPU();
	ASSERT_EQ(0, svmdev_register(native.context, outer, size));
	ASSERT_EQ(0, svmdev_register(other, outer, 4));
	ASSERT_EQ(0, svmdev_unregister(native.context, outer));
	ASSERT_EQ(tail, mmap(tail, 4096, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1, 0));
	*tail = 1;
	EXPECT_EQ(0, svmdev_copy(native.context, tail, zeros(4), 4, NULL));
	EXPECT_EQ(0, svmdev_finish(native.context));
	EXPECT_EQ(0, *tail);
	EXPECT_REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, "given back",
		       svmdev_register(native.context, tail, 4));
	ASSERT_EQ(0, svmdev_unregister(other, outer));
	ASSERT_EQ(0, svmdev_register(native.context, tail, 4));
	EXPECT_EQ(0, add(tail, 1));
	EXPECT_EQ(1, *tail);
	svmdev_release(other);
}

/* Frees and builds wait for the kernels, which wait for the host to take their output. */
TEST_F(native, memory_and_programs_come_and_go_while_kernels_print)
{
	struct svmdev_stream *stream = svmdev_create_stream(native.context, 4096, 64);
	const int items = 512, lines = 100, rounds = 3;

	native_capture(&native);
	for (int round = 0; round < rounds; round++) {
		void *memory = coarse(1 << 20);

		native_start(&native, "add", ITEMS(1), ARGS(POINTER(memory)), NULL);
		EXPECT_EQ(0, svmdev_free(native.context, memory));
		native_start(&native, "chatter", ITEMS(items),
			     ARGS(SVMDEV_ARG(stream), VALUE(int, lines)), NULL);
		svmdev_release(svmdev_build(native.context, SOURCE, OPTIONS));
	}
	EXPECT_EQ(0, svmdev_finish(native.context));
	EXPECT_EQ(rounds * items * (lines + 1), native.statements);
	svmdev_release(stream);
}

TEST_F(native, a_full_gpu_is_an_error_that_passes)
{
	size_t size = native_query(&native, SVMDEV_QUERY_MAX_ALLOC_SIZE) / 2, count = 0;
	uint32_t *blocks[5], *kept = zeros(4), sum = 0;

	NEEDS_GPU();
	while (count < ARRAY_SIZE(blocks) && (blocks[count] = coarse(size)))
		count++;
	ASSERT_LT(0, count);
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "the GPU's memory is full", coarse(size));
	EXPECT_EQ(0, add(kept, 1));
	/* Work is still queued on the block that makes room. */
	EXPECT_EQ(0, svmdev_fill(native.context, blocks[0], "", 1, size, NULL));
	EXPECT_EQ(0, svmdev_free(native.context, blocks[0]));
	EXPECT_EQ(0, add(kept, 1));
	EXPECT_NE(NULL, coarse(size));
	EXPECT_EQ(0, svmdev_copy(native.context, &sum, kept, 4, NULL));
	EXPECT_EQ(0, svmdev_finish(native.context));
	EXPECT_EQ(2, sum);
}

TEST_F(native, a_fault_says_what_is_lost)
{
	uint32_t *fine = svmdev_alloc(native.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0);
	struct svmdev_event *before, *bad, *after;

	NEEDS_GPU();
	*fine = 0;
	native_capture(&native);
	native_start(&native, "add", ITEMS(1), ARGS(POINTER(fine)), &before);
	native_start(&native, "poke", ITEMS(1), ARGS(POINTER(NULL)), &bad);
	native_start(&native, "add", ITEMS(1), ARGS(POINTER(fine)), &after);
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "kernel \"poke\" failed: an illegal memory access",
		       svmdev_wait(bad));
	EXPECT_HAS(svmdev_reason(), LOST);
	EXPECT_STREQ("last words\n", native_output(&native));
	EXPECT_EQ(0, svmdev_wait(before));
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, LOST, svmdev_wait(after));
	EXPECT_EQ(1, *fine);
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, LOST, coarse(4));
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, LOST, svmdev_build(native.context, SOURCE, OPTIONS));
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, LOST, svmdev_open(NULL));
	svmdev_release(before);
	svmdev_release(bad);
	svmdev_release(after);
}

static void time_out(struct __test_metadata *_metadata, size_t items)
{
	setenv("SVMDEV_TIMEOUT_MS", "300", 1);
	NEEDS_GPU();
	native_open(&native, SOURCE, OPTIONS);
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "SVMDEV_TIMEOUT_MS, 300 ms",
		       native_run(&native, "spin", ITEMS(items), ARGS(POINTER(zeros(4)))));
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, LOST, add(NULL, 1));
	native_close(&native);
}

TEST(a_time_out_loses_the_gpu)
{
	time_out(_metadata, 1);
}

TEST(also_when_the_kernel_fills_it)
{
	time_out(_metadata, 1 << 24);
}

TEST_F(native, a_forked_child_is_told_why_it_has_no_gpu)
{
	int status;

	NEEDS_GPU();
	if (!fork())
		_exit(svmdev_open(NULL) || !strstr(svmdev_reason(), "before fork()"));
	wait(&status);
	EXPECT_EQ(0, status);
	EXPECT_EQ(0, add(zeros(4), 1));
}

static bool has_nvidia_driver(void)
{
	return strstr(text_of_file("/proc/self/maps"), "libcuda.so");
}

TEST(another_device_starts_without_the_gpu)
{
	cl_platform_id platforms[8];
	cl_uint count;

	if (!machine_has_gpu())
		SKIP(return, "there is no NVIDIA GPU");
	unsetenv("SVMDEV_DEVICE");
	setenv("OCL_ICD_VENDORS", "libsvmdev.so.1", 1);
	ASSERT_EQ(0, clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, &count));
	EXPECT_LE(2, count);
	svmdev_release(svmdev_open("host"));
	EXPECT_FALSE(has_nvidia_driver());
	svmdev_release(svmdev_open("cuda"));
	EXPECT_TRUE(has_nvidia_driver());
}

/* The guest is ours to change, and has accel. Nothing looks past the node until cuda is wanted. */
TEST(all_three_keep_their_order_though_the_gpu_cannot_start)
{
	const char *const names[] = { "svmdev accel", "svmdev cuda", "svmdev host" };
	cl_platform_id platforms[ARRAY_SIZE(names)];
	cl_device_id device;
	cl_bool available;
	char name[32];

	if (!getenv("SVMDEV_VM_KERNEL"))
		SKIP(return, "only a guest can be given a pretended GPU");
	unsetenv("SVMDEV_DEVICE");
	setenv("OCL_ICD_VENDORS", "libsvmdev.so.1", 1);
	close(creat("/dev/nvidiactl", 0600));
	EXPECT_EQ(0, clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, NULL));
	ASSERT_EQ(0, unlink("/dev/nvidiactl"));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		opencl_must(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, 32, name, NULL));
		EXPECT_STREQ(names[i], name);
	}
	opencl_must(clGetDeviceIDs(platforms[1], CL_DEVICE_TYPE_GPU, 1, &device, NULL));
	opencl_must(clGetDeviceInfo(device, CL_DEVICE_AVAILABLE, 4, &available, NULL));
	EXPECT_FALSE(available);
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, "NVIDIA's driver", svmdev_open("cuda"));
}

TEST_HARNESS_MAIN
