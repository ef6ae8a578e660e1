// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ways in which work-items are put in lanes must not show in their results. */
#include <sys/mman.h>

#include "support/language.h"
#include "support/opencl-fixture.h"

#define LONGEST 70

/* The ids A, B and C go from the slowest in memory to the fastest. */
#define PLACE                                                            \
	"#define AT(d) (int)(get_global_id(d) - get_global_offset(d))\n" \
	"#define SIZE(d) (int)get_global_size(d)\n"                      \
	"#define PLACE ((AT(A) * SIZE(B) + AT(B)) * SIZE(C) + AT(C))\n"  \
	"#define PACK(f) (f(0) + (f(1) << 10) + (f(2) << 20))\n"

static const char ungrouped[] =
	PLACE "kernel void k(global int *out) { out[PLACE] += PACK(get_global_id); }";

/* Each work-item gets its group's first id through local memory, and keeps its own in private. */
static const char grouped[] = PLACE "#define FIRST(d) (get_global_id(d) - get_local_id(d))\n"
				    "kernel void k(global int *out) {\n"
				    "  local int first;\n"
				    "  int own = out[PLACE] + PACK(get_local_id);\n"
				    "  if (!PACK(get_local_id)) first = PACK(FIRST);\n"
				    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
				    "  out[PLACE] = first + own;\n"
				    "}";

static bool ids_are_right(cl_kernel kernel, const int order[3])
{
	size_t global[3], local[3], offset[3], count = 1, id[3];
	bool has_local = pick(4), is_right = true;
	cl_mem buffer;
	int *out;

	for (int d = 0; d < 3; d++) {
		global[d] = 1 + pick(d == order[2] ? LONGEST : 9);
		local[d] = 1 + pick(d == order[2] ? 40 : 4);
		offset[d] = pick(900);
		count *= global[d];
	}
	out = calloc(count, sizeof(*out));
	buffer = opencl_buffer(&cl, count * sizeof(*out), out);
	opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	opencl_must(clEnqueueNDRangeKernel(cl.queue, kernel, 3, offset, global,
					   has_local ? local : NULL, 0, NULL, NULL));
	opencl_must(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, count * sizeof(*out), out, 0,
					NULL, NULL));
	for (size_t i = 0; i < count; i++) {
		size_t rest = i;

		for (int place = 2; place >= 0; place--) {
			id[order[place]] = offset[order[place]] + rest % global[order[place]];
			rest /= global[order[place]];
		}
		is_right &= out[i] == id[0] + (id[1] << 10) + (id[2] << 20);
	}
	clReleaseMemObject(buffer);
	free(out);
	return is_right;
}

TEST_F(opencl, any_dimension_may_be_the_fastest_in_memory)
{
	static const int orders[][3] = { { 2, 1, 0 }, { 2, 0, 1 }, { 0, 1, 2 }, { 1, 0, 2 } };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(orders); i++) {
		const int *order = orders[i / 2];
		char options[64];
		cl_kernel kernel;

		sprintf(options, "-cl-std=CL3.0 -DA=%d -DB=%d -DC=%d", order[0], order[1],
			order[2]);
		kernel = own(opencl_kernel(&cl, i % 2 ? grouped : ungrouped, options, "k"));
		for (int round = 0; round < 25; round++) {
			ASSERT_TRUE(ids_are_right(kernel, order))
			TH_LOG("kernel %zu, round %d", i, round);
		}
	}
}

static const char *remarks_on(const char *body)
{
	char source[256];
	cl_program program;

	sprintf(source,
		"kernel void k(global float *a, int n) { int x = get_global_id(0),\n"
		"y = get_global_id(1), z = get_global_id(2); %s; }",
		body);
	program = own(opencl_source(&cl, source));
	opencl_must(clBuildProgram(program, 0, NULL, "-Rvectorize", NULL, NULL));
	return opencl_log(&cl, program);
}

TEST_F(opencl, lanes_follow_the_addresses)
{
	NEEDS_CPU("it has no lanes to choose");
	EXPECT_TEXT(remarks_on("a[y * n + x] *= 2"), "wide\n");
	EXPECT_TEXT(remarks_on("a[x * n + y] *= 2"), "wide in dimension 1\n");
	EXPECT_TEXT(remarks_on("a[(x * n + y) * n + z] *= 2"), "wide in dimension 2\n");
	/* Work-items that never read their id in dimension 0 are not spread along it. */
	EXPECT_TEXT(remarks_on("a[y] += get_group_id(0)"), "wide in dimension 1\n");
}

/* Loads may read the gaps between work-items' elements, but nothing beyond the last. */
TEST_F(opencl, spaced_loads_stay_inside_their_array)
{
	static const char source[] = "kernel void k(global const T *in, global long *out) {\n"
				     "  long i = get_global_id(0); ulong x = in[i * STEP];\n"
				     "  out[i] = ((x * 3 ^ x >> 1) * 5 ^ x >> 2) * 7 ^ x >> 3;\n"
				     "}";
	static const struct {
		const char *name;
		int size;
	} types[] = { { "uchar", 1 }, { "ushort", 2 }, { "uint", 4 }, { "long", 8 } };
	static const int steps[] = { 2, 3, 8, -2, -5 };
	const size_t count = 64, page = getpagesize();
	char *pages, *start, options[64];
	long *out;

	NEEDS(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
	pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_EQ(0, mprotect(pages + page, page, PROT_READ | PROT_WRITE));
	for (size_t i = 0; i < page; i++)
		pages[page + i] = i * 37 % 101;
	out = opencl_svm(&cl, count * sizeof(*out));
	for (size_t i = 0; i < ARRAY_SIZE(types) * ARRAY_SIZE(steps); i++) {
		int size = types[i % ARRAY_SIZE(types)].size, step = steps[i / ARRAY_SIZE(types)];
		cl_kernel kernel;

		sprintf(options, "-DT=%s -DSTEP=%d", types[i % ARRAY_SIZE(types)].name, step);
		kernel = own(opencl_kernel(&cl, source, options, "k"));
		start = pages + 2 * page - size - (step > 0 ? (count - 1) * step * size : 0);
		opencl_must(clSetKernelArgSVMPointer(kernel, 0, start));
		opencl_must(clSetKernelArgSVMPointer(kernel, 1, out));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, count, count));
		for (long item = 0; item < count; item++) {
			unsigned long x = 0;

			memcpy(&x, start + item * step * size, size);
			ASSERT_EQ(((x * 3 ^ x >> 1) * 5 ^ x >> 2) * 7 ^ x >> 3, out[item])
			TH_LOG("%s", options);
		}
	}
	munmap(pages, 3 * page);
}

/* The inactive lanes lie before local memory at first, and the active ones later cross a page. */
TEST_F(opencl, guarded_loads_of_local_memory_at_every_offset)
{
	static const char source[] =
		"kernel void k(global int *wrong) {\n"
		"  local T tile[LENGTH]; int id = get_local_id(0), errors = 0;\n"
		"  for (int i = id; i < LENGTH; i += 64) tile[i] = i % 101 + 1;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  for (int start = -70; start < LENGTH; start++) {\n"
		"    int i = start + id, inside = i >= 0 && i < LENGTH && id % 7;\n"
		"    errors += (inside ? tile[i] : 0) != inside * (i % 101 + 1);\n"
		"  }\n"
		"  wrong[id] = errors;\n"
		"}";
	static const char *const types[] = { "uchar", "short", "int", "long" };
	int wrong[64];
	char options[64];

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		cl_kernel kernel;
		cl_mem buffer;

		memset(wrong, -1, sizeof(wrong));
		buffer = own(opencl_buffer(&cl, sizeof(wrong), wrong));
		sprintf(options, "-DT=%s -DLENGTH=%d", types[i], 8192 >> i);
		kernel = own(opencl_kernel(&cl, source, options, "k"));
		opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 64, 64));
		opencl_must(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof(wrong), wrong,
						0, NULL, NULL));
		for (size_t id = 0; id < ARRAY_SIZE(wrong); id++) {
			ASSERT_EQ(0, wrong[id])
			TH_LOG("%s, work-item %zu", options, id);
		}
	}
}

/* Without masked moves, lanes that are off store back what local memory held. */
TEST_F(opencl, guarded_stores_to_local_memory_leave_the_rest_alone)
{
	static const char source[] =
		"KERNEL {\n"
		"  local T *tile = (local T *)shared; int id = get_local_id(0);\n"
		"  for (int start = -60; start < 4200 / (int)sizeof(T); start += 59) {\n"
		"    int i = start + id;\n"
		"    if (i >= 0) tile[i] = id;\n"
		"    barrier(CLK_LOCAL_MEM_FENCE);\n"
		"    if (i >= 0 && (id + data[0]) % 3) tile[i] = 100 - id;\n"
		"    barrier(CLK_LOCAL_MEM_FENCE);\n"
		"    CHECK(i < 0 || tile[i] == (id % 3 ? 100 - id : id));\n"
		"    barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  }\n"
		"}";
	static const char *const types[] = { "-DT=uchar", "-DT=short", "-DT=float", "-DT=long" };
	const struct language_range range = { .global = { 67 }, .local = { 67 } };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		EXPECT_EQ(0, language_check(&cl, source, types[i], &range));
}

TEST_F(opencl, a_real_that_is_too_large_for_a_char_still_becomes_one)
{
	static const char source[] =
		"KERNEL {\n"
		"  float x = (ITEM + data[0]) * 40.0f - 900;\n"
		"  shared[ITEM] = (uchar)x; shared[ITEM + 64] = convert_char(x);\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  CHECK(shared[ITEM ^ 1] >= 0 && shared[ITEM ^ 1] < 256);\n"
		"  CHECK(abs(shared[(ITEM ^ 1) + 64]) <= 128);\n"
		"}";

	SKIP_IF_OPTIMIZED_SPIRV("clang takes the real to be in range");
	EXPECT_EQ(0, language_check(&cl, source, "",
				    &(struct language_range){ .global = { 64 }, .local = { 64 } }));
}

/* Runs "void work(global uint *data, int i)" for @count work-items, and then in a plain loop. */
static bool matches_one_by_one(const char *work, size_t count)
{
	static const char kernels[] =
		"kernel void together(global uint *data) { work(data, get_global_id(0)); }\n"
		"kernel void in_turn(global uint *data)\n"
		"{ for (int i = 0; i < COUNT; i++) work(data, i); }";
	const size_t size = 64 * count * sizeof(uint32_t);
	uint32_t *start = malloc(size), *results[2] = { malloc(size), malloc(size) };
	char source[1024], options[64];
	bool is_same;

	for (size_t i = 0; i < size / sizeof(*start); i++)
		start[i] = pick(1 << 16) << pick(17);
	sprintf(source, "void work(global uint *data, int i) { %s }\n%s", work, kernels);
	for (int in_turn = 0; in_turn < 2; in_turn++) {
		cl_mem buffer = own(opencl_buffer(&cl, size, start));
		cl_kernel kernel;

		sprintf(options, "-DCOUNT=%zu %s", count, in_turn ? "-cl-opt-disable" : "");
		kernel = own(opencl_kernel(&cl, source, options, in_turn ? "in_turn" : "together"));
		opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
		opencl_must(opencl_run(&cl, kernel, in_turn ? 1 : count, 0));
		opencl_must(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, size,
						results[in_turn], 0, NULL, NULL));
	}
	is_same = !memcmp(results[0], results[1], size) && memcmp(results[0], start, size);
	free(start);
	free(results[0]);
	free(results[1]);
	return is_same;
}

static bool all_match(const char *const *works, size_t work_count, size_t count)
{
	for (size_t i = 0; i < work_count; i++) {
		if (!matches_one_by_one(works[i], count)) {
			printf("# wrong: %s\n", works[i]);
			return false;
		}
	}
	return true;
}

TEST_F(opencl, stores_to_neighbouring_fields)
{
	static const char *const works[] = {
		"global uchar *p = (global uchar *)data + 3 * i; p[2] = i; p[0] = i * 3; p[1] = ~i;",
		"global ushort *p = (global ushort *)data; if (i % 5) { p[2 * i] = i; p[2 * i + 1] = -i; }",
		"data[3 * (COUNT - i)] = i; data[3 * (COUNT - i) + 1] = 7; data[3 * (COUNT - i) + 2] = ~i;",
		/* These cannot be merged: a gap, two indices, and a load that may see a store. */
		"data[3 * i] = i; data[3 * i + 2] = -i;",
		"int j = (i + 7) % COUNT; data[2 * i] = i; data[2 * j + 1] = -i;",
		"uint j = data[2 * i] & 1; data[2 * i] = i; data[2 * i + 1] = data[2 * i + j] + 1;",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, loads_of_neighbouring_fields)
{
	static const char *const works[] = {
		"global uchar *p = (global uchar *)(data + COUNT) + 3 * i; data[i] = p[1] * 3 + p[2] * 5 + p[0];",
		"global uint *p = data + 12 * COUNT - 11 * i; data[i] = 0; if (i % 7) data[i] = p[4] - p[2] * p[3] + p[9] * p[8];",
		"global short2 *p = (global short2 *)(data + COUNT) + 3 * i; data[i] = as_uint(p[2] - p[0] * p[1].yx);",
		"global ushort *p = (global ushort *)(data + COUNT) + data[i] % 9000; uint a = p[1] - p[0] * 3; data[i] = (a * a ^ a >> 3) * a;",
		/* These have padding between them. */
		"global uint3 *p = (global uint3 *)data + COUNT + 2 * i; uint3 v = p[0] * 3 + p[1]; data[i] = v.x + v.y * v.z;",
		/* There are more fields than one load takes. */
		"global uint *p = data + COUNT + 12 * i; uint h = p[5]; for (int j = 11; j >= 0; j--) h = h * 31 + p[j]; data[i] = h;",
		/* A store lies between the loads. */
		"uint a = data[2 * i]; data[2 * i + (a & 1)] = i; data[2 * i] = data[2 * i + 1] * 3 + a;",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, sub_groups_beyond_a_guard_still_do_what_lies_before_it)
{
	static const char source[] =
		"kernel void k(global int *out, uint n) {\n"
		"  out[get_sub_group_id()] = get_max_sub_group_size();\n"
		"  if (get_local_linear_id() < n) out[100 + get_local_linear_id()] = 1;\n"
		"}";
	cl_kernel kernel = own(opencl_kernel(&cl, source, "-cl-std=CL3.0", "k"));
	int out[200] = {}, n = 5;
	cl_mem buffer = own(opencl_buffer(&cl, sizeof(out), out));

	opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(n), &n));
	opencl_must(opencl_run(&cl, kernel, 64, 64));
	clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof(out), out, 0, NULL, NULL);
	ASSERT_NE(0, out[0]);
	for (int i = 0; i < 64 / out[0]; i++)
		EXPECT_EQ(out[0], out[i]);
}

TEST_F(opencl, copies_of_a_few_bytes)
{
	static const char *const works[] = {
		"struct s { uchar b[7]; }; global struct s *p = (global struct s *)data; p[i] = p[COUNT + i];",
		"struct s { uchar b[3]; }; global struct s *p = (global struct s *)data; if (i % 3) p[2 * i] = p[3 * COUNT - i];",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, tests_for_overflow)
{
	static const char *const works[] = {
		"uint a = data[i], b = data[COUNT + i]; data[i] = (ulong)a * b > UINT_MAX ? 7 : a * b;",
		"int a = data[i], b = data[COUNT + i]; long sum = (long)a + b; data[i] = sum != (int)sum ? 7 : sum;",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, short_vectors_at_scattered_places)
{
	static const char *const works[] = {
		"global uchar4 *p = (global uchar4 *)data; uchar4 v = p[COUNT + data[i] % 9000]; p[i * 31 % COUNT + 20 * COUNT] = v.wzxy * v + (uchar)i;",
		"global int2 *p = (global int2 *)data; if (i % 3) { int2 v = p[COUNT + data[i] % 9000]; p[i * 17 % COUNT + 20 * COUNT] = v.yx ^ v >> 3 ^ i; }",
		"global short3 *p = (global short3 *)data; short3 v = p[COUNT + data[i] % 9000]; data[i] = v.x * 3 + v.y * 5 + v.z;",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1009));
}

TEST_F(opencl, indices_that_are_consecutive_in_most_lanes)
{
	static const char *const works[] = {
		"int j = i - 20; data[i] = data[COUNT + (j < 0 ? -j : j > 900 ? 1800 - j : j)];",
		"data[i] = ((global ushort *)data)[4 * COUNT + abs(i - 37)];",
		/* Lane 0 is often off, and then has no index. */
		"int j; if (data[i] & 256) return; if (i % 50) { j = i + COUNT; data[9 * COUNT + i] = 1; } else { j = i + 2 * COUNT; } data[i] = data[j];",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, strided_loops_end_where_each_work_item_s_does)
{
	static const char *const works[] = {
		"uint sum = 0; for (int j = i; j < 20 * COUNT + 9; j += COUNT) sum += data[COUNT + j]; data[i] = sum;",
		"uint sum = 0; for (long j = 900 - i; j >= 0; j -= 7) sum += data[COUNT + j]; data[i] = sum;",
		/* The counters of lanes that are off would wrap around. */
		"uint sum = 0; if (i < 9) for (int j = INT_MAX - 40 + i; j < INT_MAX - 2; j += 2) sum += data[COUNT + j % 99]; data[i] = sum;",
		"uint sum = 0; if (i < 9) for (uint j = -40 + i; j < -3; j += 3) sum += data[COUNT + j % 99]; data[i] = sum;",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, loops_that_load_what_they_have_just_stored)
{
	static const char *const works[] = {
		"uint row[40], n = 20 + data[i] % 20; row[0] = i; for (int j = 1; j < n; j++) row[j] = row[j - 1] * 3 + data[j * COUNT + i]; data[i] = row[data[i] % n];",
		/* The second store may overwrite the first. */
		"global uint *p = data + 64 * i, *q = p + p[63] % 2 * 30; for (int j = 1; j < 10 + i % 20; j++) { p[j] = p[j - 1] * 3 + 1; q[j] += j; }",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 203));
}

TEST_F(opencl, atomic_counts_all_arrive)
{
	static const char *const works[] = {
		"atomic_inc(&data[data[COUNT + i] % 7]);",
		"uint x = data[40 * COUNT + i]; atomic_add(&data[x % 9000], x); if (x & 1) atomic_dec(data);",
		"atomic_max(data, data[COUNT + i] >> 9); atomic_min(data + 1, i + 3); atomic_or(data + 2, i);",
		/* A work-item must see its own addition. */
		"uint j = data[2 * i + 1] & 1; atomic_add(&data[2 * i], 5); data[2 * i + 1] = data[2 * i + j];",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 20011));
}

TEST_F(opencl, division_of_longs_both_small_and_large)
{
	static const char work[] =
		"global long *p = (global long *)data + i;\n"
		"long a = i % 200 ? i * 2141053L : *p, b = i % 300 ? i % 77 + 1 : -3;\n"
		"*p = a / b + 3 * (a % b) + 5 * ((ulong)a / b) + 7 * ((ulong)a % 10) + a / 8;";
	/* The dividends reach each power of two in turn, and lie just below a multiple. */
	static const char nearly_whole[] =
		"ulong b = i % 1000 + 2, a = (1UL << (20 + i / 64)) / b * b - 1;\n"
		"((global ulong *)data)[i] = a / b;";

	EXPECT_TRUE(matches_one_by_one(work, 2003));
	EXPECT_TRUE(matches_one_by_one(nearly_whole, 44 * 64));
}

TEST_F(opencl, long_vector_types)
{
	static const char *const works[] = {
		"uchar16 v = as_uchar16(vload4(i, data));\n"
		"data[4 * i] = any(v < (uchar)9) + 2 * all(v.lo > (uchar)20) + 4 * any(v.s3a > (uchar)200);",
		"uint16 v = vload16(i, data); vstore16(shuffle(v, v >> 7) + v.sfedcba9876543210, i, data);",
		"uint8 v = vload8(i, data); while (any(v > 0xfffffu)) v = v.s12345670 / 3; vstore8(v, i, data);",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

/* The loop's volatile read keeps work-items out of lanes, so their own vectors stay whole. */
TEST_F(opencl, comparisons_of_each_element_in_turn)
{
	static const char loop[] =
		"volatile global uint *out = data + 32 * i + 16; uint16 v = vload16(2 * i, data);\n"
		"for (int j = 0; j <= out[8] %% 5; j++) { v = v * 69069 + (v >> 9); %s }";
	static const char *const series[] = {
		"uint16 a = v >> 30; if (a.s0 == j) out[0]++; if (a.s7 == j) out[1]++;\n"
		"if (a.s8 < j) out[2]++; if (a.sf == j || a.s3 == j) out[3]++;",
		"int16 a = as_int16(v), b = as_int16(v * v); if (a.s1 < b.s1) out[0]++;\n"
		"if (a.s9 < b.s9) out[1]++; if (a.se < b.se) out[2]++; if (a.s4 < b.s5) out[3]++;",
		/* One element in eight is not a number. */
		"float16 a = v % 8 == 0 ? NAN : convert_float16(v % 9); if (a.s2 < 4) out[0]++;\n"
		"if (!(a.s6 >= 4)) out[1]++; if (a.sb != 4) out[2]++; if (4 > a.sd) out[3]++;",
	};
	char work[512];

	for (size_t i = 0; i < ARRAY_SIZE(series); i++) {
		sprintf(work, loop, series[i]);
		EXPECT_TRUE(matches_one_by_one(work, 1003))
		TH_LOG("%s", series[i]);
	}
}

TEST_F(opencl, bitwise_functions_of_three_values)
{
	static const char *const works[] = {
		"uint a = data[i], b = data[COUNT + i], c = data[2 * COUNT + i];\n"
		"data[i] = (a & b) | (c & (a | b)); data[COUNT + i] = b ^ (a | ~c);\n"
		"data[2 * COUNT + i] = (~a & b & c) | (a & ~b);",
		/* Its inner operations have other uses. */
		"uint a = data[i], b = data[COUNT + i], c = data[2 * COUNT + i], t = a ^ b;\n"
		"data[i] = t; data[COUNT + i] = (t & c) ^ a; data[2 * COUNT + i] = ~t | c;",
		"global ulong16 *p = (global ulong16 *)data + 2 * i; ulong16 a = p[0], b = p[1], c = a * b;\n"
		"p[0] = (a | ~b) & (c ^ b); p[1] = (a & b) ^ (a & c) ^ (b & c);",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 1003));
}

TEST_F(opencl, doubled_bytes_carry_nothing_to_their_neighbours)
{
	static const char *const works[] = {
		"uchar4 v = (uchar4)((uchar)data[i]); data[i] = as_uint(v << (uchar)1);",
		"uchar4 v = (uchar4)((uchar)data[i]); data[i] = as_uint(v + v + as_uchar4(i));",
		"global uchar2 *p = (global uchar2 *)data + i; *p = (uchar2)((uchar)i) * (uchar)2;",
		"global uchar *p = (global uchar *)data + i; *p *= 2;",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 2003));
}

TEST_F(opencl, long_chains_of_sums_with_constants)
{
	static const char work[] =
		"uint16 a = vload16(i, data), b = a >> 3, w = a * 7;\n"
		"\n#pragma unroll\n"
		"for (uint j = 1; j < 20; j++) {\n"
		"  uint16 t = a + j * 0x9e3779b9 + w + (b ^ rotate(b, (uint16)j));\n"
		"  a = b; b = rotate(t, (uint16)5) + b;\n"
		"}\n"
		"vstore16(a ^ b, i, data);";

	EXPECT_TRUE(matches_one_by_one(work, 1003));
}

TEST_F(opencl, loops_over_a_row_of_ones_own)
{
	static const char *const works[] = {
		"uint sum = 0; for (int j = 0; j < 40 + i % 20; j++) sum += data[i * 64 + j]; data[i * 64] = sum;",
		/* Each iteration may read what the last one wrote. */
		"int back = data[i * 64] % 3; for (int j = 3; j < 50 + back; j++) data[i * 64 + j] += data[i * 64 + j - back];",
	};

	EXPECT_TRUE(all_match(works, ARRAY_SIZE(works), 101));
	if (device_is_cpu())
		EXPECT_TEXT(remarks_on("for (int j = 0; j < n; j++) a[x * n + j] *= 2"),
			    "own row is vectorized");
}

/* Short cases run even if no lane takes them. Some vectors skip the whole switch. */
TEST_F(opencl, the_cases_of_a_short_switch_change_only_their_own_lanes)
{
	static const char source[] =
		"KERNEL {\n"
		"  int id = ID(0), a = 1, b = 2, x = 1, y = 2;\n"
		"  for (int i = 0; i < data[0] + 9; i++) {\n"
		"    int c = (id * i >> i % 3 * 3) % 6, is_on = id / 40 % 2;\n"
		"    if (is_on) switch (c) {\n"
		"      case 0: a += b; break;\n"
		"      case 2: b ^= a; break;\n"
		"      case 3: a--;\n"
		"      case 5: b += 3;\n"
		"    }\n"
		"    x += is_on * ((c == 0) * y - (c == 3));\n"
		"    y = (y ^ is_on * (c == 2) * x) + is_on * 3 * ((c == 3) + (c == 5));\n"
		"  }\n"
		"  CHECK(a == x && b == y);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 300 }, { 150 } }));
}

TEST_HARNESS_MAIN
