// SPDX-License-Identifier: GPL-2.0 OR MIT
/* One context on two devices. */
#define OPTIONS "-cl-std=CL2.0"

#include "support/native-fixture.h"

#include <fcntl.h>

#define PAGE  4096
#define PAGES 16
#define WORDS (PAGES * PAGE / sizeof(cl_uint))

#define ATOMICS (CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS)

#define NEEDS_VRAM()                                            \
	SKIP_IF(!native_query(&native, SVMDEV_QUERY_VRAM_SIZE), \
		"the device has no memory to migrate to")

#define DRIVER "/sys/bus/platform/drivers/svmdev/"

/* The first of these is native.context. */
static struct svmdev_context *on[2];

FIXTURE(pair)
{
	cl_uint *words;
};

FIXTURE_SETUP(pair)
{
	setenv("SVMDEV_HOST_DEVICES", "2", 1);
	SKIP_IF(svmdev_device_count(NULL) < 2, "there is only one GPU");
	on[0] = svmdev_open_devices(NULL, (unsigned int[]){ 0, 1 }, 2);
	on[1] = svmdev_open_queue_on(on[0], 1);
	native.context = on[0];
	native.program = svmdev_build(on[1], SOURCE, OPTIONS);
	self->words = svmdev_alloc(on[0], CL_MEM_SVM_FINE_GRAIN_BUFFER, PAGES * PAGE, PAGE);
	ASSERT_TRUE(native.program && self->words)
	TH_LOG("%s", svmdev_reason());
	memset(self->words, 0, PAGES * PAGE);
}

FIXTURE_TEARDOWN(pair)
{
	if (!__test_passed(_metadata) || !native.context)
		return;
	svmdev_free(on[0], self->words);
	svmdev_release(on[1]);
	native_close(&native);
}

static cl_int mix(int device, cl_uint *words, cl_uint salt, struct svmdev_event **event)
{
	static struct svmdev_kernel *kernel;

	kernel = kernel ?: native_kernel(&native, "mix");
	return svmdev_launch(on[device], kernel, ITEMS(WORDS),
			     ARGS(POINTER(words), VALUE(cl_uint, salt)), event);
}

static size_t pages_on(int device, const void *memory)
{
	size_t pages = SIZE_MAX;

	svmdev_locate(on[device], memory, PAGES * PAGE, &pages);
	return pages;
}

TEST_F(pair, numbers_are_checked)
{
	const unsigned int past = svmdev_device_count(NULL), second = 1;
	struct svmdev_context *alone = svmdev_open_devices(NULL, &second, 1);

	EXPECT_REFUSED(CL_DEVICE_NOT_FOUND, "the last has number",
		       svmdev_open_devices(NULL, &past, 1));
	EXPECT_REFUSED(CL_INVALID_VALUE, "from 1 to", svmdev_open_devices(NULL, &second, 0));
	EXPECT_REFUSED(CL_INVALID_DEVICE, "without device 0", svmdev_open_queue_on(alone, 0));
	EXPECT_EQ(0, svmdev_device_count("other"));
	EXPECT_HAS(svmdev_reason(), "no device is named");
	svmdev_release(alone);
}

/* The result depends on the order of all launches, which only events between the devices keep. */
TEST_F(pair, events_order_a_seeded_walk)
{
	struct svmdev_event *last = NULL;
	unsigned short seed[3] = { 2, 1, 7 };
	cl_uint wanted = 0;

	for (cl_uint step = 0; step < 300; step++) {
		int device = nrand48(seed) % 2;

		if (last)
			ASSERT_EQ(0, svmdev_depend(on[device], last));
		svmdev_release(last);
		if (nrand48(seed) % 4 == 0)
			ASSERT_EQ(0,
				  svmdev_migrate(on[device], self->words, PAGES * PAGE, 0, NULL));
		ASSERT_EQ(0, mix(device, self->words, step, &last));
		wanted = wanted * 31 + step;
	}
	ASSERT_EQ(0, svmdev_wait(last));
	svmdev_release(last);
	for (size_t i = 0; i < WORDS; i++)
		ASSERT_EQ(wanted, self->words[i]);
}

TEST_F(pair, each_has_its_own_variables)
{
	for (int launch = 0; launch < 4; launch++) {
		int device = launch == 2;

		ASSERT_EQ(0, svmdev_launch(on[device], native_kernel(&native, "count_launches"),
					   ITEMS(1), ARGS(POINTER(self->words)), NULL));
		ASSERT_EQ(0, svmdev_finish(on[device]));
		EXPECT_EQ(((int[]){ 1, 2, 1, 3 })[launch], self->words[0]);
	}
}

TEST_F(pair, kernels_on_both_run_side_by_side)
{
	int *turn;

	NEEDS(SVM_ATOMICS);
	turn = svmdev_alloc(on[0], ATOMICS, sizeof(*turn), 0);
	*turn = 0;
	for (int device = 0; device < 2; device++)
		ASSERT_EQ(0,
			  svmdev_launch(on[device], native_kernel(&native, "take_turns"), ITEMS(1),
					ARGS(POINTER(turn), VALUE(int, device), VALUE(int, 20)),
					NULL));
	ASSERT_EQ(0, svmdev_finish(on[0]) ?: svmdev_finish(on[1]));
	EXPECT_EQ(20, *turn);
	svmdev_free(on[0], turn);
}

TEST_F(pair, output_follows_the_events)
{
	native_capture(&native);
	for (int number = 0; number < 6; number++) {
		struct svmdev_event *said;

		ASSERT_EQ(0, svmdev_launch(on[number % 2], native_kernel(&native, "say"), ITEMS(1),
					   ARGS(VALUE(int, number)), &said));
		ASSERT_EQ(0, svmdev_depend(on[1 - number % 2], said));
		svmdev_release(said);
	}
	ASSERT_EQ(0, svmdev_finish(on[0]));
	EXPECT_STREQ("0 1 2 3 4 5 ", native_output(&native));
}

TEST_F(pair, pages_move_straight_between_them)
{
	NEEDS_VRAM();
	for (int device = 0; device < 2; device++) {
		ASSERT_EQ(0, svmdev_migrate(on[device], self->words, PAGES * PAGE, 0, NULL));
		ASSERT_EQ(0, svmdev_finish(on[device]));
		EXPECT_EQ(PAGES, pages_on(device, self->words));
		EXPECT_EQ(0, pages_on(1 - device, self->words));
	}
	EXPECT_EQ(PAGES * PAGE, native_query(&native, SVMDEV_QUERY_BYTES_BETWEEN_DEVICES));
	EXPECT_EQ(0, native_query(&native, SVMDEV_QUERY_BYTES_TO_RAM));

	ASSERT_EQ(0, svmdev_migrate(on[0], self->words, PAGES * PAGE, CL_MIGRATE_MEM_OBJECT_HOST,
				    NULL));
	ASSERT_EQ(0, svmdev_finish(on[0]));
	EXPECT_EQ(0, pages_on(1, self->words));
}

TEST_F(pair, advice_holds_for_the_whole_context)
{
	const size_t size = PAGES * PAGE;

	NEEDS_VRAM();
	ASSERT_EQ(0, svmdev_advise(on[0], self->words, size, SVMDEV_ADVICE_MIGRATE_ON_FAULT));
	ASSERT_EQ(0, mix(1, self->words, 1, NULL) ?: svmdev_finish(on[1]));
	EXPECT_EQ(PAGES, pages_on(1, self->words));

	ASSERT_EQ(0, svmdev_advise(on[0], self->words, size, SVMDEV_ADVICE_PREFER_DEVICE));
	ASSERT_EQ(0, mix(1, self->words, 1, NULL) ?: svmdev_finish(on[1]));
	EXPECT_EQ(PAGES, pages_on(0, self->words));

	ASSERT_EQ(0, svmdev_advise(on[0], self->words, size, SVMDEV_ADVICE_STAY_IN_RAM));
	ASSERT_EQ(0, svmdev_migrate(on[1], self->words, size, 0, NULL) ?: svmdev_finish(on[1]));
	EXPECT_EQ(0, pages_on(0, self->words) + pages_on(1, self->words));
	EXPECT_EQ(32, self->words[WORDS - 1]);
}

TEST_F(pair, a_failure_names_its_device_and_reaches_the_other)
{
	struct svmdev_event *faulted;

	ONLY_ON_ACCEL("a fault is not survived");
	ASSERT_EQ(0, mix(1, (cl_uint *)PAGE, 1, &faulted));
	ASSERT_EQ(0, svmdev_depend(on[0], faulted) ?: mix(0, self->words, 1, NULL));
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "failed on accel 1: ", svmdev_wait(faulted));
	EXPECT_NE(0, svmdev_finish(on[0]));
	EXPECT_EQ(0, self->words[0]);
	svmdev_release(faulted);
}

static bool tell_driver(const char *path)
{
	int fd = open(path, O_WRONLY);
	bool told = dprintf(fd, "svmdev.1") > 0;

	close(fd);
	return told;
}

TEST_F(pair, one_goes_on_when_the_other_is_unbound)
{
	ONLY_ON_ACCEL("there is no driver");
	ASSERT_EQ(0, svmdev_advise(on[1], self->words, PAGES * PAGE, SVMDEV_ADVICE_PREFER_DEVICE));
	ASSERT_EQ(0, mix(1, self->words, 7, NULL) ?: svmdev_finish(on[1]));
	ASSERT_TRUE(tell_driver(DRIVER "unbind"));

	EXPECT_TRUE(eventually((mix(1, self->words, 0, NULL) ?: svmdev_finish(on[1])) ==
			       CL_DEVICE_NOT_AVAILABLE));
	EXPECT_EQ(0, svmdev_advise(on[0], self->words, PAGES * PAGE, SVMDEV_ADVICE_PREFER_DEVICE));
	EXPECT_EQ(0, mix(0, self->words, 1, NULL) ?: svmdev_finish(on[0]));
	EXPECT_EQ(7 * 31 + 1, self->words[WORDS - 1]);

	/* The first of a new context's devices opens, and must be closed again. */
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, "cannot open the accel 1 device",
		       svmdev_open_devices(NULL, (unsigned int[]){ 0, 1 }, 2));
	EXPECT_TRUE(tell_driver(DRIVER "bind"));
}

TEST_HARNESS_MAIN
