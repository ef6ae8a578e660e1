// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Advice says when pages move, and pages that bounce stop moving. */

#include "support/vram-fixture.h"

#define NONE	 DRM_SVMDEV_ADVICE_NONE
#define RAM	 DRM_SVMDEV_ADVICE_RAM
#define VRAM	 DRM_SVMDEV_ADVICE_VRAM
#define ON_FAULT DRM_SVMDEV_ADVICE_ON_FAULT

TEST_F(vram, nothing_moves_unasked)
{
	uint64_t *words = map_in_vram(dev, 4, 1);

	*words = 1;
	device_increment(dev, words, 4);
	device_increment(dev, map_pages(4), 4);
	EXPECT_EQ(0, vram_used());
	EXPECT_EQ(4, device_counters(dev).pages_to_vram);
}

TEST_F(vram, stay_in_ram)
{
	uint64_t *words = map_in_vram(dev, 6, 1), *middle = words + 2 * PAGE_WORDS;

	advise_pages(dev, middle, 2, RAM);
	EXPECT_EQ(0, count_in_vram(dev, middle, 2));
	to_vram(dev, words, 6);
	EXPECT_EQ(6, device_sum(dev, words, 6));
	EXPECT_EQ(4, count_in_vram(dev, words, 6));
	advise_pages(dev, middle, 2, NONE);
	to_vram(dev, words, 6);
	EXPECT_EQ(6, count_in_vram(dev, words, 6));
}

TEST_F(vram, prefer_the_device)
{
	uint64_t *words = map_pages(8);

	advise_pages(dev, words, 8, VRAM);
	EXPECT_EQ(8, count_in_vram(dev, words, 8));
	*words = 5;
	EXPECT_EQ(7, count_in_vram(dev, words, 8));
	EXPECT_EQ(5, device_sum(dev, words, 8));
	EXPECT_EQ(8, count_in_vram(dev, words, 8));
}

TEST_F(vram, migrate_on_fault)
{
	const size_t pages = 2 * BLOCK_PAGES;
	uint64_t *words = map_pages(pages);

	/* The device has entries for them already. */
	device_increment(dev, words, pages);
	advise_pages(dev, words + PAGE_WORDS, pages - 1, ON_FAULT);
	EXPECT_EQ(0, vram_used());
	/* A fault beside the range must not map its pages in RAM. */
	madvise(words, PAGE, MADV_DONTNEED);
	fill_pages(words, 1, 1);
	device_increment(dev, words, 2);
	EXPECT_EQ(BLOCK_PAGES - 1, count_in_vram(dev, words, pages));
	EXPECT_EQ(2, count_pages(words, pages, 2));
	EXPECT_EQ(1, device_counters(dev).cpu_faults);
}

TEST_F(vram, threads_that_fault_together_move_pages_once)
{
	const size_t pages = 2 * BLOCK_PAGES;
	uint64_t *words = map_pages(pages);
	struct command command = on_pages(OP_ATOMIC_ADD, words, pages);

	advise_pages(dev, words, pages, ON_FAULT);
	command.threads = THREADS_MAX - 1;
	device_run(dev, command);
	EXPECT_EQ(pages, device_counters(dev).pages_to_vram);
	EXPECT_EQ(pages, count_pages(words, pages, THREADS_MAX));
}

TEST_F(vram, advice_ends_with_its_mapping)
{
	uint64_t *words = map_pages(3), *middle = words + PAGE_WORDS;

	advise_pages(dev, words, 3, ON_FAULT);
	ASSERT_EQ(middle,
		  mmap(middle, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	ASSERT_EQ(0, madvise(words, PAGE, MADV_DONTNEED));
	device_increment(dev, words, 3);
	EXPECT_EQ(2, count_in_vram(dev, words, 3));
	EXPECT_EQ(0, count_in_vram(dev, middle, 1));
}

TEST_F(vram, random_ranges_against_a_model)
{
	uint64_t seed = test_seed(), *words = map_pages(32);
	bool stays[32] = {};

	for (int step = 0; step < 100; step++) {
		size_t first = random_below(&seed, 32), count = 1 + random_below(&seed, 32 - first);
		uint32_t advice = random_below(&seed, ON_FAULT + 1);

		advise_pages(dev, words + first * PAGE_WORDS, count, advice);
		memset(stays + first, advice == RAM, count);
		to_vram(dev, words, 32);
		for (size_t i = 0; i < 32; i++)
			ASSERT_EQ(!stays[i], count_in_vram(dev, words + i * PAGE_WORDS, 1));
	}
}

TEST_F(vram, limit_on_ranges)
{
	const size_t limit = DRM_SVMDEV_ADVICE_RANGES_MAX;
	uint64_t *words = map_pages(2 * limit + 1);
	struct drm_svmdev_advise last = { (uintptr_t)words + 2 * limit * PAGE, PAGE, ON_FAULT };

	for (size_t i = 0; i < limit; i++)
		advise_pages(dev, words + 2 * i * PAGE_WORDS, 1, ON_FAULT);
	EXPECT_EQ(ENOSPC, request(dev->fd, DRM_IOCTL_SVMDEV_ADVISE, &last));
	/* This joins two ranges. */
	advise_pages(dev, words + PAGE_WORDS, 1, ON_FAULT);
	EXPECT_EQ(0, request(dev->fd, DRM_IOCTL_SVMDEV_ADVISE, &last));
}

/* Returns how many turns the two sides took until a bounce was seen. */
static uint64_t take_turns(uint64_t *word)
{
	uint64_t bounces = device_counters(dev).bounces, turns = 0;

	for (; device_counters(dev).bounces == bounces; turns++) {
		device_increment(dev, word, 1);
		++*word;
	}
	return turns;
}

TEST_F(vram, pages_that_bounce_are_left_in_ram)
{
	uint64_t *word = map_pages(1), *other = map_pages(1), turns;

	advise_pages(dev, word, 1, ON_FAULT);
	advise_pages(dev, other, 1, ON_FAULT);
	turns = take_turns(word);
	EXPECT_LE(3, turns);
	device_increment(dev, word, 1);
	EXPECT_EQ(0, count_in_vram(dev, word, 1));
	EXPECT_EQ(2 * turns + 1, *word);
	EXPECT_EQ(turns, device_counters(dev).cpu_faults);

	/* Other blocks still move, as does this one when it is asked to or advised anew. */
	device_increment(dev, other, 1);
	EXPECT_EQ(1, count_in_vram(dev, other, 1));
	to_vram(dev, word, 1);
	EXPECT_EQ(1, count_in_vram(dev, word, 1));
	*word = 0;
	advise_pages(dev, word, 1, ON_FAULT);
	EXPECT_LE(3, take_turns(word));
}

TEST_F(vram, pages_that_stay_long_do_not_bounce)
{
	uint64_t *word = map_pages(1);

	advise_pages(dev, word, 1, ON_FAULT);
	for (int turn = 1; turn <= 3; turn++) {
		device_increment(dev, word, 1);
		usleep(1100000);
		EXPECT_EQ(turn, *word);
	}
	EXPECT_EQ(3, device_counters(dev).cpu_faults);
	EXPECT_EQ(0, device_counters(dev).bounces);
}

/* New advice ends each hold, so the word goes on moving for the whole race. */
TEST_F(vram, atomics_on_a_moving_word_lose_no_count)
{
	uint64_t *word = map_pages(1), added = 0;
	struct command command = {
		.op = OP_ATOMIC_ADD, .address = word, .count = 200000, .value = 1, .threads = 1
	};

	while (device_counters(dev).cpu_faults < 200) {
		uint64_t seqno = device_submit(dev, command);

		do {
			advise_pages(dev, word, 1, VRAM);
			for (int i = 0; i < 1000; i++, added++)
				__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
		} while (device_wait(dev, seqno, 0) == ETIME);
		added += 2 * command.count;
		ASSERT_EQ(added, *word);
	}
}

TEST_HARNESS_MAIN
