// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Generated kernels give the same results vectorized, at each width, as they do unoptimized and
 * one work-item at a time. FIRST_SEED and SEEDS in the environment choose other kernels.
 */
#include <kselftest_harness.h>
#include <stdarg.h>

#include "support/opencl.h"

#define ITEMS_MAX 1024
#define WORDS	  (ITEMS_MAX * 32)

struct generator {
	FILE *text;
	unsigned short seed[3];
	bool barriers;
	int budget; /* statements */
};

/* Where a statement stands. */
struct scope {
	int depth;
	int loops;
	bool uniform; /* every work-item of the group gets here */
	bool may_leave; /* the innermost loop has no barrier */
};

static const char prologue[] =
	"#pragma OPENCL FP_CONTRACT OFF\n"
	"__attribute__((noinline)) uint helper(uint x) { return x * 3 + get_local_id(0); }\n"
	"kernel void k(global uint *restrict in, global uint *out, uint u, int n) {\n"
	"local uint shared[1024], tally[4];\n"
	"int g = get_global_id(0) - get_global_offset(0) + get_global_size(0) * get_global_id(1);\n"
	"int x = get_global_id(0); uint ux = get_global_id(0); size_t z = get_global_linear_id();\n"
	"int l = get_local_linear_id(), size = get_local_size(0) * get_local_size(1);\n"
	"uint a = in[g], b = g, c = l, d = u, w = u, i0 = 0, i1 = 0, i2 = 0, i3 = 0, i4 = 0;\n"
	"uint p[8] = {}; uchar q[5] = { 1, 2, 3, 4, 5 }; uint4 v = (uint4)(a, b, 7, u);\n"
	"float f = a & 255; ulong h = a; global uint *r = in + g;\n";

static const char epilogue[] =
	"out[g] = a ^ b * 3 ^ c * 5 ^ d * 7 ^ w ^ p[u & 7] ^ q[a % 5] ^ as_uint(f) ^ h ^ h >> 32;\n"
	"((global uint4 *)out)[1024 + g] += v;\n}}\n";

/* In all these, E is an expression, U a uniform one, C a condition and I an index into in[]. */
static const char *const leaves[] = {
	"a", "b", "c", "d", "u", "w", "(uint)g", "(uint)l", "ux", "i0", "i1", "3u", "v.y", "*r",
};

static const char *const uniforms[] = {
	"u", "w", "2u", "17u", "in[w & 63]", "(uint)get_group_id(0)", "(uint)size", "(u >> 3)",
};

static const char *const indices[] = {
	"g",
	"z",
	"g + 1",
	"2000 - g",
	"g * 2 + 1",
	"g * 3",
	"g * 40 / 8",
	"l + (U & 63)",
	"(uint)g + i0",
	"(uchar)(g + u)",
	"(char)g + 128",
	"ux & 1023",
	"(g + u) % 50",
	"g / 20",
	"g >> 4",
	"min(g + 1, n)",
	"max(g - 2, 0)",
	"g ? g - 1 : n",
	"(E) & 4095",
	"g % (n + 1)",
	"g + i1 * n",
	"(ux - 5) % 4096",
	"(long)x >> 31 & 1",
	"(ulong)ux >> 22",
};

static const char *const expressions[] = {
	"(E + E)",
	"(E - E)",
	"(E * E)",
	"(E ^ E)",
	"(E >> (E & 7))",
	"(E / (E | 1))",
	"(E % (U | 1))",
	"(uint)((int)E / (int)(E & 255 | 2))",
	"(uint)(h / (E | 1))",
	"(C ? E : E)",
	"min(E, E)",
	"rotate(E, E)",
	"popcount(E)",
	"mul_hi(E, E)",
	"helper(E)",
	"in[I]",
	"in[I]",
	"in[I]",
	"(uint)((global uchar *)in)[I]",
	"(uint)((global short *)in)[I]",
	"(uint)(((global ulong *)in)[I] >> 9)",
	"((global uint2 *)in)[I].y",
	"p[E & 7]",
	"p[U & 7]",
	"(uint)q[E % 5]",
	"v[E & 3]",
	"((uint8)(v, v.wzyx + a))[E & 7]",
	"as_uint(rsqrt(f + 1))",
	"(uint)any(v > (uint4)(E))",
	"(uint)(f * 0.5f)",
};

static const char *const conditions[] = {
	"E < E", "E & 1", "(E & 7) == 0", "g < n", "l < (U & 31)", "U & 2", "l == 0", "(C) && (C)",
};

static const char *const bounds[] = {
	"g < n",	  "x < n",	   "ux <= u",
	"l < (U & 127)",  "l == (U & 31)", "get_local_id(0) < u / 8",
	"x > 2 && x < n", "z >= 19",	   "U & 1",
};

static const char *const assignments[] = {
	"a += E",
	"b = E",
	"c ^= E",
	"d = E",
	"h = h * E + E",
	"f = fmin(f * 1.25f + (E & 15), 1e6f)",
	"p[E & 7] += E",
	"p[U & 7] = E",
	"q[E % 5] = E",
	"v += E",
	"v = v.wzxy ^ ((global uint4 *)in)[I]",
	"v.xyz += vload3(I, in)",
	"v.z = E",
	"r += r < in + 8192 ? U & 15 : 0",
	"r = in + (I)",
	"out[1024 + g] += E",
	"out[3071 - g] ^= E",
	"out[8192 + g * 3 + 1] += E",
	"out[12288 + g * 9] = E",
	"out[22528 + (g + u) % 1024] += E",
	"((global uchar *)(out + 3072))[g] += E",
	"((global ushort *)(out + 3584))[g ^ 5] = E",
	"vstore3(v.xyz, g, out + 24576)",
	"atomic_add(out + 30000, E)",
	"atomic_max(out + 30001, E)",
	"atomic_xor(out + 30016 + (E & 15), E)",
	"atomic_or(out + 30032 + (E & 15), E & E)",
	"atomic_max(out + 30048 + (E & 15), E)",
};

static const char *const exchanges[] = {
	"shared[l] = E; B; a += shared[(l + U % 64) % size]; B",
	"shared[l] = E; B; w = shared[U % size]; B",
	"if (!l) tally[1] = 0; B; atomic_add(tally + 1, E); B; c += tally[1]; B",
	"b += work_group_reduce_max(E)",
	"w = w * 5 + U; B",
	"for (int t = 0, k = I; t < (u & 7); t++, k += w & 63) { B; a += in[k]; }",
	"for (global uint *s = in + (I), *e = s + (u & 7) * 9; s != e; s += 9) { B; b ^= *s; }",
};

static unsigned int pick(struct generator *generator, unsigned int limit)
{
	return nrand48(generator->seed) % limit;
}

#define ONE_OF(generator, list) ((list)[pick(generator, ARRAY_SIZE(list))])

static void expand(struct generator *generator, const char *pattern, int depth)
{
	for (; *pattern; pattern++) {
		bool ends = depth > 3 || !pick(generator, 3);

		if (*pattern == 'E')
			expand(generator,
			       ends ? ONE_OF(generator, leaves) : ONE_OF(generator, expressions),
			       depth + 1);
		else if (*pattern == 'U')
			expand(generator, ONE_OF(generator, uniforms), depth + 1);
		else if (*pattern == 'C')
			expand(generator, ONE_OF(generator, conditions), depth + 1);
		else if (*pattern == 'I')
			expand(generator, ONE_OF(generator, indices), depth + 1);
		else if (*pattern == 'B')
			fputs("barrier(CLK_LOCAL_MEM_FENCE)", generator->text);
		else
			fputc(*pattern, generator->text);
	}
}

static void __attribute__((format(printf, 2, 3))) put(struct generator *generator,
						      const char *format, ...)
{
	char pattern[200];
	va_list args;

	va_start(args, format);
	vsnprintf(pattern, sizeof(pattern), format, args);
	va_end(args);
	expand(generator, pattern, 1);
}

static void put_block(struct generator *generator, struct scope scope);

static void put_loop(struct generator *generator, struct scope scope)
{
	bool uniform = pick(generator, 2);
	int i = scope.loops++;

	put(generator, "for (i%d = 0; i%d < (%s & 3) + %d; i%d++)", i, i, uniform ? "U" : "E",
	    pick(generator, 2), i);
	scope.may_leave = !uniform || !scope.uniform || pick(generator, 2);
	scope.uniform &= !scope.may_leave;
	put_block(generator, scope);
}

static void put_choice(struct generator *generator, struct scope scope)
{
	bool uniform = !pick(generator, 3);

	scope.uniform &= uniform;
	if (pick(generator, 6)) {
		put(generator, "if (%s)", uniform ? "U & 4" : "C");
		put_block(generator, scope);
		if (pick(generator, 2))
			return;
		put(generator, "else");
		put_block(generator, scope);
		return;
	}
	put(generator, "switch (%s & 3) { case 0:", uniform ? "U" : "E");
	put_block(generator, scope);
	put(generator, "case 1:");
	put_block(generator, scope);
	put(generator, "break; case 2:");
	put_block(generator, scope);
	put(generator, "}\n");
}

static void put_statement(struct generator *generator, struct scope scope)
{
	unsigned int kind = pick(generator, 12);
	bool nests = --generator->budget > 0 && scope.depth < 5;

	if (kind < 2 && nests)
		put_loop(generator, scope);
	else if (kind < 5 && nests)
		put_choice(generator, scope);
	else if (kind < 8 && scope.uniform && generator->barriers)
		put(generator, "%s;\n", ONE_OF(generator, exchanges));
	else if (kind < 7 && scope.may_leave)
		put(generator, "if (C) %s;\n", pick(generator, 2) ? "break" : "continue");
	else if (kind == 7 && !generator->barriers && !pick(generator, 3))
		put(generator, "if (C) { out[g] = E; return; }\n");
	else
		put(generator, "%s;\n", ONE_OF(generator, assignments));
}

static void put_block(struct generator *generator, struct scope scope)
{
	scope.depth++;
	put(generator, " {\n");
	for (int i = pick(generator, 3); i >= 0; i--)
		put_statement(generator, scope);
	put(generator, "}\n");
}

static char *generate(struct generator *generator)
{
	char *source;
	size_t size;

	generator->text = open_memstream(&source, &size);
	generator->barriers = pick(generator, 2);
	generator->budget = 1 + pick(generator, pick(generator, 3) ? 22 : 3);
	fputs(prologue, generator->text);
	if (!generator->barriers && pick(generator, 2))
		put(generator, "if (!(%s)) return;\n", ONE_OF(generator, bounds));
	while (generator->budget > 0)
		put_statement(generator, (struct scope){ .uniform = true });
	put(generator, "if (%s) {\n", pick(generator, 2) ? "1" : ONE_OF(generator, bounds));
	fputs(epilogue, generator->text);
	fclose(generator->text);
	return source;
}

struct launch {
	size_t offset[2], global[2], local[2];
	cl_uint u;
	cl_int n;
};

static struct launch pick_launch(struct generator *generator)
{
	/* The ids cross the limits of int and of uint. */
	static const size_t offsets[] = { 0, 0, 3, (1UL << 31) - 21, (1UL << 32) - 70 };
	struct launch launch = { .offset[0] = ONE_OF(generator, offsets) };

	launch.global[0] = 1 + pick(generator, 300);
	launch.global[1] = 1 + pick(generator, 3);
	launch.local[0] = pick(generator, 2) ? 1 + pick(generator, 200) : 16 << pick(generator, 4);
	launch.local[1] = 1 + pick(generator, 2);
	launch.u = pick(generator, 1000);
	launch.n = pick(generator, 400);
	return launch;
}

static void run(struct opencl *cl, cl_kernel kernel, const struct launch *launch, cl_uint *in,
		cl_uint *out)
{
	memset(out, 0, WORDS * sizeof(*out));
	opencl_must(clSetKernelArgSVMPointer(kernel, 0, in));
	opencl_must(clSetKernelArgSVMPointer(kernel, 1, out));
	opencl_must(clSetKernelArg(kernel, 2, sizeof(launch->u), &launch->u));
	opencl_must(clSetKernelArg(kernel, 3, sizeof(launch->n), &launch->n));
	opencl_must(clEnqueueNDRangeKernel(cl->queue, kernel, 2, launch->offset, launch->global,
					   launch->local, 0, NULL, NULL));
	opencl_must(clFinish(cl->queue));
}

static size_t lanes_of(struct opencl *cl, cl_kernel kernel)
{
	size_t lanes;

	opencl_must(clGetKernelWorkGroupInfo(kernel, cl->device,
					     CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
					     sizeof(lanes), &lanes, NULL));
	return lanes;
}

static int number_from(const char *variable, int otherwise)
{
	return getenv(variable) ? atoi(getenv(variable)) : otherwise;
}

FIXTURE(width)
{
	struct opencl cl;
	cl_uint *in, *scalar, *vector;
};

FIXTURE_VARIANT(width)
{
	const char *cpu;
	int level;
};

FIXTURE_VARIANT_ADD(width, sse){ "x86-64-v2", 2 };
FIXTURE_VARIANT_ADD(width, avx2){ "x86-64-v3", 3 };
FIXTURE_VARIANT_ADD(width, avx512){ "x86-64-v4", 4 };

FIXTURE_SETUP(width)
{
	if ((variant->level == 3 && !__builtin_cpu_supports("x86-64-v3")) ||
	    (variant->level == 4 && !__builtin_cpu_supports("x86-64-v4")))
		SKIP(return, "this processor is below %s", variant->cpu);
	setenv("SVMDEV_CPU", variant->cpu, 1);
	opencl_open(&self->cl);
	self->in = opencl_svm(&self->cl, WORDS * sizeof(cl_uint));
	self->scalar = opencl_svm(&self->cl, WORDS * sizeof(cl_uint));
	self->vector = opencl_svm(&self->cl, WORDS * sizeof(cl_uint));
	for (int i = 0; i < WORDS; i++)
		self->in[i] = (i * 2654435761U) >> (i % 5 * 4);
}

FIXTURE_TEARDOWN(width)
{
	if (self->in)
		opencl_close(&self->cl);
}

TEST_F_TIMEOUT(width, vector_code_equals_scalar_code, 900)
{
	int first = number_from("FIRST_SEED", 0), count = number_from("SEEDS", 12);
	struct opencl *cl = &self->cl;
	int vectorized = 0;

	for (int seed = first; seed < first + count; seed++) {
		struct generator generator = { .seed = { variant->level, seed, seed * 77 } };
		char *source = generate(&generator);
		cl_kernel scalar =
			opencl_kernel(cl, source, "-cl-std=CL3.0 -w -cl-opt-disable", "k");
		cl_program program = opencl_source(cl, source);
		cl_kernel vector;

		ASSERT_EQ(CL_SUCCESS,
			  clBuildProgram(program, 0, NULL, "-cl-std=CL3.0 -w", NULL, NULL))
		TH_LOG("seed %d: %s\n%s", seed, opencl_log(cl, program), source);
		vector = clCreateKernel(program, "k", NULL);
		clReleaseProgram(program);
		ASSERT_EQ(1, lanes_of(cl, scalar));
		vectorized += lanes_of(cl, vector) > 1;
		for (int i = 0; i < 12; i++) {
			struct launch launch = pick_launch(&generator);

			run(cl, scalar, &launch, self->in, self->scalar);
			run(cl, vector, &launch, self->in, self->vector);
			ASSERT_EQ(0, memcmp(self->scalar, self->vector, WORDS * sizeof(cl_uint)))
			TH_LOG("seed %d, launch %d:\n%s", seed, i, source);
		}
		clReleaseKernel(scalar);
		clReleaseKernel(vector);
		free(source);
	}
	EXPECT_LE(count * 3 / 4, vectorized);
}

TEST_HARNESS_MAIN
