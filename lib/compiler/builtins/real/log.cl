// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "log.h"

/* ln(1 + f) - f */
HELPER realn log_tail(realn f)
{
#if PRECISION == 32
	return f * f *
	       POLYNOMIAL(f, -0x1.fffffap-2, 0x1.5556f2p-2, -0x1.0004c8p-2, 0x1.98d39p-3,
			  -0x1.53535ep-3, 0x1.317076p-3, -0x1.25497ep-3, 0x1.66f762p-4);
#else
	/* ln(1 + f) = 2 atanh(s), and 2s = f - sf. */
	realn s = f / (2 + f);
	realn series = POLYNOMIAL(s * s, 0x1.5555555555592p-1, 0x1.999999997fefdp-2,
				  0x1.24924941e3c99p-2, 0x1.c71c5211cbc87p-3, 0x1.74663d882be1ep-3,
				  0x1.39a1d73b5b9efp-3, 0x1.2f047cee428ffp-3);

	return s * MAD(s * s, series, -f);
#endif
}

BUILTIN realn log(realn x)
{
	realn exponent, f = split(x, &exponent);

	return MAD(exponent, M_LN2, f + log_tail(f));
}

BUILTIN realn log2(realn x)
{
	realn exponent, f = split(x, &exponent);

	return MAD(f + log_tail(f), M_LOG2E, exponent);
}

BUILTIN realn log10(realn x)
{
	realn exponent, f = split(x, &exponent);
	realn low = MAD(f, M_LOG10E, MAD(log_tail(f), M_LOG10E, exponent * LOG10_2_LOW));

	return ABS(exponent) < INFINITY ? MAD(exponent, LOG10_2_HIGH, low) : exponent;
}

BUILTIN realn log1p(realn x)
{
	realn sum = 1 + x, exponent, f = split(sum, &exponent);
	realn low = MAD(exponent, LN2_LOW, (x - (sum - 1)) / sum) + log_tail(f);
	realn result = ABS(exponent) < INFINITY ? MAD(exponent, LN2_HIGH, f + low) : exponent;

	return x == 0 ? x : result;
}
