// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The error function and its complement. */
#include "exp.h"

/* erfc(a) * e^(a^2) */
HELPER realn scaled_complement(realn a)
{
#if PRECISION == 32
	realn t = 2 / (2 + a);

	return t * POLYNOMIAL(t - 0.5f, 0x1.058672p-1, 0x1.5fd39p-1, 0x1.1e2d7p-1, 0x1.2a7b2ap-3,
			      -0x1.6008c6p-3, -0x1.a6018p-4, 0x1.8729aep-4, 0x1.8cb6ep-5,
			      -0x1.e77d7p-5);
#else
	realn t = 4 / (4 + a);

	return t * POLYNOMIAL(t - 0.5, 0x1.18932bf08e154p-2, 0x1.f3fe31ecb49bfp-2,
			      0x1.8be202d26c748p-1, 0x1.14eacb1ad0351p0, 0x1.52cac2370e51ap0,
			      0x1.645fd8a4bcd9bp0, 0x1.38dbd2c9778e3p0, 0x1.b00c052af1b69p-1,
			      0x1.908f46bf8115ep-2, 0x1.269b5713cb346p-5, -0x1.dd281e17aeec8p-4,
			      -0x1.72cdf4f792608p-4, -0x1.e832ea1fff0cep-9, 0x1.3c79a01538b26p-5,
			      0x1.3b5eb370563d2p-6, -0x1.801d3c9dd52adp-7, -0x1.c9ba48eab13d1p-7,
			      0x1.72a0e1cbb6988p-9, 0x1.1283ff3cb1edcp-7, -0x1.5fd1e20dd9acdp-10,
			      -0x1.03a8cfa1ad2d1p-8, 0x1.c4a8c44b65374p-10);
#endif
}

HELPER realn complement_of_magnitude(realn x)
{
	realn a = at_most(ABS(x), BY_PRECISION(10.1f, 27.3)), ratio = scaled_complement(a);

	/* The last term makes up for the rounding of the square. */
	return shifted_exp(-a * a, 0) * MAD(ratio, FMA(-a, a, a * a), ratio);
}

BUILTIN realn erfc(realn x)
{
	realn result = complement_of_magnitude(x);

	return x < 0 ? 2 - result : x == 0 ? (realn)1 : result;
}

#if PRECISION == 32
BUILTIN realn erf(realn x)
{
	realn near = x * POLYNOMIAL(x * x, 0x1.20dd74p0, -0x1.81263ap-2, 0x1.ce0144p-4,
				    -0x1.b5435cp-6, 0x1.40764p-8, -0x1.212a2p-11);
	realn log2_erfc =
		POLYNOMIAL(at_most(ABS(x), 4), -0x1.ef9db4p-9, -0x1.9cc4ccp0, -0x1.e34452p-1,
			   -0x1.065afap-3, 0x1.5e8a8ap-6, -0x1.b591f2p-10);

	return ABS(x) < 1 ? near : times_sign_of(1 - power_of_two(log2_erfc), x);
}
#else
BUILTIN realn erf(realn x)
{
	realn near =
		x * POLYNOMIAL(x * x, 0x1.20dd750429b6dp0, -0x1.812746b03799dp-2,
			       0x1.ce2f21a03f89ep-4, -0x1.b82ce311a8637p-6, 0x1.565bccee9a93bp-8,
			       -0x1.c02daea8da324p-11, 0x1.f9a294ea960c7p-14, -0x1.f4c80c0a97b6p-17,
			       0x1.b969b256f00e5p-20, -0x1.5b808074c7768p-23, 0x1.d37e5187698e9p-27,
			       -0x1.a0fb12b2351fdp-31);

	return ABS(x) < 1 ? near :
			    times_sign_of(1 - complement_of_magnitude(at_most(ABS(x), 6)), x);
}
#endif
