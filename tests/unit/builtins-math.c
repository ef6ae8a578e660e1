// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The maths builtins against long double, within the bounds of the OpenCL C specification. */
#include <float.h>

#include "base/arch/levels.h"
#include "builtins.h"

#ifndef SAMPLES
#define SAMPLES 12288
#endif

#define PI M_PIl

/* The bound for a result that is rounded correctly; the reference itself is rounded to 64 bits. */
#define ROUNDED 0.501
/* For a function that has no form for doubles. */
#define NONE (-1)

static long double sin_pi(long double x)
{
	long double rest = remainderl(x, 1);

	if (rest == 0)
		return copysignl(0, x);
	return remainderl(x - rest, 2) == 0 ? sinl(PI * rest) : -sinl(PI * rest);
}

static long double cos_pi(long double x)
{
	return sinl(PI * (0.5L - fabsl(remainderl(x, 2))));
}

static long double power_of_positive(long double x, long double y)
{
	if (x < 0 || isnan(x) || isnan(y) || isnan(y * logl(x)))
		return NAN;
	return powl(fabsl(x), y);
}

static long double root(long double x, int n)
{
	if (n & 1)
		return copysignl(powl(fabsl(x), 1.0L / n), x);
	return !n || x < 0 ? NAN : powl(fabsl(x), 1.0L / n);
}

static long double fraction(long double x, bool single)
{
	if (isinf(x) || x == 0)
		return copysignl(0, x);
	return isnan(x) ? x : fminl(x - floorl(x), single ? 1 - 0x1p-24 : 1 - 0x1p-53);
}

static long double low_quotient(long double x, long double y)
{
	if (!isfinite(x) || !isfinite(y) || y == 0)
		return 0;
	return (signbit(x) != signbit(y) ? -1 : 1) *
	       ((int)rintl((fmodl(fabsl(x), 128 * fabsl(y)) - remainderl(fabsl(x), fabsl(y))) /
			   fabsl(y)) &
		127);
}

static long double direction(long double x, long double y)
{
	if (isnan(x) || isnan(y))
		return NAN;
	if (isinf(x) || isinf(y))
		return direction(copysignl(!!isinf(x), x), !!isinf(y));
	return x == 0 ? x : x / hypotl(x, y);
}

/* Each has a name, its use in a kernel, its reference, and its bounds for float and double. */
#define FUNCTIONS(F)                                                                               \
	F(acos, acos(x), acosl(x), 4, 4)                                                           \
	F(acosh, acosh(x), acoshl(x), 4, 4)                                                        \
	F(acospi, acospi(x), acosl(x) / PI, 5, 5)                                                  \
	F(asin, asin(x), asinl(x), 4, 4)                                                           \
	F(asinh, asinh(x), asinhl(x), 4, 4)                                                        \
	F(asinpi, asinpi(x), asinl(x) / PI, 5, 5)                                                  \
	F(atan, atan(x), atanl(x), 5, 5)                                                           \
	F(atan2, atan2(x, y), atan2l(x, y), 6, 6)                                                  \
	F(atanh, atanh(x), atanhl(x), 5, 5)                                                        \
	F(atanpi, atanpi(x), atanl(x) / PI, 5, 5)                                                  \
	F(atan2pi, atan2pi(x, y), atan2l(x, y) / PI, 6, 6)                                         \
	F(atan2pi_on_axis, atan2pi(x, -(real)0), atan2l(x, -0.0) / PI, 0, 0)                       \
	F(atan2pi_of_infinity, atan2pi((real)INFINITY, x), atan2l(INFINITY, x) / PI, 0, 0)         \
	F(atanpi_of_infinity, atanpi(x *INFINITY), atanl(x *INFINITY) / PI, 0, 0)                  \
	F(cbrt, cbrt(x), cbrtl(x), 2, 2)                                                           \
	F(cos, cos(x), cosl(x), 4, 4)                                                              \
	F(cosh, cosh(x), coshl(x), 4, 4)                                                           \
	F(cospi, cospi(x), cos_pi(x), 4, 4)                                                        \
	F(erf, erf(x), erfl(x), 16, 16)                                                            \
	F(erfc, erfc(x), erfcl(x), 16, 16)                                                         \
	F(exp, exp(x), expl(x), 3, 3)                                                              \
	F(exp2, exp2(x), exp2l(x), 3, 3)                                                           \
	F(exp10, exp10(x), exp10l(x), 3, 3)                                                        \
	F(expm1, expm1(x), expm1l(x), 3, 3)                                                        \
	F(fdim, fdim(x, y), fdiml(x, y), ROUNDED, ROUNDED)                                         \
	F(fma, fma(x, y, z), single ? fmaf(x, y, z) : fma(x, y, z), 0, 0)                          \
	F(fmax, fmax(x, y) + 0, fmaxl(x, y) + 0, 0, 0)                                             \
	F(fmin, fmin(x, y) + 0, fminl(x, y) + 0, 0, 0)                                             \
	F(fmod, fmod(x, y), fmodl(x, y), 0, 0)                                                     \
	F(fract, fract(x, &y), fraction(x, single), ROUNDED, ROUNDED)                              \
	F(frexp, frexp(x, &n), frexpl(x, &n), 0, 0)                                                \
	F(frexp_exponent, (frexp(x, &n), REAL(n)), isfinite(x) ? (frexpl(x, &n), n) : 0, 0, 0)     \
	F(hypot, hypot(x, y), hypotl(x, y), 4, 4)                                                  \
	F(ilogb, REAL(ilogb(x)), isnan(x) ? INT32_MAX : x ? ilogbl(x) : INT32_MIN, ROUNDED, 0)     \
	F(ldexp, ldexp(x, n), ldexpl(x, n), ROUNDED, ROUNDED)                                      \
	F(length, IN_PAIRS(length(pair)), sqrtl(x *x + y * y), 2, 2)                               \
	F(normalize, IN_PAIRS(normalize(pair).x), direction(x, y), 4, 4)                           \
	F(log, log(x), logl(x), 3, 3)                                                              \
	F(log2, log2(x), log2l(x), 3, 3)                                                           \
	F(log10, log10(x), log10l(x), 3, 3)                                                        \
	F(log1p, log1p(x), log1pl(x), 2, 2)                                                        \
	F(logb, logb(x), logbl(x), 0, 0)                                                           \
	F(modf, modf(x, &y), modfl(x, &y), 0, 0)                                                   \
	F(nextafter, nextafter(x, y), single ? nextafterf(x, y) : nextafter(x, y), 0, 0)           \
	F(pow, pow(x, y), powl(x, y), 16, 16)                                                      \
	F(pown, pown(x, n), powl(x, n), 16, 16)                                                    \
	F(pow_of_3, pow(x, (real)3), powl(x, 3), 16, 16)                                           \
	F(pow_of_8, pow(x, (real)8), powl(x, 8), 16, 16)                                           \
	F(pown_of_7, pown(x, (__typeof__(n))7), powl(x, 7), 16, 16)                                \
	F(powr, powr(x, y), power_of_positive(x, y), 16, 16)                                       \
	F(remainder, remainder(x, y), remainderl(x, y), 0, 0)                                      \
	F(remquo, remquo(x, y, &n), remainderl(x, y), 0, 0)                                        \
	F(remquo_quotient, (remquo(x, y, &n), REAL(n)), low_quotient(x, y), 0, 0)                  \
	F(rootn, rootn(x, n), root(x, n), 16, 16)                                                  \
	F(round, round(x), roundl(x), 0, 0)                                                        \
	F(rsqrt, rsqrt(x), 1 / sqrtl(x), 2, 2)                                                     \
	F(sin, sin(x), sinl(x), 4, 4)                                                              \
	F(sincos, (sincos(x, &y), y), cosl(x), 4, 4)                                               \
	F(sinh, sinh(x), sinhl(x), 4, 4)                                                           \
	F(sinpi, sinpi(x), sin_pi(x), 4, 4)                                                        \
	F(sqrt, sqrt(x), sqrtl(x), ROUNDED, ROUNDED)                                               \
	F(tan, tan(x), tanl(x), 5, 5)                                                              \
	F(tanh, tanh(x), tanhl(x), 5, 5)                                                           \
	F(tanpi, tanpi(x), sin_pi(x) / cos_pi(x), 6, 6)                                            \
	F(tgamma, tgamma(x), tgammal(x), 16, 16)                                                   \
	F(native_exp, native_exp(clamp(x, -80.f, 80.f)), expl(fminl(fmaxl(x, -80), 80)), 128,      \
	  NONE)                                                                                    \
	F(native_log, native_log(clamp(x, 1e-30f, 1e30f)), logl(fminl(fmaxl(x, 1e-30f), 1e30f)),   \
	  8, NONE)                                                                                 \
	F(native_sin, 2 + native_sin(clamp(x, -1e3f, 1e3f)), 2 + sinl(fminl(fmaxl(x, -1e3), 1e3)), \
	  3, NONE)                                                                                 \
	F(native_cos, 2 + native_cos(clamp(x, -1e3f, 1e3f)), 2 + cosl(fminl(fmaxl(x, -1e3), 1e3)), \
	  3, NONE)

#define REFERENCE(name, use, reference, ...)                                                    \
	static long double reference_##name(long double x, long double y, long double z, int n, \
					    bool single)                                        \
	{                                                                                       \
		return reference;                                                               \
	}
FUNCTIONS(REFERENCE)

#define ENTRY(name, use, reference, float_bound, double_bound) \
	{ reference_##name, #use, { double_bound, float_bound } },

static const struct function {
	long double (*reference)(long double x, long double y, long double z, int n, bool single);
	const char *use;
	double bound[2];
} functions[] = { FUNCTIONS(ENTRY) };

/* A kernel's arguments. Floats are held as doubles, and converted there. */
struct samples {
	double x[SAMPLES], y[SAMPLES], z[SAMPLES];
	int n[SAMPLES];
};

static double narrowed(double value, bool single)
{
	return single ? (float)value : value;
}

#define SPECIALS 28

static double special(int i, bool single)
{
	const double magnitudes[SPECIALS / 2] = {
		0,
		0.25,
		0.5,
		1,
		1.5,
		2,
		3,
		1 - (single ? 0x1p-24 : 0x1p-53),
		single ? 0x1p23 + 1 : 0x1p52 + 1,
		single ? FLT_TRUE_MIN : DBL_TRUE_MIN,
		single ? FLT_MIN : DBL_MIN,
		single ? FLT_MAX : DBL_MAX,
		INFINITY,
		NAN,
	};

	return i & 1 ? -magnitudes[i / 2] : magnitudes[i / 2];
}

static double random_real(bool single)
{
	double unit = (int64_t)random_bits() * 0x1p-63;
	int digits = single ? FLT_MANT_DIG : DBL_MANT_DIG, top = single ? FLT_MAX_EXP : DBL_MAX_EXP;
	double nudge = 1 + ldexp(unit, -random_between(0, digits));

	switch (random_between(0, 7)) {
	case 0:
	case 1:
		return ldexp(unit, random_between(-top - digits, top));
	case 2:
		return ldexp(unit, random_between(-digits, digits));
	case 3:
		return unit * (top + digits); /* where exponentials overflow and underflow */
	case 4:
		return random_between(-4, 4) * 0.5 * nudge;
	case 5:
		return (random_bits() >> random_between(30, 63)) * (PI / 2);
	default:
		return ldexp(unit, random_between(0, 5));
	}
}

static void fill(struct samples *in, bool single)
{
	for (int i = 0; i < SAMPLES; i++) {
		bool edge = i < SPECIALS * SPECIALS;
		double x = narrowed(edge ? special(i % SPECIALS, single) : random_real(single),
				    single);
		double y = edge ? special(i / SPECIALS, single) : random_real(single);

		/* Make some powers reach across the whole range, and some sums cancel. */
		if (!edge && i % 4 == 0)
			y = random_real(single) / log2(fabs(x));
		in->x[i] = x;
		in->y[i] = narrowed(y, single);
		in->z[i] = narrowed(i % 3 ? random_real(single) : -x * in->y[i], single);
		in->n[i] = edge ? i / SPECIALS - SPECIALS / 2 :
				  (int)random_bits() >> random_between(i % 8 ? 20 : 0, 31);
	}
}

/* In units in the last place. Infinity stands for the power of two after the largest number. */
static long double error_of(long double got, long double wanted, bool single)
{
	int digits = single ? FLT_MANT_DIG : DBL_MANT_DIG, top = single ? FLT_MAX_EXP : DBL_MAX_EXP;
	long double beyond = ldexpl(1, top);

	if (isnan(got) || isnan(wanted))
		return isnan(got) && isnan(wanted) ? 0 : INFINITY;
	if (wanted == 0 || isinf(wanted))
		return got == wanted && !signbit(got) == !signbit(wanted) ? 0 : INFINITY;
	got = fminl(fmaxl(got, -beyond), beyond);
	wanted = fminl(fmaxl(wanted, -beyond), beyond);
	return ldexpl(fabsl(got - wanted),
		      digits - 1 - fmin(fmax(ilogbl(wanted), 2 - top), top - 1));
}

static struct svmdev_program *build(bool single, int width)
{
	struct source source;

	source_start(&source, width);
	fprintf(source.stream,
		"#define REAL WIDE(convert_%1$s)\ntypedef WIDE(%1$s) real;\n"
		"#define AT(v) ((%1$s *)&v)[i]\n"
		"#define IN_PAIRS(use) ({ for (int i = 0; i < vec_step(x); i++) { \\\n"
		"	%1$s2 pair = { AT(x), AT(y) }; AT(x) = use; } x; })\n"
		"struct samples { double x[%2$d], y[%2$d], z[%2$d]; int n[%2$d]; };\n",
		single ? "float" : "double", SAMPLES);
	for (int i = 0; i < ARRAY_SIZE(functions); i++)
		if (functions[i].bound[single] != NONE)
			fprintf(source.stream,
				"kernel void k%d(global double *out, global struct samples *in) {\n"
				"real x = REAL(LOAD(in->x)), y = REAL(LOAD(in->y)), z = REAL(LOAD(in->z));\n"
				"WIDE(int) n = LOAD(in->n);\n"
				"STORE(WIDE(convert_double)(%s), out);\n}\n",
				i, functions[i].use);
	return source_build(&source);
}

static bool within_bound(const struct function *function, const struct samples *in,
			 const double *out, bool single)
{
	long double worst = -1, worst_wanted = 0;
	int at = 0;

	for (int i = 0; i < SAMPLES; i++) {
		long double wanted =
			function->reference(in->x[i], in->y[i], in->z[i], in->n[i], single);
		long double error = error_of(out[i], wanted, single);

		if (error > worst) {
			worst = error;
			worst_wanted = wanted;
			at = i;
		}
	}
	if (worst > function->bound[single])
		printf("# %s is %a, not %a (%.3Lg ulp), for x %a, y %a, z %a, n %d\n",
		       function->use, out[at], (double)worst_wanted, worst, in->x[at], in->y[at],
		       in->z[at], in->n[at]);
	return worst <= function->bound[single];
}

static void check_functions(struct __test_metadata *_metadata, bool single, int width)
{
	struct svmdev_program *program = build(single, width);
	struct samples *in = shared(sizeof(*in));
	double *out = shared(sizeof(in->x));

	fill(in, single);
	for (int i = 0; i < ARRAY_SIZE(functions); i++) {
		if (functions[i].bound[single] == NONE)
			continue;
		run(program, i, items(SAMPLES / width), out, in);
		EXPECT_TRUE(within_bound(&functions[i], in, out, single));
	}
	svmdev_release(program);
}

TEST(floats_are_within_bounds)
{
	check_functions(_metadata, true, 1);
}

TEST(float_vectors_are_within_bounds)
{
	check_functions(_metadata, true, 3);
}

TEST(doubles_are_within_bounds)
{
	check_functions(_metadata, false, 1);
}

TEST(double_vectors_are_within_bounds)
{
	check_functions(_metadata, false, 2);
}

TEST(bounds_hold_without_a_fused_multiply_add)
{
	ASSERT_EQ(0, setenv("SVMDEV_CPU", CPU_LEVEL_OLDEST, true));
	check_functions(_metadata, true, 1);
	check_functions(_metadata, false, 1);
}

TEST_HARNESS_MAIN
