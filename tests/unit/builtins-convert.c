// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Every conversion, and loads and stores of halves, in each rounding mode. All must be exact. */
#include "builtins-types.h"

#ifndef SAMPLES
#define SAMPLES 3072
#endif

static const struct mode {
	const char *suffix;
	long double (*round)(long double value);
} modes[] = {
	{ "", NULL }, { "_rte", rintl }, { "_rtz", truncl }, { "_rtp", ceill }, { "_rtn", floorl },
};

#define MODES ARRAY_SIZE(modes)

static const struct type half = { "half", 2, true, 11, 16 };

static long double to_real(const struct type *to, const struct mode *mode, long double value)
{
	long double largest = ldexpl(1, to->top) - ldexpl(1, to->top - to->digits), result;
	int unit;

	if (!mode->round)
		mode = &modes[1];
	if (!isfinite(value) || value == 0)
		return value;
	unit = fmax(ilogbl(value), 2 - to->top) + 1 - to->digits;
	result = ldexpl(mode->round(ldexpl(value, -unit)), unit);
	if (fabsl(result) <= largest)
		return result;
	return copysignl(mode->round(copysignl(0.75, value)) == 0 ? largest : INFINITY, value);
}

/* Returns false where the result is for the implementation to choose. */
static bool convert(const struct type *to, const struct type *from, int form, long double *value)
{
	const struct mode *mode = &modes[form % MODES];
	long double whole = (mode->round ?: truncl)(*value) + 0;

	if (to->digits)
		*value = to_real(to, mode, *value);
	else if (form >= MODES)
		*value = isnan(whole) ? 0 : fminl(fmaxl(whole, lowest(to)), highest(to));
	else if (!from->digits || (whole >= lowest(to) && whole <= highest(to)))
		*value = wrapped(to, whole);
	else
		return false;
	return true;
}

/* Forms are the modes, and for integers the modes again with saturation. */
static int forms_of(const struct type *to)
{
	return to->digits ? MODES : 2 * MODES;
}

static bool all_converted(const struct type *to, const struct type *stored, const void *out,
			  const struct type *from, const void *in)
{
	for (int i = 0; i < forms_of(to) * SAMPLES; i++) {
		long double value = element(from, in, i % SAMPLES), wanted = value;

		if (convert(to, from, i / SAMPLES, &wanted) &&
		    !same(element(stored, out, i), wanted)) {
			printf("# %s %La to %s in form %d is %La, not %La\n", from->name, value,
			       to->name, i / SAMPLES, element(stored, out, i), wanted);
			return false;
		}
	}
	return true;
}

static struct svmdev_program *build_conversions(const struct type *from, int width)
{
	struct source source;

	source_start(&source, width);
	for (int i = 0; i < ARRAY_SIZE(types); i++) {
		fprintf(source.stream, "kernel void k%d(global %s *out, global %s *in) {\n", i,
			types[i].name, from->name);
		for (int form = 0; form < forms_of(&types[i]); form++)
			fprintf(source.stream, "STORE(convert_%s%.d%s%s(LOAD(in)), out + %d);\n",
				types[i].name, width > 1 ? width : 0, form < MODES ? "" : "_sat",
				modes[form % MODES].suffix, form * SAMPLES);
		fprintf(source.stream, "}\n");
	}
	return source_build(&source);
}

static void check_conversions(struct __test_metadata *_metadata, int width)
{
	void *out = shared(2 * MODES * SAMPLES * sizeof(double));

	for (const struct type *from = types; from < types + ARRAY_SIZE(types); from++) {
		struct svmdev_program *program = build_conversions(from, width);
		void *in = random_array(from, SAMPLES);

		for (int i = 0; i < ARRAY_SIZE(types); i++) {
			run(program, i, items(SAMPLES / width), out, in);
			EXPECT_TRUE(all_converted(&types[i], &types[i], out, from, in));
		}
		svmdev_release(program);
	}
}

static struct svmdev_program *build_half_round_trip(const struct type *from, int width)
{
	struct source source;

	source_start(&source, width);
	fprintf(source.stream, "kernel void k0(global float *out, global %s *in) {\n", from->name);
	fprintf(source.stream, "ushort room[2 * %d];\n", width);
	for (int i = 0; i < MODES; i++)
		fprintf(source.stream,
			"vstore_half%.d%s(LOAD(in), 1, (half *)room);\n"
			"STORE(WIDE(vload_half)(0, (half *)(room + %d)), out + %d);\n",
			width > 1 ? width : 0, modes[i].suffix, width, i * SAMPLES);
	fprintf(source.stream, "}\n");
	return source_build(&source);
}

static void check_halves(struct __test_metadata *_metadata, int width)
{
	float *out = shared(MODES * SAMPLES * sizeof(*out));

	for (const struct type *from = types + INTEGER_TYPES; from < types + ARRAY_SIZE(types);
	     from++) {
		struct svmdev_program *program = build_half_round_trip(from, width);
		void *in = random_array(from, SAMPLES);

		run(program, 0, items(SAMPLES / width), out, in);
		EXPECT_TRUE(all_converted(&half, &types[INTEGER_TYPES], out, from, in));
		svmdev_release(program);
	}
}

TEST(scalars_convert_between_all_types)
{
	check_conversions(_metadata, 1);
}

TEST(vectors_convert_between_all_types)
{
	check_conversions(_metadata, 3);
}

TEST(scalars_convert_to_half_and_back)
{
	check_halves(_metadata, 1);
}

TEST(vectors_convert_to_half_and_back)
{
	check_halves(_metadata, 3);
}

TEST_HARNESS_MAIN
