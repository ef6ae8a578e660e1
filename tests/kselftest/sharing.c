// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The device works on the client's own pointers, with few faults and no pins. */

#include "support/mirror.h"

TEST_F(mirror, malloc_list)
{
	struct command command = { OP_SUM_LIST };

	for (uint64_t i = 1; i <= 10000; i++) {
		struct node *node = malloc(sizeof(*node));

		ASSERT_NE(NULL, node);
		*node = (struct node){ command.address, i };
		command.address = node;
	}
	place(command.address - 64 * PAGE, 64);
	EXPECT_EQ(10000 * 10001 / 2, device_run(dev, command).result);
}

TEST_F(mirror, stack_data_and_constants)
{
	static const uint64_t constant = 5;
	static uint64_t global = 7;
	uint64_t local = 41;

	EXPECT_EQ(NULL, device_increment(dev, offer(&local, 1), 1));
	EXPECT_EQ(NULL, device_increment(dev, offer(&global, 1), 1));
	EXPECT_EQ(42, local);
	EXPECT_EQ(8, global);
	EXPECT_EQ(5, device_sum(dev, offer_in_vain((void *)&constant, 1), 1));
}

TEST_F(mirror, edges_of_both_windows)
{
	const uintptr_t edges[] = { DRM_SVMDEV_WINDOW_START, APERTURE_START - PAGE, APERTURE_END };

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		uint64_t *word = mmap((void *)edges[i], PAGE, READ_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

		ASSERT_EQ(edges[i], (uintptr_t)word);
		EXPECT_EQ(NULL, device_increment(dev, place(word, 1), 1));
		EXPECT_EQ(1, *word);
		munmap(word, PAGE);
		EXPECT_EQ(word, device_read(dev, word, 1));
	}
}

/* A client that does not keep its aperture empty must not get its pages into the worker's own. */
TEST_F(mirror, mapping_that_reaches_into_the_aperture)
{
	uint64_t *words = mmap((void *)APERTURE_END - PAGE, 2 * PAGE, READ_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	ASSERT_NE(MAP_FAILED, words);
	fill_pages(words, 2, 1);
	place(words, 2);
	EXPECT_EQ(1, device_sum(dev, words + PAGE_WORDS, 1));
	EXPECT_EQ(1, device_counters(dev).pages_mapped);
	EXPECT_EQ(words, device_read(dev, words, 1));
}

/* Returns the total after the CPU and three threads of the device have each added @count. */
static uint64_t race_on(uint64_t *word, uint64_t count)
{
	struct command command = {
		.op = OP_ATOMIC_ADD, .address = word, .count = count, .value = 1, .threads = 2
	};
	uint64_t seqno;

	*word = 0;
	seqno = device_submit(dev, command);
	offer(word, 1);
	REQUIRE(EVENTUALLY(__atomic_load_n(word, __ATOMIC_RELAXED)));
	for (uint64_t i = 0; i < count; i++) {
		if (i % (count / 100) == 0)
			offer(word, 1);
		__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
	}
	device_finish(dev, seqno);
	return *word;
}

TEST_F(mirror, atomics_on_malloc)
{
	uint64_t *word = malloc(sizeof(*word));

	ASSERT_NE(NULL, word);
	EXPECT_EQ(4000000, race_on(word, 1000000));
	free(word);
}

TEST_F(mirror, atomics_on_shared_mappings)
{
	EXPECT_EQ(2000000,
		  race_on(map_file(-1, 1, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS), 500000));
	EXPECT_EQ(2000000, race_on(map_file(make_memfd(1), 1, READ_WRITE, MAP_SHARED), 500000));
}

TEST_F(mirror, cpu_and_device_see_each_other_at_once)
{
	uint64_t *word = map_pages(1), last = 0;

	for (uint64_t turn = 1; turn < 20; turn += 2) {
		struct command await = { .op = OP_AWAIT, .address = word, .value = turn };

		device_submit(dev, await);
		last = device_submit(dev, on_pages(OP_ATOMIC_ADD, word, 1));
	}
	for (uint64_t turn = 0; turn < 20; turn += 2) {
		ASSERT_TRUE(EVENTUALLY(__atomic_load_n(word, __ATOMIC_ACQUIRE) == turn));
		__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
		offer(word, 1);
	}
	device_finish(dev, last);
	EXPECT_EQ(20, *word);
}

TEST_F(mirror, two_contexts_in_one_process)
{
	uint64_t *words = place(map_pages(4), 4);
	struct device other;

	device_open(&other);
	device_increment(dev, words, 4);
	device_increment(&other, words, 4);
	EXPECT_EQ(4, count_pages(words, 4, 2));
	place(words, 4);
	EXPECT_EQ(8, device_sum(&other, words, 4));
	munmap(words, PAGE);
	EXPECT_EQ(ABSENT, device_state(dev, words));
	EXPECT_EQ(ABSENT, device_state(&other, words));
	device_close(&other);
	EXPECT_EQ(6, device_sum(dev, words + PAGE_WORDS, 3));
}

TEST_F(mirror, threads_fault_together)
{
	uint64_t *words = place(map_pages(1024), 1024);
	struct command command = on_pages(OP_ATOMIC_ADD, words, 1024);

	command.threads = THREADS_MAX - 1;
	device_run(dev, command);
	EXPECT_EQ(1024, count_pages(words, 1024, THREADS_MAX));
}

TEST_F(mirror, present_pages_take_one_fault_a_block)
{
	const size_t pages = 4 * BLOCK_PAGES;
	uint64_t *words = map_pages(pages);

	fill_pages(words, pages, 1);
	place(words, pages);
	EXPECT_EQ(0, device_count_state(dev, words, pages, WRITABLE));
	device_increment(dev, words, pages);
	device_increment(dev, words, pages);
	EXPECT_EQ(pages, count_pages(words, pages, 3));
	EXPECT_EQ(4, device_counters(dev).faults);
	EXPECT_EQ(pages, device_counters(dev).pages_mapped);
}

TEST_F(device, sweep_over_new_pages_is_populated_ahead)
{
	uint64_t *written = map_pages(BLOCK_PAGES), *updated = map_pages(BLOCK_PAGES);

	device_store_ones(dev, written, BLOCK_PAGES);
	EXPECT_LT(device_counters(dev).faults, BLOCK_PAGES / 16);
	device_run(dev, on_pages(OP_ADD, updated, BLOCK_PAGES));
	EXPECT_LT(device_counters(dev).faults, 3 * BLOCK_PAGES / 16);
	EXPECT_EQ(BLOCK_PAGES, count_pages(written, BLOCK_PAGES, 1));
	EXPECT_EQ(BLOCK_PAGES, count_pages(updated, BLOCK_PAGES, 1));
}

TEST_F(device, sparse_writes_populate_only_their_pages)
{
	uint64_t *words = map_pages(BLOCK_PAGES);
	struct command command = on_pages(OP_ATOMIC_ADD, words, BLOCK_PAGES / 2);

	command.stride *= 2;
	device_run(dev, command);
	EXPECT_EQ(BLOCK_PAGES / 2, count_resident(words, BLOCK_PAGES));
}

TEST_F(mirror, write_after_read_leaves_the_zero_page)
{
	uint64_t *word = map_pages(1), *other = map_pages(1);

	EXPECT_EQ(0, device_sum(dev, word, 1));
	EXPECT_EQ(READABLE, device_state(dev, word));
	EXPECT_EQ(NULL, device_increment(dev, place(word, 1), 1));
	EXPECT_EQ(WRITABLE, device_state(dev, word));
	EXPECT_EQ(1, *word);
	EXPECT_EQ(0, *other);
}

TEST_F(mirror, cpu_write_replaces_the_zero_page)
{
	uint64_t *word = map_pages(1);

	EXPECT_EQ(0, device_sum(dev, word, 1));
	place(word, 1);
	*word = 9;
	EXPECT_EQ(9, device_sum(dev, word, 1));
}

TEST_F(mirror, untouched_memory_is_not_invalidated)
{
	uint64_t *touched = map_pages(2), *untouched = touched + PAGE_WORDS;

	device_store_ones(dev, place(touched, 1), 1);
	*untouched = 1;
	munmap(untouched, PAGE);
	EXPECT_EQ(0, device_counters(dev).invalidations);
	EXPECT_EQ(WRITABLE, device_state(dev, touched));
}

/* Sealing waits for every reference beyond the page cache's own, and fails if one stays. */
TEST_F(mirror, no_page_is_pinned)
{
	uint64_t pins = read_field("/proc/vmstat", "nr_foll_pin_acquired");
	int fd = make_memfd(16);
	uint64_t *words = map_file(fd, 16, READ_WRITE, MAP_SHARED);

	device_increment(dev, offer_in_vain(words, 16), 16);
	EXPECT_EQ(16, device_count_state(dev, words, 16, WRITABLE));
	EXPECT_EQ(0, read_field("/proc/self/status", "VmPin"));
	EXPECT_EQ(pins, read_field("/proc/vmstat", "nr_foll_pin_acquired"));
	munmap(words, 16 * PAGE);
	EXPECT_EQ(0, fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
}

TEST_HARNESS_MAIN
