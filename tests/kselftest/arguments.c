// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Bad arguments and limits are refused, each with its own error, and do no harm. */

#include <sys/resource.h>

#include "support/fixture.h"

#define REQUEST(name, type, ...) \
	request(dev->fd, DRM_IOCTL_SVMDEV_##name, &(struct drm_svmdev_##type){ __VA_ARGS__ })
#define WORKER_REQUEST(name, type, ...)                                           \
	device_syscall(dev, SYS_ioctl, WORKER_FD, DRM_IOCTL_SVMDEV_WORKER_##name, \
		       (long)&(struct drm_svmdev_worker_##type){ __VA_ARGS__ })

static const struct drm_svmdev_context_init smallest_context = { APERTURE_START, PAGE, 16384 };

TEST(version)
{
	char name[16] = "";
	struct drm_version version = { .name = name, .name_len = sizeof(name) - 1 };

	ASSERT_EQ(0, request(open_node(), DRM_IOCTL_VERSION, &version));
	EXPECT_STREQ("svmdev", name);
	EXPECT_EQ(1, version.version_major);
	EXPECT_LE(4, version.version_minor);
}

TEST(address_info)
{
	struct drm_svmdev_address_info info;

	ASSERT_EQ(0, request(open_node(), DRM_IOCTL_SVMDEV_ADDRESS_INFO, &info));
	EXPECT_EQ(WINDOW_END, info.window_end);
	EXPECT_EQ(getpagesize(), info.page_size);
	EXPECT_EQ(ADDRESS_BITS, info.address_bits);
	/* The first stack is the highest mapping. */
	EXPECT_GT(info.window_end, (uintptr_t)&info);
	EXPECT_LT(info.window_end / 2, (uintptr_t)&info);
}

TEST(context_init)
{
	const uint64_t start = APERTURE_START, end = WINDOW_END;
	const struct drm_svmdev_context_init bad[] = {
		{ start + 1, PAGE, 16384 },
		{ start, PAGE + 1, 16384 },
		{ start, 0, 16384 },
		{ DRM_SVMDEV_WINDOW_START, PAGE, 16384 },
		{ end - PAGE, PAGE, 16384 },
		{ end + PAGE, PAGE, 16384 },
		{ start, -start + PAGE, 16384 },
		{ start, PAGE, 0 },
		{ start, PAGE, 8192 },
		{ start, PAGE, 16384 + PAGE },
		{ start, PAGE, 2 * DRM_SVMDEV_RING_SIZE_MAX },
		{ start, PAGE, 16384, 1 },
		{ start, PAGE, 16384, DRM_SVMDEV_RING_SIZE_MAX + PAGE },
		{ start, PAGE, 16384, .flags = 1 },
		{ start, PAGE, 16384, .extra_queues = DRM_SVMDEV_QUEUES_MAX },
		{ start, PAGE, 16384, .extra_queues = UINT32_MAX },
		{ start, PAGE, 16384, 3 * DRM_SVMDEV_RING_SIZE_MAX + PAGE, .extra_queues = 2 },
		{ start, PAGE, 2 * DRM_SVMDEV_RING_SIZE_MAX, .extra_queues = 2 },
	};
	int fd = open_node();

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(EINVAL, request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &bad[i]));
	EXPECT_EQ(EFAULT, request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, NULL));
	EXPECT_EQ(0, request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context));
	EXPECT_EQ(EEXIST, request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context));
}

TEST(calls_without_a_context)
{
	union event event;

	dev->fd = open_node();
	EXPECT_EQ(ENXIO, REQUEST(WORKER_CREATE, worker_create));
	EXPECT_EQ(ENXIO, device_wait(dev, 0, 0));
	EXPECT_EQ(MAP_FAILED, map_shared_memory(dev->fd));
	EXPECT_EQ(ENXIO, errno);
	EXPECT_EQ(-1, read(dev->fd, &event, sizeof(event)));
}

TEST_F(device, client_calls)
{
	uint8_t state;

	EXPECT_EQ(EBUSY, REQUEST(WORKER_CREATE, worker_create));
	EXPECT_EQ(EINVAL, REQUEST(WORKER_CREATE, worker_create, .flags = 1));
	EXPECT_EQ(EINVAL, REQUEST(DOORBELL, doorbell, .flags = 0));
	EXPECT_EQ(EINVAL, REQUEST(DOORBELL, doorbell, .flags = 5));
	EXPECT_EQ(EINVAL, REQUEST(DOORBELL, doorbell, .flags = 1, .queue = 1));
	EXPECT_EQ(EINVAL, REQUEST(WAIT, wait, .flags = 1));
	EXPECT_EQ(EINVAL, REQUEST(WAIT, wait, .queue = 1));
	EXPECT_EQ(EINVAL, REQUEST(NOTIFY, notify, .flags = 1));
	EXPECT_EQ(EINVAL, REQUEST(NOTIFY, notify, .queue = 1));
	EXPECT_EQ(EINVAL, REQUEST(RESET, reset, .reason = DRM_SVMDEV_LOSS_FORCED));
	EXPECT_EQ(EINVAL, REQUEST(RESET, reset, .reason = DRM_SVMDEV_LOSS_CLOSED, .pad = 1));
	EXPECT_EQ(EINVAL, REQUEST(SNAPSHOT, snapshot, 1, (uintptr_t)&state, 1));
	EXPECT_EQ(EINVAL, REQUEST(SNAPSHOT, snapshot, -PAGE, (uintptr_t)&state, 1));
	EXPECT_EQ(EINVAL, REQUEST(SNAPSHOT, snapshot, 0, (uintptr_t)&state, 0));
	EXPECT_EQ(EINVAL, REQUEST(SNAPSHOT, snapshot, 0, 0, DRM_SVMDEV_SNAPSHOT_PAGES_MAX + 1));
	EXPECT_EQ(EINVAL, REQUEST(SNAPSHOT, snapshot, 0, (uintptr_t)&state, 1, .flags = 1));
	EXPECT_EQ(EFAULT, REQUEST(SNAPSHOT, snapshot, 0, 0, 1));
	EXPECT_EQ(EINVAL, REQUEST(LOG, log, (uintptr_t)"", DRM_SVMDEV_RECORD_LENGTH_MAX + 1));
	EXPECT_EQ(EINVAL, REQUEST(LOG, log, .flags = 2));
	EXPECT_EQ(EFAULT, REQUEST(LOG, log, 0, 1));
	EXPECT_EQ(EINVAL, REQUEST(WORKER_SIGNAL, worker_signal, .flags = 1));
	EXPECT_EQ(0, device_counters(dev).resets);
}

/* The answers are the same whether or not the device has memory. */
TEST_F(device, calls_on_ranges)
{
	const uint64_t start = (uintptr_t)map_pages(2), end = WINDOW_END;
	const struct {
		uint64_t start, size;
		int error;
	} ranges[] = {
		{ start + 1, 2 * PAGE - 1 },
		{ 0, 0 },
		{ start + 1, 2 * PAGE, EFAULT },
		{ start - 1, 2, EFAULT },
		{ 0, end, EFAULT },
		{ end, 1, EINVAL },
		{ start, -start, EINVAL },
		{ UINT64_MAX, 2, EINVAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		uint64_t from = ranges[i].start, size = ranges[i].size;

		EXPECT_EQ(ranges[i].error,
			  REQUEST(MIGRATE, migrate, from, size, DRM_SVMDEV_PLACE_VRAM));
		EXPECT_EQ(ranges[i].error,
			  REQUEST(ADVISE, advise, from, size, DRM_SVMDEV_ADVICE_RAM));
		EXPECT_EQ(ranges[i].error, REQUEST(LOCATE, locate, from, size));
	}
	EXPECT_EQ(EINVAL, REQUEST(MIGRATE, migrate, start, 1, DRM_SVMDEV_PLACE_VRAM + 1));
	EXPECT_EQ(EINVAL, REQUEST(MIGRATE, migrate, start, 1, .flags = 1));
	EXPECT_EQ(EINVAL, REQUEST(ADVISE, advise, start, 1, DRM_SVMDEV_ADVICE_ON_FAULT + 1));
	EXPECT_EQ(EINVAL, REQUEST(ADVISE, advise, start, 1, .flags = 1));
	EXPECT_EQ(EINVAL, REQUEST(LOCATE, locate, start, 1, .flags = 1));
	EXPECT_EQ(EINVAL, REQUEST(LOCATE, locate, start, 1, .pad = 1));
}

TEST_F(device, worker_calls)
{
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ATTACH, attach, .flags = 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ATTACH, attach, .pad = 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SLEEP, sleep, .counter = 3));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SLEEP, sleep, .queue = 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SIGNAL, signal, .flags = 0));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SIGNAL, signal, .flags = 9));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SIGNAL, signal, .flags = 1, .queue = 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(FAULT, fault, .reason = DRM_SVMDEV_LOSS_UNPLUGGED));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(FAULT, fault, .reason = DRM_SVMDEV_LOSS_SYSCALL + 1));
	EXPECT_EQ(-EINVAL,
		  WORKER_REQUEST(FAULT, fault, .reason = DRM_SVMDEV_LOSS_TRAP, .flags = 2));
	EXPECT_EQ(-EFAULT,
		  device_syscall(dev, SYS_ioctl, WORKER_FD, DRM_IOCTL_SVMDEV_WORKER_SLEEP));
	EXPECT_EQ(-ENOTTY, device_syscall(dev, SYS_ioctl, WORKER_FD, DRM_IOCTL_SVMDEV_RESET));
	EXPECT_EQ(0, device_counters(dev).resets);
}

TEST_F(device, worker_abort)
{
	const unsigned int number = DRM_COMMAND_BASE + DRM_SVMDEV_WORKER_ABORT;
	static const struct drm_svmdev_worker_abort constant = { .reason =
									 DRM_SVMDEV_LOSS_SYSCALL };
	const uint32_t trap = DRM_SVMDEV_LOSS_TRAP;

	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = 0));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = DRM_SVMDEV_LOSS_CLOSED));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = DRM_SVMDEV_LOSS_FORCED));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = DRM_SVMDEV_LOSS_SYSCALL + 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = trap, .flags = 2));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = trap, .queue = 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(ABORT, abort, .reason = trap, .pad = 1));
	EXPECT_EQ(-ENOTTY,
		  device_run(dev, worker_request(DRM_IOW(number, constant), &constant)).result);
	EXPECT_EQ(-EFAULT,
		  device_run(dev, worker_request(DRM_IOCTL_SVMDEV_WORKER_ABORT, &constant)).result);
	EXPECT_FALSE(file_has(debugfs_path("stream_log"), " %d arguments ", getpid()));
}

TEST_F(queues, numbers_of_queues)
{
	const uint32_t numbers[] = { QUEUES - 1, QUEUES, DRM_SVMDEV_QUEUES_MAX, UINT32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		uint32_t queue = numbers[i];
		int error = queue < QUEUES ? 0 : EINVAL;

		EXPECT_EQ(error, REQUEST(DOORBELL, doorbell, DRM_SVMDEV_DOORBELL_WAKE, queue));
		EXPECT_EQ(error, REQUEST(WAIT, wait, .queue = queue));
		EXPECT_EQ(error, REQUEST(NOTIFY, notify, .queue = queue));
		EXPECT_EQ(-error, WORKER_REQUEST(SLEEP, sleep, .seen = 1, .queue = queue));
		EXPECT_EQ(-error,
			  WORKER_REQUEST(SIGNAL, signal, DRM_SVMDEV_SIGNAL_COMPLETE, queue));
		EXPECT_EQ(-error, WORKER_REQUEST(ABORT, abort, .reason = DRM_SVMDEV_LOSS_TIMEOUT,
						 .queue = queue));
	}
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SLEEP, sleep, 1, DRM_SVMDEV_COUNTER_STREAM_TAIL, 1));
	EXPECT_EQ(-EINVAL, WORKER_REQUEST(SLEEP, sleep, 1, DRM_SVMDEV_COUNTER_REQUESTS, 1));
}

/* Programs built for a later, longer structure, or an earlier, shorter one. */
TEST_F(device, structures_can_grow)
{
	const unsigned int counters = DRM_COMMAND_BASE + DRM_SVMDEV_COUNTERS;
	const unsigned int signal = DRM_COMMAND_BASE + DRM_SVMDEV_WORKER_SIGNAL;
	uint64_t longer[8] = { [7] = 1 };
	uint32_t shorter = DRM_SVMDEV_SIGNAL_COMPLETE;

	EXPECT_EQ(0, request(dev->fd, DRM_IOR(counters, longer), longer));
	EXPECT_EQ(0, longer[7]);
	EXPECT_EQ(0, device_syscall(dev, SYS_ioctl, WORKER_FD, DRM_IOW(signal, shorter),
				    (long)&shorter));
}

TEST_F(device, shared_memory_is_mapped_whole)
{
	const size_t size = sizeof(*dev->shared);

	EXPECT_EQ(MAP_FAILED, mmap(NULL, size - PAGE, READ_WRITE, MAP_SHARED, dev->fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size + PAGE, READ_WRITE, MAP_SHARED, dev->fd, 0));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size, READ_WRITE, MAP_SHARED, dev->fd, PAGE));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size, READ_WRITE, MAP_PRIVATE, dev->fd, 0));
	EXPECT_EQ(MAP_FAILED, mremap(dev->shared, size, size + PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(-1, mprotect(dev->shared, size, PROT_READ | PROT_EXEC));
}

/* Returns how many contexts @user could add. errno tells why there were no more. */
static int add_contexts(uid_t user, int *last_fd)
{
	char *path = strdup(node_path());
	int count = 0, fd;

	REQUIRE(!setresuid(user, 0, 0));
	for (;; count++, *last_fd = fd) {
		fd = open_file(path, O_RDWR);
		if (request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &smallest_context))
			break;
	}
	free(path);
	return count;
}

TEST(limits_on_contexts)
{
	const int users = DRM_SVMDEV_CONTEXTS_MAX / DRM_SVMDEV_USER_CONTEXTS_MAX;
	int fd = -1;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 2048, 2048 }));
	ASSERT_TRUE(EVENTUALLY(!count_contexts()));
	for (int user = 0; user < users; user++) {
		EXPECT_EQ(DRM_SVMDEV_USER_CONTEXTS_MAX, add_contexts(user, &fd));
		EXPECT_EQ(EDQUOT, errno);
	}
	EXPECT_EQ(0, add_contexts(NOBODY, &fd));
	EXPECT_EQ(ENOSPC, errno);
	/* That ends the context, which keeps its memory all the same. */
	close(dup(fd));
	EXPECT_EQ(0, add_contexts(NOBODY, &fd));
	close(fd);
	EXPECT_EQ(1, add_contexts(NOBODY, &fd));
}

TEST_HARNESS_MAIN
