// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Damaged modules must be built or refused. The compiler must neither crash nor hang on them. */
#include "support/opencl-fixture.h"
#include "support/spirv.h"

/* TEST_ROUNDS asks for more. */
#define ROUNDS	     400
#define HEADER_WORDS 5

static const char source[] =
	"struct s { char c; float4 v; int table[3]; global struct s *next; };\n"
	"constant int primes[] = { 2, 3, 5, 7 };\n"
	"global int counter, *global where = &counter;\n"
	"int classify(generic int *p, long n) {\n"
	"  switch (n) { case 1: return *p; case 2: case 9: return !!to_local(p); }\n"
	"  return clamp(*p, 0, 9) << 2;\n"
	"}\n"
	"kernel void k(struct s a, global struct s *list, global float *out, local int *shared) {\n"
	"  size_t i = get_global_id(0);\n"
	"  float whole;\n"
	"  for (; list; list = list->next) a.v += list->v.wzyx * list->table[i % 3];\n"
	"  shared[get_local_id(0)] = atomic_add(where, primes[i & 3]);\n"
	"  barrier(CLK_LOCAL_MEM_FENCE);\n"
	"  if (any(isnan(a.v))) printf(\"%d %v4hlf\\n\", a.c, a.v);\n"
	"  a.v.y = fract(dot(a.v, vload4(i, out)), &whole) + classify(shared, i);\n"
	"  a.v.z = work_group_reduce_add(convert_uchar_sat_rte(whole));\n"
	"  vstore4(a.v, i, out);\n"
	"}\n";

/* Most changes keep the instructions' lengths, or the compiler would never see them. */
static void mutate(uint32_t *words, size_t count)
{
	size_t start = HEADER_WORDS, chosen = HEADER_WORDS + pick(count - HEADER_WORDS);
	size_t kind = pick(4);

	while (words[start] >> 16 && start + (words[start] >> 16) <= chosen)
		start += words[start] >> 16;
	if (chosen == start)
		words[start] = (words[start] & ~0xffffU) | pick(410);
	else if (kind == 0)
		words[chosen] ^= 1U << pick(32);
	else if (kind == 1)
		words[chosen] += pick(7) - 3;
	else
		words[chosen] = pick(words[3]);
}

static void fuzz(struct __test_metadata *_metadata, const char *level)
{
	struct spirv_module seed = spirv_compile(source, "-cl-std=CL2.0", level);
	int rounds = atoi(getenv("TEST_ROUNDS") ?: "0") ?: ROUNDS, built = 0, refused = 0;
	uint32_t *words = malloc(seed.size);

	for (int round = 0; round < rounds; round++) {
		size_t count = seed.size / sizeof(*words);
		cl_program program;

		memcpy(words, seed.words, seed.size);
		for (int changes = 1 + pick(2); changes; changes--)
			mutate(words, count);
		count -= pick(20) ? 0 : pick(count);
		program = clCreateProgramWithIL(cl.context, words, count * sizeof(*words), NULL);
		if (!program)
			continue;
		clSetProgramSpecializationConstant(program, 0, sizeof(round), &round);
		/* The reader has done all its work by the end of a compilation. */
		if (!clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL)) {
			built++;
		} else {
			const char *log = opencl_log(&cl, program);

			refused++;
			EXPECT_TRUE(strstr(log, "error: SPIR-V: ") == log &&
				    !strstr(log, "crashed"))
			TH_LOG("round %d: %s", round, log);
		}
		opencl_must(clReleaseProgram(program));
	}
	EXPECT_GT(built, rounds / 50);
	EXPECT_GT(refused, rounds / 2);
	free(words);
	free(seed.words);
}

TEST_F_TIMEOUT(opencl, unoptimized, 250)
{
	fuzz(_metadata, "-O0");
}

TEST_F_TIMEOUT(opencl, optimized, 250)
{
	fuzz(_metadata, "-O2");
}

TEST_HARNESS_MAIN
