// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the compiler accepts, what it refuses, and what its log says. */
#include "base/arch/levels.h"
#include "support/language.h"
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"

#define FINE_GRAIN "CL_KERNEL_REQUIRE_SVM_FINE_GRAIN_BUFFER"

TEST_F(opencl, the_how_to_s_attribute_anywhere)
{
	static const char *const sources[] = {
		"A kernel void k(void) {}",
		"kernel A void k(void) {}",
		"kernel void A k(void) {}",
		"kernel void k(void) A {}",
		"kernel void k(A global int *p) { *p = 1; }",
		"kernel void k(global int *p A) { *p = 1; }",
	};
	static const char *const options[] = {
		"-cl-std=CL2.2 -Werror -DA=__attribute__((" FINE_GRAIN "))",
		"-cl-std=CL2.1 -Werror -DA=__attribute__((" FINE_GRAIN "(1,true)))",
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(sources); i++) {
		cl_program program = own(opencl_build(&cl, sources[i / 2], options[i % 2]));

		EXPECT_STREQ("", opencl_log(&cl, program));
	}
	EXPECT_TEXT(language_refusal(&cl, "__attribute__((other)) kernel void k() {}", "-Werror"),
		    "unknown attribute");
}

TEST_F(opencl, macros_say_what_the_device_has)
{
	static const char source[] =
		"#if !defined(cl_khr_fp16) || defined(__opencl_c_pipes)\n"
		"#error\n"
		"#endif\n"
		"#define SUM __OPENCL_VERSION__ + __SVMDEV__ + cl_svmdev_stream + cl_khr_fp64\n"
		"\n" ANSWER("SUM");

	EXPECT_EQ(313, answer_from_source(&cl, source, ""));
	EXPECT_EQ(313, answer_from_source(&cl, source, "-cl-std=CL3.0"));
	EXPECT_EQ(120, answer_from_source(&cl, ANSWER("__OPENCL_C_VERSION__"), ""));
	EXPECT_EQ(200, answer_from_source(&cl, ANSWER("__OPENCL_C_VERSION__"), "-cl-std=CL2.2"));
	EXPECT_EQ(310, answer_from_source(&cl, ANSWER("__OPENCL_C_VERSION__"), "-cl-std=CL3.1"));
}

TEST_F(opencl, loose_pointer_types_are_only_a_warning)
{
	static const char source[] =
		"kernel void k(global float *p) { global int2 *q = p; *q = 1; }";

	EXPECT_TEXT(opencl_log(&cl, own(opencl_build(&cl, source, ""))), "warning: incompatible");
	EXPECT_TEXT(language_refusal(&cl, source, "-Werror"), "error: incompatible");
}

TEST_F(opencl, quotes_in_options)
{
	EXPECT_EQ(3, answer_from_source(&cl, ANSWER("X"), "-D X=\"1 + 2\""));
	EXPECT_EQ(3, answer_from_source(&cl, ANSWER("X"), "\t-D 'X=1 + 2'\n"));
	EXPECT_EQ('a', answer_from_source(&cl, ANSWER("X"), "-DX='a'"));
	EXPECT_EQ(4, answer_from_source(&cl, ANSWER("sizeof(X)"), "-DX=\\\"abc\\\""));
}

TEST_F(opencl, bad_options_are_named)
{
	EXPECT_TEXT(language_refusal(&cl, ANSWER("1"), "-load x.so"), "unknown option '-load'");
	EXPECT_TEXT(language_refusal(&cl, ANSWER("1"), "-cl-std=CL4.0"), "CL4.0");
	EXPECT_TEXT(language_refusal(&cl, ANSWER("1"), "-w -D"), "'-D' needs a value");
	EXPECT_TEXT(language_refusal(&cl, ANSWER("1"), "-I \"a"), "not closed");
}

TEST_F(opencl, refusals_give_their_reason)
{
	static const char *const cases[][2] = {
		{ "int f(int); extern constant int v;" ANSWER("f(v)"), "undefined function 'f'" },
		{ "int f(int); extern constant int v;" ANSWER("f(v)"), "undefined variable 'v'" },
		{ "#include <svmdev.h>", "file not found" },
		{ "#include <stdio.h>", "file not found" },
		{ "kernel void k(read_only pipe int p) {}", "pipe" },
		{ "kernel void k() { __asm__(\"syscall\"); }", "assembly" },
		{ "kernel void k(int i) { volatile char a[2 << 20]; a[i] = 1; }",
		  "2097152 bytes of private memory" },
		{ "kernel void k(int i) { local char a[257 << 10]; a[i] = 1; }",
		  "263168 bytes of local memory" },
		{ "struct s { char c[5000]; }; kernel void k(struct s s) {}", "take 5000 bytes" },
		{ "void f(int n) { barrier(0); if (n) f(n - 1); } kernel void k(int n) { f(n); }",
		  "'f' reaches a barrier" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_TEXT(language_refusal(&cl, cases[i][0], "-cl-std=CL2.0"), cases[i][1]);
}

TEST_F(opencl, scalar_code_has_a_remark)
{
	static const char source[] =
		"kernel void plain(global int *p) { p[get_global_id(0)]++; }\n"
		"kernel void plain_tickets(global uint *p, global float *x)\n"
		"{ for (uint i; (i = atomic_inc(p)) < 99;) x[i] = exp(x[i]); }\n"
		"kernel void puts_back(global uint *p, uint n)\n"
		"{ while (atomic_inc(p) < n) atomic_dec(p); }\n"
		"kernel void locks(global int *p) { while (atomic_xchg(p, 1)); }";
	const char *log = opencl_log(&cl, own(opencl_build(&cl, source, "")));

	EXPECT_TEXT(log, "remark: kernel 'locks' runs one work-item at a time: it may wait");
	EXPECT_TEXT(log, "remark: kernel 'puts_back' runs one work-item at a time: it may wait");
	EXPECT_EQ(NULL, strstr(log, "plain"));
}

TEST_F(opencl, a_retry_loop_is_no_wait)
{
	static const char source[] =
		"#define HEAD float x = 0; for (int i = 0; i < n; i++) x += a[get_global_id(0) + i];\n"
		"#define ARGUMENTS global float *a, volatile global uint *p, int n\n"
		"kernel void adds(ARGUMENTS) { HEAD uint old, found = 0;\n"
		"  do old = found, found = atomic_cmpxchg(p, old, as_uint(as_float(old) + x));\n"
		"  while (found != old); }\n"
		"kernel void locks(ARGUMENTS) { HEAD uint old;\n"
		"  do old = *p & ~1; while (atomic_cmpxchg(p, old, old | 1) != old);\n"
		"  *a += x; *p = 0; }";
	const char *log = opencl_log(&cl, own(opencl_build(&cl, source, "")));

	EXPECT_TEXT(log, "remark: kernel 'locks' runs one work-item at a time: it may wait");
	EXPECT_EQ(NULL, strstr(log, "adds"));
}

/*
 * Each work-item starts its counter elsewhere. If the counter were saved at the barrier, it would
 * come back with no known stride, and the cost model would doubt that vectors pay.
 */
TEST_F(opencl, a_counter_keeps_its_stride_across_a_barrier)
{
	static const char *const loops[] = {
		"for (long t = 0, i = get_global_id(0); t < n; t++, i += n) { B; a[i] = b[i]; }",
		"a += get_global_id(0); for (int t = 0; t < n; t++, a += n) { B; *a = a[5000]; }",
	};

	for (size_t i = 0; i < ARRAY_SIZE(loops); i++) {
		char source[256];
		const char *log;

		snprintf(source, sizeof(source),
			 "kernel void k(global int *a, global int *b, long n) { %s }", loops[i]);
		log = opencl_log(&cl, own(opencl_build(&cl, source, "-DB=barrier(0) -Rvectorize")));
		EXPECT_TEXT(log, "wide\n");
		EXPECT_EQ(NULL, strstr(log, "at a time"));
	}
}

static size_t lanes_of(struct opencl *cl, const char *attribute, const char *body)
{
	char source[512];
	size_t lanes;

	snprintf(source, sizeof(source),
		 "%s kernel void k(global float *a, int n) {\n"
		 "  int x = get_local_id(0), y = get_local_id(1); %s\n"
		 "}",
		 attribute, body);
	opencl_must(clGetKernelWorkGroupInfo(own(opencl_kernel(cl, source, "", "k")), cl->device,
					     CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
					     sizeof(lanes), &lanes, NULL));
	return lanes;
}

TEST_F(opencl, indices_that_show_the_size_of_groups_choose_the_lanes)
{
	static const char *const four_wide[] = {
		"a[y * 4 + x] *= 2;",
		"a[get_group_id(0) * 4 + x] *= 2;",
		"for (int i = x; i < n; i += 4) a[y * n + i] *= 2;",
		"for (int i = 0; i < n; i++) a[i * 4 + x] *= 2;",
	};
	static const char *const unknown[] = {
		"a[y * n + x] *= 2;",
		"a[y * n + x] = x + 2 * y;",
		"if (x < 4) a[y * 4 + x] = 0; a[y * n + x + n] *= 2;",
		"for (int i = x; i < x + n; i++) a[y * n + x] += i;",
	};
	size_t usual = lanes_of(&cl, "", unknown[0]);

	for (size_t i = 0; i < ARRAY_SIZE(four_wide); i++)
		EXPECT_EQ(4, lanes_of(&cl, "", four_wide[i]));
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		EXPECT_LE(usual, lanes_of(&cl, "", unknown[i]));
	EXPECT_EQ(usual,
		  lanes_of(&cl, "__attribute__((reqd_work_group_size(64, 1, 1)))", four_wide[0]));
}

TEST_F(opencl, lanes_do_not_run_along_the_channels_of_a_pixel)
{
	static const char source[] =
		"kernel void k(global float *a)\n"
		"{ a[get_global_id(1) * WIDTH + get_global_id(0)] *= get_global_id(0); }";
	cl_program narrow = own(opencl_build(&cl, source, "-DWIDTH=3 -Rvectorize"));
	cl_program wide = own(opencl_build(&cl, source, "-DWIDTH=12 -Rvectorize"));

	EXPECT_TEXT(opencl_log(&cl, narrow), "wide in dimension 1");
	EXPECT_TEXT(opencl_log(&cl, wide), "wide\n");
}

/* Each of these looks like a gather, unless the compiler sees through it. */
TEST_F(opencl, regular_addresses_leave_no_doubt_that_vectors_pay)
{
	static const char pattern[] =
		"int sum(int *p, int n) { int s = 0; while (n--) s = s * 3 + p[n]; return s; }\n"
		"kernel void k(global int *a, global int *b, int n)\n"
		"{ int x = get_global_id(0); %s }";
	static const char *const bodies[] = {
		"int own[40]; for (int i = 0; i < n; i++) own[i] = b[x] + i; a[x] = sum(own, n);",
		"a[x] = b[x < 3 ? 3 - x : x >= n ? 2 * n - x : x - 3];",
		"if (x >= n && b[x - n] > b[x]) a[x] = b[x - n]; else a[x + n] = b[x];",
	};

	for (size_t i = 0; i < ARRAY_SIZE(bodies); i++) {
		cl_program program;
		char source[512];

		snprintf(source, sizeof(source), pattern, bodies[i]);
		program = own(opencl_build(&cl, source, "-cl-std=CL2.0 -Rvectorize"));
		EXPECT_TEXT(opencl_log(&cl, program), "wide\n");
	}
}

TEST_F(opencl, code_that_is_too_costly_to_vectorize_has_a_remark)
{
	static const char source[] =
		"#define TWICE(x) x x\n"
		"#define TIMES_32(x) TWICE(TWICE(TWICE(TWICE(TWICE(x)))))\n"
		"#define HEAD uint a = p[get_global_id(0)];\n"
		"kernel void deep(global uint *p) {\n"
		"  HEAD TIMES_32(for (uint i = a; i < p[1]; i++)) a += p[i];\n"
		"  p[get_global_id(0)] = a;\n"
		"}\n"
		"kernel void masked(global uint *p) {\n"
		"  HEAD TIMES_32(TIMES_32(a = a * a + 1; if (a == 7) return;))\n"
		"  p[get_global_id(0)] = a;\n"
		"}";
	const char *log = opencl_log(&cl, own(opencl_build(&cl, source, "")));

	EXPECT_TEXT(log, "'deep' runs one work-item at a time: its work-items may take too many");
	EXPECT_TEXT(log, "'masked' runs one work-item at a time: it has more than");
}

/* If LLVM made switches of these tests, there would be too many paths for vector code. */
TEST_F(opencl, a_series_of_tests_of_one_value_stays_a_series)
{
	char source[8192] = "kernel void k(global uint *p) { uint a = p[get_global_id(0)];\n";

	for (int i = 0; i < 100; i++)
		sprintf(strchr(source, '\0'), "if (a == %d) printf(\"case %d\\n\");\n", i, i);
	strcat(source, "}");
	EXPECT_STREQ("", opencl_log(&cl, own(opencl_build(&cl, source, ""))));
}

TEST_F(opencl, helpers_that_double_at_each_level_are_not_all_inlined)
{
	char source[4096] = "uint f0(uint x) { return x * x + 1; }\n";

	for (int i = 1; i <= 40; i++)
		sprintf(strchr(source, '\0'), "uint f%d(uint x) { return f%d(x) ^ f%d(x + 1); }\n",
			i, i - 1, i - 1);
	strcat(source, ANSWER("out ? f1(2) : f40(*out)"));
	EXPECT_EQ(5 ^ 10, answer_from_source(&cl, source, ""));
}

/* Old processors get these from functions inside the image. */
TEST(half_conversions_and_fma_without_the_instructions)
{
	static const char source[] =
		"KERNEL {\n"
		"  ushort bits = ITEM, back, next = bits + 1; float f = vload_half(0, (half *)&bits);\n"
		"  int e = bits >> 10 & 31, m = bits & 1023;\n"
		"  float exact = ldexp((float)(e ? m + 1024 : m), max(e, 1) - 25);\n"
		"  CHECK(e < 31 ? fabs(f) == exact : m ? isnan(f) : isinf(f));\n"
		"  vstore_half(f, 0, (half *)&back);\n"
		"  CHECK(back == bits || isnan(f));\n"
		"  vstore_half(((double)f + vload_half(0, (half *)&next)) / 2, 0, (half *)&back);\n"
		"  CHECK(e == 31 || back == (next & ~1));\n"
		"  float x = 1 + (ITEM + 1) * 0x1p-23f;\n"
		"  CHECK(fma(x, x, -(x * x)) == (float)((double)x * x - (float)(x * x)));\n"
		"}";
	struct opencl old;

	setenv("SVMDEV_CPU", CPU_LEVEL_OLDEST, 1);
	opencl_open(&old);
	EXPECT_EQ(0, language_check(&old, source, "",
				    &(struct language_range){ .global = { 65536 } }));
	opencl_close(&old);
}

TEST_F(opencl, an_indirect_call_must_be_declared)
{
	static const char source[] = "#include <svmdev/indirect.h>\n"
				     "int call(ulong f) {\n"
				     "  return ((int (*)(void))f)();\n"
				     "}\n"
				     "kernel void plain(ulong f) { call(f); }\n";

	EXPECT_TEXT(language_refusal(&cl, source, ""),
		    "program.cl:3: kernel 'plain' makes an indirect call in 'call'");
}

TEST_HARNESS_MAIN
