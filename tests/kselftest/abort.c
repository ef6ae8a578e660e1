// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A worker gives up one command and lives on. Each report has its own cause, and no older one. */

#include "support/fixture.h"

#define LOG debugfs_path("stream_log")
/* What the worker says of a bad access. The driver never refuses one for this reason. */
#define GUESS DRM_SVMDEV_LOSS_BAD_ADDRESS

static uint64_t *map_hole(void)
{
	return map_pages(1) + PAGE_WORDS;
}

static uint64_t *map_read_only(void)
{
	return map_file(-1, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS);
}

/* Has the worker's main thread abort queue 0's command. Returns the structure as it came back. */
static struct drm_svmdev_worker_abort report(void *address, uint32_t reason)
{
	struct drm_svmdev_worker_abort args = { (uintptr_t)address, reason };

	REQUIRE(!device_run(dev, worker_request(DRM_IOCTL_SVMDEV_WORKER_ABORT, &args)).result);
	return args;
}

static void fault_on_threads(struct drm_svmdev_worker_abort *reports, uint16_t count)
{
	device_run(dev, (struct command){ OP_ABORT, .threads = count, .address = reports });
}

static uint32_t kill_worker(void)
{
	kill(dev->worker, SIGKILL);
	return device_await_loss(dev).reason;
}

TEST_F(device, driver_gives_its_own_reason_and_the_worker_lives)
{
	uint64_t *hole = map_hole(), *word = map_pages(1);
	struct drm_svmdev_worker_abort answer;

	device_increment(dev, word, 1);
	ASSERT_EQ(hole + 1, device_store_ones(dev, hole + 1, 1));
	answer = report(hole + 1, GUESS);
	EXPECT_EQ((uintptr_t)(hole + 1), answer.address);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, answer.reason);
	EXPECT_EQ(DRM_SVMDEV_FAULT_WRITE, answer.flags);

	EXPECT_EQ(WRITABLE, device_state(dev, word));
	EXPECT_FALSE(is_readable(dev->fd, 0));
	EXPECT_EQ(0, device_counters(dev).resets);
}

TEST_F(queues, record_follows_the_output_and_names_the_queues_kernel)
{
	struct drm_svmdev_worker_abort args = { .reason = DRM_SVMDEV_LOSS_TIMEOUT, .queue = 3 };
	uint64_t *gate = map_pages(1), seqno;
	char *text, *output;

	/* A worker that sleeps drains the ring, so keep it busy from the output to the abort. */
	strcpy(device_queue(dev, 3)->running, "spin");
	device_submit(dev, on_pages(OP_AWAIT, gate, 1));
	device_print(dev, "last words");
	seqno = device_submit(dev, worker_request(DRM_IOCTL_SVMDEV_WORKER_ABORT, &args));
	*gate = 1;
	ASSERT_EQ(0, device_finish(dev, seqno).result);

	text = read_text(LOG);
	output = strstr(text, " printf: last words\n");
	ASSERT_NE(NULL, output);
	EXPECT_EQ(1, count_matches(output, " abort spin reset: timeout\n"));
	free(text);
}

TEST_F(queues, threads_that_fault_together_get_their_own_reasons)
{
	uint64_t *hole = map_hole(), *constant = map_read_only();
	struct drm_svmdev_worker_abort reports[] = {
		{ (uintptr_t)hole, GUESS, .queue = 1 },
		{ (uintptr_t)constant, GUESS, .queue = 2 },
		{ (uintptr_t)hole, GUESS, .queue = 3 },
	};

	strcpy(device_queue(dev, 1)->running, "one");
	strcpy(device_queue(dev, 2)->running, "two");
	fault_on_threads(reports, ARRAY_SIZE(reports));
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, reports[0].reason);
	EXPECT_EQ(DRM_SVMDEV_LOSS_READ_ONLY, reports[1].reason);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, reports[2].reason);
	EXPECT_TRUE(file_has(LOG, " %d abort one fault: write at %p: unmapped address\n", getpid(),
			     hole));
	EXPECT_TRUE(file_has(LOG, " %d abort two fault: write at %p: read-only memory\n", getpid(),
			     constant));
}

TEST_F(device, refusal_explains_only_its_own_access_and_only_once)
{
	uint64_t *hole = map_hole();

	device_read(dev, hole, 1);
	EXPECT_EQ(GUESS, report(hole + 1, GUESS).reason);
	device_read(dev, hole, 1);
	EXPECT_EQ(DRM_SVMDEV_LOSS_TIMEOUT, report(hole, DRM_SVMDEV_LOSS_TIMEOUT).reason);
	device_read(dev, hole, 1);
	EXPECT_EQ(DRM_SVMDEV_LOSS_TRAP, report(hole, DRM_SVMDEV_LOSS_TRAP).reason);
	device_read(dev, hole, 1);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, report(hole, GUESS).reason);
	EXPECT_EQ(GUESS, report(hole, GUESS).reason);
}

TEST_F(device, newer_refusal_replaces_an_unreported_one)
{
	uint64_t *word = map_read_only();
	struct drm_svmdev_worker_abort answer;

	ASSERT_EQ(word, device_increment(dev, word, 1));
	munmap(word, PAGE);
	ASSERT_EQ(word, device_read(dev, word, 1));
	answer = report(word, GUESS);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, answer.reason);
	EXPECT_EQ(0, answer.flags);
}

TEST_F(device, another_threads_refusal_is_not_used)
{
	uint64_t *hole = map_hole();

	fault_on_threads(&(struct drm_svmdev_worker_abort){ (uintptr_t)hole }, 1);
	EXPECT_EQ(GUESS, report(hole, GUESS).reason);
}

TEST_F(device, survived_refusals_do_not_explain_an_exit)
{
	uint64_t *hole = map_hole();
	struct drm_svmdev_worker_abort reports[] = { { (uintptr_t)hole, GUESS },
						     { (uintptr_t)hole } };

	fault_on_threads(reports, ARRAY_SIZE(reports));
	/* A thread of the same command may still fault after the abort. */
	ASSERT_EQ(hole, device_read(dev, hole, 1));
	EXPECT_EQ(DRM_SVMDEV_LOSS_EXITED, kill_worker());
}

TEST_F(queues, worker_with_several_queues_is_expected_to_survive)
{
	uint64_t *hole = map_hole();

	ASSERT_EQ(hole, device_read(dev, hole, 1));
	EXPECT_EQ(DRM_SVMDEV_LOSS_EXITED, kill_worker());
}

TEST_F(queues, survived_refusals_do_not_explain_a_fatal_fault)
{
	uint64_t *hole = map_hole();

	ASSERT_EQ(hole, device_read(dev, hole, 1));
	EXPECT_EQ(GUESS, device_refusal(dev, (void *)8, false));
	ASSERT_EQ(hole, device_read(dev, hole, 1));
	EXPECT_EQ(DRM_SVMDEV_LOSS_READ_ONLY, device_refusal(dev, map_read_only(), true));
}

TEST_HARNESS_MAIN
