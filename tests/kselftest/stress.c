// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Eight clients count in memory that is being reclaimed, moved and forked, while they and their
 * workers are killed at random. SVMDEV_STRESS_SECONDS sets the duration.
 *
 * Half of them have a second device count in the same pages, and the last device is unbound now and
 * then. Where devices have memory, those clients also migrate, and compete for too little of it.
 */

#include <linux/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "support/fixture.h"
#include "support/vram.h"

#define CLIENTS	     8
#define DEVICES	     3
#define REGION_PAGES BLOCK_PAGES
#define REGIONS_MAX  4
#define VRAM_MIB     4UL
/* The clients' regions add up to at least 48 MiB. */
#define MEMORY_LIMIT (36 * MIB)
/* A run of this length has time to use up all of the guest's memory as well. */
#define LONG_RUN_SECONDS 60

struct region {
	uint64_t *words;
	uint64_t expected[REGION_PAGES];
	uint64_t expected_of_peer[REGION_PAGES]; /* in the second word of each page */
};

/* Shared by all processes. */
static struct totals {
	uint64_t rounds, pages, invalidations, workers_lost, clients_killed;
	uint64_t pages_to_vram, pages_evicted, cpu_faults, bounces, moves_refused;
	uint64_t pages_between, unbinds, peers_lost;
	pid_t workers[CLIENTS];
} *totals;

/* Each client has its own copy of these. */
static struct region regions[REGIONS_MAX];
static size_t region_count;
static uint64_t seed;
static bool migrates, has_peer;
static struct device peer = { .fd = -1 };

static void add_to(uint64_t *total, uint64_t amount)
{
	__atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

static void map_regions(void)
{
	const char *disk = getenv("SVMDEV_VM_SCRATCH");

	regions[region_count++].words = map_pages(REGION_PAGES);
	regions[region_count++].words = map_huge_blocks(1);
	regions[region_count++].words =
		map_file(make_memfd(REGION_PAGES), REGION_PAGES, READ_WRITE, MAP_SHARED);
	if (disk) {
		int fd = open_file(disk, O_TMPFILE | O_RDWR);

		REQUIRE(!ftruncate(fd, REGION_PAGES * PAGE));
		regions[region_count++].words = map_file(fd, REGION_PAGES, READ_WRITE, MAP_SHARED);
	}
}

/* Does not wait for the attach: the worker may be lost before it. */
static void start_worker(int client)
{
	device_spawn_worker(dev, device_create_worker(dev));
	totals->workers[client] = dev->worker;
}

/* What may happen to pages that the device is using. */
static void disturb(uint64_t *words, size_t pages)
{
	pid_t child;

	switch (random_below(&seed, 16)) {
	case 0 ... 3:
		madvise(words, pages * PAGE, MADV_PAGEOUT);
		break;
	case 4:
		madvise(regions[1].words, BLOCK, MADV_COLLAPSE);
		break;
	case 5:
		msync(words, pages * PAGE, MS_SYNC);
		break;
	case 6:
		child = fork_child();
		if (!child)
			_exit(0);
		reap(child);
		break;
	case 7:
		mprotect(words, pages * PAGE, READ_WRITE | PROT_EXEC);
		mprotect(words, pages * PAGE, READ_WRITE);
		break;
	}
}

/* The driver will not have a process killed to make room for a move, so one may fail. */
static int request_move(struct device *device, unsigned long call, void *args)
{
	int error = request(device->fd, call, args);

	add_to(&totals->moves_refused, error == ENOMEM);
	return error == ENOMEM ? 0 : error;
}

static int try_to_move(struct device *device, uint64_t *words, size_t pages, uint32_t place)
{
	return request_move(device, DRM_IOCTL_SVMDEV_MIGRATE,
			    &(struct drm_svmdev_migrate){ (uintptr_t)words, pages * PAGE, place });
}

/* Advice that names a place moves the pages there. */
static int try_to_advise(struct device *device, uint64_t *words, size_t pages, uint32_t advice)
{
	return request_move(device, DRM_IOCTL_SVMDEV_ADVISE,
			    &(struct drm_svmdev_advise){ (uintptr_t)words, pages * PAGE, advice });
}

static void migrate(struct region *region, uint64_t *words, size_t pages)
{
	switch (random_below(&seed, 8)) {
	case 0 ... 2:
		REQUIRE(!try_to_move(dev, words, pages, DRM_SVMDEV_PLACE_VRAM));
		break;
	case 3 ... 4:
		REQUIRE(!try_to_move(dev, region->words, REGION_PAGES, DRM_SVMDEV_PLACE_VRAM));
		break;
	case 5:
		REQUIRE(!try_to_move(dev, words, pages, DRM_SVMDEV_PLACE_RAM));
		break;
	case 6:
		REQUIRE(!try_to_advise(dev, words, pages,
				       random_below(&seed, DRM_SVMDEV_ADVICE_ON_FAULT + 1)));
		break;
	}
}

/* What may happen only between commands. */
static void rearrange(struct region *region)
{
	const size_t size = REGION_PAGES * PAGE;
	uint64_t *to;

	switch (random_below(&seed, 16)) {
	case 0:
		to = map_pages(REGION_PAGES);
		if (mremap(region->words, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to)
			region->words = to;
		break;
	case 1:
		REQUIRE(!mprotect(region->words, size, PROT_NONE));
		REQUIRE(device_count_state(dev, region->words, REGION_PAGES, ABSENT) ==
			REGION_PAGES);
		REQUIRE(!mprotect(region->words, size, READ_WRITE));
		break;
	case 2:
		stream_put(dev->shared, (struct drm_svmdev_record){ 5, DRM_SVMDEV_RECORD_TEXT },
			   "alive");
		break;
	}
}

/*
 * Each of the device's threads adds 1 to the pages in order, so a lost worker leaves shares that
 * fall from page to page. A whole command leaves the full share everywhere.
 */
static void check_shares(const uint64_t *words, uint64_t *expected, size_t pages, uint64_t least,
			 uint64_t most)
{
	for (size_t i = 0; i < pages; i++) {
		uint64_t share = words[i * PAGE_WORDS] - expected[i];

		if (share < least || share > most)
			errx(1, "%p got %ld from the device, not %lu to %lu",
			     words + i * PAGE_WORDS, share, least, most);
		expected[i] += share;
		most = share;
	}
}

/* A crowded guest can be very slow, so only a device that has stopped faulting counts as hung. */
static int wait_while_faulting(struct device *device, uint64_t seqno)
{
	struct drm_svmdev_counters before = {}, after = {};
	int error;

	do {
		request(device->fd, DRM_IOCTL_SVMDEV_COUNTERS, &before);
		error = device_wait(device, seqno, PATIENCE_MS);
	} while (error == ETIME && !request(device->fd, DRM_IOCTL_SVMDEV_COUNTERS, &after) &&
		 after.faults != before.faults);
	return error;
}

/* Its device may be unbound at any step. The peer then stays closed until the next round. */
static void open_peer(void)
{
	const char *path = node_path_of(1 + random_below(&seed, DEVICES - 1));
	struct drm_svmdev_worker_create create = {};

	peer = (struct device){ .fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1 };
	if (peer.fd < 0)
		return;
	if (!request(peer.fd, DRM_IOCTL_SVMDEV_CONTEXT_INIT, &usual_context))
		peer.shared = map_shared_memory(peer.fd);
	if (peer.shared && peer.shared != MAP_FAILED &&
	    !request(peer.fd, DRM_IOCTL_SVMDEV_WORKER_CREATE, &create))
		device_spawn_worker(&peer, create.fd);
	else
		device_close(&peer);
}

static void move_to_peer(uint64_t *words, size_t pages)
{
	uint32_t choice = random_below(&seed, 8);
	int error = choice <= DRM_SVMDEV_ADVICE_ON_FAULT ?
			    try_to_advise(&peer, words, pages, choice) :
			    try_to_move(&peer, words, pages, DRM_SVMDEV_PLACE_VRAM);

	REQUIRE(!error || error == ENODEV);
}

/* Returns the command's number, or 0 if there is no peer. */
static uint64_t start_peer(uint64_t *words, size_t pages)
{
	uint64_t seqno;

	if (has_peer && peer.fd < 0)
		open_peer();
	if (peer.fd < 0)
		return 0;
	seqno = device_submit(&peer, on_pages(OP_ATOMIC_ADD, words + 1, pages));
	if (migrates)
		move_to_peer(words, pages);
	return seqno;
}

static void finish_peer(uint64_t seqno, uint64_t *words, uint64_t *expected, size_t pages)
{
	int error = wait_while_faulting(&peer, seqno);

	if (error && error != EPIPE && error != ENODEV)
		errx(1, "%s for the peer's command %lu", strerror(error), seqno);
	if (error) {
		device_close(&peer);
		add_to(&totals->peers_lost, 1);
	}
	check_shares(words + 1, expected, pages, !error, 1);
}

static void run_round(int client)
{
	struct region *region = &regions[random_below(&seed, region_count)];
	size_t pages = 1 + random_below(&seed, REGION_PAGES / 2);
	size_t first = random_below(&seed, REGION_PAGES - pages + 1);
	uint64_t *words = region->words + first * PAGE_WORDS, *expected = region->expected + first;
	struct command command = on_pages(OP_ATOMIC_ADD, words, pages);
	uint64_t seqno, peer_seqno, reason;
	int error;

	command.fatal = true;
	command.threads = random_below(&seed, 3);
	seqno = device_submit(dev, command);
	if (migrates)
		migrate(region, words, pages);
	peer_seqno = start_peer(words, pages);
	disturb(words, pages);
	for (size_t i = random_below(&seed, pages); i < pages; i += 16) {
		__atomic_fetch_add(words + i * PAGE_WORDS, 1, __ATOMIC_SEQ_CST);
		expected[i]++;
	}

	error = wait_while_faulting(dev, seqno);
	if (error && error != EPIPE)
		errx(1, "%s for command %lu; the worker has done %llu and is at\n%s",
		     strerror(error), seqno, dev->shared->control.completed,
		     read_text(proc_path(dev->worker, "stack")));
	if (error) {
		totals->workers[client] = 0;
		reason = device_await_loss(dev).reason;
		REQUIRE(reason == DRM_SVMDEV_LOSS_EXITED || reason == DRM_SVMDEV_LOSS_FORCED);
		add_to(&totals->workers_lost, 1);
		start_worker(client);
	}
	check_shares(words, expected, pages, error ? 0 : command.threads + 1, command.threads + 1);
	if (peer_seqno)
		finish_peer(peer_seqno, words, region->expected_of_peer + first, pages);
	add_to(&totals->pages, pages);
	if (migrates)
		migrate(region, words, pages);
	rearrange(region);
}

static void add_counters(void)
{
	static struct drm_svmdev_counters last;
	struct drm_svmdev_counters now = device_counters(dev);

	add_to(&totals->invalidations, now.invalidations - last.invalidations);
	add_to(&totals->pages_to_vram, now.pages_to_vram - last.pages_to_vram);
	add_to(&totals->pages_evicted, now.pages_evicted - last.pages_evicted);
	add_to(&totals->cpu_faults, now.cpu_faults - last.cpu_faults);
	add_to(&totals->bounces, now.bounces - last.bounces);
	add_to(&totals->pages_between, now.pages_from_peers - last.pages_from_peers);
	add_to(&totals->pages_between, now.pages_to_peers - last.pages_to_peers);
	last = now;
}

static pid_t start_client(int client)
{
	uint64_t own_seed = random_word(&seed);
	pid_t pid = fork_child();

	if (pid)
		return pid;
	seed = own_seed;
	migrates &= client % 2;
	has_peer &= client % 2;
	/* As low as khugepaged, which would otherwise starve while it holds an mmap lock. */
	setpriority(PRIO_PROCESS, 0, 19);
	join_test_cgroup();
	map_regions();
	device_init(dev, open_node());
	start_worker(client);
	for (;;) {
		run_round(client);
		add_counters();
		add_to(&totals->rounds, 1);
	}
}

/* Outside the cgroup, so that kswapd and direct reclaim run as well. */
static pid_t start_hog(void)
{
	size_t blocks = read_field("/proc/meminfo", "MemAvailable") * 1024 / BLOCK;
	pid_t pid = fork_child();

	if (pid)
		return pid;
	write_text("/proc/self/oom_score_adj", "1000");
	setpriority(PRIO_PROCESS, 0, 12);
	for (;;) {
		uint64_t *words = map_huge_blocks(blocks);

		fill_pages(words, blocks * BLOCK_PAGES, 1);
		sleep(60);
		munmap(words, blocks * BLOCK);
	}
}

static void rebind_last_device(void)
{
	write_text(PLATFORM_DRIVER "/unbind", device_name(DEVICES - 1));
	write_text(PLATFORM_DRIVER "/bind", device_name(DEVICES - 1));
	totals->unbinds++;
}

static void upset(pid_t clients[CLIENTS])
{
	int client = random_below(&seed, CLIENTS);
	pid_t worker = totals->workers[client];

	/* Even the shortest run kills a client. */
	switch (totals->rounds > 64 && !totals->clients_killed ? 0 : random_below(&seed, 32)) {
	case 0:
		kill(clients[client], SIGKILL);
		break;
	case 1 ... 4:
		if (worker)
			kill(worker, SIGKILL);
		break;
	case 5:
		if (!random_below(&seed, 4))
			write_text(debugfs_path("reset"), "0");
		break;
	case 6:
		write_text("/proc/sys/vm/compact_memory", "1");
		break;
	case 7 ... 9:
		count_contexts();
		break;
	case 10:
		if (has_peer)
			rebind_last_device();
		break;
	}
}

/* Replaces the clients that were killed. Returns false if one has found an error. */
static bool replace_dead_clients(pid_t clients[CLIENTS])
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		for (int client = 0; client < CLIENTS; client++) {
			if (clients[client] != pid)
				continue;
			totals->workers[client] = 0;
			totals->clients_killed++;
			clients[client] = start_client(client);
			if (!was_killed(status))
				return false;
		}
	}
	return true;
}

static uint64_t reclaimed_pages(void)
{
	return read_field(TEST_CGROUP "/memory.stat", "pgsteal");
}

static bool has_done_enough(void)
{
	if (migrates && !(totals->pages_evicted && totals->cpu_faults && totals->pages_between))
		return false;
	return totals->clients_killed && totals->workers_lost && totals->invalidations &&
	       read_field(TEST_CGROUP "/memory.events", "max") && reclaimed_pages();
}

static bool no_child_is_left(void)
{
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	return waitpid(-1, NULL, WNOHANG) < 0;
}

TEST(eight_clients)
{
	int64_t seconds = setting("SVMDEV_STRESS_SECONDS", 10),
		end = now_ns() + seconds * 1000000000;
	pid_t clients[CLIENTS], hog = 0;
	uint64_t next_upset = 0;
	int log;

	if (!has_swap())
		SKIP(return, "there is no swap");
	has_peer = make_devices(DEVICES, VRAM_MIB);
	migrates = has_peer && vram_size();
	if (!has_peer)
		TH_LOG("one device, and nothing migrates: " NO_RELOAD, DEVICES, VRAM_MIB);
	log = open_file(debugfs_path("stream_pipe"), O_RDONLY | O_NONBLOCK);
	seed = test_seed();
	totals = (void *)map_file(-1, 1, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	make_test_cgroup(MEMORY_LIMIT, 1024 * MIB);
	for (int client = 0; client < CLIENTS; client++)
		clients[client] = start_client(client);
	if (seconds >= LONG_RUN_SECONDS)
		hog = start_hog();

	/* A slow guest gets more time, until each kind of event has been seen. */
	while (now_ns() < end || (!has_done_enough() && pause_if_patient(end))) {
		usleep(random_below(&seed, 100000));
		/* Paced by the work done, or a slow guest would do nothing but start clients. */
		if (totals->rounds >= next_upset) {
			next_upset = totals->rounds + 2;
			upset(clients);
			free(read_all(log));
		}
		ASSERT_TRUE(replace_dead_clients(clients));
	}
	for (int client = 0; client < CLIENTS; client++)
		kill(clients[client], SIGKILL);
	for (int client = 0; client < CLIENTS; client++)
		EXPECT_TRUE(was_killed(reap(clients[client])));
	if (hog)
		kill(hog, SIGKILL);

	TH_LOG("seed %lu: %lu rounds, %lu pages checked, %lu invalidations, %lu pages reclaimed",
	       test_seed(), totals->rounds, totals->pages, totals->invalidations,
	       reclaimed_pages());
	TH_LOG("%lu workers lost, %lu clients killed", totals->workers_lost,
	       totals->clients_killed);
	TH_LOG("%lu pages moved to the device, %lu evicted, %lu CPU faults, %lu bounces",
	       totals->pages_to_vram, totals->pages_evicted, totals->cpu_faults, totals->bounces);
	TH_LOG("%lu moves refused for lack of memory", totals->moves_refused);
	TH_LOG("%lu pages moved between devices, %lu unbinds, %lu peers lost",
	       totals->pages_between, totals->unbinds, totals->peers_lost);
	EXPECT_TRUE(has_done_enough());
	EXPECT_TRUE(EVENTUALLY(no_child_is_left()));
	EXPECT_TRUE(EVENTUALLY(!count_contexts()));
	for (unsigned int number = 0; number < (has_peer ? DEVICES : 1); number++)
		EXPECT_TRUE(EVENTUALLY(!vram_info(number).used));
	close(log);
	restore_devices();
}

int main(int argc, char **argv)
{
	_eight_clients_object.timeout += setting("SVMDEV_STRESS_SECONDS", 0);
	return test_harness_run(argc, argv);
}
