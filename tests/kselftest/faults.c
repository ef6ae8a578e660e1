// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each way to lose a worker is reported as what it is, and the context runs on. */

#include <linux/io_uring.h>
#include <sys/auxv.h>

#include "support/mirror.h"

TEST_F(device, unmapped)
{
	char *hole = (char *)map_pages(1) + PAGE;

	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, device_refusal(dev, hole + 0x128, false));
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, device_refusal(dev, hole + 0xff8, true));
}

TEST_F(mirror, read_only)
{
	uint64_t *words = map_file(-1, 2, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS);

	/* The first is mirrored when the write comes, and the second is not. */
	device_sum(dev, place(words, 2), 1);
	EXPECT_EQ(DRM_SVMDEV_LOSS_READ_ONLY, device_refusal(dev, words + 1, true));
	EXPECT_EQ(DRM_SVMDEV_LOSS_READ_ONLY, device_refusal(dev, words + PAGE_WORDS, true));
	EXPECT_EQ(0, words[1]);
}

TEST_F(mirror, no_access)
{
	const int protections[] = { PROT_NONE, PROT_EXEC, PROT_WRITE };

	for (size_t i = 0; i < ARRAY_SIZE(protections); i++) {
		uint64_t *word = map_pages(1);

		*word = 1;
		place(word, 1);
		ASSERT_EQ(0, mprotect(word, PAGE, protections[i]));
		EXPECT_EQ(DRM_SVMDEV_LOSS_NO_ACCESS, device_refusal(dev, word, false));
	}
}

TEST_F(device, past_the_end_of_a_file)
{
	uint64_t *words = map_file(make_memfd(1), 2, READ_WRITE, MAP_SHARED);

	EXPECT_EQ(NULL, device_increment(dev, words, 1));
	EXPECT_EQ(DRM_SVMDEV_LOSS_NO_PAGE, device_refusal(dev, words + PAGE_WORDS, false));
}

TEST_F(device, secret_memory)
{
	int fd = syscall(SYS_memfd_secret, 0);
	uint64_t *word;

	if (fd < 0)
		SKIP(return, "memfd_secret() is switched off");
	ASSERT_EQ(0, ftruncate(fd, PAGE));
	word = map_file(fd, 1, READ_WRITE, MAP_SHARED);
	*word = 1;
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNSHAREABLE, device_refusal(dev, word, false));
}

TEST_F(device, mixed_map)
{
	int ring = syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){});
	void *entries = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);

	ASSERT_NE(MAP_FAILED, entries);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNSHAREABLE, device_refusal(dev, entries, false));
}

TEST_F(device, dax_file)
{
	const char *folder = getenv("SVMDEV_TEST_DAX");
	uint64_t *word;
	int fd;

	if (!folder)
		SKIP(return, "SVMDEV_TEST_DAX names no file system with DAX");
	fd = open_file(folder, O_TMPFILE | O_RDWR);
	ASSERT_EQ(0, ftruncate(fd, PAGE));
	/* Only DAX allows this flag. */
	word = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED_VALIDATE | MAP_SYNC, fd, 0);
	ASSERT_NE(MAP_FAILED, word);
	*word = 1;
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNSHAREABLE, device_refusal(dev, word, false));
}

TEST_F(device, device_mappings)
{
	char *vvar = (char *)getauxval(AT_SYSINFO_EHDR) - PAGE;

	EXPECT_EQ(DRM_SVMDEV_LOSS_UNSHAREABLE, device_refusal(dev, vvar, false));
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNSHAREABLE, device_refusal(dev, dev->shared, false));
}

TEST_F(device, outside_the_windows_the_worker_is_believed)
{
	EXPECT_EQ(DRM_SVMDEV_LOSS_BAD_ADDRESS, device_refusal(dev, (void *)8, false));
}

TEST_F(device, first_refusal_is_reported)
{
	uint64_t *hole = map_pages(1) + PAGE_WORDS;
	struct drm_svmdev_event_worker_lost lost;

	EXPECT_EQ(hole, device_store_ones(dev, hole, 1));
	EXPECT_EQ(hole + 1, device_read(dev, hole + 1, 1));
	kill(dev->worker, SIGKILL);
	lost = device_await_loss(dev);
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, lost.reason);
	EXPECT_EQ((uintptr_t)hole, lost.address);
	EXPECT_EQ(DRM_SVMDEV_FAULT_WRITE, lost.flags);
}

TEST_F(device, refused_system_call_is_no_fault)
{
	uint64_t *hole = map_pages(1) + PAGE_WORDS;

	EXPECT_EQ(-EFAULT, device_syscall(dev, SYS_uname, (long)hole));
	kill(dev->worker, SIGKILL);
	EXPECT_EQ(DRM_SVMDEV_LOSS_EXITED, device_await_loss(dev).reason);
}

TEST_F(device, many_threads_fault_at_once)
{
	struct command command = on_pages(OP_ATOMIC_ADD, map_pages(4), 5);

	command.threads = THREADS_MAX - 1;
	EXPECT_EQ(EPIPE, device_wait(dev, device_submit(dev, command), PATIENCE_MS));
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNMAPPED, device_recover(dev).reason);
	EXPECT_FALSE(is_readable(dev->fd, 0));
	EXPECT_EQ(1, device_counters(dev).resets);
}

TEST_F(mirror, worker_killed)
{
	uint64_t *word = place(map_pages(1), 1), seqno;

	device_increment(dev, word, 1);
	seqno = device_submit_endless(dev);
	kill(dev->worker, SIGKILL);
	EXPECT_EQ(EPIPE, device_wait(dev, seqno, PATIENCE_MS));
	EXPECT_EQ(DRM_SVMDEV_LOSS_EXITED, device_recover(dev).reason);
	device_increment(dev, word, 1);
	EXPECT_EQ(2, *word);
}

TEST_F(device, timeout_ends_a_hang)
{
	uint64_t *word = map_pages(1), seqno;

	device_increment(dev, word, 1);
	seqno = device_submit_endless(dev);
	EXPECT_EQ(ETIME, device_wait(dev, seqno, 10));
	ASSERT_EQ(0, device_reset(dev, DRM_SVMDEV_LOSS_TIMEOUT));
	EXPECT_EQ(ABSENT, device_state(dev, word));
	EXPECT_EQ(DRM_SVMDEV_LOSS_TIMEOUT, device_recover(dev).reason);
	EXPECT_EQ(1, device_sum(dev, word, 1));
}

TEST_F(device, debugfs_forces_a_reset)
{
	struct device other;

	device_open(&other);
	device_submit_endless(dev);
	write_number(debugfs_path("reset"), device_fdinfo(dev, "drm-client-id"));
	EXPECT_EQ(DRM_SVMDEV_LOSS_FORCED, device_recover(dev).reason);
	EXPECT_FALSE(is_readable(other.fd, 0));
	EXPECT_FALSE(try_write_text(debugfs_path("reset"), "999999999"));

	write_text(debugfs_path("reset"), "0");
	EXPECT_EQ(DRM_SVMDEV_LOSS_FORCED, device_await_loss(dev).reason);
	EXPECT_EQ(DRM_SVMDEV_LOSS_FORCED, device_await_loss(&other).reason);
}

TEST_HARNESS_MAIN
