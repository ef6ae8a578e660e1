// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Types, variables and arithmetic, and what lanes that are off must not do. */
#include "support/language.h"
#include "support/opencl-fixture.h"

static const struct language_range range = { .global = { 150 }, .local = { 75 } };

TEST_F(opencl, division_never_traps)
{
	static const char source[] =
		"KERNEL {\n"
		"  int zero = data[4095], d = ITEM % 3 - 1 + zero;\n"
		"  long2 q = (long2)LONG_MIN / d + (long2)LONG_MIN % d;\n"
		"  data[ITEM] = INT_MIN / d + INT_MIN % d + 7u / (uint)d + 7 / zero + q.x + q.y;\n"
		"  int n = INT_MAX - ITEM * 12345, m = ITEM * 7919 - 500000;\n"
		"  CHECK(n / m == (long)n / m && -n % m == -(long)n % m);\n"
		"  CHECK((uint)-n / (uint)m == (ulong)(uint)-n / (uint)m && (!d || n / d == n * d));\n"
		"}";

	SKIP_IF_OPTIMIZED_SPIRV("clang takes a division by zero not to happen");
	EXPECT_EQ(0, language_check(&cl, source, "", &range));
}

TEST_F(opencl, each_form_of_a_relaxed_reciprocal_root)
{
	static const char source[] =
		"KERNEL {\n"
		"  float x = ITEM + 1 + data[0]; double exact = 1 / sqrt((double)x);\n"
		"  float3 v = rsqrt((float3)(x, 4, x)); float16 w = 3 / sqrt((float16)x);\n"
		"  CHECK(fabs(v.z / exact - 1) < 3e-7 && fabs(w.sf / exact - 3) < 1e-6);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "-cl-fast-relaxed-math", &range));
}

TEST_F(opencl, program_scope_variables_with_addresses_in_them)
{
	static const char source[] =
		"global int zeros[5000], number = 5, *global pointer = &number;\n"
		"constant char *constant words[] = { \"one\", \"two\" };\n"
		"global long16 wide __attribute__((aligned(ALIGNMENT))) = 3;\n"
		"KERNEL {\n"
		"  static global atomic_int calls;\n"
		"  CHECK(*pointer == 5 && words[ITEM % 2][1] == \"nw\"[ITEM % 2]);\n"
		"  CHECK(!zeros[ITEM * 33]++ && atomic_fetch_add(&calls, 1) < 150);\n"
		"  CHECK(wide.sf == 3 && (ulong)&wide % ALIGNMENT == 0);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source,
				    device_is_cpu() ? "-cl-std=CL2.0 -DALIGNMENT=4096" :
						      "-cl-std=CL2.0 -DALIGNMENT=256",
				    &range));
}

TEST_F(opencl, constructors_run_once_and_in_order)
{
	static const char source[] =
		"int count;\n"
		"struct numbered { int n; numbered() : n(++count) {} ~numbered() {} };\n"
		"numbered first, second;\n"
		"template <class T> T twice(T x) { return [=] { return x + x; }(); }\n"
		"KERNEL { CHECK(first.n == 1 && twice(second.n) == 4 && count == 2); }";

	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CLC++", &range));
	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CLC++2021", &range));
}

TEST_F(opencl, a_constructor_runs_as_the_first_work_item)
{
	static const char source[] =
		"struct probe { int n; probe() { n = get_local_id(1) == 0 ? 7 : 9; } };\n"
		"probe only;\n"
		"KERNEL { CHECK(only.n == 7); }";

	NEEDS_CPU("the language does not say what ids a constructor has");
	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CLC++2021", &range));
}

TEST_F(opencl, large_copies_beside_functions_with_the_c_library_s_names)
{
	static const char source[] =
		"struct big { int v[700]; };\n"
		"__attribute__((noinline)) int memcpy(int x) { return x + 1; }\n"
		"__attribute__((noinline)) float sinf(float x) { return 42; }\n"
		"inline struct big marked(struct big b, int i) { b.v[i] = i; return b; }\n"
		"KERNEL {\n"
		"  struct big a = {}, b = marked(*(global struct big *)data, ITEM);\n"
		"  a.v[ITEM + 1] = 9;\n"
		"  CHECK(b.v[ITEM] == ITEM && !b.v[ITEM + 1] && !a.v[ITEM]);\n"
		"  CHECK(memcpy(1) == 2 && sinf(0) == 42);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "-w", &range));
}

TEST_F(opencl, jumps_into_the_middle_of_a_loop)
{
	static const char source[] = "KERNEL {\n"
				     "  int n = ITEM + 1 + data[0], sum = 0;\n"
				     "  switch (n % 3) {\n"
				     "  case 0: do { sum += n--;\n"
				     "  case 2: sum += n--;\n"
				     "  case 1: sum += n--; } while (n);\n"
				     "  }\n"
				     "  CHECK(sum == (ITEM + 1) * (ITEM + 2) / 2);\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "", &range));
}

TEST_F(opencl, a_block_that_branches_to_both_entries_of_its_loop)
{
	static const char source[] = "KERNEL {\n"
				     "  int v = ITEM * 37 % 101 - 50, fuel = 6; uint m = data[0];\n"
				     "  if (m & 2) goto c;\n"
				     "a: ;\n"
				     "b: if ((v & 5) && fuel-- > 0) goto a;\n"
				     "c: if (v <= m && fuel-- > 0) goto b;\n"
				     "  CHECK(fuel == (v & 5 || !v ? -1 : 6));\n"
				     "}";

	EXPECT_EQ(0, language_check(&cl, source, "-w", &(struct language_range){ { 128 } }));
}

TEST_F(opencl, each_item_has_its_own_copy_of_a_struct)
{
	static const char source[] =
		"struct s { char c; long4 v; int table[6]; };\n"
		"kernel void k(char c, struct s a, float3 f, struct s b, global long *out) {\n"
		"  int i = get_global_id(0);\n"
		"  b.table[i % 6] += i;\n"
		"  out[i] = c + a.c + a.v.w + a.table[i % 6] + (int)f.z + b.table[i % 6];\n"
		"}";
	const struct {
		cl_char c;
		cl_long4 v;
		cl_int table[6];
	} value = { 2, { { 0, 0, 0, 30 } }, { 0, 100, 200, 300, 400, 500 } };
	cl_kernel kernel = own(opencl_kernel(&cl, source, "", "k"));
	cl_long *out = opencl_svm(&cl, 100 * sizeof(*out));

	opencl_must(clSetKernelArg(kernel, 0, 1, &(cl_char){ -1 }));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(value), &value));
	opencl_must(clSetKernelArg(kernel, 2, sizeof(cl_float3), &(cl_float3){ { 0, 0, 4000 } }));
	opencl_must(clSetKernelArg(kernel, 3, sizeof(value), &value));
	opencl_must(clSetKernelArgSVMPointer(kernel, 4, out));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 100, 100));
	for (int i = 0; i < 100; i++)
		EXPECT_EQ(4031 + i % 6 * 200 + i, out[i]);
}

TEST_F(opencl, lanes_that_are_off_stay_out_of_the_next_page)
{
	static const char source[] =
		"#define AT(T, index) ((global T *)page)[index]\n"
		"#define TOUCH(T) if (!step-- && i >= 0 && i < 4096 / sizeof(T)) AT(T, i) += 1;\n"
		"kernel void k(global char *page, int step) {\n"
		"  int i = get_global_id(0) - 5;\n"
		"  TOUCH(char) TOUCH(short) TOUCH(int) TOUCH(long) TOUCH(int4)\n"
		"  if (!step-- && i >= 0 && i < 1024) AT(int, 1023 - i) += 1;\n"
		"  if (!step-- && i >= 0 && i < 342) AT(int, 3 * i) += 1;\n"
		"  if (!step-- && i >= 0 && i < 32) AT(int, i * i) += 1;\n"
		"  if (!step-- && i < -5) AT(int, 0) = AT(int, 1024);\n"
		"}";
	char *pages = mmap(NULL, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	cl_kernel kernel = own(opencl_kernel(&cl, source, "", "k"));
	char *page = pages + 4096;

	NEEDS(SYSTEM_SVM);
	ASSERT_EQ(0, mprotect(page, 4096, PROT_READ | PROT_WRITE));
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, page));
	for (int step = 0; step < 9; step++) {
		opencl_must(clSetKernelArg(kernel, 1, sizeof(step), &step));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 5120, 5120 / 8));
	}
	EXPECT_EQ(8, page[0]);
	EXPECT_EQ(6, page[4092]);
	EXPECT_EQ(1, page[4095]);
	munmap(pages, 3 * 4096);
}

TEST_F(opencl, work_that_lies_only_in_a_divergent_loop)
{
	static const char source[] =
		"kernel void k(global int *v, int n) {\n"
		"  for (int i = 0; i < n && v[get_global_id(0) + i] >= 0; i++)\n"
		"    atomic_inc(v + 999);\n"
		"}";
	cl_kernel kernel = own(opencl_kernel(&cl, source, "", "k"));
	int *v = opencl_svm(&cl, 1000 * sizeof(*v));

	opencl_must(clSetKernelArgSVMPointer(kernel, 0, v));
	opencl_must(clSetKernelArg(kernel, 1, sizeof(int), &(int){ 3 }));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 200, 200));
	EXPECT_EQ(600, v[999]);
}

TEST_F(opencl, wide_vectors_in_memory_from_malloc)
{
	static const char source[] = "kernel void k(global float16 *v) { v[1] = v[0] + 1; }";
	cl_kernel kernel = own(opencl_kernel(&cl, source, "", "k"));
	float *v = (float *)opencl_svm(&cl, 256) + 4;

	opencl_must(clSetKernelArgSVMPointer(kernel, 0, v));
	ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 1, 1));
	EXPECT_EQ(1, (int)v[31]);
}

TEST_F(opencl, denormal_results_are_flushed_only_when_asked)
{
	static const char source[] = "kernel void k(global float *v) { v[get_global_id(0)] /= 2; }";
	cl_kernel flushing = own(opencl_kernel(&cl, source, "-cl-denorms-are-zero", "k"));
	cl_kernel plain = own(opencl_kernel(&cl, source, "", "k"));
	uint32_t *bits = opencl_svm(&cl, 64 * sizeof(*bits));

	if (!device_is_cpu() || spirv_level())
		SKIP(return, "the option has no effect on a GPU, or on the way to SPIR-V");
#ifndef __x86_64__
	SKIP(return, "the option has no effect on arm64");
#endif
	for (int round = 0; round < 4; round++) {
		for (int i = 0; i < 64; i++)
			bits[i] = 1 << 23;
		opencl_must(clSetKernelArgSVMPointer(round % 2 ? plain : flushing, 0, bits));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, round % 2 ? plain : flushing, 64, 32));
		EXPECT_EQ(round % 2 << 22, bits[0]);
		EXPECT_EQ(round % 2 << 22, bits[63]);
	}
}

/* On several cores, the functions of a large program get their machine code in separate objects. */
TEST_F(opencl, long_functions_share_variables_and_call_each_other)
{
	static const char source[] =
		"global int total = 5;\n"
		"constant int table[] = { 3, 1, 4, 1 };\n"
		"#define TEN(x) x x x x x x x x x x\n"
		"#define LONG(name, next) __attribute__((noinline)) int name(int x) { \\\n"
		"  TEN(TEN(x = (x * 5 + table[x & 3]) % 1009;)) total++; return next; }\n"
		"LONG(a, x + \"text\"[x & 3]) LONG(b, a(x)) LONG(c, b(x)) LONG(d, c(x))\n"
		"KERNEL {\n"
		"  int x = data[0];\n"
		"  for (int i = 0; i < 400; i++) x = (x * 5 + table[x & 3]) % 1009;\n"
		"  CHECK(d(data[0]) == x + \"text\"[x & 3] && total == 9);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "-cl-std=CL2.0",
				    &(struct language_range){ .global = { 1 }, .local = { 1 } }));
}

/* Vector code divides with doubles. The dividends lie at and beside multiples of the divisors. */
TEST_F(opencl, longs_of_all_sizes_are_divided_exactly)
{
	static const char source[] =
		"ulong mix64(ulong x) { x *= 0x9e3779b97f4a7c15UL; return x ^ x >> 29; }\n"
		"KERNEL {\n"
		"  ulong id = get_global_id(0), a = mix64(mix64(id + 1)), b = mix64(a);\n"
		"  b = (id & 64 ? b : id & 128 ? ULONG_MAX : 1UL << 63) >> id % 64 ?: 1;\n"
		"  if (id & 256) a = ULONG_MAX;\n"
		"  if (id & 512) a = a - a % b + id % 3 - 1;\n"
		"  ulong q = a / b, r = a % b;\n"
		"  CHECK(r < b && !mul_hi(q, b) && q * b <= a && a - q * b == r);\n"
		"  long x = a, y = id & 1024 ? -b : b;\n"
		"  if (x == LONG_MIN && y == -1) return;\n"
		"  CHECK(abs(x / y) == abs(x) / abs(y) && x / y * y + x % y == x);\n"
		"  CHECK(abs(x % y) < abs(y) && (x % y == 0 || (x % y < 0) == (x < 0)));\n"
		"  CHECK(a / 10 * 10 + a % 10 == a && a % 10 < 10);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 1 << 16 } }));
}

TEST_F(opencl, shuffle2_uses_only_the_low_bits_of_its_mask)
{
	static const char source[] =
		"#define SHUFFLE(T, U, n, m) { T in[32]; U picks[16]; T out[16]; \\\n"
		"  for (int i = 0; i < 32; i++) in[i] = 3 * i + data[0]; \\\n"
		"  for (int i = 0; i < 16; i++) picks[i] = get_global_id(0) * 37 - i * 11; \\\n"
		"  vstore##m(shuffle2(vload##n(0, in), vload##n(1, in), vload##m(0, picks)), 0, out); \\\n"
		"  for (int i = 0; i < m; i++) CHECK(out[i] == in[picks[i] % (2 * n)]); }\n"
		"KERNEL {\n"
		"  SHUFFLE(uchar, uchar, 16, 16) SHUFFLE(short, ushort, 2, 8)\n"
		"  SHUFFLE(float, uint, 8, 4) SHUFFLE(double, ulong, 4, 2)\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 70 } }));
}

/* The kernel works on whole vectors alone, so it runs as scalar code. */
TEST_F(opencl, long_vectors_of_integers_are_divided_exactly)
{
	static const char source[] = "kernel void k(global T *v) {\n"
				     "  v += 4 * get_global_id(0);\n"
				     "  v[2] = v[0] / v[1];\n"
				     "  v[3] = v[0] % v[1];\n"
				     "}";
	int32_t (*rows)[4][16] = opencl_svm(&cl, 64 * sizeof(*rows));

	srand48(1);
	for (int is_signed = 0; is_signed < 2; is_signed++) {
		cl_kernel kernel =
			opencl_kernel(&cl, source, is_signed ? "-DT=int16" : "-DT=uint16", "k");

		for (int i = 0; i < 64 * 16; i++) {
			rows[i / 16][0][i % 16] = mrand48();
			rows[i / 16][1][i % 16] = mrand48() >> i % 31 ?: 1;
		}
		opencl_must(clSetKernelArgSVMPointer(kernel, 0, rows));
		ASSERT_EQ(CL_COMPLETE, opencl_run(&cl, kernel, 64, 0));
		opencl_must(clReleaseKernel(kernel));
		for (int i = 0; i < 64 * 16; i++) {
			int64_t a = rows[i / 16][0][i % 16], b = rows[i / 16][1][i % 16];

			a = is_signed ? a : (uint32_t)a;
			b = is_signed ? b : (uint32_t)b;
			ASSERT_EQ((int32_t)(a / b), rows[i / 16][2][i % 16]);
			ASSERT_EQ((int32_t)(a % b), rows[i / 16][3][i % 16]);
		}
	}
}

/* LLVM could put library functions in place of these loops, but a kernel has only memset(). */
TEST_F(opencl, loops_that_fill_copy_and_measure_strings)
{
	static const char source[] =
		"__attribute__((reqd_work_group_size(1, 1, 1))) KERNEL {\n"
		"  int id = ID(0), length = 0, fill = data[4095] + 'a';\n"
		"  global char *text = (global char *)data + id * 256, *p = text;\n"
		"  for (int run = 0; run < id % 7; run++)\n"
		"    for (int n = id % 19 + run; n > 0; n--, length++) *p++ = fill + run;\n"
		"  for (int i = 0; i < length; i++) text[i] = text[i + 1];\n"
		"  char copy[256], *end = copy;\n"
		"  for (int i = 0; i <= length; i++) copy[i] = text[i];\n"
		"  while (*end) end++;\n"
		"  CHECK(end - copy == max(length - 1, 0) && (length < 2 || end[-1] == 'a' + id % 7 - 1));\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &(struct language_range){ { 60 }, { 1 } }));
}

TEST_HARNESS_MAIN
