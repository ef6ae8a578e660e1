// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Vector code has shortcuts for irregular addresses, which read more than the work-items do. They
 * must give the same values, and must not touch a page that no work-item touches.
 */
#include <err.h>
#include <sys/mman.h>

#include "support/language.h"
#include "support/opencl-fixture.h"

#define ITEMS	 203
#define INACTIVE INT64_MIN

/* Each work-item that passes ACTIVE notes its INDEX, and what it has found there. */
static const char reader[] =
	"kernel void k(global const T *in, global const uint *keys, global long2 *out, int n) {\n"
	"  int id = get_global_id(0); uint key = keys[id];\n"
	"  out[id].x = LONG_MIN;\n"
	"  if (!(ACTIVE)) return;\n"
	"  ulong x = in[INDEX];\n"
	"  out[id] = (long2)((long)(INDEX), ((x * 3 ^ x >> 1) * 5 ^ x >> 2) * 7 ^ x >> 3);\n"
	"}";

static const struct type {
	const char *name;
	long size;
} types[] = { { "uchar", 1 }, { "ushort", 2 }, { "uint", 4 }, { "ulong", 8 } };

static const char *const masks[] = { "1", "key>>29" };

struct reading {
	cl_kernel kernel;
	const struct type *type;
	uint32_t *keys;
	int64_t (*out)[2];
};

static struct reading reading_of(const struct type *type, const char *index, const char *mask)
{
	struct reading reading = { .type = type };
	char options[160];

	sprintf(options, "-DT=%s -DINDEX=%s -DACTIVE=%s", type->name, index, mask);
	reading.kernel = own(opencl_kernel(&cl, reader, options, "k"));
	reading.keys = opencl_svm(&cl, ITEMS * sizeof(*reading.keys));
	reading.out = opencl_svm(&cl, ITEMS * sizeof(*reading.out));
	opencl_must(clSetKernelArgSVMPointer(reading.kernel, 1, reading.keys));
	opencl_must(clSetKernelArgSVMPointer(reading.kernel, 2, reading.out));
	return reading;
}

/* The low 29 bits of each key are below @limit. The others are for the mask. */
static void pick_keys(const struct reading *reading, size_t limit)
{
	for (size_t i = 0; i < ITEMS; i++)
		reading->keys[i] = pick(8) << 29 | pick(limit);
}

/* The kernel's arithmetic, which makes it worth vectorizing whatever its load costs. */
static uint64_t mixed(uint64_t x)
{
	return ((x * 3 ^ x >> 1) * 5 ^ x >> 2) * 7 ^ x >> 3;
}

static bool reads_right(const struct reading *reading, const char *array, int n)
{
	size_t active = 0;

	opencl_must(clSetKernelArgSVMPointer(reading->kernel, 0, array));
	opencl_must(clSetKernelArg(reading->kernel, 3, sizeof(n), &n));
	if (opencl_run(&cl, reading->kernel, ITEMS, 0) != CL_COMPLETE)
		return false;
	for (size_t i = 0; i < ITEMS; i++) {
		uint64_t x = 0;

		if (reading->out[i][0] == INACTIVE)
			continue;
		memcpy(&x, array + reading->out[i][0] * reading->type->size, reading->type->size);
		if (reading->out[i][1] != mixed(x))
			return false;
		active++;
	}
	return active > ITEMS / 2;
}

static void open_pages(char *start, size_t count)
{
	if (mprotect(start, count * getpagesize(), PROT_READ | PROT_WRITE))
		err(2, "mprotect");
	for (size_t i = 0; i < count * getpagesize(); i++)
		start[i] = pick(256);
}

static char *reserve(size_t size)
{
	return mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

/* Two pages of noise, between two that fault. */
static char *fenced_pages(void)
{
	char *pages = reserve(4 * getpagesize()) + getpagesize();

	open_pages(pages, 2);
	return pages;
}

/* Puts an array of @bytes against each fence, and at places where it spans both pages. */
static bool reads_right_anywhere(const struct reading *reading, const char *pages, long bytes,
				 int n)
{
	long page = getpagesize(), size = reading->type->size;

	for (long back = size; back < bytes; back += size * (1 + pick(bytes / size / 4 + 1)))
		if (!reads_right(reading, pages + page - back, n))
			return false;
	return reads_right(reading, pages, n) && reads_right(reading, pages + 2 * page - bytes, n);
}

TEST_F(opencl, tables_may_be_shorter_than_their_indices_could_reach)
{
	static const struct {
		const char *index;
		long first, count;
	} tables[] = {
		{ "key&7", 0, 8 },
		{ "(uchar)key", 0, 256 },
		{ "(key&1023)%45", 0, 45 },
		{ "64+(key&63)", 64, 64 },
	};
	char *pages;

	NEEDS(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
	pages = fenced_pages();
	for (size_t i = 0; i < ARRAY_SIZE(types) * ARRAY_SIZE(tables); i++) {
		const struct type *type = &types[i % ARRAY_SIZE(types)];
		size_t t = i / ARRAY_SIZE(types);
		struct reading reading = reading_of(type, tables[t].index, masks[(i + t) % 2]);

		for (long length = tables[t].count; length; length /= 3) {
			pick_keys(&reading, length);
			ASSERT_TRUE(reads_right_anywhere(&reading,
							 pages - tables[t].first * type->size,
							 length * type->size, 0))
			TH_LOG("%ld of %s, at %s", length, type->name, tables[t].index);
		}
	}
}

TEST_F(opencl, indices_that_may_be_close_together)
{
	static const struct {
		const char *index;
		int n;
		long length;
	} patterns[] = {
		{ "id/3", 0, (ITEMS - 1) / 3 + 1 },
		{ "min(id^n,202)", 5, ITEMS },
		{ "min(id^n,202)", 40, ITEMS },
		{ "(int)(id*(n*0.25f))", 3, (ITEMS - 1) * 3 / 4 + 1 },
		{ "(int)(id*(n*0.25f))", 7, (ITEMS - 1) * 7 / 4 + 1 },
		{ "abs(id-n)", 101, 102 },
		{ "get_global_id(0)%5", 0, 5 },
	};
	char *pages;

	NEEDS(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
	pages = fenced_pages();
	for (size_t i = 0; i < ARRAY_SIZE(types) * ARRAY_SIZE(patterns); i++) {
		const struct type *type = &types[i % ARRAY_SIZE(types)];
		size_t p = i / ARRAY_SIZE(types);
		struct reading reading = reading_of(type, patterns[p].index, masks[(i + p) % 2]);

		pick_keys(&reading, 1);
		ASSERT_TRUE(reads_right_anywhere(&reading, pages, patterns[p].length * type->size,
						 patterns[p].n))
		TH_LOG("%s, at %s with n = %d", type->name, patterns[p].index, patterns[p].n);
	}
}

TEST_F(opencl, work_items_that_skip_a_load_may_have_wild_indices)
{
	struct reading reading;

	NEEDS(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
	reading = reading_of(&types[3], "id/2-(id&n?0:300)", "id&24");
	EXPECT_TRUE(reads_right(&reading, fenced_pages(), 24));
}

/* Neighbouring work-items read the two ends of an array of 4 GiB. */
TEST_F(opencl, close_indices_that_wrap_around)
{
	const size_t size = 1UL << 32, page = getpagesize();
	struct reading reading;
	char *array;

	NEEDS(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
	array = reserve(size + page);
	open_pages(array, 1);
	open_pages(array + size - page, 2);
	/* The array does not end where a page does, which would hide a window that runs past it. */
	array += page / 2;
	reading = reading_of(&types[0], "(uint)id/2+(uint)n", "1");
	EXPECT_TRUE(reads_right(&reading, array, -37));
	reading = reading_of(&types[0], "(int)((uint)id/2+(uint)n)", "1");
	EXPECT_TRUE(reads_right(&reading, array + size / 2, INT32_MAX - 37));
	munmap(array - page / 2, size + page);
}

TEST_F(opencl, increments_of_any_size)
{
	static const char source[] =
		"kernel void k(global const int *x, global int *y, int from, int to, int start) {\n"
		"  for (int i = get_global_id(0); i < 100; i += get_global_size(0))\n"
		"    y[i * to + start] += x[i * from + start];\n"
		"}";
	static const int increments[][2] = { { 1, 1 }, { 1, 2 }, { 3, 1 }, { 0, 1 }, { -1, -2 } };
	const int start = 300;
	int x[600], y[600] = {}, got[600];
	cl_kernel kernel = own(opencl_kernel(&cl, source, "", "k"));
	cl_mem buffers[2];

	for (size_t i = 0; i < ARRAY_SIZE(x); i++)
		x[i] = pick(1 << 20);
	for (int i = 0; i < 2; i++) {
		buffers[i] = own(opencl_buffer(&cl, sizeof(x), i ? y : x));
		opencl_must(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
	}
	opencl_must(clSetKernelArg(kernel, 4, sizeof(start), &start));
	for (size_t i = 0; i < ARRAY_SIZE(increments); i++) {
		const int *pair = increments[i];

		for (int j = 0; j < 2; j++)
			opencl_must(clSetKernelArg(kernel, 2 + j, sizeof(int), &pair[j]));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 70, 0));
		opencl_must(clEnqueueReadBuffer(cl.queue, buffers[1], CL_TRUE, 0, sizeof(got), got,
						0, NULL, NULL));
		for (int j = 0; j < 100; j++)
			y[j * pair[1] + start] += x[j * pair[0] + start];
		ASSERT_EQ(0, memcmp(y, got, sizeof(y)))
		TH_LOG("from %d to %d", pair[0], pair[1]);
	}
}

TEST_F(opencl, constant_and_local_tables)
{
	static const char source[] =
		"#define ROW(f) { f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10) }\n"
		"#define A(i) (i * i + 3)\n"
		"#define B(i) (100 - 7 * i)\n"
		"#define PAIR(i) { A(i), B(i) }\n"
		"constant uchar bytes[2][11] = { ROW(A), ROW(B) };\n"
		"constant double reals[11] = ROW(B);\n"
		"constant struct { short a; int b; } pairs[11] = ROW(PAIR);\n"
		"KERNEL {\n"
		"  int id = get_local_id(0), i = (id * id + data[0]) % 11;\n"
		"  shared[id] = A(id); barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  CHECK(bytes[0][i] == A(i) && bytes[1][i] == B(i));\n"
		"  CHECK(bytes[id & 1][i] == (id & 1 ? B(i) : A(i)));\n"
		"  CHECK(reals[i] == B(i) && pairs[i].a == A(i) && pairs[i].b == B(i));\n"
		"  int j = id * 37 & 63; CHECK(shared[j] == A(j));\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 70 }, { 70 } }));
}

/* A wild index must reach the address that it names, as only then can it fault. */
TEST_F(opencl, an_index_outside_a_constant_table_does_not_wrap_around)
{
	static const char source[] =
		"constant int table[] = { 3, 1, 4, 1, 5, 9, 2, 6 };\n"
		"KERNEL {\n"
		"  int id = get_global_id(0); data[id + 1] = 100 + id; barrier(CLK_GLOBAL_MEM_FENCE);\n"
		"  long wild = ((long)(data + id + 1) - (long)table) / 4;\n"
		"  int found = table[id == 21 + data[0] ? wild : id & 4];\n"
		"  CHECK(found == (id == 21 ? 121 : id & 4 ? 5 : 3));\n"
		"}";

	NEEDS_CPU("its constants have an address space of their own");
	SKIP_IF_OPTIMIZED_SPIRV("clang may assume that the index is within the table");
	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 64 }, { 64 } }));
}

TEST_F(opencl, volatile_indices_within_a_required_size)
{
	static const char source[] =
		"__attribute__((reqd_work_group_size(X, Y, 2))) KERNEL {\n"
		"  int x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);\n"
		"  volatile int place = (z * X + x) * Y + y, twice = x, escaped = y;\n"
		"  volatile int *pointers[] = { &escaped, NULL };\n"
		"  shared[place] = x + 100 * y + 10000 * z;\n"
		"  if (x & 1) twice = -y;\n"
		"  *pointers[data[0]] += 5;\n"
		"  barrier(CLK_LOCAL_MEM_FENCE);\n"
		"  int other = 2 * X * Y - 1 - place;\n"
		"  CHECK(shared[other] == other / Y % X + other % Y * 100 + other / (X * Y) * 10000);\n"
		"  CHECK(place % Y == y && place / Y % X == x && (x + X * y) / X == y);\n"
		"  CHECK(twice == (x & 1 ? -y : x) && escaped == y + 5);\n"
		"}";
	static const size_t sizes[][2] = { { 8, 4 }, { 3, 20 }, { 1, 32 }, { 17, 1 } };
	char options[32];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t x = sizes[i][0], y = sizes[i][1];
		struct language_range range = { { 2 * x, y, 2 }, { x, y, 2 } };

		sprintf(options, "-DX=%zu -DY=%zu", x, y);
		EXPECT_EQ(0, language_check(&cl, source, options, &range))
		TH_LOG("%s", options);
	}
}

TEST_F(opencl, a_sum_wraps_around_in_a_volatile_variable)
{
	static const char source[] =
		"KERNEL { int x = data[0] ^ INT_MAX; volatile int sum = x + 1; CHECK(sum < x); }";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 40 } }));
}

TEST_F(opencl, a_table_in_an_argument_is_smaller_than_a_register)
{
	static const char source[] =
		"typedef struct { int values[8]; } table;\n"
		"kernel void k(global int *p, table t)\n"
		"{ p += get_global_id(0); *p = t.values[(uchar)*p] * 3 ^ *p >> 1; }";
	const int table[8] = { 3, 1, 4, 15, 9, 2, 6, 5 };
	cl_kernel kernel = own(opencl_kernel(&cl, source, "", "k"));
	int numbers[ITEMS];
	cl_mem buffer;

	for (int i = 0; i < ITEMS; i++)
		numbers[i] = i * i % 8;
	buffer = own(opencl_buffer(&cl, sizeof(numbers), numbers));
	opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(table), table));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, ITEMS, 0));
	opencl_must(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof(numbers), numbers, 0,
					NULL, NULL));
	for (int i = 0; i < ITEMS; i++)
		ASSERT_EQ(table[i * i % 8] * 3 ^ i * i % 8 >> 1, numbers[i]);
}

/* The sub-group function keeps the compiler from choosing scalar code. */
TEST_F(opencl, a_shared_term_of_an_index_may_be_negative)
{
	static const char source[] =
		"KERNEL {\n"
		"  int id = get_local_id(0), n = data[0] + 37, sum = 0;\n"
		"  for (int i = 0; i < 37; i++) data[1 + id * 37 + i] = id + i;\n"
		"  barrier(CLK_GLOBAL_MEM_FENCE);\n"
		"  int end = (id + 1) * n + 1;\n"
		"  for (int i = -n; i != data[0]; i++) sum = sum * 3 % 1009 + data[end + i];\n"
		"  int expected = 0;\n"
		"  for (int i = 0; i < 37; i++) expected = expected * 3 % 1009 + id + i;\n"
		"  CHECK(sub_group_all(sum == expected));\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CL3.0",
				    &(struct language_range){ { 96 }, { 96 } }));
}

/* With so few groups, whole launches are timed, so that some run each of the two codes. */
TEST_F(opencl, a_small_launch_gives_the_same_results_each_time)
{
	static const char source[] =
		"kernel void k(global int *counts, global const uchar *text) {\n"
		"  global const uchar *p = text + get_global_id(0) * 997;\n"
		"  int count = 0;\n"
		"  while (*p) count += *p++;\n"
		"  counts[get_global_id(0)] += count;\n"
		"}";
	cl_kernel kernel = opencl_kernel(&cl, source, NULL, "k");
	int *counts = opencl_svm(&cl, 128 * sizeof(int));
	char *text = opencl_svm(&cl, 128 * 997);

	for (int i = 0; i < 128; i++)
		memset(text + i * 997, 3, i * 7);
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, counts));
	opencl_must(clSetKernelArgSVMPointer(kernel, 1, text));
	for (int i = 0; i < 40; i++)
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 128, 32));
	opencl_must(clReleaseKernel(kernel));
	for (int i = 0; i < 128; i++)
		ASSERT_EQ(40 * 3 * 7 * i, counts[i]);
}

/* The narrow index wraps around between two fields of the last work-item. */
TEST_F(opencl, fields_with_unsigned_indices)
{
	static const char source[] =
		"KERNEL {\n"
		"  uint id = get_local_id(0);\n"
		"  global long *longs = (global long *)data;\n"
		"  for (uint i = id; i < 258; i += 86) longs[i] = i;\n"
		"  barrier(CLK_GLOBAL_MEM_FENCE);\n"
		"  uchar narrow = *(global uchar *)(longs + 3 * id), next = narrow + (uchar)1;\n"
		"  long pair = longs[2 * id] * 1000 + longs[2 * id + 1];\n"
		"  long wrapped = longs[narrow] * 1000 + longs[next];\n"
		"  CHECK(pair == 2002 * id + 1 && wrapped == 3000 * id + (3 * id + 1) % 256);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 86 }, { 86 } }));
}

TEST_HARNESS_MAIN
