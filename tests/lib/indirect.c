// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Virtual functions and function pointers. */
#define OPTIONS "-cl-std=CLC++2021 -Werror"

#include "support/native-fixture.h"

#define BAD_CALL "host-only, unbound, or in no set that it declares"

static long room[8];
static int out[64];

static cl_int run(const char *name, size_t items)
{
	struct svmdev_range range = { .global = { items }, .local = { items > 32 ? 32 : items } };

	return native_run(&native, name, &range, ARGS(SHARED(room), SHARED(out)));
}

static cl_int construct(void)
{
	return native_run(&native, "construct", ITEMS(1), ARGS(SHARED(room)));
}

static cl_int apply(const void *function)
{
	return native_run(&native, "apply", ITEMS(1), ARGS(POINTER(function), SHARED(out)));
}

static int twice(int n)
{
	return 2 * n;
}

static int thrice(int n)
{
	return 3 * n;
}

TEST_F(native, a_later_kernel_calls_what_an_earlier_one_built)
{
	ASSERT_EQ(0, construct());
	ASSERT_EQ(0, run("count", 64));
	for (int i = 0; i < 64; i++)
		EXPECT_EQ(i % 2 ? 10 + i : 40, out[i]);
	ASSERT_EQ(0, run("second_base", 1));
	EXPECT_EQ(2 * 1004, out[0]);
	ASSERT_EQ(0, run("swap", 64));
	EXPECT_EQ(0, out[6]);
	EXPECT_EQ(7, out[32 + 6]);
}

TEST_F(native, so_does_another_program)
{
	struct svmdev_program *first = native.program;

	ASSERT_EQ(0, construct());
	native.program = svmdev_build(native.context, SOURCE, OPTIONS " -cl-opt-disable");
	ASSERT_EQ(0, run("count", 2));
	EXPECT_EQ(40, out[0]);
	EXPECT_EQ(11, out[1]);
	svmdev_release(first);
}

TEST_F(native, a_kernel_reaches_only_its_sets)
{
	ASSERT_EQ(0, construct());
	EXPECT_GT(0, run("host_only", 64));
	EXPECT_HAS(svmdev_reason(), BAD_CALL);
	EXPECT_GT(0, run("outside_its_sets", 1));
	EXPECT_EQ(0, out[0]);
	ASSERT_EQ(0, run("both_sets", 1));
	EXPECT_EQ(-8, out[0]);
}

TEST_F(native, a_host_function_once_it_is_bound)
{
	EXPECT_GT(0, apply(twice));
	EXPECT_HAS(svmdev_reason(), BAD_CALL);
	ASSERT_EQ(0, svmdev_bind(native.context, native.program, "twice", twice));
	ASSERT_EQ(0, apply(twice));
	EXPECT_EQ(42, out[0]);
	EXPECT_GT(0, apply(thrice));
	EXPECT_GT(0, apply(NULL));
	EXPECT_REFUSED(CL_INVALID_VALUE, "not made \"thrice\" bindable",
		       svmdev_bind(native.context, native.program, "thrice", thrice));
}

/* The object is laid out as a C++ compiler would, with two words before its vtable's slots. */
TEST_F(native, a_host_object_once_its_class_is_bound)
{
	static const void *const vtable[] = { NULL, NULL, twice, thrice, abs, atoi };

	native_share(&native, vtable, sizeof(vtable));
	native_share(&native, room, sizeof(room));
	room[0] = (long)&vtable[2];
	room[1] = 6;
	EXPECT_GT(0, run("count", 1));
	ASSERT_EQ(0, svmdev_bind(native.context, native.program, "animal", room));
	ASSERT_EQ(0, run("both_sets", 1));
	EXPECT_EQ(-12, out[0]);
	EXPECT_GT(0, run("host_only", 1));
	EXPECT_EQ((long)&vtable[2], room[0]);
}

TEST_HARNESS_MAIN
