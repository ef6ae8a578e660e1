// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Each queue has its own counters, waits, events and doorbell. The tests' worker runs queue 0 only,
 * so for the others the client writes the counters and has the worker make the calls.
 */

#include <pthread.h>

#include "support/fixture.h"

#define LOG debugfs_path("stream_log")

static int doorbell(uint32_t queue)
{
	return request(dev->fd, DRM_IOCTL_SVMDEV_DOORBELL,
		       &(struct drm_svmdev_doorbell){ DRM_SVMDEV_DOORBELL_WAKE, queue });
}

static int wait_on(uint32_t queue, uint64_t seqno, int64_t deadline_ns)
{
	return request(dev->fd, DRM_IOCTL_SVMDEV_WAIT,
		       &(struct drm_svmdev_wait){ seqno, deadline_ns, .queue = queue });
}

static int notify_on(uint32_t queue, uint64_t seqno)
{
	return request(dev->fd, DRM_IOCTL_SVMDEV_NOTIFY,
		       &(struct drm_svmdev_notify){ seqno, .user_data = queue, .queue = queue });
}

static void *wait_for_first_command(void *queue)
{
	return (void *)(uintptr_t)wait_on((uintptr_t)queue, 1, INT64_MAX);
}

/* Returns a thread that sleeps until the queue's first command has ended. */
static pthread_t start_waiter(uintptr_t queue)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, wait_for_first_command, (void *)queue));
	REQUIRE(EVENTUALLY(device_queue(dev, queue)->signal_at == 1));
	return thread;
}

static uintptr_t join_waiter(pthread_t thread)
{
	void *error;

	pthread_join(thread, &error);
	return (uintptr_t)error;
}

/*
 * Waits until the worker sleeps, and returns how often it has. A thread shows as sleeping a moment
 * before Linux counts that. Reading its system call waits until it is off its CPU, and counted.
 */
static uint64_t count_worker_sleeps(void)
{
	REQUIRE(EVENTUALLY(is_sleeping(dev->worker) &&
			   !file_has(proc_path(dev->worker, "syscall"), "running")));
	return read_field(proc_path(dev->worker, "status"), "voluntary_ctxt_switches");
}

/* Returns the number of the command that sleeps, once the worker is asleep in it. */
static uint64_t put_worker_to_sleep(const struct drm_svmdev_worker_sleep *sleep)
{
	uint64_t seqno = device_submit(dev, worker_request(DRM_IOCTL_SVMDEV_WORKER_SLEEP, sleep));

	REQUIRE(EVENTUALLY(!dev->shared->control.worker_asleep && is_sleeping(dev->worker)));
	return seqno;
}

static bool doorbell_wakes_worker(uint32_t queue)
{
	uint64_t sleeps = count_worker_sleeps();

	REQUIRE(!doorbell(queue));
	return count_worker_sleeps() != sleeps;
}

/* Makes a context with no worker, and maps its @size bytes of shared memory. */
static char *open_with_sizes(uint32_t queues, uint32_t command_size, size_t size)
{
	struct drm_svmdev_context_init init = usual_context;
	char *memory;

	init.extra_queues = queues - 1;
	init.command_size = command_size;
	dev->fd = open_node();
	REQUIRE(!request(dev->fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &init));
	memory = mmap(NULL, size, READ_WRITE, MAP_SHARED, dev->fd, DRM_SVMDEV_SHARED_OFFSET);
	REQUIRE(memory != MAP_FAILED);
	dev->shared = (void *)memory;
	return memory;
}

TEST(control_structures_fill_whole_pages)
{
	const struct {
		uint32_t queues, pages;
	} layouts[] = { { 1, 1 }, { 8, 1 }, { 9, 2 }, { DRM_SVMDEV_QUEUES_MAX, 4 } };

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		uint32_t queues = layouts[i].queues, start = layouts[i].pages * PAGE;
		char *stream = open_with_sizes(queues, PAGE, start + STREAM_SIZE + PAGE) + start;
		struct drm_svmdev_record header = { 8, DRM_SVMDEV_RECORD_TEXT };

		for (uint32_t queue = 0; queue < queues; queue++)
			EXPECT_EQ(UINT64_MAX, device_queue(dev, queue)->signal_at);
		EXPECT_EQ(0, doorbell(queues - 1));
		EXPECT_EQ(EINVAL, doorbell(queues));

		memcpy(stream, &header, sizeof(header));
		sprintf(stream + sizeof(header), "%8u", queues);
		dev->shared->control.stream_head = sizeof(header) + header.length;
		EXPECT_TRUE(file_has(LOG, " %d queues - printf: %8u\n", getpid(), queues));
	}
}

static uint64_t charged_bytes(void)
{
	return read_field(TEST_CGROUP "/memory.stat", "kernel");
}

TEST(command_ring_is_allocated_and_charged_at_first_touch)
{
	const size_t fixed = 4 * PAGE + STREAM_SIZE, touched = 8 * MIB;
	const size_t ring_size = DRM_SVMDEV_QUEUES_MAX * DRM_SVMDEV_RING_SIZE_MAX;
	uint64_t *ring, before;

	make_test_cgroup(1024 * MIB, 0);
	join_test_cgroup();
	before = charged_bytes();
	ring = (void *)open_with_sizes(DRM_SVMDEV_QUEUES_MAX, ring_size, fixed + ring_size) + fixed;
	EXPECT_EQ((fixed + ring_size) / 1024, device_fdinfo(dev, "drm-total-memory"));
	EXPECT_EQ(fixed / 1024, device_fdinfo(dev, "drm-resident-memory"));
	EXPECT_GT(before + touched / 2, charged_bytes());

	ring += (ring_size - touched) / sizeof(*ring);
	EXPECT_EQ(touched / PAGE, count_pages(ring, touched / PAGE, 0));
	fill_pages(ring, touched / PAGE, 7);
	/* A cgroup's statistics lag behind. */
	EXPECT_TRUE(EVENTUALLY(charged_bytes() >= before + touched));

	/* The pages belong to the context, not to the mapping. */
	ASSERT_EQ(0, madvise(ring, touched, MADV_DONTNEED));
	EXPECT_EQ(touched / PAGE, count_pages(ring, touched / PAGE, 7));
	EXPECT_EQ((fixed + touched) / 1024, device_fdinfo(dev, "drm-resident-memory"));

	munmap(dev->shared, fixed + ring_size);
	close(dev->fd);
	EXPECT_TRUE(EVENTUALLY(charged_bytes() < before + touched / 2));
}

TEST_F(queues, each_has_its_own_waits)
{
	pthread_t one = start_waiter(1), last = start_waiter(QUEUES - 1);

	EXPECT_EQ(UINT64_MAX, device_queue(dev, 2)->signal_at);
	device_queue(dev, QUEUES - 1)->completed = 1;
	device_signal(dev, DRM_SVMDEV_SIGNAL_COMPLETE, QUEUES - 1);
	EXPECT_EQ(0, join_waiter(last));
	EXPECT_EQ(UINT64_MAX, device_queue(dev, QUEUES - 1)->signal_at);
	EXPECT_EQ(1, device_queue(dev, 1)->signal_at);
	EXPECT_EQ(ETIME, wait_on(1, 1, 0));

	device_queue(dev, 1)->completed = 1;
	ASSERT_EQ(0, doorbell(1));
	EXPECT_EQ(0, join_waiter(one));
}

TEST_F(queues, each_has_its_own_events)
{
	union event event;

	for (uint32_t queue = 1; queue <= 3; queue++) {
		ASSERT_EQ(0, notify_on(queue, 1));
		device_queue(dev, queue)->completed = 1;
	}
	ASSERT_EQ(0, doorbell(0));
	EXPECT_FALSE(is_readable(dev->fd, 0));

	device_signal(dev, DRM_SVMDEV_SIGNAL_COMPLETE, 3);
	event = device_next_event(dev);
	EXPECT_EQ(DRM_SVMDEV_EVENT_COMPLETE, event.base.type);
	EXPECT_EQ(3, event.complete.user_data);
	EXPECT_FALSE(is_readable(dev->fd, 0));

	ASSERT_EQ(0, doorbell(2));
	EXPECT_EQ(2, device_next_event(dev).complete.user_data);
	EXPECT_FALSE(is_readable(dev->fd, 0));
}

TEST_F(queues, doorbell_wakes_only_its_own_queue)
{
	const struct drm_svmdev_worker_sleep sleep = { 0, DRM_SVMDEV_COUNTER_SUBMITTED, 2 };
	uint64_t seqno = put_worker_to_sleep(&sleep);

	device_queue(dev, 2)->submitted = 1;
	EXPECT_FALSE(doorbell_wakes_worker(0));
	EXPECT_FALSE(doorbell_wakes_worker(1));
	EXPECT_TRUE(doorbell_wakes_worker(2));
	EXPECT_EQ(0, device_finish(dev, seqno).result);
}

TEST_F(queues, worker_sleeps_on_requests)
{
	const struct drm_svmdev_worker_sleep sleep = { 0, DRM_SVMDEV_COUNTER_REQUESTS };
	uint64_t seqno = put_worker_to_sleep(&sleep);

	/* Every launch on queue 0 rings this doorbell. */
	EXPECT_FALSE(doorbell_wakes_worker(0));
	dev->shared->control.requests = 1;
	EXPECT_FALSE(doorbell_wakes_worker(1));
	EXPECT_TRUE(doorbell_wakes_worker(0));
	EXPECT_EQ(0, device_finish(dev, seqno).result);
}

TEST_F(queues, loss_fails_the_waits_of_all_and_keeps_their_requests)
{
	pthread_t one = start_waiter(1), last = start_waiter(QUEUES - 1);

	ASSERT_EQ(0, notify_on(3, 1));
	kill(dev->worker, SIGKILL);
	EXPECT_EQ(EPIPE, join_waiter(one));
	EXPECT_EQ(EPIPE, join_waiter(last));
	device_await_loss(dev);
	EXPECT_FALSE(is_readable(dev->fd, 0));

	device_queue(dev, 3)->completed = 1;
	device_start_worker(dev);
	EXPECT_EQ(3, device_next_event(dev).complete.user_data);
}

static bool logged_a_timeout(uint32_t queue)
{
	return file_has(LOG, " %d queues on%u reset: timeout\n", getpid(), queue);
}

TEST_F(queues, loss_is_logged_for_each_queue_with_work)
{
	for (uint32_t queue = 0; queue < QUEUES; queue++)
		sprintf(device_queue(dev, queue)->running, "on%u", queue);
	device_queue(dev, 2)->submitted = 1;
	device_queue(dev, 5)->submitted = 1;
	ASSERT_EQ(0, device_reset(dev, DRM_SVMDEV_LOSS_TIMEOUT));
	for (uint32_t queue = 0; queue < QUEUES; queue++)
		EXPECT_EQ(queue == 2 || queue == 5, logged_a_timeout(queue));

	device_queue(dev, 2)->completed = 1;
	device_queue(dev, 5)->completed = 1;
	device_recover(dev);
	ASSERT_EQ(0, device_reset(dev, DRM_SVMDEV_LOSS_TIMEOUT));
	EXPECT_TRUE(logged_a_timeout(0));
}

TEST_HARNESS_MAIN
