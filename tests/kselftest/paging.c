// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The mirror follows what the kernel does to pages of its own accord. */

#include <linux/mman.h>
#include <sys/ptrace.h>

#include "support/mirror.h"

#define HUGETLB_POOL "/proc/sys/vm/nr_hugepages"

static uint64_t huge_kib(void)
{
	return read_field("/proc/self/smaps_rollup", "AnonHugePages");
}

static uint64_t context_switches(pid_t pid)
{
	return read_field(proc_path(pid, "status"), "voluntary_ctxt_switches") +
	       read_field(proc_path(pid, "status"), "nonvoluntary_ctxt_switches");
}

TEST_F(mirror, swap)
{
	uint64_t *words = map_pages(64);

	if (!has_swap())
		SKIP(return, "there is no swap");
	/* From round two, the pages come clean from swap and only the device dirties them. */
	for (int round = 1; round <= 3; round++) {
		EXPECT_EQ(64 * (round - 1), device_sum(dev, place(words, 64), 64));
		EXPECT_EQ(NULL, device_increment(dev, words, 64));
		take_back(words, 64);
		page_out(words, 64);
		EXPECT_EQ(64, device_count_state(dev, words, 64, ABSENT));
		EXPECT_EQ(0, frame_of(words));
	}
	EXPECT_EQ(64, count_pages(words, 64, 3));
}

TEST_F(mirror, idle_with_pages_swapped_out)
{
	uint64_t *words = map_pages(64), switches, faults;

	if (!has_swap())
		SKIP(return, "there is no swap");
	device_increment(dev, place(words, 64), 64);
	ASSERT_TRUE(EVENTUALLY(dev->shared->control.worker_asleep && is_sleeping(dev->worker)));
	/* The state is set a moment before the switch is counted. */
	usleep(100000);
	switches = context_switches(dev->worker);
	faults = device_counters(dev).faults;
	page_out(words, 64);
	usleep(300000);
	EXPECT_EQ(switches, context_switches(dev->worker));
	EXPECT_EQ(faults, device_counters(dev).faults);
	EXPECT_EQ(0, frame_of(words));
}

/* MADV_PAGEOUT may leave a page in the swap cache. A real shortage reuses its frame. */
TEST_F(mirror, reclaim)
{
	const size_t pages = 4 * MIB / PAGE;
	uint64_t *words = map_pages(pages), rounds = 0;

	if (!has_swap())
		SKIP(return, "there is no swap");
	make_test_cgroup(1024 * MIB, 1024 * MIB);
	join_test_cgroup();
	for (; read_field(TEST_CGROUP "/memory.stat", "pgsteal") < 2 * pages; rounds++) {
		uint64_t seqno = device_submit(dev, on_pages(OP_ADD, words, pages));

		offer(words, pages / 2);
		try_write_text(TEST_CGROUP "/memory.reclaim", "2M");
		ASSERT_EQ(NULL, device_finish(dev, seqno).fault);
	}
	EXPECT_LT(0, device_counters(dev).invalidations);
	EXPECT_EQ(pages, count_pages(words, pages, rounds));
}

/* Fills and mirrors the pages, compacts memory, and returns how many of them moved. */
static size_t compact_under(uint64_t *words, size_t pages)
{
	uint64_t *gaps = map_pages(pages), *frames = calloc(pages, sizeof(*frames));
	size_t moved = 0;

	/* Leave a free frame beside each page, so that the lower pages have somewhere to go. */
	REQUIRE(frames);
	for (size_t i = 0; i < pages; i++) {
		words[i * PAGE_WORDS] = 1;
		gaps[i * PAGE_WORDS] = 1;
	}
	place(words + pages / 2 * PAGE_WORDS, pages / 4);
	for (size_t i = 0; i < pages; i++)
		frames[i] = frame_of(words + i * PAGE_WORDS);
	munmap(gaps, pages * PAGE);
	device_increment(dev, words, pages);

	write_text("/proc/sys/vm/compact_memory", "1");
	for (size_t i = 0; i < pages; i++)
		moved += frame_of(words + i * PAGE_WORDS) != frames[i];
	free(frames);
	return moved;
}

TEST_F(mirror, compaction)
{
	const size_t pages = 4 * BLOCK_PAGES;
	uint64_t *words;

	/* Other, lower pages can take the gaps first. Each try uses up more of those. */
	do {
		words = map_pages(pages);
	} while (!compact_under(words, pages));
	EXPECT_LT(0, device_count_state(dev, words, pages, ABSENT));
	device_increment(dev, words, pages);
	EXPECT_EQ(pages, count_pages(words, pages, 3));
}

TEST_F(mirror, huge_page_made_by_a_fault)
{
	uint64_t before = huge_kib(), *words = map_huge_blocks(1);

	EXPECT_EQ(NULL, device_increment(dev, words + 7 * PAGE_WORDS, 1));
	ASSERT_EQ(before + BLOCK / 1024, huge_kib());
	EXPECT_EQ(BLOCK_PAGES, device_count_state(dev, words, BLOCK_PAGES, WRITABLE));
	EXPECT_EQ(1, device_sum(dev, place(words, BLOCK_PAGES), BLOCK_PAGES));
	EXPECT_EQ(1, words[7 * PAGE_WORDS]);
}

TEST_F(mirror, huge_zero_page)
{
	uint64_t *words = map_huge_blocks(1), *other = map_huge_blocks(1);

	EXPECT_EQ(0, device_sum(dev, words, BLOCK_PAGES));
	EXPECT_EQ(BLOCK_PAGES, device_count_state(dev, words, BLOCK_PAGES, READABLE));
	EXPECT_EQ(NULL, device_increment(dev, place(words, BLOCK_PAGES), BLOCK_PAGES));
	EXPECT_EQ(BLOCK_PAGES, count_pages(words, BLOCK_PAGES, 1));
	EXPECT_EQ(BLOCK_PAGES, count_pages(other, BLOCK_PAGES, 0));
}

TEST_F(mirror, huge_page_collapsed)
{
	uint64_t before = huge_kib(), *words = map_pages(BLOCK_PAGES);

	/* Linux collapses no block that has nothing in RAM. */
	place(words, BLOCK_PAGES - 1);
	device_increment(dev, words, BLOCK_PAGES);
	ASSERT_EQ(0, madvise(words, BLOCK, MADV_HUGEPAGE));
	ASSERT_TRUE(EVENTUALLY(!madvise(words, BLOCK, MADV_COLLAPSE)));
	ASSERT_EQ(before + BLOCK / 1024, huge_kib());
	EXPECT_EQ(BLOCK_PAGES, device_count_state(dev, words, BLOCK_PAGES, ABSENT));
	device_increment(dev, words, BLOCK_PAGES);
	EXPECT_EQ(BLOCK_PAGES, count_pages(words, BLOCK_PAGES, 2));
}

TEST_F(mirror, huge_page_split)
{
	uint64_t before = huge_kib(), *words = map_huge_blocks(1);
	uint64_t *last = words + (BLOCK_PAGES - 1) * PAGE_WORDS;

	device_increment(dev, words, BLOCK_PAGES);
	ASSERT_EQ(before + BLOCK / 1024, huge_kib());
	place(words, BLOCK_PAGES);
	/* The first splits the entry, and the second the page. */
	ASSERT_EQ(0, munmap(last, PAGE));
	ASSERT_EQ(0, madvise(words, PAGE, MADV_COLD));
	EXPECT_EQ(before, huge_kib());
	EXPECT_EQ(last, device_increment(dev, words, BLOCK_PAGES));
	EXPECT_EQ(BLOCK_PAGES - 1, count_pages(words, BLOCK_PAGES - 1, 2));
}

TEST_F(mirror, hugetlb)
{
	const int kinds[] = { MAP_PRIVATE, MAP_SHARED };
	char *pool = read_text(HUGETLB_POOL);

	write_number(HUGETLB_POOL, atoi(pool) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		uint64_t *words = map_file(-1, BLOCK_PAGES, READ_WRITE,
					   kinds[i] | MAP_ANONYMOUS | MAP_HUGETLB);

		offer_in_vain(words, BLOCK_PAGES);
		EXPECT_EQ(NULL, device_increment(dev, words + PAGE_WORDS, BLOCK_PAGES - 1));
		EXPECT_EQ(BLOCK_PAGES - 1, count_pages(words, BLOCK_PAGES, 1));
		EXPECT_EQ(0, *words);
		munmap(words, BLOCK);
		EXPECT_EQ(BLOCK_PAGES, device_count_state(dev, words, BLOCK_PAGES, ABSENT));
	}
	write_text(HUGETLB_POOL, pool);
	free(pool);
}

TEST_F(mirror, same_pages_merged)
{
	uint64_t *words = map_pages(2);

	device_increment(dev, words, 2);
	drain_page_batches();
	ASSERT_EQ(0, madvise(words, 2 * PAGE, MADV_MERGEABLE));
	write_text("/sys/kernel/mm/ksm/run", "1");
	EXPECT_TRUE(EVENTUALLY(frame_of(words) == frame_of(words + PAGE_WORDS)));
	write_text("/sys/kernel/mm/ksm/run", "0");

	EXPECT_EQ(0, device_count_state(dev, words, 2, WRITABLE));
	EXPECT_EQ(NULL, device_increment(dev, place(words, 2), 1));
	EXPECT_EQ(2, *words);
	EXPECT_EQ(1, words[PAGE_WORDS]);
}

static void mirror_8_mib(struct device *device)
{
	uint64_t *words = map_huge_blocks(4);

	*dev = *device;
	REQUIRE(!device_increment(dev, place(words, 4 * BLOCK_PAGES), 4 * BLOCK_PAGES));
}

/* process_mrelease() runs the OOM reaper's code. The client is held just before it lets go. */
TEST_F(mirror, oom_reaper_gets_through)
{
	struct remote remote = start_remote(mirror_8_mib, NULL);
	int pidfd = open_pidfd(remote.client), status;

	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, remote.client, 0, PTRACE_O_TRACEEXIT));
	kill(remote.client, SIGKILL);
	ASSERT_EQ(remote.client, waitpid(remote.client, &status, 0));
	ASSERT_EQ(PTRACE_EVENT_EXIT, status >> 16);
	EXPECT_LE(8192, read_field(proc_path(remote.client, "smaps_rollup"), "Anonymous"));

	EXPECT_TRUE(EVENTUALLY(!syscall(SYS_process_mrelease, pidfd, 0)));
	EXPECT_EQ(0, read_field(proc_path(remote.client, "smaps_rollup"), "Anonymous"));
	EXPECT_TRUE(is_readable(remote.worker_pidfd, PATIENCE_MS));
	ptrace(PTRACE_DETACH, remote.client, 0, 0);
	EXPECT_TRUE(was_killed(reap(remote.client)));
}

static void outgrow_the_limit(struct device *device)
{
	const size_t pages = 64 * MIB / PAGE;

	make_test_cgroup(8 * MIB, 0);
	join_test_cgroup();
	*dev = *device;
	device_increment(dev, offer(map_pages(pages), pages), pages);
}

/* The pages that a device faults in are the client's, and count against its limit. */
TEST_F(mirror, device_runs_its_client_out_of_memory)
{
	struct remote remote = start_remote(NULL, outgrow_the_limit);

	EXPECT_TRUE(was_killed(reap(remote.client)));
	EXPECT_TRUE(is_readable(remote.worker_pidfd, PATIENCE_MS));
	EXPECT_LT(0, read_field(TEST_CGROUP "/memory.events", "oom_kill"));
}

TEST_HARNESS_MAIN
