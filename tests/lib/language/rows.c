// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The compiler shapes its code for the groups that a kernel seems to be written for. The results
 * must be the same in groups of any other size.
 */
#include "support/language.h"
#include "support/opencl-fixture.h"

#define CL3 "-cl-std=CL3.0"

#define IDS "int x = get_local_id(0), y = get_local_id(1), w = get_local_size(0);\n"

/* Their rows fill vectors or not, and come in fours or not. The last groups are smaller. */
static const struct language_range ranges[] = {
	{ { 32, 16 }, { 16, 8 } },
	{ { 37, 22 }, { 16, 8 }, { 5, 3 } },
	{ { 32, 12 }, { 16, 6 } },
	{ { 64, 8 }, { 32, 4 } },
	{ { 20, 16, 4 }, { 8, 4, 2 } },
	{ { 8, 16, 2 }, { 4, 16, 1 } },
	{ { 3, 32 }, { 1, 16 } },
	{ { 42, 4 }, { 21, 4 } },
	{ { 64 }, { 32 } },
};

/* Returns 0, or 100 times the number of a range in which a check failed, plus its line. */
static int check_in_all_ranges(struct opencl *cl, const char *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		int line = language_check(cl, source, CL3, &ranges[i]);

		if (line)
			return 100 * (i + 1) + line;
	}
	return 0;
}

TEST_F(opencl, rows_that_share_a_loop_keep_their_own_values)
{
	static const char source[] =
		"KERNEL {\n" IDS "  int l = get_local_linear_id(), n = data[0] + 5, sum = 0;\n"
		"  shared[l] = l;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  for (int i = 0; i < n; i++) sum += shared[x] * i + shared[l - x] + y;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  CHECK(sum == 10 * x + 5 * (l - x + y));\n"
		"}";

	EXPECT_EQ(0, check_in_all_ranges(&cl, source));
}

/* The loop in ADD runs once. Without one, the code would be too short for rows to run together. */
TEST_F(opencl, a_guard_may_fail_in_some_rows_of_a_group)
{
	static const char source[] =
		"#define ADD(n) for (int i = 18; i < width; i++) shared[l] = shared[l] * (i - 17) + n\n"
		"KERNEL {\n" IDS "  int l = get_local_linear_id(), gx = ID(0), gy = ID(1);\n"
		"  int width = data[0] + 19, height = data[1] + 6;\n"
		"  shared[l] = 0;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  if ((gx < width) & (gy < height)) ADD(1 + y);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  if (!((gx + gy >= width) | (gy < 1))) ADD(100);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  if (gx + gy < width) ADD(1000);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  CHECK(shared[l] == (gx < 19 && gy < 6) * (1 + y) + (gx + gy < 19) * (gy ? 1100 : 1000));\n"
		"}";

	EXPECT_EQ(0, check_in_all_ranges(&cl, source));
}

TEST_F(opencl, groups_may_be_wider_than_the_indices_suggest)
{
	static const char source[] =
		"KERNEL {\n" IDS "  int sum = 0;\n"
		"  for (int i = x; i < data[0] + 40; i += 4) sum += data[y * 4 + x] + 1;\n"
		"  CHECK(sum == (43 - x) / 4);\n"
		"}";

	EXPECT_EQ(0, check_in_all_ranges(&cl, source));
}

/* The kernel reads its ids only in dimension 0, as CHECK would read them all. */
TEST_F(opencl, work_items_run_in_dimensions_that_the_kernel_ignores)
{
	static const char source[] =
		"kernel void k(global int *data, local int *shared, global int *failed) {\n"
		"  int x = get_local_id(0), rows = get_local_size(1) * get_local_size(2);\n"
		"  atomic_xchg(&shared[x], 0);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  atomic_inc(&shared[x]);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  failed[atomic_inc(data)] = shared[x] != rows;\n"
		"}";

	EXPECT_EQ(0, check_in_all_ranges(&cl, source));
}

TEST_F(opencl, sub_groups_are_runs_of_linear_ids_in_rows_of_any_length)
{
	static const char source[] =
		"KERNEL {\n" IDS
		"  int l = get_local_linear_id(), first = l - get_sub_group_local_id();\n"
		"  int count = get_sub_group_size(), xs = 0, ys = 0, inside = 0;\n"
		"  for (int i = first; i < first + count; i++) {\n"
		"    xs += i % w;\n"
		"    ys += i / w % get_local_size(1);\n"
		"    inside += ID(0) - x + i % w < 19;\n"
		"  }\n"
		"  CHECK(sub_group_reduce_add(x) == xs && sub_group_reduce_add(y) == ys);\n"
		"  shared[l] = inside;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  if ((int)ID(0) < data[0] + 19) shared[l] -= sub_group_non_uniform_reduce_add(1);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  CHECK(shared[l] == (ID(0) < 19 ? 0 : inside));\n"
		"}";

	EXPECT_EQ(0, check_in_all_ranges(&cl, source));
}

TEST_F(opencl, functions_of_groups_and_of_sub_groups_follow_each_other)
{
	static const char source[] =
		"KERNEL {\n"
		"  int l = get_local_linear_id(), n = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
		"  long ones = SUB_GROUP_SUM;\n"
		"  int before = work_group_scan_exclusive_add(1), sum = work_group_reduce_add(l);\n"
		"  long last = work_group_reduce_max(l * ones);\n"
		"  CHECK(before == l && sum == n * (n - 1) / 2 && last == n - 1);\n"
		"}";
	static const char *const options[] = {
		CL3 " -DSUB_GROUP_SUM=1",
		CL3 " -DSUB_GROUP_SUM=sub_group_reduce_add(1L)/get_sub_group_size()",
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		EXPECT_EQ(0, language_check(&cl, source, options[i], &ranges[1]));
}

TEST_F(opencl, the_extremes_of_a_sub_group_ignore_nans)
{
	static const char source[] =
		"KERNEL {\n"
		"  uint lane = get_sub_group_local_id(), kept = get_group_id(0) % get_sub_group_size();\n"
		"  float x = lane == kept ? data[0] + 5 : NAN;\n"
		"  CHECK(sub_group_reduce_min(x) == 5 && sub_group_reduce_max((double)x) == 5);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &(struct language_range){ { 800 }, { 40 } }));
}

/* The vectors of the first work-items start before local memory, with some or no lanes active. */
TEST_F(opencl, neighbours_at_the_start_of_local_memory)
{
	static const char source[] = "KERNEL {\n"
				     "  int x = get_local_id(0), sum = 0, expected = 0;\n"
				     "  local long *longs = (local long *)shared;\n"
				     "  shared[x] = x + 1;\n"
				     "  for (int d = data[0]; d < 40; d++) {\n"
				     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
				     "    if ((x >= d) & (x % 3 != 1)) sum += shared[x - d];\n"
				     "    expected += (x >= d && x % 3 != 1) * (x - d + 1) * 3;\n"
				     "  }\n"
				     "  barrier(CLK_LOCAL_MEM_FENCE);\n"
				     "  longs[x] = 2 * x + 2;\n"
				     "  for (int d = data[0]; d < 40; d++) {\n"
				     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
				     "    if ((x >= d) & (x % 3 != 1)) sum += longs[x - d];\n"
				     "  }\n"
				     "  CHECK(sum == expected);\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 100 }, { 50 } }));
}

TEST_HARNESS_MAIN
