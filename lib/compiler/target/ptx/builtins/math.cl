// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The functions of floats for which the GPU has an instruction that is accurate enough. */
#include "gpu.h"

#define PURE __attribute__((const))

PURE float rough_rsqrt(float x) NVVM("rsqrt.approx.f");
PURE float rough_sqrt(float x) NVVM("sqrt.approx.f");
PURE float rough_exp2(float x) NVVM("ex2.approx.f32");
PURE float rough_divide(float x, float y) NVVM("div.full");

/* The instruction is within 2 ulp. What the product with log2(e) loses is put back afterwards. */
static float exponential(float x)
{
	float high = x * M_LOG2E_F, power = rough_exp2(high);
	float lost = __builtin_fmaf(x, 0x1.4ae0cp-26f, __builtin_fmaf(x, M_LOG2E_F, -high));
	float corrected = __builtin_fmaf(power, lost * M_LN2_F, power);

	/* Where the power is zero or infinite, the sum may be NaN. */
	return __builtin_isnan(corrected) ? power : corrected;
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
UNARY(exp2, rough_exp2(x))
UNARY(native_exp, rough_exp2(x *M_LOG2E_F))
UNARY(native_exp2, rough_exp2(x))
UNARY(native_rsqrt, rough_rsqrt(x))
UNARY(native_sqrt, rough_sqrt(x))
UNARY(native_recip, rough_divide(1, x))
BINARY(native_divide, rough_divide(x, y))
BINARY(fmin, __builtin_fminf(x, y))
BINARY(fmax, __builtin_fmaxf(x, y))
