// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The integer builtins against 128-bit arithmetic. */
#include "builtins-types.h"

#ifndef SAMPLES
#define SAMPLES 3072
#endif

static __int128 saturated(const struct type *type, __int128 value)
{
	return value < lowest(type) ? lowest(type) : value > highest(type) ? highest(type) : value;
}

/* The product of two ulongs needs all 128 bits, so sums with it are taken without a sign. */
static __int128 multiply_add(const struct type *type, __int128 x, __int128 y, __int128 z)
{
	__uint128_t sum = (__uint128_t)x * y + z;

	return !type->is_signed && sum > highest(type) ? highest(type) : saturated(type, sum);
}

#define BITS	 (8 * type->size)
#define PATTERN	 ((uint64_t)x & ~0UL >> (64 - BITS))
#define HIGH	 ((__int128)((__uint128_t)x * y) >> BITS)
#define DISTANCE (y & (BITS - 1))

/* Each has a name, its arguments and its reference. */
#define FUNCTIONS(F)                                                                    \
	F(abs, "x", x < 0 ? -x : x)                                                     \
	F(abs_diff, "x, y", x < y ? y - x : x - y)                                      \
	F(add_sat, "x, y", saturated(type, x + y))                                      \
	F(sub_sat, "x, y", saturated(type, x - y))                                      \
	F(hadd, "x, y", (x + y) >> 1)                                                   \
	F(rhadd, "x, y", (x + y + 1) >> 1)                                              \
	F(clz, "x", x ? __builtin_clzl(PATTERN) - 64 + BITS : BITS)                     \
	F(ctz, "x", x ? __builtin_ctzl(PATTERN) : BITS)                                 \
	F(popcount, "x", __builtin_popcountl(PATTERN))                                  \
	F(mul_hi, "x, y", HIGH)                                                         \
	F(mad_hi, "x, y, z", HIGH + z)                                                  \
	F(mad_sat, "x, y, z", multiply_add(type, x, y, z))                              \
	F(rotate, "x, y", PATTERN << DISTANCE | (__int128)PATTERN >> (BITS - DISTANCE)) \
	F(bitselect, "x, y, z", (x & ~z) | (y & z))

#define REFERENCE(name, arguments, reference)                                             \
	static __int128 reference_##name(const struct type *type, __int128 x, __int128 y, \
					 __int128 z)                                      \
	{                                                                                 \
		return reference;                                                         \
	}
FUNCTIONS(REFERENCE)

#define ENTRY(name, arguments, reference) { #name, arguments, reference_##name },

static const struct function {
	const char *name, *arguments;
	__int128 (*reference)(const struct type *type, __int128 x, __int128 y, __int128 z);
} functions[] = { FUNCTIONS(ENTRY) };

static struct svmdev_program *build(const struct type *type, int width)
{
	struct source source;

	source_start(&source, width);
	fprintf(source.stream,
		"kernel void k0(global %1$s *out, global %1$s *in) {\n"
		"WIDE(%1$s) x = LOAD(in), y = LOAD(in + %2$d), z = LOAD(in + 2 * %2$d);\n",
		type->name, SAMPLES);
	for (int i = 0; i < ARRAY_SIZE(functions); i++)
		fprintf(source.stream, "STORE(WIDE(as_%s)(%s(%s)), out + %d);\n", type->name,
			functions[i].name, functions[i].arguments, i * SAMPLES);
	fprintf(source.stream, "}\n");
	return source_build(&source);
}

static bool is_exact(const struct function *function, const struct type *type, const void *out,
		     const void *in)
{
	for (int i = 0; i < SAMPLES; i++) {
		long double x = element(type, in, i), y = element(type, in, SAMPLES + i);
		long double z = element(type, in, 2 * SAMPLES + i);
		long double wanted = wrapped(type, function->reference(type, x, y, z));

		if (element(type, out, i) != wanted) {
			printf("# %s of %s %.0Lf, %.0Lf, %.0Lf is %.0Lf, not %.0Lf\n",
			       function->name, type->name, x, y, z, element(type, out, i), wanted);
			return false;
		}
	}
	return true;
}

static void check_all_types(struct __test_metadata *_metadata, int width)
{
	void *out = shared(ARRAY_SIZE(functions) * SAMPLES * sizeof(uint64_t));

	for (const struct type *type = types; type < types + INTEGER_TYPES; type++) {
		struct svmdev_program *program = build(type, width);
		void *in = random_array(type, 3 * SAMPLES);

		run(program, 0, items(SAMPLES / width), out, in);
		for (size_t i = 0, size = SAMPLES * type->size; i < ARRAY_SIZE(functions); i++)
			EXPECT_TRUE(is_exact(&functions[i], type, out + i * size, in));
		svmdev_release(program);
	}
}

TEST(scalars_are_exact)
{
	check_all_types(_metadata, 1);
}

TEST(vectors_are_exact)
{
	check_all_types(_metadata, 4);
}

TEST_HARNESS_MAIN
