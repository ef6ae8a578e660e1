// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each allocation on each path fails in turn. The call fails cleanly or not at all. */

#include "support/fixture.h"
#include "support/vram.h"

#define FAILSLAB "/sys/kernel/debug/failslab"

/* clang-format off */
FIXTURE(injection) {};
/* clang-format on */

FIXTURE_SETUP(injection)
{
	if (access(FAILSLAB, F_OK))
		SKIP(return, "this kernel lacks CONFIG_FAILSLAB");
	write_text(FAILSLAB "/ignore-gfp-wait", "0");
	write_text(FAILSLAB "/verbose", "0");
	allow_page_failures();
	write_text("/sys/kernel/debug/fail_usercopy/verbose", "0");
	device_open(dev);
}

FIXTURE_TEARDOWN(injection)
{
	device_close(dev);
	EXPECT_EQ(0, count_contexts());
}

/* Makes the @nth allocation or user copy of @pid fail. */
static int arm(pid_t pid, int nth)
{
	int fd = open_file(proc_path(pid, "fail-nth"), O_RDWR);
	char text[16];

	REQUIRE(write(fd, text, snprintf(text, sizeof(text), "%d", nth)) > 0);
	return fd;
}

/* Returns whether the failure came. Reading the count takes one copy, which may be the failure. */
static bool disarm(int fd)
{
	char text[16] = "";
	bool came = pread(fd, text, sizeof(text) - 1, 0) > 0 && !atoi(text);

	while (write(fd, "0", 1) != 1)
		;
	close(fd);
	return came;
}

/* Runs @attempt, which returns 0 or an errno value, until it meets no failure. */
static int count_clean_failures(int (*attempt)(int nth, bool *came))
{
	int failures = 0;
	bool came = true;

	for (int nth = 1; came; nth++) {
		int error = attempt(nth, &came);

		REQUIRE(!error || (came && (error == ENOMEM || error == EFAULT)));
		failures += !!error;
	}
	return failures;
}

static int failing_request(int nth, bool *came, int fd, unsigned long number, const void *args)
{
	int armed = arm(getpid(), nth), error = request(fd, number, args);

	*came = disarm(armed);
	return error;
}

static int init_a_context(int nth, bool *came)
{
	int fd = open_node();
	int error = failing_request(nth, came, fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context);

	REQUIRE(count_contexts() == (error ? 1 : 2));
	REQUIRE(!error || !request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context));
	close(fd);
	return error;
}

TEST_F(injection, context_init)
{
	EXPECT_LE(3, count_clean_failures(init_a_context));
}

static int create_a_worker(int nth, bool *came)
{
	struct drm_svmdev_worker_create create = {};
	int error;

	/* A failure to copy the number out leaves a worker, as it leaves any other descriptor. */
	REQUIRE(!device_reset(dev, DRM_SVMDEV_LOSS_CLOSED));
	if (is_readable(dev->fd, 0))
		device_await_loss(dev);
	error = failing_request(nth, came, dev->fd, DRM_IOCTL_SVMDEV_WORKER_CREATE, &create);
	REQUIRE(error == EFAULT || device_wait(dev, UINT64_MAX, 0) == (error ? EPIPE : ETIME));
	return error;
}

TEST_F(injection, worker_create)
{
	EXPECT_LE(3, count_clean_failures(create_a_worker));
}

static int ask_for_an_event(int nth, bool *came)
{
	struct drm_svmdev_notify notify = { 1, nth };
	int error = failing_request(nth, came, dev->fd, DRM_IOCTL_SVMDEV_NOTIFY, &notify);

	REQUIRE(error ? !is_readable(dev->fd, 0) :
			device_next_event(dev).complete.user_data == nth);
	return error;
}

static int take_a_snapshot(int nth, bool *came)
{
	uint8_t state = 0;
	struct drm_svmdev_snapshot snapshot = { 0, (uintptr_t)&state, 1 };

	return failing_request(nth, came, dev->fd, DRM_IOCTL_SVMDEV_SNAPSHOT, &snapshot);
}

static int open_the_pipe(int nth, bool *came)
{
	const char *path = debugfs_path("stream_pipe");
	int armed = arm(getpid(), nth), fd = open(path, O_RDONLY), error = fd < 0 ? errno : 0;

	*came = disarm(armed);
	if (fd >= 0)
		close(fd);
	return error;
}

TEST_F(injection, other_calls)
{
	EXPECT_LE(2, count_clean_failures(ask_for_an_event));
	EXPECT_LE(2, count_clean_failures(take_a_snapshot));
	EXPECT_LE(2, count_clean_failures(open_the_pipe));
}

TEST_F(injection, faults_are_retried)
{
	bool came = true;
	int nth;

	for (nth = 1; came; nth++) {
		/* A new block needs a new page table on both sides. */
		uint64_t *words = map_pages(8);
		int armed = arm(dev->worker, nth);

		ASSERT_EQ(NULL, device_run(dev, on_pages(OP_ADD, words, 8)).fault);
		came = disarm(armed);
		ASSERT_EQ(8, count_pages(words, 8, 1));
	}
	EXPECT_LT(20, nth);
}

TEST_F(injection, refusals_are_not_forgotten)
{
	uint64_t *hole = map_pages(1) + PAGE_WORDS;
	bool came = true;

	for (int nth = 1; came; nth++) {
		struct drm_svmdev_worker_abort report = { (uintptr_t)hole,
							  DRM_SVMDEV_LOSS_BAD_ADDRESS };
		int armed = arm(dev->worker, nth);

		/* The signal has no address if the failure hits its own allocation. */
		device_read(dev, hole, 1);
		came = disarm(armed);
		device_run(dev, worker_request(DRM_IOCTL_SVMDEV_WORKER_ABORT, &report));
		ASSERT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, report.reason);
	}
}

TEST_F(injection, first_touch_of_the_command_ring_is_retried)
{
	bool came = true;
	int nth;

	for (nth = 1; came; nth++) {
		struct device other;
		int armed;

		device_init(&other, open_node());
		armed = arm(getpid(), nth);
		other.shared->command_page[0] = 1;
		came = disarm(armed);
		ASSERT_EQ(sizeof(*other.shared) / 1024,
			  device_fdinfo(&other, "drm-resident-memory"));
		device_close(&other);
	}
	EXPECT_LT(2, nth);
}

static int migrate_there_and_back(int nth, bool *came)
{
	uint64_t *words = map_pages(4);
	struct drm_svmdev_advise advise = { (uintptr_t)words, 4 * PAGE, DRM_SVMDEV_ADVICE_VRAM };
	struct drm_svmdev_migrate back = { (uintptr_t)words, 4 * PAGE, DRM_SVMDEV_PLACE_RAM };
	int armed, error;

	fill_pages(words, 2, 1);
	armed = arm(getpid(), nth);
	error = request(dev->fd, DRM_IOCTL_SVMDEV_ADVISE, &advise) ?:
			request(dev->fd, DRM_IOCTL_SVMDEV_MIGRATE, &back);
	*came = disarm(armed);
	REQUIRE(device_sum(dev, words, 4) == 2 && count_pages(words, 4, 1) == 2);
	munmap(words, 4 * PAGE);
	REQUIRE(!vram_used());
	return error;
}

static int take_back_by_a_fault(int nth, bool *came)
{
	uint64_t *words = map_pages(4);
	size_t count;
	int armed;

	to_vram(dev, words, 4);
	device_increment(dev, words, 4);
	armed = arm(getpid(), nth);
	count = count_pages(words, 4, 1);
	*came = disarm(armed);
	REQUIRE(count == 4 && !vram_used());
	return 0;
}

static int move_by_a_device_fault(int nth, bool *came)
{
	uint64_t *words = map_pages(4);
	int armed;

	advise_pages(dev, words, 4, DRM_SVMDEV_ADVICE_ON_FAULT);
	armed = arm(dev->worker, nth);
	REQUIRE(!device_increment(dev, words, 4));
	*came = disarm(armed);
	REQUIRE(count_pages(words, 4, 1) == 4 && !vram_used());
	return 0;
}

TEST_F(injection, migrations_lose_nothing)
{
	if (!vram_size())
		SKIP(return, NO_VRAM);
	EXPECT_LE(6, count_clean_failures(migrate_there_and_back));
	EXPECT_EQ(0, count_clean_failures(take_back_by_a_fault));
	EXPECT_EQ(0, count_clean_failures(move_by_a_device_fault));
}

TEST_F(injection, records_without_memory_count_as_lost)
{
	const struct drm_svmdev_doorbell doorbell = { DRM_SVMDEV_DOORBELL_LOG };
	const struct drm_svmdev_record header = { 1, DRM_SVMDEV_RECORD_TEXT };
	int lost = 0;
	bool came = true;

	/* Only the doorbell may drain the ring: not a worker's sleep, nor an open pipe. */
	ASSERT_EQ(0, device_reset(dev, DRM_SVMDEV_LOSS_CLOSED));
	for (int nth = 1; came; nth++) {
		stream_put(dev->shared, header, "x");
		stream_put(dev->shared, header, "y");
		failing_request(nth, &came, dev->fd, DRM_IOCTL_SVMDEV_DOORBELL, &doorbell);
		lost += file_has(debugfs_path("stream_log"), "printf: y\n# lost 2\n");
	}
	EXPECT_LT(0, lost);
}

TEST_HARNESS_MAIN
