// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The examples, as a user runs them. */
#define OPTIONS NULL
#define SOURCE	NULL

#include "support/native-fixture.h"

/* Returns its output, or nothing if it fails. */
static const char *run(const char *example)
{
	static char output[4096];
	char command[128];
	FILE *pipe;

	snprintf(command, sizeof(command), "\"$BUILD\"/examples/%s", example);
	pipe = popen(command, "r");
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	return pclose(pipe) ? "" : output;
}

TEST_F(native, howto_copies_nothing)
{
	const char *output = run("howto");

	EXPECT_HAS(output, "of shared memory");
	EXPECT_HAS(output, svmdev_device_name(native.context));
	EXPECT_HAS(output, "all 262144 elements are right");
	EXPECT_HAS(output, "bytes copied: 0\n");
	EXPECT_EQ(native_is_accel(&native), !strstr(output, "page faults:  0\n"));
}

TEST(howto_falls_back_on_a_buffer)
{
	const char *output;

	setenv("SVMDEV_SVM", "none", 1);
	output = run("howto");
	EXPECT_HAS(output, "of a buffer");
	EXPECT_HAS(output, "all 262144 elements are right");
	EXPECT_HAS(output, "bytes copied: 2097152\n");
}

TEST(increment)
{
	const char *output = run("increment");

	EXPECT_HAS(output, "262144 of 262144 right");
	EXPECT_HAS(output, "with 0 bytes copied");
}

TEST(list)
{
	const char *output = run("list");

	EXPECT_HAS(output, "100000 nodes sum to 5000050000\n");
	EXPECT_HAS(output, "bytes copied: 0\n");
}

TEST(pipeline)
{
	NEEDS(SVM_ATOMICS);
	EXPECT_HAS(run("pipeline"), "sum to 333283335000\n");
}

TEST(scene)
{
	const char *output = run("scene 2>&1 >/dev/null");
	const char *red = strstr(output, "is a ball, whose red is ");

	ASSERT_NE(NULL, red);
	EXPECT_GE(1, abs(atoi(strstr(red, "red is") + 6) - atoi(strstr(red, " and ") + 5)));
}

TEST(list_and_scene_in_registered_memory)
{
	setenv("SVMDEV_SVM", "fine", 1);
	EXPECT_HAS(run("list"), "100000 nodes sum to 5000050000\n");
	EXPECT_HAS(run("scene 2>&1 >/dev/null"), "is a ball, whose red is ");
}

TEST(stencil)
{
	const char *output;
	cl_ulong vram_size;

	setenv("SVMDEV_HOST_DEVICES", "2", 1);
	SKIP_IF(svmdev_device_count(NULL) < 2, "there is only one GPU");
	native_open(&native, NULL, NULL);
	vram_size = native_query(&native, SVMDEV_QUERY_VRAM_SIZE);
	native_close(&native);
	output = run("stencil");
	EXPECT_HAS(output, "devices are right\n");
	EXPECT_HAS(output, "copied:                0 KiB\n");
	EXPECT_EQ(!vram_size, !!strstr(output, "between devices: 0 KiB"));
}

TEST(stream)
{
	const char *output = run("stream");

	EXPECT_HAS(output, "work-item 0 has 0, 0 and 0xff\n");
	EXPECT_HAS(output, "work-item 2 has 1.4142135, 2 and 0x3fc\n");
}

TEST(uring)
{
	EXPECT_STREQ("tick 1\ntick 2\ntick 3\nthe kernel ended after tick 3, with status 0\n",
		     run("uring"));
}

TEST_HARNESS_MAIN
