// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Work-items, barriers and local memory. */
#include "support/language.h"
#include "support/opencl-fixture.h"

#define CL3 "-cl-std=CL3.0"

/* Its last groups are smaller in every dimension, and no row fills its lanes. */
static const struct language_range ragged = { { 83, 5, 3 }, { 37, 2, 2 }, { 7, 100, 9 } };
static const struct language_range even = { .global = { 512 }, .local = { 128 } };

TEST_F(opencl, ids_in_any_dimension_and_from_any_function)
{
	static const char source[] =
		"__attribute__((noinline)) size_t far(uint d) { return get_global_id(d); }\n"
		"size_t deep(int n) { return n ? deep(n - 1) + deep(n - 1) : get_local_id(0); }\n"
		"KERNEL {\n"
		"  const size_t all[] = { 83, 5, 3, 1 }, each[] = { 37, 2, 2, 1 };\n"
		"  const size_t offset[] = { 7, 100, 9, 0 };\n"
		"  for (uint d = data[0]; d < 4; d++) {\n"
		"    size_t first = get_group_id(d) * each[d];\n"
		"    CHECK(far(d) == offset[d] + first + get_local_id(d));\n"
		"    CHECK(get_local_size(d) == min(each[d], all[d] - first));\n"
		"    CHECK(get_enqueued_local_size(d) == each[d] && get_global_size(d) == all[d]);\n"
		"    CHECK(get_num_groups(d) == (all[d] + each[d] - 1) / each[d]);\n"
		"    CHECK(get_global_offset(d) == offset[d]);\n"
		"  }\n"
		"  CHECK(get_global_linear_id() == ITEM && get_work_dim() == 3);\n"
		"  CHECK(deep(data[0] + 3) == 8 * get_local_id(0));\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &ragged));
}

TEST_F(opencl, ids_that_wrap_in_32_bits)
{
	static const char source[] =
		"KERNEL {\n"
		"  int i = get_global_id(0); uint u = get_global_id(0);\n"
		"  global char *base = (global char *)data;\n"
		"  CHECK(base + i - base == (long)(get_global_id(0) << 32) >> 32);\n"
		"  CHECK(base + u - base == (get_global_id(0) & 0xffffffff));\n"
		"}";
	struct language_range range = { .global = { 256 }, .local = { 128 } };

	for (int bit = 31; bit <= 32; bit++) {
		range.offset[0] = (1UL << bit) - 37;
		EXPECT_EQ(0, language_check(&cl, source, "", &range));
	}
}

TEST_F(opencl, barriers_in_loops_branches_and_helpers)
{
	static const char source[] =
		"int rotate_in(local int *shared, int l, int n, int value) {\n"
		"  shared[l] = value; barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  value = shared[(l + 1) % n]; barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  return value;\n"
		"}\n"
		"KERNEL {\n"
		"  int l = get_local_linear_id(), value = l, turns = 0;\n"
		"  int n = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
		"  for (int i = data[0]; i < 5; i++)\n"
		"    for (int j = 0; j <= i; j++) {\n"
		"      if ((i + j + get_group_id(0)) % 3 == 0) continue;\n"
		"      value = rotate_in(shared, l, n, value);\n"
		"      if (++turns == 7 + get_group_id(1)) goto done;\n"
		"    }\n"
		"done:\n"
		"  CHECK(turns >= 7 && value == (l + turns) % n);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &ragged));
}

TEST_F(opencl, a_long_row_of_barriers_under_conditions)
{
	static const char source[] =
		"#define STEP(i) if ((get_group_id(0) * 37 + 5) >> i & 1) { turns++; \\\n"
		"  shared[l] = v; barrier(0); v = shared[(l + 1) % 128]; barrier(0); } v += 128;\n"
		"KERNEL {\n"
		"  int l = get_local_id(0), v = l, turns = 0;\n"
		"  STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6)\n"
		"  CHECK(v == (l + turns) % 128 + 7 * 128);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, every_kind_of_value_lives_across_a_barrier)
{
	static const char source[] =
		"struct mixed { char c; double d; short s[3]; };\n"
		"KERNEL {\n"
		"  int l = get_local_linear_id() + data[ITEM], table[9];\n"
		"  bool odd = l & 1; float3 f = l; long16 wide = l; int4 less = (int4)l < 9;\n"
		"  struct mixed m = { l, l, { 1, 2, 3 } }; int *p = &table[l % 9];\n"
		"  for (int i = 0; i < 9; i++) table[i] = l * i;\n"
		"  m.s[l % 3] = l;\n"
		"  barrier(CLK_GLOBAL_MEM_FENCE);\n"
		"  l = get_local_linear_id();\n"
		"  CHECK(odd == l % 2 && f.z == l && wide.sf == l && less.w == -(l < 9));\n"
		"  CHECK(m.c == (char)l && m.d == l && m.s[l % 3] == l && *p == l * (l % 9));\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &ragged));
}

TEST_F(opencl, restrict_does_not_hide_what_others_wrote)
{
	static const char source[] =
		"int swap(local int *restrict p, int l) {\n"
		"  p[l] = 1; barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  p[l ^ 1] = l; barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  return p[l];\n"
		"}\n"
		"KERNEL { CHECK(swap(shared, get_local_id(0)) == (get_local_id(0) ^ 1)); }";

	SKIP_IF_OPTIMIZED_SPIRV("clang moves the load across the barrier");
	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, items_that_return_before_a_barrier_stay_out)
{
	static const char source[] = "KERNEL {\n"
				     "  global int *own = data + ITEM + data[4095];\n"
				     "  CHECK(1);\n"
				     "  if (get_local_id(0) % 3 == 1) return;\n"
				     "  barrier(CLK_LOCAL_MEM_FENCE);\n"
				     "  CHECK(get_local_id(0) % 3 != 1 && ++*own == 1);\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, a_tree_sum_whose_idle_half_returns_at_each_step)
{
	static const char source[] =
		"#define STEP(h) barrier(CLK_LOCAL_MEM_FENCE); \\\n"
		"  if (l >= h) { CHECK(1); return; } shared[l] += shared[l + h];\n"
		"KERNEL {\n"
		"  int l = get_local_id(0); shared[l] = 1;\n"
		"  STEP(64) STEP(32) STEP(16) STEP(8) STEP(4) STEP(2) STEP(1)\n"
		"  CHECK(shared[0] == 128);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

/* The code before the return is long enough to be run as a region of its own. */
TEST_F(opencl, items_that_return_early_share_a_long_way_out)
{
	static const char source[] =
		"#define STEP(i) if ((get_group_id(0) * 37 + 29 + t) >> i & 1) { \\\n"
		"  if (l % 16 == i + 5 * t) goto out; barrier(CLK_LOCAL_MEM_FENCE); met++; }\n"
		"KERNEL {\n"
		"  int l = get_local_id(0), met = 0, expected = 0;\n"
		"  for (int t = 0; t < 2 + data[0]; t++) { STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) }\n"
		"out:\n"
		"  for (int i = 0; i < 10 + data[0]; i++) {\n"
		"    if (!((get_group_id(0) * 37 + 29 + i / 5) >> i % 5 & 1)) continue;\n"
		"    if (l % 16 == i) break;\n"
		"    expected++;\n"
		"  }\n"
		"  CHECK(met == expected);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, local_variables_of_a_called_kernel_are_apart)
{
	static const char source[] =
		"kernel void inner(global int *out) {\n"
		"  local int own[128];\n"
		"  own[get_local_id(0)] = 7; barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  out[ITEM] = own[127] + work_group_reduce_add(1);\n"
		"}\n"
		"KERNEL {\n"
		"  local char c; local long16 wide[2]; local int own[128];\n"
		"  own[get_local_id(0)] = 1; shared[get_local_id(0)] = 2;\n"
		"  if (!get_local_id(0)) { c = 3; wide[1] = 4; }\n"
		"  inner(data);\n"
		"  CHECK(data[ITEM] == 135 && own[0] == 1 && shared[0] == 2);\n"
		"  CHECK(c == 3 && wide[1].s0 == 4 && (ulong)&wide[1] % 128 == 0);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &even));
}

TEST_F(opencl, generic_pointers_know_their_space)
{
	static const char source[] =
		"global int variable;\n"
		"__attribute__((noinline)) int space(int *p) {\n"
		"  return !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p);\n"
		"}\n"
		"KERNEL {\n"
		"  int own; local int fixed;\n"
		"  int *all[] = { data, &variable, shared + 4095, &fixed, &own };\n"
		"  WAIT;\n"
		"  CHECK(space(all[ITEM % 5]) == 1 << ITEM % 5 / 2);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3 " -DWAIT=", &even));
	EXPECT_EQ(0, language_check(&cl, source, CL3 " -DWAIT=barrier(0)", &even));
}

TEST_F(opencl, atomics_give_each_item_its_own_number)
{
	static const char source[] =
		"KERNEL {\n"
		"  int l = get_local_id(0), step = l % 3 + 1, first = 0;\n"
		"  global int *counter = data + get_group_id(0);\n"
		"  for (int i = l; i < 512; i += 128) shared[i] = 0;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  if (l % 5) first = atomic_add(counter, step);\n"
		"  for (int i = 0; l % 5 && i < step; i++) CHECK(!atomic_inc(shared + first + i));\n"
		"  atomic_max(shared + 500, l); atomic_cmpxchg(shared + 501, 0, 9);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
		"  CHECK(shared[*counter - 1] == 1 && !shared[*counter]);\n"
		"  CHECK(shared[500] == 127 && shared[501] == 9);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, items_of_one_group_share_a_lock)
{
	static const char source[] = "KERNEL {\n"
				     "  while (atomic_xchg(data, 1));\n"
				     "  int number = ((volatile global int *)data)[1]++;\n"
				     "  atomic_xchg(data, 0);\n"
				     "  CHECK(!atomic_inc(data + 2 + number));\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

/* Its loop looks like one that takes tickets, but goes on while the counter is high. */
TEST_F(opencl, items_of_one_group_share_a_lock_that_counts)
{
	static const char source[] = "KERNEL {\n"
				     "  while (atomic_inc(data) > 0);\n"
				     "  int number = ((volatile global int *)data)[1]++;\n"
				     "  atomic_xchg(data, 0);\n"
				     "  CHECK(!atomic_inc(data + 2 + number));\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, items_take_each_ticket_once)
{
	static const char source[] =
		"KERNEL {\n"
		"  for (int job; (job = atomic_inc(data)) < 3000;) CHECK(!data[1 + job]++);\n"
		"  CHECK(atomic_add(data, 0) > 3000);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_F(opencl, votes_of_sub_groups_steer_their_loops)
{
	static const char source[] =
		"KERNEL {\n"
		"  uint lane = get_sub_group_local_id(), size = get_sub_group_size(), rounds = 0;\n"
		"  while (sub_group_any(rounds < lane + get_sub_group_id())) rounds++;\n"
		"  CHECK(rounds == size - 1 + get_sub_group_id());\n"
		"  CHECK(sub_group_all(lane < size) && !sub_group_all(lane + 1 < size));\n"
		"  CHECK(sub_group_reduce_min(-(int)lane) == 1 - (int)size);\n"
		"  CHECK(sub_group_reduce_max(-1.0f - lane) == -1);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &ragged));
	EXPECT_EQ(0, language_check(&cl, source, CL3, &even));
}

TEST_F(opencl, sub_groups_span_rows_and_branch_apart)
{
	static const char source[] =
		"KERNEL {\n"
		"  uint l = get_local_linear_id(), most = get_max_sub_group_size(), sum = 0;\n"
		"  uint lane = get_sub_group_local_id(), size = get_sub_group_size();\n"
		"  CHECK(l == get_sub_group_id() * most + lane && get_global_linear_id() == ITEM);\n"
		"  CHECK(l == (get_local_id(2) * get_local_size(1) + get_local_id(1)) *\n"
		"        get_local_size(0) + get_local_id(0));\n"
		"  for (uint i = 0; i <= get_sub_group_id() % 3; i++)\n"
		"    sum += sub_group_reduce_add(lane + 1);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  CHECK(sum == (get_sub_group_id() % 3 + 1) * size * (size + 1) / 2);\n"
		"  if (get_sub_group_id() % 2) {\n"
		"    shared[l] = l; sub_group_barrier(CLK_LOCAL_MEM_FENCE);\n"
		"    CHECK(shared[l - lane + (lane + 1) % size] == l - lane + (lane + 1) % size);\n"
		"    CHECK(sub_group_scan_exclusive_add(2.0) == 2 * lane);\n"
		"    CHECK(sub_group_broadcast(l, size - 1) == l - lane + size - 1);\n"
		"  }\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, CL3, &ragged));
	EXPECT_EQ(0, language_check(&cl, source, CL3, &even));
}

TEST_F(opencl, sub_groups_are_lanes_unless_they_may_wait)
{
	static const char source[] =
		"kernel void k(global int *out) {\n"
		"  LOCK; out[1] = sub_group_reduce_add(1); atomic_xchg(out, 0);\n"
		"}";
	cl_kernel lanes = own(opencl_kernel(&cl, source, CL3 " -DLOCK=", "k"));
	cl_kernel single =
		own(opencl_kernel(&cl, source, CL3 " -DLOCK=while(atomic_xchg(out,1))", "k"));
	int *out = opencl_svm(&cl, 2 * sizeof(*out));

	NEEDS_CPU("its sub-groups are always a warp");
	opencl_must(clSetKernelArgSVMPointer(lanes, 0, out));
	opencl_must(clSetKernelArgSVMPointer(single, 0, out));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, lanes, 64, 64));
	EXPECT_EQ(info_of(cl_uint, clGetDeviceInfo, cl.device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
		  out[1]);
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, single, 64, 64));
	EXPECT_EQ(1, out[1]);
}

TEST_F(opencl, sub_groups_in_opencl_c_2_0)
{
	static const char source[] =
		"#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"
		"KERNEL {\n"
		"  CHECK(cl_khr_subgroups && sub_group_reduce_add(1) == get_sub_group_size());\n"
		"  CHECK(sub_group_scan_exclusive_add(1) == get_sub_group_local_id());\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CL2.0 -Werror", &ragged));
	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CLC++1.0 -Werror", &even));
}

TEST_F(opencl, events_of_copies_in_an_array)
{
	static const char source[] = "KERNEL {\n"
				     "  event_t events[2];\n"
				     "  data[ITEM] = ITEM; barrier(CLK_GLOBAL_MEM_FENCE);\n"
				     "  for (int i = data[4095]; i < 2; i++)\n"
				     "    events[i] = async_work_group_copy(shared + 64 * i,\n"
				     "      data + 128 * get_group_id(0) + 64 * i, 64, 0);\n"
				     "  wait_group_events(2, events);\n"
				     "  CHECK(shared[get_local_id(0)] == ITEM);\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

/* Only a kernel that cannot see its groups may get other ones than it asked for. */
TEST_F(opencl, each_item_runs_once_in_groups_of_our_choice)
{
	static const char source[] = "KERNEL { CHECK(failed[ITEM] < 0 && SIZE); }";
	const struct language_range prime = { .global = { 4093 } };
	const struct language_range large = { .global = { 300007, 3 } };
	const struct language_range narrow = { .global = { 2042, 2 }, .local = { 2, 1 } };

	EXPECT_EQ(0, language_check(&cl, source, "-DSIZE=1", &prime));
	EXPECT_EQ(0, language_check(&cl, source, "-DSIZE=4093%get_local_size(0)==0", &prime));
	EXPECT_EQ(0, language_check(&cl, source, "-DSIZE=1", &large));
	EXPECT_EQ(0, language_check(&cl, source, "-DSIZE=1", &narrow));
	EXPECT_EQ(0, language_check(&cl, source, "-DSIZE=get_local_size(0)==2", &narrow));
}

/* The sums are whole numbers, so their order does not matter. */
TEST_F(opencl, floats_are_added_by_retrying_an_exchange)
{
	static const char source[] =
		"#define ADD(p, x) { uint old, found = 0; \\\n"
		"  do old = found, found = atomic_cmpxchg(p, old, as_uint(as_float(old) + x)); \\\n"
		"  while (found != old); }\n"
		"KERNEL {\n"
		"  int l = get_local_id(0), mine = 1 + get_group_id(0); float x = 0;\n"
		"  shared[l] = 0;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  for (int i = data[0]; i < 3; i++) x += l;\n"
		"  ADD((local uint *)shared + l % 2, x)\n"
		"  if (l % 4 == 1) ADD((global uint *)data + mine, x)\n"
		"  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
		"  CHECK(as_float(shared[l % 2]) == 3 * 64 * (63 + l % 2));\n"
		"  CHECK(as_float(atomic_or(data + mine, 0)) == 3 * 32 * 63);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &even));
}

TEST_HARNESS_MAIN
