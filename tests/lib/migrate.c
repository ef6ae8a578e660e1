// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Device memory, through both APIs. Where a device has none, each call is a hint and no more. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "support/opencl.h"

#include <CL/cl_ext.h>

#define OPTIONS "-cl-std=CL3.0"

#include "support/native-fixture.h"

#define PAGE  4096UL
#define PAGES 64
#define SIZE  (PAGES * PAGE)
#define COUNT (SIZE / sizeof(int))

#define USM(name)                                                                  \
	((cl##name##INTEL_fn)clGetExtensionFunctionAddressForPlatform(cl.platform, \
								      "cl" #name "INTEL"))

/* What to expect of an amount that migrates if it can. */
static size_t if_vram(size_t amount)
{
	return native_query(&native, SVMDEV_QUERY_VRAM_SIZE) ? amount : 0;
}

/* Any context of a process sees where its pages are. */
static size_t in_vram(const void *memory, size_t size)
{
	size_t pages;

	opencl_must(svmdev_locate(native.context, memory, size, &pages));
	return pages;
}

static int *number(int *data, size_t count)
{
	for (size_t i = 0; i < count; i++)
		data[i] = i;
	return data;
}

static int *map_numbers(size_t size, int sharing)
{
	return number(mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0),
		      size / sizeof(int));
}

static bool have_grown_by(const int *data, size_t count, int amount)
{
	for (size_t i = 0; i < count; i++) {
		if (data[i] != i + amount)
			return false;
	}
	return true;
}

static void migrate(const void *memory, size_t size, cl_mem_migration_flags flags)
{
	opencl_must(svmdev_migrate(native.context, memory, size, flags, NULL));
	opencl_must(svmdev_finish(native.context));
}

static void add(int *data, size_t count)
{
	opencl_must(native_run(&native, "add", ITEMS(count), ARGS(POINTER(data))));
}

TEST_F(native, a_kernel_runs_on_migrated_pages)
{
	const size_t size = 16 << 20, count = size / sizeof(int);
	int *data = map_numbers(size, MAP_PRIVATE);

	NEEDS(SYSTEM_SVM);
	EXPECT_EQ(0, svmdev_migrate(native.context, data, size, 0, NULL));
	add(data, count);
	EXPECT_EQ(if_vram(size / PAGE), in_vram(data, size));
	EXPECT_EQ(if_vram(size), native_query(&native, SVMDEV_QUERY_BYTES_TO_VRAM));
	EXPECT_TRUE(have_grown_by(data, count, 1));
	EXPECT_EQ(0, in_vram(data, size));
	EXPECT_EQ(if_vram(size), native_query(&native, SVMDEV_QUERY_BYTES_TO_RAM));
}

TEST_F(native, malloc_moves_both_ways)
{
	char *block = malloc(SIZE + 2 * PAGE);
	/* These pages hold nothing else that the CPU might touch. */
	int *data = number((int *)(block + PAGE - (uintptr_t)block % PAGE), COUNT);

	NEEDS(SYSTEM_SVM);
	migrate(data + 1, SIZE - 8, 0);
	add(data, COUNT);
	EXPECT_EQ(if_vram(PAGES), in_vram(data, SIZE));
	migrate(data, SIZE / 2, CL_MIGRATE_MEM_OBJECT_HOST);
	EXPECT_EQ(if_vram(PAGES / 2), in_vram(data, SIZE));
	EXPECT_TRUE(have_grown_by(data, COUNT, 1));
	free(block);
}

TEST_F(native, each_advice)
{
	static const struct {
		enum svmdev_advice advice;
		bool at_once, after_a_kernel, after_a_request;
	} cases[] = {
		{ SVMDEV_ADVICE_NONE, false, false, true },
		{ SVMDEV_ADVICE_STAY_IN_RAM, false, false, false },
		{ SVMDEV_ADVICE_PREFER_DEVICE, true, true, true },
		{ SVMDEV_ADVICE_MIGRATE_ON_FAULT, false, true, true },
	};

	NEEDS(SYSTEM_SVM);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int *data = map_numbers(SIZE, MAP_PRIVATE);

		EXPECT_EQ(0, svmdev_advise(native.context, data, SIZE, cases[i].advice));
		EXPECT_EQ(if_vram(cases[i].at_once * PAGES), in_vram(data, SIZE));
		add(data, COUNT);
		EXPECT_EQ(if_vram(cases[i].after_a_kernel * PAGES), in_vram(data, SIZE));
		migrate(data, SIZE, 0);
		EXPECT_EQ(if_vram(cases[i].after_a_request * PAGES), in_vram(data, SIZE));
		EXPECT_TRUE(have_grown_by(data, COUNT, 1));
		munmap(data, SIZE);
	}
}

TEST_F(native, advice_ends_with_its_allocation)
{
	char *data;

	if (!if_vram(1))
		SKIP(return, "a device with no memory of its own keeps no advice");
	data = svmdev_alloc(native.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8 * PAGE, PAGE);
	EXPECT_EQ(0, svmdev_advise(native.context, data, 8 * PAGE, SVMDEV_ADVICE_STAY_IN_RAM));
	EXPECT_EQ(0, svmdev_free(native.context, data));
	/* The heap keeps so small a block mapped, and has no use for its middle yet. */
	migrate(data + 4 * PAGE, PAGE, 0);
	EXPECT_EQ(1, in_vram(data + 4 * PAGE, PAGE));
}

TEST_F(native, shared_and_atomic_memory_stays)
{
	cl_bitfield flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
	int *kinds[2] = { map_numbers(SIZE, MAP_SHARED) };

	NEEDS(SYSTEM_SVM | SVM_ATOMICS);
	kinds[1] = number(svmdev_alloc(native.context, flags, SIZE, PAGE), COUNT);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		migrate(kinds[i], SIZE, 0);
		EXPECT_EQ(0, svmdev_advise(native.context, kinds[i], SIZE,
					   SVMDEV_ADVICE_PREFER_DEVICE));
		add(kinds[i], COUNT);
		EXPECT_EQ(0, in_vram(kinds[i], SIZE));
		EXPECT_TRUE(have_grown_by(kinds[i], COUNT, 1));
	}
}

TEST_F(native, atomics_lose_no_count)
{
	atomic_int *word = (atomic_int *)map_numbers(PAGE, MAP_PRIVATE);

	NEEDS(SYSTEM_SVM | SVM_ATOMICS);
	native_start(&native, "count", ITEMS(2), ARGS(POINTER(word), VALUE(int, 500000)), NULL);
	for (int round = 0; round < 100; round++) {
		opencl_must(svmdev_advise(native.context, word, 4, SVMDEV_ADVICE_PREFER_DEVICE));
		for (int i = 0; i < 1000; i++)
			atomic_fetch_add(word, 1);
	}
	EXPECT_EQ(0, svmdev_finish(native.context));
	EXPECT_EQ(1100000, *word);
	EXPECT_LE(if_vram(50 * PAGE), native_query(&native, SVMDEV_QUERY_BYTES_TO_RAM));
}

TEST_F(native, a_forked_child_reads_them)
{
	int *data = map_numbers(SIZE, MAP_PRIVATE), status;
	pid_t child;

	NEEDS(SYSTEM_SVM);
	migrate(data, SIZE, 0);
	add(data, COUNT);
	child = fork();
	if (!child)
		_exit(!have_grown_by(data, COUNT, 1));
	add(data, COUNT);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	EXPECT_TRUE(have_grown_by(data, COUNT, 2));
}

TEST_F(native, a_hole_is_named)
{
	int *data = map_numbers(SIZE, MAP_PRIVATE);
	size_t pages;

	if (!if_vram(1))
		SKIP(return, "a device with no memory of its own does not look at the range");
	munmap((char *)data + PAGE, PAGE);
	EXPECT_REFUSED(CL_INVALID_VALUE, "not all of them are mapped",
		       svmdev_locate(native.context, data, SIZE, &pages));
	EXPECT_REFUSED(CL_INVALID_VALUE, "not all of them are mapped",
		       svmdev_advise(native.context, data, SIZE, SVMDEV_ADVICE_PREFER_DEVICE));
	EXPECT_EQ(0, svmdev_migrate(native.context, data, SIZE, 0, NULL));
	EXPECT_NE(0, svmdev_finish(native.context));
	EXPECT_HAS(svmdev_reason(), "not all of them are mapped");
	EXPECT_EQ(0, in_vram(data, PAGE));
}

TEST_F(native, opencl_and_usm_move_and_advise)
{
	const void *whole;
	struct opencl cl;
	cl_kernel kernel;
	int *data;

	opencl_open(&cl);
	kernel = opencl_kernel(&cl, SOURCE, OPTIONS, "add");
	data = number(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SIZE, PAGE), COUNT);
	whole = data;
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, data));
	opencl_must(clEnqueueSVMMigrateMem(cl.queue, 1, &whole, NULL, 0, 0, NULL, NULL));
	EXPECT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, COUNT, 0));
	EXPECT_EQ(if_vram(PAGES), in_vram(data, SIZE));

	opencl_must(USM(EnqueueMigrateMem)(cl.queue, data, SIZE, CL_MIGRATE_MEM_OBJECT_HOST, 0,
					   NULL, NULL));
	opencl_must(USM(EnqueueMemAdvise)(cl.queue, data, SIZE / 2, SVMDEV_ADVICE_MIGRATE_ON_FAULT,
					  0, NULL, NULL));
	opencl_must(clFinish(cl.queue));
	EXPECT_EQ(0, in_vram(data, SIZE));
	EXPECT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, COUNT, 0));
	EXPECT_EQ(if_vram(PAGES / 2), in_vram(data, SIZE));
	EXPECT_TRUE(have_grown_by(data, COUNT, 2));
	clReleaseKernel(kernel);
	clSVMFree(cl.context, data);
	opencl_close(&cl);
}

TEST_F(native, pages_survive_their_context)
{
	struct svmdev_context *other = svmdev_open(NULL);
	int *data = map_numbers(SIZE, MAP_PRIVATE);

	NEEDS(SYSTEM_SVM);
	EXPECT_EQ(0, svmdev_advise(other, data, SIZE, SVMDEV_ADVICE_PREFER_DEVICE));
	add(data, COUNT);
	EXPECT_EQ(if_vram(PAGES), in_vram(data, SIZE));
	svmdev_release(other);
	EXPECT_TRUE(eventually(!in_vram(data, SIZE)));
	EXPECT_TRUE(have_grown_by(data, COUNT, 1));
}

TEST_HARNESS_MAIN
