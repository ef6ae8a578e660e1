// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What SVMDEV_CHECK=all finds within one launch, from source and from SPIR-V. */
#include "support/mistakes.h"

/* As the header of a SPIR-V module names it. */
#define KHRONOS_TRANSLATOR 6

#define RACE "[data-race]"

TEST(races_that_a_barrier_ends)
{
	static const struct mistake mistakes[] = {
		{ "reverse",
		  { RACE ": kernel \"reverse\" writes local memory that another",
		    "| tile[LID] = GID;", "| p[GID] = tile[31 - LID];",
		    "global id 16 of 128, local id 16 in group 0" } },
		{ "wrong_flag", { RACE, "barrier(CLK_GLOBAL_MEM_FENCE)", "from argument 0" } },
		{ "read_then_write", { RACE, "global id 31 of" } },
		{ "across_groups", { RACE, "in group 0", "in group 1", "two launches" } },
		{ "bytes", { RACE, "a write of 1 byte\n", "at offset 5\n", "allocated: launch" } },
		{ "packed_bytes",
		  { RACE, "global id 39 of", "global id 38 of", "at offset 38\n" } },
		{ "packed_shorts", { RACE, "global id 2 of", "global id 0 of", "at offset 0\n" } },
		{ "structures", { RACE, "at offset 0\n" } },
		{ "older_atomics", { RACE, "an atomic write", "make both accesses atomic" }, true },
	};

	try_all(_metadata, "all", mistakes, ARRAY_SIZE(mistakes));
}

TEST(races_within_and_between_sub_groups)
{
	static const struct mistake mistakes[] = {
		{ "lock_step", { RACE, "local id 0 ", "local id 1 " } },
		{ "beyond_sub_group", { RACE, "local id 0 ", "local id 16 " } },
	};

	try_all(_metadata, "all", mistakes, ARRAY_SIZE(mistakes));
}

TEST(races_of_atomics)
{
	static const struct mistake mistakes[] = {
		{ "atomic_and_plain",
		  { RACE, "a read of 4", "an atomic write of 4 bytes, for the device" } },
		{ "narrow_scope",
		  { RACE, "for its work-group", "a scope that includes both" },
		  true },
		{ "look_back",
		  { RACE, "| sum = p[512 + GROUP - 1];", "| p[512 + GROUP] = sum + 1;" },
		  true },
		{ "write_after_release", { RACE, "global id 100 of", "global id 0 of" } },
		{ "two_locks", { RACE, "| p[8] += 1;", "at offset 32\n" }, true },
		{ "lock_free_queue", { RACE, "in group 2", "in group 1" }, true },
		{ "relay", { RACE, "global id 70 of", "global id 3 of" } },
		{ "fence_scope", { RACE, "in group 3", "in group 0" }, true },
		{ "fence_flags", { RACE, "in group 3", "in group 0" }, true },
	};

	try_all(_metadata, "all", mistakes, ARRAY_SIZE(mistakes));
}

TEST(writes_of_the_same_value)
{
	static const struct mistake mistakes[] = {
		{ "same_value", { "[same-value-race]", "writes the same value to global memory" } },
		{ "same_value_in_lanes", { "[same-value-race]", "global id 1 of" } },
	};

	try_all(_metadata, "same-value-race", mistakes, ARRAY_SIZE(mistakes));
}

TEST(divergence)
{
	static const struct mistake mistakes[] = {
		{ "early_return",
		  { "[divergence]", "barrier() in only 20 of a group's 32 work-items",
		    "| barrier(CLK_GLOBAL_MEM_FENCE); /", "global id 20 of" } },
		{ "two_barriers",
		  { "[divergence]", "while others of the group are at another call" } },
		{ "uneven_loop", { "[divergence]", "work_group_reduce_add() in only 6 of" } },
		{ "uneven_sub_group", { "[divergence]", "in only 1 of a sub-group's" } },
		{ "broadcast", { "[divergence]", "with arguments that differ", "global id 8 of" } },
		{ "differing_flags", { "[divergence]", "with arguments that differ" }, true },
	};

	try_all(_metadata, "all", mistakes, ARRAY_SIZE(mistakes));
}

TEST(asynchronous_copies)
{
	static const struct mistake mistakes[] = {
		{ "copy_unwaited", { "[unwaited-copy]", "| event_t copied = async" } },
		{ "copy_used_early", { RACE, "an asynchronous copy of group 0" } },
		{ "copy_without_barrier", { RACE, "put a barrier before the copy" } },
		{ "copy_by_one", { "[divergence]", "copy() in only 1 of" } },
		{ "copy_arguments", { "[divergence]", "copy() with arguments that differ" } },
	};

	try_all(_metadata, "all", mistakes, ARRAY_SIZE(mistakes));
}

TEST(undefined_operations)
{
	static const struct mistake mistakes[] = {
		{ "misaligned",
		  { "[misaligned]", "reads at an address that is not a multiple of 16" } },
#ifdef __x86_64__ /* On arm64 the access then faults. */
		{ "misaligned_atomic", { "[misaligned]", "multiple of 4", "at offset 2\n" } },
#endif
		{ "member", { "[array-index]", "element 5 of an array of 5", "global id 127 of" } },
		{ "divide", { "[division-by-zero]", "global id 9 of" } },
		{ "accumulate",
		  { "[write-only]", "at offset 2048\n" },
		  .flags = CL_MEM_WRITE_ONLY },
	};

	try_all(_metadata, "all", mistakes, ARRAY_SIZE(mistakes));
}

/* Runs a kernel that reads the pixel at @x of 8 with a sampler of @mode, and counts the reports. */
static unsigned int reports_of_pixel(int x, const char *mode)
{
	static const char source[] = "kernel void k(image1d_t row, global float4 *out, int x)\n"
				     "{ *out = read_imagef(row, MODE, x); }";
	cl_kernel kernel = own(opencl_kernel(&cl, source, mode, "k"));
	cl_mem row = own(create(clCreateImage, cl.context, CL_MEM_COPY_HOST_PTR,
				&(cl_image_format){ CL_R, CL_FLOAT },
				&(cl_image_desc){ CL_MEM_OBJECT_IMAGE1D, 8 }, (float[8]){}));

	opencl_must(clSetKernelArg(kernel, 0, sizeof(cl_mem), &row));
	opencl_must(clSetKernelArgSVMPointer(kernel, 1, svm(FINE, sizeof(cl_float4))));
	opencl_must(clSetKernelArg(kernel, 2, sizeof(x), &x));
	reports.count = 0;
	opencl_must(opencl_run(&cl, kernel, 1, 1));
	return reports.count;
}

TEST(a_coordinate_outside_an_image)
{
	check_words = "all";
	begin_program();
	EXPECT_EQ(0, reports_of_pixel(7, "-DMODE=CLK_ADDRESS_NONE|CLK_FILTER_NEAREST"));
	EXPECT_EQ(0, reports_of_pixel(8, "-DMODE=CLK_ADDRESS_CLAMP|CLK_FILTER_NEAREST"));
	EXPECT_EQ(1, reports_of_pixel(8, "-DMODE=CLK_ADDRESS_NONE|CLK_FILTER_NEAREST"));
	EXPECT_TEXT(reports.last, "[image-coordinate]");
	EXPECT_TEXT(reports.last, "coordinate 8 where an image has a size of 8");
	end_program();
}

TEST(groups_that_wait_for_each_other_take_turns)
{
	static const struct mistake mistake = { "rendezvous", { RACE }, .groups = 2 };
	cl_uint units;

	check_words = "all";
	begin_program();
	opencl_must(clGetDeviceInfo(cl.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(units), &units,
				    NULL));
	if (units < 2)
		SKIP(return, "two groups cannot run at once on one core");
	try_mistake(_metadata, build(false, OPTIONS), &mistake, false);
	end_program();
}

/* Whichever group has the turn when it is stopped must give it up. */
TEST(a_launch_that_takes_turns_can_be_stopped)
{
	static const struct mistake waits = { "wait_for_ever", .groups = 2 };
	cl_program program;

	setenv("SVMDEV_TIMEOUT_MS", "300", 1);
	check_words = "all";
	begin_program();
	program = build(false, OPTIONS);
	for (int run = 0; run < 2; run++)
		EXPECT_GT(CL_COMPLETE, launch(program, &waits, 0));
	end_program();
}

TEST(code_that_is_not_optimized_is_followed_too)
{
	static const struct mistake mistakes[] = {
		{ "reverse", { RACE, "a local variable named \"tile\"" } },
		{ "two_locks", { RACE } },
		{ "early_return", { "[divergence]" } },
	};
	cl_program program;

	check_words = "all";
	begin_program();
	program = build(false, OPTIONS " -cl-opt-disable");
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		try_mistake(_metadata, program, &mistakes[i], false);
	end_program();
}

static unsigned int reports_of(cl_program program, const char *kernel)
{
	opencl_must(launch(program, &(struct mistake){ kernel }, true));
	return reports.count;
}

TEST(all_leaves_out_writes_of_the_same_value_and_what_it_is_told_to)
{
	cl_program program;

	check_words = "-division-by-zero,all,-leak";
	begin_program();
	program = build(false, OPTIONS);
	EXPECT_EQ(0, reports_of(program, "same_value"));
	EXPECT_EQ(0, reports_of(program, "same_value_in_lanes"));
	EXPECT_EQ(1, reports_of(program, "member"));
	EXPECT_EQ(0, reports_of(program, "divide"));
	clSVMAlloc(cl.context, FINE, 1, 0);
	end_program();
	EXPECT_EQ(0, reports.count);
}

/* A relaxed one may be an atomic of OpenCL 1.2, which works between groups. */
TEST(in_modules_of_other_tools_only_an_atomic_with_an_order_is_narrow)
{
	static const struct mistake mistake = { "narrow_release", { RACE, "for its work-group" } };
	cl_program program;

	check_words = "all";
	begin_program();
	module.words[2] = KHRONOS_TRANSLATOR << 16;
	program = build(true, OPTIONS);
	EXPECT_EQ(0, reports_of(program, "narrow_scope"));
	try_mistake(_metadata, program, &mistake, true);
	end_program();
}

TEST(a_kind_by_itself_adds_no_other)
{
	cl_program program;

	check_words = "1,division-by-zero";
	begin_program();
	program = build(false, OPTIONS);
	EXPECT_EQ(1, reports_of(program, "divide"));
	EXPECT_EQ(0, reports_of(program, "reverse"));
	EXPECT_EQ(0, reports_of(program, "early_return"));
	end_program();
}

TEST(an_unknown_word_is_an_error)
{
	setenv("SVMDEV_CHECK", "all,data-races", 1);
	EXPECT_EQ(NULL, svmdev_open(NULL));
	EXPECT_TEXT(svmdev_reason(), "SVMDEV_CHECK has \"data-races\", not 1, fatal, all, a kind");
}

/* Each access is put to AddressSanitizer alone, so the monitor sees no runs of bytes or shorts. */
#ifdef __SANITIZE_ADDRESS__
#define SMALLEST_PACKED 4
#else
#define SMALLEST_PACKED 1
#endif

/* The limit is three times the 1 MiB that the first launches write, in words, shorts and bytes. */
TEST(a_launch_stops_at_the_limit_of_shadow_memory)
{
	struct mistake touch_all = { "touch_all", .groups = (1 << 20) / sizeof(int) / GROUP_SIZE };
	cl_program program;

	check_words = "all,shadow=3";
	begin_program();
	program = build(false, OPTIONS);
	for (int size = SMALLEST_PACKED; size <= 4; size *= 2) {
		EXPECT_EQ(CL_COMPLETE, launch(program, &touch_all, size));
		EXPECT_EQ(0, reports.count);
	}
	touch_all.groups *= 2;
	EXPECT_EQ(CL_OUT_OF_RESOURCES, launch(program, &touch_all, 4));
	EXPECT_TEXT(reports.last, "[shadow-limit]");
	EXPECT_TEXT(reports.last, "more than 3 MiB of shadow memory");
	EXPECT_EQ(1, reports_of(program, "reverse"));
	end_program();
}

TEST_HARNESS_MAIN
