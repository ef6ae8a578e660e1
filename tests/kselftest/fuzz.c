// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Random ioctls and scribbled shared pages harm neither the driver nor another client. */

#include <pthread.h>

#include "support/fixture.h"

#define ARG_WORDS 32

/* The only memory that a random pointer can lead to. */
static uint8_t scratch[DRM_SVMDEV_SNAPSHOT_PAGES_MAX];
static struct device victim;
static bool stop;

static uint64_t random_field(uint64_t *seed)
{
	const uint64_t edges[] = { 1,
				   2,
				   3,
				   PAGE,
				   16384,
				   APERTURE_START,
				   WINDOW_END,
				   1UL << 32,
				   (QUEUES - 1UL) << 32 | 1,
				   (uint64_t)QUEUES << 32 | 1,
				   INT64_MAX,
				   -PAGE,
				   UINT64_MAX,
				   (uintptr_t)scratch };

	switch (random_below(seed, 8)) {
	case 0:
		return random_word(seed) | 1UL << 63;
	case 1:
		return random_below(seed, 16);
	case 2:
	case 3:
	case 4:
		return edges[random_below(seed, ARRAY_SIZE(edges))];
	default:
		return 0;
	}
}

/* Mostly one of @calls, sometimes with another size, direction or number. */
static unsigned long random_call(uint64_t *seed, const unsigned long *calls, size_t count,
				 uint64_t args[ARG_WORDS])
{
	unsigned long call = calls[random_below(seed, count)];

	for (int i = 0; i < ARG_WORDS; i++)
		args[i] = random_field(seed);
	if (random_below(seed, 4))
		return call;
	return _IOC(random_below(seed, 4), DRM_IOCTL_BASE, _IOC_NR(call) + random_below(seed, 2),
		    random_below(seed, ARG_WORDS * sizeof(*args) + 1));
}

/* Returns 0 for an error that the uAPI names. */
static int undocumented(int error)
{
	static const int errors[] = { 0,      EINVAL, EFAULT, EBUSY, EEXIST,
				      ENOMEM, EPIPE,  ETIME,  EINTR, ENOTTY };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i] == error)
			return 0;
	return error;
}

static void *scribble(void *unused)
{
	uint64_t seed = test_seed();
	struct drm_svmdev_record *records = (void *)victim.shared->stream;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		uint64_t word = random_word(&seed);
		uint64_t *control =
			(void *)device_queue(&victim, word >> 63 ? word >> 32 & (QUEUES - 1) : 0);

		records[random_below(&seed, STREAM_SIZE / sizeof(*records))] =
			(struct drm_svmdev_record){ word % 512 ? word % 200 : word >> 48,
						    (word >> 16) % 4, word >> 24, word >> 32 };
		if (word % 128 == 0)
			victim.shared->control.stream_head += (word >> 8) % 128 * 8;
		if (word % 1024 == 1)
			control[(word >> 16) % (sizeof(victim.shared->control) / sizeof(word))] =
				random_field(&seed);
	}
	return NULL;
}

static bool bystander_works(void)
{
	uint64_t word = 0;

	return !device_increment(dev, &word, 1) && word == 1 && !device_counters(dev).resets;
}

TEST_F(device, client_ioctls_and_scribbled_pages)
{
	static const unsigned long calls[] = {
		DRM_IOCTL_SVMDEV_CONTEXT_INIT, DRM_IOCTL_SVMDEV_WORKER_CREATE,
		DRM_IOCTL_SVMDEV_DOORBELL,     DRM_IOCTL_SVMDEV_WAIT,
		DRM_IOCTL_SVMDEV_NOTIFY,       DRM_IOCTL_SVMDEV_RESET,
		DRM_IOCTL_SVMDEV_COUNTERS,     DRM_IOCTL_SVMDEV_SNAPSHOT,
		DRM_IOCTL_SVMDEV_VRAM_INFO,    DRM_IOCTL_SVMDEV_MIGRATE,
		DRM_IOCTL_SVMDEV_ADVISE,       DRM_IOCTL_SVMDEV_LOCATE,
		DRM_IOCTL_SVMDEV_LOG,	       DRM_IOCTL_SVMDEV_ADDRESS_INFO,
	};
	uint64_t seed = test_seed(), args[ARG_WORDS], accepted = 0;
	pthread_t scribbler;
	char *text;

	device_open_queues(&victim);
	ASSERT_EQ(0, fcntl(victim.fd, F_SETFL, O_NONBLOCK));
	ASSERT_EQ(0, pthread_create(&scribbler, NULL, scribble, NULL));
	/* A random wait can be endless. */
	interrupt_every(10000);
	for (int i = 0; i < 20000; i++) {
		int error = request(victim.fd, random_call(&seed, calls, ARRAY_SIZE(calls), args),
				    random_below(&seed, 64) ? args : NULL);

		ASSERT_EQ(0, undocumented(error));
		accepted += !error;
		if (i % 16 == 0)
			accepted += read(victim.fd, args, random_below(&seed, sizeof(args))) > 0;
	}
	interrupt_every(0);
	EXPECT_TRUE(bystander_works());
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	pthread_join(scribbler, NULL);
	EXPECT_LT(2000, accepted);

	text = read_text(debugfs_path("stream_log"));
	EXPECT_LT(0, count_matches(text, " corrupt: "));
	EXPECT_LT(0, count_matches(text, " stream"));
	EXPECT_TRUE(is_plain_text(text));
	free(text);
}

/* Changes every counter but the one that the worker takes its commands from. */
static void wake_all_sleepers(void)
{
	victim.shared->control.stream_tail++;
	victim.shared->control.requests++;
	for (uint32_t queue = 0; queue < QUEUES; queue++) {
		device_queue(&victim, queue)->submitted += queue != 0;
		request(victim.fd, DRM_IOCTL_SVMDEV_DOORBELL,
			&(struct drm_svmdev_doorbell){ DRM_SVMDEV_DOORBELL_WAKE, queue });
	}
}

TEST_F(device, worker_ioctls)
{
	static const unsigned long calls[] = {
		DRM_IOCTL_SVMDEV_WORKER_ATTACH, DRM_IOCTL_SVMDEV_WORKER_SLEEP,
		DRM_IOCTL_SVMDEV_WORKER_SIGNAL, DRM_IOCTL_SVMDEV_WORKER_FAULT,
		DRM_IOCTL_SVMDEV_WORKER_ABORT,
	};
	uint64_t seed = test_seed(), *args = map_pages(1), accepted = 0;

	device_open_queues(&victim);
	for (int i = 0; i < 1500; i++) {
		unsigned long call = random_call(&seed, calls, ARRAY_SIZE(calls), args);
		struct command command = worker_request(call, args);
		uint64_t seqno = device_submit(&victim, command);

		/* Ends any sleep, whatever value it has seen. */
		while (device_wait(&victim, seqno, 50) == ETIME) {
			wake_all_sleepers();
			if (args[0] == seqno || _IOC_SIZE(call) < sizeof(*args))
				device_reset(&victim, DRM_SVMDEV_LOSS_TIMEOUT);
		}
		if (device_wait(&victim, seqno + 1, 0) == EPIPE) {
			device_close(&victim);
			device_open_queues(&victim);
			continue;
		}
		ASSERT_EQ(0, undocumented(-device_finish(&victim, seqno).result));
		accepted += !device_finish(&victim, seqno).result;
	}
	EXPECT_LT(100, accepted);
	EXPECT_TRUE(bystander_works());
}

static void *use_until_stopped(void *unused)
{
	struct drm_svmdev_worker_create create = {};

	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		int fd = __atomic_load_n(&victim.fd, __ATOMIC_RELAXED);

		request(fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context);
		if (!request(fd, DRM_IOCTL_SVMDEV_WORKER_CREATE, &create))
			close(create.fd);
		request(fd, DRM_IOCTL_SVMDEV_NOTIFY, &(struct drm_svmdev_notify){ 1 });
		request(fd, DRM_IOCTL_SVMDEV_WAIT, &(struct drm_svmdev_wait){ 1 });
		request(fd, DRM_IOCTL_SVMDEV_RESET,
			&(struct drm_svmdev_reset){ DRM_SVMDEV_LOSS_CLOSED });
	}
	return NULL;
}

TEST_F(device, threads_race_to_make_use_and_close_contexts)
{
	uint64_t seed = test_seed(), made = 0;
	struct drm_svmdev_counters counters;
	pthread_t threads[2];

	victim.fd = open_node();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, use_until_stopped, NULL));
	while (made < 100) {
		int old = __atomic_exchange_n(&victim.fd, open_node(), __ATOMIC_RELAXED);

		made += !request(old, DRM_IOCTL_SVMDEV_COUNTERS, &counters);
		close(old);
		usleep(random_below(&seed, 3000));
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	close(victim.fd);
	EXPECT_TRUE(EVENTUALLY(count_contexts() == 1));
	EXPECT_TRUE(bystander_works());
}

TEST_HARNESS_MAIN
