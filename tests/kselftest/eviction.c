// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A full device makes room, fairly. These tests load the module with little device memory. */

#include "support/vram-fixture.h"

#define VRAM_PAGES (4 * BLOCK_PAGES)

TEST_F(vram, the_oldest_go_first)
{
	uint64_t *blocks[6];

	for (int i = 0; i < 6; i++) {
		/* To ask again makes pages young again. */
		if (i == 4)
			to_vram(dev, blocks[0], BLOCK_PAGES);
		blocks[i] = map_in_vram(dev, BLOCK_PAGES, i);
		device_increment(dev, blocks[i], BLOCK_PAGES);
	}
	EXPECT_EQ(2 * BLOCK_PAGES, device_counters(dev).pages_evicted);
	for (int i = 0; i < 6; i++) {
		EXPECT_EQ(i == 1 || i == 2 ? 0 : BLOCK_PAGES,
			  count_in_vram(dev, blocks[i], BLOCK_PAGES));
		EXPECT_EQ((i + 1) * BLOCK_PAGES, device_sum(dev, blocks[i], BLOCK_PAGES));
	}
}

TEST_F(vram, a_request_does_not_evict_its_own_range)
{
	uint64_t *words = map_pages(2 * VRAM_PAGES), *last = words + 7 * BLOCK_PAGES * PAGE_WORDS;

	to_vram(dev, last, BLOCK_PAGES);
	to_vram(dev, words, 2 * VRAM_PAGES);
	EXPECT_EQ(VRAM_PAGES, count_in_vram(dev, words, 2 * VRAM_PAGES));
	EXPECT_EQ(BLOCK_PAGES, count_in_vram(dev, last, BLOCK_PAGES));
	EXPECT_EQ(0, device_counters(dev).pages_evicted);
}

TEST_F(vram, an_old_chunk_does_not_take_along_what_came_into_its_gaps)
{
	const size_t half = BLOCK_PAGES / 2;
	uint64_t *words = map_pages(2 * BLOCK_PAGES), *gap = words + half * PAGE_WORDS;

	to_vram(dev, words, BLOCK_PAGES);
	to_ram(dev, gap, half);
	map_in_vram(dev, VRAM_PAGES - BLOCK_PAGES, 0);
	to_vram(dev, gap, BLOCK_PAGES);
	EXPECT_EQ(BLOCK_PAGES, count_in_vram(dev, gap, BLOCK_PAGES));
	EXPECT_EQ(half, device_counters(dev).pages_evicted);
}

/* The first few pages are granted, so that the request gets as far as evicting. */
static void to_vram_without_ram(uint64_t *words, size_t pages)
{
	struct drm_svmdev_migrate args = { (uintptr_t)words, pages * PAGE, DRM_SVMDEV_PLACE_VRAM };
	int fd = open_file("/proc/self/make-it-fail", O_WRONLY);

	allow_page_failures();
	write_text(FAIL_PAGE_ALLOC "/task-filter", "1");
	write_number(FAIL_PAGE_ALLOC "/space", 8);
	write_number(FAIL_PAGE_ALLOC "/times", 10 * VRAM_PAGES);
	write_number(FAIL_PAGE_ALLOC "/probability", 100);
	REQUIRE(write(fd, "1", 1) == 1);
	request(dev->fd, DRM_IOCTL_SVMDEV_MIGRATE, &args);
	REQUIRE(write(fd, "0", 1) == 1);
	write_number(FAIL_PAGE_ALLOC "/probability", 0);
	write_text(FAIL_PAGE_ALLOC "/task-filter", "0");
	close(fd);
}

TEST_F(vram, a_lack_of_ram_strands_nothing)
{
	uint64_t *words, *more = map_pages(BLOCK_PAGES);

	if (access(FAIL_PAGE_ALLOC, F_OK))
		SKIP(return, "this kernel lacks CONFIG_FAIL_PAGE_ALLOC");
	words = map_in_vram(dev, VRAM_PAGES, 1);
	for (int i = 0; i < 16; i++)
		to_vram_without_ram(more, BLOCK_PAGES);
	EXPECT_GT(BLOCK_PAGES, count_in_vram(dev, more, BLOCK_PAGES));
	EXPECT_EQ(vram_used(), resident_pages(dev));
	to_vram(dev, more, BLOCK_PAGES);
	EXPECT_EQ(BLOCK_PAGES, count_in_vram(dev, more, BLOCK_PAGES));
	EXPECT_EQ(VRAM_PAGES, count_pages(words, VRAM_PAGES, 1));
}

TEST_F(vram, remapped_and_unreadable_pages_are_found)
{
	const size_t size = VRAM_PAGES * PAGE;
	uint64_t *from = map_in_vram(dev, VRAM_PAGES, 3),
		 *to = map_pages(VRAM_PAGES + 5) + 5 * PAGE_WORDS;

	ASSERT_EQ(to, mremap(from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to));
	ASSERT_EQ(0, mprotect(to, 100 * PAGE, PROT_NONE));
	map_in_vram(dev, VRAM_PAGES, 0);
	ASSERT_EQ(0, mprotect(to, 100 * PAGE, PROT_READ));
	EXPECT_EQ(VRAM_PAGES, count_pages(to, VRAM_PAGES, 3));
}

/* Leaves the pages to a grandchild, which has moved them, and checks them when @gate closes. */
static void keep_in_a_grandchild(uint64_t *words, int gate, int ready)
{
	const size_t size = VRAM_PAGES * PAGE;
	uint64_t *to = map_pages(VRAM_PAGES + 3) + 3 * PAGE_WORDS;
	pid_t grandchild = fork_child();
	char byte;

	if (grandchild) {
		munmap(words, size);
		close(ready);
		_exit(!!reap(grandchild));
	}
	REQUIRE(mremap(words, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
	close(ready);
	REQUIRE(!read(gate, &byte, 1));
	_exit(count_pages(to, VRAM_PAGES, 1) != VRAM_PAGES);
}

static size_t request_and_count(uint64_t *words)
{
	to_vram(dev, words, VRAM_PAGES);
	return count_in_vram(dev, words, VRAM_PAGES);
}

TEST_F(vram, pages_that_only_a_descendant_maps_are_evicted)
{
	uint64_t *words = map_in_vram(dev, VRAM_PAGES, 1), *more = map_pages(VRAM_PAGES);
	int gate[2], ready[2];
	pid_t child;
	char byte;

	ASSERT_EQ(0, pipe(gate) || pipe(ready));
	child = fork_child();
	if (!child) {
		close(gate[1]);
		keep_in_a_grandchild(words, gate[0], ready[1]);
	}
	close(ready[1]);
	ASSERT_EQ(0, read(ready[0], &byte, 1));
	munmap(words, VRAM_PAGES * PAGE);
	EXPECT_EQ(VRAM_PAGES, vram_used());

	EXPECT_TRUE(EVENTUALLY(request_and_count(more) == VRAM_PAGES));
	close(gate[1]);
	EXPECT_EQ(0, reap(child));
}

/* Returns whether each page got each addition. */
static bool work_on_four_times_the_memory(struct device *device)
{
	const size_t pages = 4 * VRAM_PAGES;
	uint64_t *words = map_pages(pages);
	struct command command = on_pages(OP_ATOMIC_ADD, words, pages);
	size_t wrong = 0;

	for (size_t i = 0; i < pages; i++)
		words[i * PAGE_WORDS] = i;
	advise_pages(device, words, pages, DRM_SVMDEV_ADVICE_ON_FAULT);
	command.threads = 1;
	for (int pass = 0; pass < 2; pass++)
		device_run(device, command);
	for (size_t i = 0; i < pages; i++)
		wrong += words[i * PAGE_WORDS] != i + 4;
	return !wrong && device_counters(device).pages_evicted >= 2 * VRAM_PAGES;
}

TEST_F(vram, working_set_of_four_times_the_memory)
{
	EXPECT_TRUE(work_on_four_times_the_memory(dev));
}

TEST_F(vram, two_clients_compete)
{
	pid_t child = fork_child();

	if (!child) {
		device_open(dev);
		_exit(!work_on_four_times_the_memory(dev));
	}
	EXPECT_TRUE(work_on_four_times_the_memory(dev));
	EXPECT_EQ(0, reap(child));
}

static void take_all(struct device *device)
{
	map_in_vram(device, VRAM_PAGES, 1);
}

TEST_F(vram, a_newcomer_gets_half_and_no_more)
{
	struct remote remote = start_remote(take_all, NULL);

	for (int i = 0; i < 6; i++)
		map_in_vram(dev, BLOCK_PAGES, 0);
	EXPECT_EQ(VRAM_PAGES / 2, resident_pages(dev));
	EXPECT_EQ(VRAM_PAGES, vram_used());
	kill(remote.client, SIGKILL);
	reap(remote.client);
}

TEST_F(vram, a_small_client_keeps_its_share)
{
	uint64_t *words = map_in_vram(dev, BLOCK_PAGES, 1);
	pid_t child;

	ASSERT_EQ(0, madvise(words, BLOCK, MADV_DONTFORK));
	child = fork_child();
	if (!child) {
		device_open(dev);
		for (int i = 0; i < 8; i++)
			map_in_vram(dev, BLOCK_PAGES, 0);
		_exit(0);
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(BLOCK_PAGES, count_in_vram(dev, words, BLOCK_PAGES));
}

int main(int argc, char **argv)
{
	return run_with_devices(1, VRAM_PAGES, argc, argv);
}
