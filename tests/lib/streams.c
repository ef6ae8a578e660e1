// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What each value and manipulator of <svmdev/stream.h> prints, in both languages. */
#define OPTIONS	  "-cl-std=CLC++2021 -Werror"
#define TEXT(...) #__VA_ARGS__

/* clang-format off */
#define SOURCE "#include <svmdev/stream.h>\n" TEXT( \
	using namespace svmdev; \
	kernel void scalars(stream os, global char *text, global int *pointer) \
	{ \
		char own[] = { 'm', 'i', 'n', 'e', 0 }; \
		os << true << ' ' << false << ' ' << "text " << text << ' ' << own << ' ' << pointer << endl; \
		os << (signed char)-128 << ' ' << (uchar)255 << ' ' << (short)-32768 << ' ' << (ushort)65535 << endl; \
		os << INT_MIN << ' ' << UINT_MAX << ' ' << LONG_MIN << ' ' << ULONG_MAX << endl; \
		os << 1234.5678f << ' ' << 0.1f << ' ' << 0.1 << ' ' << 1.0 / 3 << ' ' << 1e30f << ' ' << -0.0f << endl; \
		os << INFINITY << ' ' << -INFINITY << ' ' << NAN << ' ' << (double)NAN << endl; \
	} \
	template <typename T> void line(stream os, T value) { os << value << endl; } \
	kernel void vectors(stream os) \
	{ \
		line(os, (int2)(12, -7)); \
		line(os, (float4)(1.5f, -2.0f, 0.1f, 1e10f)); \
		line(os, (char16)((char8)('A'), (char8)((char)-1))); \
		line(os, (uchar3)((uchar)200)); \
		line(os, (short4)((short)-3)); \
		line(os, (ushort8)((ushort)9)); \
		line(os, (uint3)(1u, 2u, 4000000000u)); \
		line(os, (long2)(-1L, 1L << 40)); \
		line(os, (ulong2)(ULONG_MAX, 0UL)); \
		line(os, (double3)(0.5, 1e-300, 3.0)); \
		os << setw(3) << (int3)(1, 22, 333) << 4 << hex << ' ' << (int2)(255, -1) << endl; \
	} \
	kernel void manipulators(stream os) \
	{ \
		os << hex << 1234 << ' ' << oct << 1234 << ' ' << dec << 1234 << endl; \
		os << showbase << hex << 1234 << ' ' << oct << 1234 << ' ' << noshowbase << 1234 << endl; \
		os << setbase(16) << (short)-1 << ' ' << setbase(8) << 8 << ' ' << setbase(10) << 8 << ' ' << setbase(7) << 8 << endl; \
		os << showpos << 1 << ' ' << 1u << ' ' << 1.5f << ' ' << -1 << ' ' << noshowpos << 1 << endl; \
		os << scientific << 1234.5678f << ' ' << 100.0 << ' ' << fixed << 1234.5678f << ' ' << 1e-7 << ' ' << 1e10f << endl; \
		os << setprecision(2) << 1234.5678f << ' ' << scientific << 1234.5678f << ' ' << defaultfloat << 1234.5678f << endl; \
		os << hexfloat << 1234.5678f << ' ' << 0.1 << ' ' << defaultfloat << setprecision(-1) << 0.125f << endl; \
		os << setw(5) << 42 << 42 << setw(4) << "ab" << setw(2) << 'c' << setw(6) << true << setw(6) << 1.5 << endl; \
		os << "no newline" << flush << " and the rest"; \
	} \
	kernel void indices(stream os) \
	{ \
		if (get_global_id(0) == 13 && get_global_id(1) == 21) \
			os << this_id() << ' ' << this_range() << '\n' << this_item() << '\n' << this_nd_item() << '\n' << this_group() << endl; \
	} \
	kernel void own_state(stream os, stream other) \
	{ \
		if (get_local_id(0) % 2) \
			os << hex; \
		os << '<' << get_local_id(0) + 10; \
		other << "other " << 10 << endl; \
		barrier(CLK_LOCAL_MEM_FENCE); \
		os << ' ' << get_local_id(0) + 10 << '>' << endl; \
	} \
	struct point { int x, y; }; \
	stream operator<<(stream os, point p) { return os << '(' << p.x << ',' << p.y << ')'; } \
	kernel void own_type(stream os) { os << point{ 1, 2 } << endl; } \
	kernel void repeat(stream os, int count) \
	{ \
		for (int i = 0; i < count; i++) \
			os << i % 10; \
		os << endl << "next" << endl; \
	})

#define C_SOURCE "#include <svmdev/stream.h>\n" TEXT( \
	kernel void plain(svmdev_stream os, global char *text, global int *pointer) \
	{ \
		svmdev_put(os, "n = "); svmdev_put(os, -5); svmdev_put(os, (char)' '); \
		svmdev_put(os, (bool)1); svmdev_put(os, text); svmdev_put(os, pointer); svmdev_endl(os); \
		svmdev_showbase(os); svmdev_hex(os); svmdev_setw(os, 6); svmdev_put(os, (uint2)(1234, 1)); \
		svmdev_fixed(os); svmdev_setprecision(os, 2); svmdev_setw(os, 8); svmdev_put(os, 1234.5678f); \
		svmdev_flush(os); svmdev_dec(os); svmdev_put(os, svmdev_this_nd_item()); \
	})
/* clang-format on */

#include "support/native-fixture.h"

/* Runs a kernel whose first argument is a new stream. */
static const char *written(const char *kernel, const struct svmdev_range *range,
			   const struct svmdev_arg *args, unsigned int count)
{
	struct svmdev_stream *stream = svmdev_create_stream(native.context, 1024, 256);
	struct svmdev_arg all[4] = { SVMDEV_ARG(stream) };

	for (unsigned int i = 0; i < count; i++)
		all[i + 1] = args[i];
	if (!native.capture)
		native_capture(&native);
	native_start(&native, kernel, range, all, count + 1, NULL);
	svmdev_release(stream);
	return svmdev_finish(native.context) ? svmdev_reason() : native_output(&native);
}

TEST_F(native, scalars)
{
	EXPECT_STREQ("true false text host's mine 0xbeef0\n"
		     "-128 255 -32768 65535\n"
		     "-2147483648 4294967295 -9223372036854775808 18446744073709551615\n"
		     "1234.5677 0.1 0.1 0.3333333333333333 1e+30 -0\n"
		     "inf -inf nan nan\n",
		     written("scalars", ITEMS(1),
			     ARGS(POINTER("host's"), POINTER((void *)0xbeef0))));
	EXPECT_EQ(5, native.statements);
}

TEST_F(native, vectors)
{
	EXPECT_STREQ("12, -7\n"
		     "1.5, -2, 0.1, 1e+10\n"
		     "65, 65, 65, 65, 65, 65, 65, 65, -1, -1, -1, -1, -1, -1, -1, -1\n"
		     "200, 200, 200\n"
		     "-3, -3, -3, -3\n"
		     "9, 9, 9, 9, 9, 9, 9, 9\n"
		     "1, 2, 4000000000\n"
		     "-1, 1099511627776\n"
		     "18446744073709551615, 0\n"
		     "0.5, 1e-300, 3\n"
		     "  1,  22, 3334 ff, ffffffff\n",
		     written("vectors", ITEMS(1), NULL, 0));
}

TEST_F(native, manipulators)
{
	EXPECT_STREQ("4d2 2322 1234\n"
		     "0x4d2 02322 2322\n"
		     "ffff 10 8 8\n"
		     "+1 1 +1.5 -1 1\n"
		     "1.2345677e+03 1e+02 1234.5677 0.0000001 10000000000\n"
		     "1234.57 1.23e+03 1.2e+03\n"
		     "0x1.34a456p+10 0x1.999999999999ap-4 0.125\n"
		     "   4242  ab c  true   1.5\n"
		     "no newline and the rest",
		     written("manipulators", ITEMS(1), NULL, 0));
	EXPECT_EQ(10, native.statements);
}

TEST_F(native, index_space_values)
{
	struct svmdev_range range = { 2, { 4, 6 }, { 2, 3 }, { 10, 20 } };

	EXPECT_STREQ(
		"{13, 21} {4, 6}\n"
		"item(range: {4, 6}, id: {13, 21}, offset: {10, 20})\n"
		"nd_item(global_id: {13, 21}, local_id: {1, 1})\n"
		"group(id: {1, 0}, global_range: {4, 6}, local_range: {2, 3}, group_range: {2, 2})\n",
		written("indices", &range, NULL, 0));
}

TEST_F(native, state_is_per_item_and_per_stream)
{
	struct svmdev_stream *other = svmdev_create_stream(native.context, 64, 64);
	struct svmdev_range range = { 1, { 6 }, { 2 } };
	char *text = strdup(written("own_state", &range, ARGS(SVMDEV_ARG(other))));
	int even = 0, odd = 0, others = 0;

	for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n")) {
		even += !strcmp(line, "<10 10>");
		odd += !strcmp(line, "<b b>");
		others += !strcmp(line, "other 10");
	}
	EXPECT_EQ(3, even);
	EXPECT_EQ(3, odd);
	EXPECT_EQ(6, others);
	EXPECT_EQ(12, native.statements);
	svmdev_release(other);
	free(text);
}

TEST_F(native, programs_can_add_types)
{
	EXPECT_STREQ("(1,2)\n", written("own_type", ITEMS(1), NULL, 0));
}

TEST_F(native, a_long_statement_is_cut_marked_and_counted)
{
	struct svmdev_stream *stream = svmdev_create_stream(native.context, 1024, 8);
	int saved = dup(STDOUT_FILENO), file = memfd_create("stdout", 0);
	char shown[64] = "";

	fflush(stdout);
	dup2(file, STDOUT_FILENO);
	native_run(&native, "repeat", ITEMS(1), ARGS(SVMDEV_ARG(stream), VALUE(int, 7)));
	native_run(&native, "repeat", ITEMS(1), ARGS(SVMDEV_ARG(stream), VALUE(int, 1000)));
	dup2(saved, STDOUT_FILENO);
	EXPECT_LT(0, pread(file, shown, sizeof(shown) - 1, 0));
	EXPECT_STREQ("0123456\nnext\n01234567 [cut]\nnext\n", shown);
	EXPECT_EQ(1, native_query(&native, SVMDEV_QUERY_STATEMENTS_CUT));
	if (native_is_accel(&native))
		EXPECT_HAS(text_of_file(DEBUGFS "stream_log"), "repeat stream1,cut: 01234567\n");

	native_capture(&native);
	native_run(&native, "repeat", ITEMS(1), ARGS(SVMDEV_ARG(stream), VALUE(int, 8)));
	EXPECT_STREQ("01234567next\n", native_output(&native));
	EXPECT_EQ(1, native.cuts);
	EXPECT_EQ(stream, native.last_stream);
	svmdev_release(stream);
}

TEST_F(native, bad_streams)
{
	struct svmdev_context *context = native.context, *other = svmdev_open(NULL);
	struct svmdev_stream *foreign = svmdev_create_stream(other, 64, 64), *streams[1025];
	struct svmdev_kernel *kernel = native_kernel(&native, "own_type");
	size_t count = 0;

	EXPECT_REFUSED(CL_INVALID_VALUE, "statement is 0", svmdev_create_stream(context, 64, 0));
	EXPECT_REFUSED(CL_INVALID_VALUE, "8192", svmdev_create_stream(context, 1 << 20, 8193));
	EXPECT_REFUSED(CL_INVALID_VALUE, "buffer is 63", svmdev_create_stream(context, 63, 64));
	EXPECT_REFUSED(CL_INVALID_VALUE, "1048576", svmdev_create_stream(context, 2 << 20, 64));
	while (count < ARRAY_SIZE(streams) &&
	       (streams[count] = svmdev_create_stream(context, 1, 1)))
		count++;
	EXPECT_EQ(1024, count);
	EXPECT_HAS(svmdev_reason(), "limit of 1024 streams");
	EXPECT_REFUSED(CL_INVALID_ARG_VALUE, "needs a stream",
		       svmdev_launch(context, kernel, ITEMS(1), ARGS(SVMDEV_ARG(foreign)), NULL));
	EXPECT_REFUSED(CL_INVALID_ARG_VALUE, "needs a stream",
		       svmdev_launch(context, kernel, ITEMS(1), ARGS(VALUE(long, 8)), NULL));
	while (count)
		svmdev_release(streams[--count]);
	svmdev_release(foreign);
	svmdev_release(other);
}

TEST_F_TIMEOUT(native, opencl_c_has_the_same, 120)
{
	const char *const options[] = { "-Werror", "-cl-std=CL1.1 -Werror", "-cl-std=CL2.0 -Werror",
					"-cl-std=CL3.0 -cl-opt-disable -Werror" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		native_close(&native);
		native_open(&native, C_SOURCE, options[i]);
		EXPECT_STREQ("n = -5 true!0x10\n"
			     " 0x4d2,    0x1 1234.57nd_item(global_id: {0}, local_id: {0})",
			     written("plain", ITEMS(1), ARGS(POINTER("!"), POINTER((void *)16))));
	}
}

TEST_HARNESS_MAIN
