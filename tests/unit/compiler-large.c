// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Kernels that are long enough to be cut into several functions, or to get only the cheap passes.
 * Each has its steps written out, and compares that with the same steps in a short loop.
 */
#include "support/language.h"
#include "support/opencl-fixture.h"
#include "support/opencl-program.h"

#define REPEATS                                                                         \
	"#define X4(m, i) m(i) m(i + 1) m(i + 2) m(i + 3)\n"                            \
	"#define X16(m, i) X4(m, i) X4(m, i + 4) X4(m, i + 8) X4(m, i + 12)\n"          \
	"#define X64(m, i) X16(m, i) X16(m, i + 16) X16(m, i + 32) X16(m, i + 48)\n"    \
	"#define X256(m, i) X64(m, i) X64(m, i + 64) X64(m, i + 128) X64(m, i + 192)\n" \
	"#define LOOP(m, count) for (int i = 0; i < count + data[0]; i++) m(i)\n"

static const struct language_range range = { { 75 }, { 25 } };

TEST_F(opencl, values_and_variables_pass_between_the_parts)
{
	static const char source[] = REPEATS
		"#define STEP(i) { a = a * a + (i); t[a % 5] += a; if (a & 4) v = v.yzx + t[(i) % 5]; }\n"
		"#define START a = ITEM; v = 1; for (int j = 0; j < 5; j++) t[j] = j;\n"
		"KERNEL {\n"
		"  uint a, t[5]; uint3 v; bool odd = (ITEM + data[1]) & 1;\n"
		"  START X256(STEP, 0) uint3 written_out = v + a;\n"
		"  START LOOP(STEP, 256)\n"
		"  CHECK(all(written_out == v + a) && odd == ITEM % 2);\n"
		"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &range));
}

TEST_F(opencl, a_loop_runs_through_several_parts_of_a_function_with_a_result)
{
	static const char source[] =
		REPEATS "#define STEP(i) { a = a * a + (i); a ^= a >> 7; b += a * b; }\n"
			"#define CASE(i) case i: STEP(i) if (a & 1) break;\n"
			"__attribute__((noinline)) ulong written_out(uint a, uint b) {\n"
			"  for (int n = 0; n < 40; n++) switch (a >> 24) { X256(CASE, 0) }\n"
			"  return upsample(a, b);\n"
			"}\n"
			"KERNEL {\n"
			"  uint a = ITEM * 77777777, b = 3;\n"
			"  ulong result = written_out(a, b);\n"
			"  for (int n = 0; n < 40; n++)\n"
			"    for (uint i = a >> 24; i < 256; i++) { STEP(i) if (a & 1) break; }\n"
			"  CHECK(result == upsample(a, b));\n"
			"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &range));
}

TEST_F(opencl, thousands_of_blocks_around_a_barrier)
{
	static const char source[] =
		REPEATS "#define STEP(i) { a = a * a + (i); if (a & 8) shared[l] += a; }\n"
			"KERNEL {\n"
			"  uint l = get_local_id(0), a = l; shared[l] = 0;\n"
			"  X256(STEP, 0) X256(STEP, 256) X256(STEP, 512) X256(STEP, 768)\n"
			"  barrier(CLK_LOCAL_MEM_FENCE);\n"
			"  int mirrored = shared[24 - l];\n"
			"  a = 24 - l; l += 100; shared[l] = 0; LOOP(STEP, 1024)\n"
			"  CHECK(mirrored == shared[l]);\n"
			"}";

	EXPECT_EQ(0, language_check(&cl, source, "", &range));
}

/* It is inlined in rounds, and a function that is left out would keep its barrier. */
TEST_F(opencl, a_barrier_at_the_end_of_a_long_chain_of_calls)
{
	char source[16384] =
		"int f0(local int *s, int l) { s[l] = l; barrier(1); return s[24 - l]; }\n";

	for (int i = 1; i <= 270; i++)
		sprintf(strchr(source, '\0'),
			"int f%d(local int *s, int l) { return f%d(s, l) + 1; }\n", i, i - 1);
	strcat(source,
	       "KERNEL { int l = get_local_id(0), n = f270(shared, l); CHECK(n == 294 - l); }");
	EXPECT_EQ(0, language_check(&cl, source, "", &range));
}

/* The caller frees it. */
static char *long_sum(int terms)
{
	char *source = malloc(2 * terms + 100), *end = source;

	end += sprintf(end, "kernel void answer(global int *out) { int a = !!out; *out = 0");
	while (terms--)
		end = stpcpy(end, "+a");
	strcpy(end, "; }");
	return source;
}

TEST_F(opencl, an_expression_that_overflows_the_compiler_s_stack_is_refused)
{
	char *fitting = long_sum(50000), *overflowing = long_sum(400000);

	EXPECT_EQ(50000, answer_from_source(&cl, fitting, "-Werror"));
	EXPECT_TEXT(language_refusal(&cl, overflowing, ""), "nests too deeply");
	free(fitting);
	free(overflowing);
}

TEST_HARNESS_MAIN
