// SPDX-License-Identifier: GPL-2.0 OR MIT
/* printf in kernels, against fixed texts and against the C library. */
#include <math.h>

#define OPTIONS "-cl-std=CL3.0 -w"

#include "support/native-fixture.h"

static const char *printed(const char *kernel, const struct svmdev_arg *args, unsigned int count)
{
	if (!native.capture)
		native_capture(&native);
	return native_run(&native, kernel, ITEMS(1), args, count) ? svmdev_reason() :
								    native_output(&native);
}

TEST_F(native, vectors)
{
	EXPECT_STREQ("-1,2 255,0,7 0xffff,0,0x10,0xff\n"
		     "+01,-02,+03 18446744073709551615,0 10,10,10,10,10,10,10,10\n"
		     "1.0,2.5,-3.0,1000.0 1e+100,0.1 0x1p+0,0x1.8p-1,0x0p+0\n"
		     "AB,AB,AB,AB,AB,AB,AB,AB,AB,AB,AB,AB,AB,AB,AB,AB then 5\n",
		     printed("vectors", NULL, 0));
}

TEST_F(native, halves)
{
	EXPECT_STREQ("1.00,-2.50,0.12,65504.00 5.96046e-08,inf,3 1.500000\n",
		     printed("halves", NULL, 0));
}

TEST_F(native, mixed_arguments)
{
	EXPECT_STREQ("a  b|c  |one    tw|% 0xabc0 1 -56 7  |0.2\n",
		     printed("mixed", ARGS(VALUE(long, 0xabc0))));
	EXPECT_EQ(NULL, native.last_stream);
}

TEST_F(native, a_wrong_conversion_shows_as_written)
{
	int results[2] = {};

	EXPECT_STREQ("%f %d %v2hld %s %n %d|50%", printed("wrong", ARGS(SHARED(results))));
	EXPECT_EQ(-1, results[0]);
	EXPECT_EQ(-1, results[1]);
}

TEST_F(native, a_long_statement_is_cut_between_characters)
{
	static char text[9000];
	int result;

	memset(text, 'x', 8192);
	EXPECT_STREQ(text, printed("text", ARGS(SHARED("%s"), SHARED(text), SHARED(result))));
	EXPECT_EQ(0, result);
	strcpy(text + 8190, "\xe2\x82\xac");
	EXPECT_EQ(8190, strlen(printed("text", ARGS(SHARED("%s"), SHARED(text), SHARED(result)))));
	EXPECT_EQ(-1, result);
	EXPECT_EQ(8192, strlen(printed("text", ARGS(SHARED("%99999999999s"), POINTER(NULL),
						    SHARED(result)))));
	EXPECT_EQ(2, native.cuts);
	EXPECT_EQ(2, native_query(&native, SVMDEV_QUERY_STATEMENTS_CUT));
}

/* Makes a format with some of the @flags that C defines for the conversion. */
static void random_format(char *format, const char *flags, const char *length, char letter)
{
	format = stpcpy(format, "<%");
	for (int count = lrand48() % 4; count; count--)
		*format++ = flags[lrand48() % strlen(flags)];
	if (lrand48() % 2)
		format += sprintf(format, "%ld", 1 + lrand48() % 30);
	if (lrand48() % 2)
		format += sprintf(format, ".%.0ld", lrand48() % 25);
	sprintf(format, "%s%c>", length, letter);
}

static uint64_t random_bits(void)
{
	return (uint64_t)mrand48() << 32 ^ lrand48();
}

TEST_F(native, integers_match_the_c_library)
{
	const char *const lengths[] = { "hh", "h", "", "l" };
	char format[32], expected[128];

	srand48(3);
	for (int trial = 0; trial < 1500; trial++) {
		long value = (long)random_bits() >> lrand48() % 64;
		char letter = "diouxX"[lrand48() % 6];
		int length = lrand48() % 4;

		random_format(format, strchr("diu", letter) ? "-+ 0" : "-#0", lengths[length],
			      letter);
		if (length == 3)
			sprintf(expected, format, value);
		else
			sprintf(expected, format, (int)value);
		ASSERT_STREQ(expected, printed("integer", ARGS(SHARED(format), SVMDEV_ARG(value),
							       VALUE(int, length == 3))))
		TH_LOG("for %s", format);
	}
}

static double random_real(bool wide)
{
	const double special[] = {
		0.0, -0.0, INFINITY, -INFINITY, NAN, 0.5, 2.5, 0.00001, 1e6, 0.1
	};
	double value = ldexp(drand48() - 0.5, lrand48() % 2 ? mrand48() % 40 : mrand48() % 1000);

	if (lrand48() % 4 == 0)
		value = special[lrand48() % ARRAY_SIZE(special)];
	return wide ? value : (float)value;
}

TEST_F(native, reals_match_the_c_library)
{
	char format[32], expected[512];

	srand48(4);
	for (int trial = 0; trial < 2500; trial++) {
		int wide = lrand48() % 2;
		double value = random_real(wide);

		random_format(format, "-+ #0", "", "fFeEgGaA"[lrand48() % 8]);
		sprintf(expected, format, value);
		ASSERT_STREQ(expected, printed("real", ARGS(SHARED(format), SVMDEV_ARG(value),
							    SVMDEV_ARG(wide))))
		TH_LOG("for %s of %a", format, value);
	}
}

TEST_F(native, strings_match_the_c_library)
{
	static const char whole[] = "100% of caf\xc3\xa9 %s\t";
	char format[32], expected[128];
	int result;

	native_share(&native, whole, sizeof(whole));
	srand48(5);
	for (int trial = 0; trial < 200; trial++) {
		const char *text = &whole[lrand48() % 18];

		random_format(format, "-", "", 's');
		sprintf(expected, format, text);
		ASSERT_STREQ(expected,
			     printed("text", ARGS(SHARED(format), POINTER(text), SHARED(result))));
		ASSERT_EQ(0, result);
	}
}

TEST_HARNESS_MAIN
