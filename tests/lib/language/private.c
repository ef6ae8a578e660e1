// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The private arrays of neighbouring work-items are interleaved, which changes every address in
 * them. Each test keeps a twin of its array in global memory, whose layout is left alone.
 */
#include "support/language.h"
#include "support/opencl-fixture.h"

/* The twin has 40 words. @zero and @n are known only at run time. */
#define START                                                             \
	"KERNEL {\n"                                                      \
	"  int id = ID(0), zero = data[4095], n = zero + 7, wrong = 0;\n" \
	"  global int *twin = data + 40 * id;\n"

/*
 * Returns 0, or 100 times the number of a way of building in which a check failed, plus its line.
 */
static int check_all_ways(struct opencl *cl, const char *source)
{
	/* A sub-group function keeps the compiler from choosing scalar code. */
	static const char *const ways[] = {
		"-cl-std=CL3.0 -DPAUSE=",
		"-cl-std=CL3.0 -DPAUSE=wrong|=sub_group_any(zero)",
		"-cl-std=CL3.0 -DPAUSE=barrier(CLK_LOCAL_MEM_FENCE)",
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		int line = language_check(cl, source, ways[i],
					  &(struct language_range){ { 101 }, { 64 } });

		if (line)
			return 100 * (i + 1) + line;
	}
	return 0;
}

TEST_F(opencl, two_rows_may_swap_roles)
{
	static const char source[] =
		START "  int a[20], b[20], *old = a, *new = b;\n"
		      "  for (int i = 0; i < zero + 20; i++) a[i] = twin[i] = id + i * i;\n"
		      "  for (int step = 0; step < n; step++) {\n"
		      "    for (int i = 0; i < zero + 20; i++) {\n"
		      "      new[i] = old[i] + old[(i + id) % 20];\n"
		      "      global int *row = twin + step % 2 * 20;\n"
		      "      twin[(step + 1) % 2 * 20 + i] = row[i] + row[(i + id) % 20];\n"
		      "    }\n"
		      "    int *spare = old; old = new; new = spare;\n"
		      "    PAUSE;\n"
		      "  }\n"
		      "  for (int i = 0; i < zero + 20; i++) wrong |= old[i] != twin[20 + i];\n"
		      "  CHECK(!wrong);\n"
		      "}";

	EXPECT_EQ(0, check_all_ways(&cl, source));
}

TEST_F(opencl, pointers_may_walk_and_be_compared_and_subtracted)
{
	static const char source[] = START
		"  int stack[12], *top = stack, list[9], *end = list, count = 0;\n"
		"  for (int i = 0; i < n + 4; i++) if (id >> i % 5 & 1) *top++ = twin[count++] = i;\n"
		"  for (int i = 0; i < n; i++) if (id >> i & 1) *end++ = i;\n"
		"  PAUSE;\n"
		"  while (top > stack) wrong |= *--top != twin[--count];\n"
		"  CHECK(!wrong && !count && end - list == popcount(id));\n"
		"  CHECK(!id || end[-1] == 31 - clz(id));\n"
		"}";

	EXPECT_EQ(0, check_all_ways(&cl, source));
}

TEST_F(opencl, a_pointer_may_lead_to_either_of_two_arrays_or_to_global_memory)
{
	static const char source[] = START
		"  int even[8] = {}, odd[8] = {}, own[8] = {};\n"
		"  int *either = id % 3 ? own : (int *)twin + 16;\n"
		"  for (int i = 0; i < n + 9; i++) {\n"
		"    int k = (i * id + 3) % 8, is_odd = (id >> i % 4) & 1;\n"
		"    (is_odd ? odd : even)[k] += i;\n"
		"    either[k] += i;\n"
		"    twin[is_odd * 8 + k] += i;\n"
		"  }\n"
		"  PAUSE;\n"
		"  for (int i = 0; i <= n; i++)\n"
		"    wrong |= even[i] != twin[i] || odd[i] != twin[8 + i] || either[i] != even[i] + odd[i];\n"
		"  CHECK(!wrong);\n"
		"}";

	EXPECT_EQ(0, check_all_ways(&cl, source));
}

TEST_F(opencl, arrays_may_be_initialized_copied_and_filled)
{
	static const char source[] =
		"typedef struct { int v[10]; } row;\n" START
		"  row a = { { 3, 1, 4, 1, 5, 9, 2, 6, 5, 3 } }, b;\n"
		"  a.v[id % 10] = id;\n"
		"  *(global row *)twin = b = a;\n"
		"  PAUSE;\n"
		"  __builtin_memset(a.v + 2, 0x81, 12);\n"
		"  b.v[(id + 1) % 10]++;\n"
		"  for (int i = 0; i < n + 3; i++) {\n"
		"    wrong |= twin[i] != (i == id % 10 ? id : \"3141592653\"[i] - '0');\n"
		"    wrong |= a.v[i] != (i >= 2 && i < 5 ? 0x81818181 : twin[i]);\n"
		"    wrong |= b.v[i] != twin[i] + (i == (id + 1) % 10);\n"
		"  }\n"
		"  CHECK(!wrong);\n"
		"}";

	EXPECT_EQ(0, check_all_ways(&cl, source));
}

TEST_F(opencl, an_access_may_span_several_elements)
{
	static const char source[] = START
		"  union { int words[8]; int8 whole; long pairs[4]; } a;\n"
		"  union { uchar bytes[16]; uint4 whole; } b;\n"
		"  a.whole = id * (int8)(1, 2, 3, 4, 5, 6, 7, 8);\n"
		"  vstore8(a.whole, 0, twin);\n"
		"  b.whole = as_uint4(a.whole.lo);\n"
		"  vstore4(a.whole.lo, 2, twin);\n"
		"  for (int i = 0; i < n; i++) {\n"
		"    a.words[(id + i) % 8] ^= i; twin[(id + i) % 8] ^= i;\n"
		"    a.pairs[(id * i) % 4] -= 999; ((global long *)twin)[(id * i) % 4] -= 999;\n"
		"    b.bytes[(id + 5 * i) % 16] += 77; ((global uchar *)twin)[32 + (id + 5 * i) % 16] += 77;\n"
		"  }\n"
		"  PAUSE;\n"
		"  CHECK(!wrong && all(a.whole == vload8(0, twin)) && all(as_int4(b.whole) == vload4(2, twin)));\n"
		"}";

	EXPECT_EQ(0, check_all_ways(&cl, source));
}

/* clang loads only three components where it picks one of them, and otherwise four. */
TEST_F(opencl, elements_may_be_padded)
{
	static const char source[] = START
		"  uchar3 colours[8];\n"
		"  uint3 pair[2];\n"
		"  for (int i = 0; i <= n; i++) colours[i] = (uchar3)(id, i, id + i);\n"
		"  for (int i = 0; i < n - 5; i++) pair[i] = (uint3)(i, id, 5);\n"
		"  PAUSE;\n"
		"  wrong |= colours[id * n % 8].x + 3 * colours[id * n % 8].y != id + 3 * (id * 7 % 8);\n"
		"  wrong |= pair[id % 2].x + 3 * pair[id % 2].y != id % 2 + 3 * id;\n"
		"  CHECK(!wrong);\n"
		"}";

	EXPECT_EQ(0, check_all_ways(&cl, source));
}

/* With AVX-512, arrays of up to 16 words are swept, and longer ones are gathered. */
TEST_F(opencl, each_work_item_sorts_an_array_of_its_own)
{
	static const char *const types[] = { "uchar", "short", "float", "long" };
	static const char body[] = START
		"  T sorted[N];\n"
		"  for (int i = 0; i < N + zero; i++) {\n"
		"    T value = twin[i] = (id * 7 + i * i * 13) % 97;\n"
		"    int j = i;\n"
		"    if (id % 5 == 4) { sorted[i] = value; continue; }\n"
		"    for (; j && sorted[j - 1] > value; j--) sorted[j] = sorted[j - 1];\n"
		"    sorted[j] = value;\n"
		"  }\n"
		"  PAUSE;\n"
		"  for (int i = 0; i < N + zero; i++) {\n"
		"    int rank = 0;\n"
		"    for (int j = 0; j < N; j++) rank += twin[j] < twin[i] || (twin[j] == twin[i] && j < i);\n"
		"    wrong |= sorted[id % 5 == 4 ? i : rank] != twin[i];\n"
		"  }\n"
		"  CHECK(!wrong);\n"
		"}";
	char source[sizeof(body) + 64];

	for (size_t i = 0; i < 2 * ARRAY_SIZE(types); i++) {
		sprintf(source, "#define T %s\n#define N %d\n%s", types[i / 2], i % 2 ? 17 : 7,
			body);
		EXPECT_EQ(0, check_all_ways(&cl, source));
	}
}

TEST_HARNESS_MAIN
