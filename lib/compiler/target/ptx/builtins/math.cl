// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The functions of floats that the GPU's own instructions make faster. */
#define WIDTH	  1
#define PRECISION 32

#include "builtins/real/log.h"
#include "gpu.h"

#define PURE __attribute__((const))

PURE float rough_rsqrt(float x) NVVM("rsqrt.approx.f");
PURE float rough_sqrt(float x) NVVM("sqrt.approx.f");
PURE float rough_exp2(float x) NVVM("ex2.approx.f32");
PURE float rough_normal_exp2(float x) NVVM("ex2.approx.ftz.f32");
PURE float rough_normal_log2(float x) NVVM("lg2.approx.ftz.f");
PURE float saturate(float x) NVVM("saturate.f");
PURE float rough_divide(float x, float y) NVVM("div.full");

/* The number of steps from the smallest exponent of a normal float to the largest. */
#define EXPONENT_STEPS (FLT_MAX_EXP - FLT_MIN_EXP)

/*
 * e^x is 2^n * 2^rest. The instruction is within 2 ulp. n is held to the exponents of normal
 * floats, by a saturation that costs no instruction. Beyond those, the rest grows, and the last
 * product overflows or underflows as it should.
 */
static float exponential(float x)
{
	float part = saturate(FMA(x, M_LOG2E_F / EXPONENT_STEPS, (BIAS - 1.0f) / EXPONENT_STEPS));
	float biased = FMA(part, EXPONENT_STEPS, ROUNDER + 1), n = biased - (ROUNDER + BIAS);
	float rest = FMA(x, 0x1.4ae0cp-26f, FMA(x, M_LOG2E_F, -n));

	return rough_normal_exp2(rest) * FROM_BITS(BITS(biased) << FRACTION_BITS);
}

/*
 * The instruction is too rough near 1, but it is right where the logarithm is not finite. A tiny
 * multiple of it changes the result only there.
 */
static float logarithm(float x)
{
	float normal = x < FLT_MIN ? x * WHOLE : x, exponent;
	float f = split_normal(normal, x < FLT_MIN ? UNBIAS - FRACTION_BITS : UNBIAS, &exponent);

	return FMA(rough_normal_log2(normal), FLT_MIN, FMA(exponent, M_LN2_F, f + log_tail(f)));
}

#define WIDTHS(macro, ...)                                                                      \
	macro(2, __VA_ARGS__) macro(3, __VA_ARGS__) macro(4, __VA_ARGS__) macro(8, __VA_ARGS__) \
		macro(16, __VA_ARGS__)

#define UNARY_VECTOR(width, name)                      \
	WEAK BUILTIN float##width name(float##width x) \
	{                                              \
		for (int i = 0; i < (width); i++)      \
			x[i] = name(x[i]);             \
		return x;                              \
	}

#define UNARY(name, value)               \
	WEAK BUILTIN float name(float x) \
	{                                \
		return value;            \
	}                                \
	WIDTHS(UNARY_VECTOR, name)

#define BINARY_VECTOR(width, name)                                     \
	WEAK BUILTIN float##width name(float##width x, float##width y) \
	{                                                              \
		for (int i = 0; i < (width); i++)                      \
			x[i] = name(x[i], y[i]);                       \
		return x;                                              \
	}

#define BINARY(name, value)                       \
	WEAK BUILTIN float name(float x, float y) \
	{                                         \
		return value;                     \
	}                                         \
	WIDTHS(BINARY_VECTOR, name)

UNARY(rsqrt, rough_rsqrt(x))
UNARY(exp, exponential(x))
UNARY(log, logarithm(x))
UNARY(exp2, rough_exp2(x))
UNARY(native_exp, rough_exp2(x *M_LOG2E_F))
UNARY(native_exp2, rough_exp2(x))
UNARY(native_rsqrt, rough_rsqrt(x))
UNARY(native_sqrt, rough_sqrt(x))
UNARY(native_recip, rough_divide(1, x))
BINARY(native_divide, rough_divide(x, y))
BINARY(fmin, __builtin_fminf(x, y))
BINARY(fmax, __builtin_fmaxf(x, y))
