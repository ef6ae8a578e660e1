// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Several devices, which one process uses on the same pointers. */

#include "support/vram-fixture.h"

#define DEVICES	   3
#define VRAM_PAGES (4UL * BLOCK_PAGES)

static struct device devices[DEVICES];
static struct device *const first = &devices[0], *const second = &devices[1],
			    *const third = &devices[2];

/* clang-format off */
FIXTURE(peers) {};
/* clang-format on */

FIXTURE_SETUP(peers)
{
	if (!node_path_of(DEVICES - 1) || (vram_size() && vram_size() != VRAM_PAGES))
		SKIP(return, NO_RELOAD, DEVICES, VRAM_PAGES * PAGE / MIB);
	for (unsigned int number = 0; number < DEVICES; number++)
		device_open_on(&devices[number], number);
}

FIXTURE_TEARDOWN(peers)
{
	for (unsigned int number = 0; number < DEVICES; number++)
		device_close(&devices[number]);
	for (unsigned int number = 0; number < DEVICES; number++)
		EXPECT_TRUE(EVENTUALLY(!vram_info(number).used));
}

/* The pages that have left any device for RAM. */
static uint64_t trips_to_ram(void)
{
	uint64_t pages = 0;

	for (unsigned int number = 0; number < DEVICES; number++)
		pages += device_counters(&devices[number]).pages_to_ram;
	return pages;
}

TEST_F(peers, each_has_its_own_mmu_counters_and_log)
{
	uint64_t *words = map_pages(4);

	fill_pages(words, 4, 1);
	EXPECT_EQ(4, device_sum(second, words, 4));
	device_print(second, "from the second");
	device_run(second, (struct command){ OP_NOTHING });
	for (unsigned int number = 0; number < DEVICES; number++) {
		bool was_used = number == 1;

		EXPECT_EQ(number, vram_info(number).device);
		EXPECT_EQ(was_used, device_state(&devices[number], words) != ABSENT);
		EXPECT_EQ(was_used, device_counters(&devices[number]).faults > 0);
		EXPECT_EQ(was_used,
			  file_has(debugfs_path_of(number, "stream_log"), "from the second"));
	}
}

TEST_F(peers, all_see_each_others_writes_and_lose_a_page_together)
{
	uint64_t *words = map_pages(4);

	for (unsigned int number = 0; number < DEVICES; number++)
		EXPECT_EQ(NULL, device_increment(&devices[number], words, 4));
	EXPECT_EQ(4 * DEVICES, device_sum(first, words, 4));
	EXPECT_EQ(4, count_pages(words, 4, DEVICES));
	ASSERT_EQ(0, munmap(words, PAGE));
	for (unsigned int number = 0; number < DEVICES; number++)
		EXPECT_EQ(1, device_count_state(&devices[number], words, 4, ABSENT));
}

TEST_F(peers, one_is_unbound_alone)
{
	uint64_t *words = map_pages(8);

	fill_pages(words, 8, 1);
	to_vram(second, words, 8);
	device_submit_endless(second);
	write_text(debugfs_path("fail_migrations"), "7");
	write_text(PLATFORM_DRIVER "/unbind", device_name(1));
	EXPECT_EQ(DRM_SVMDEV_LOSS_UNPLUGGED, device_await_loss(second).reason);
	EXPECT_EQ(NULL, node_path_of(1));
	EXPECT_TRUE(file_has(debugfs_path("fail_migrations"), "7\n"));
	write_text(debugfs_path("fail_migrations"), "0");

	/* Its memory keeps what it has. */
	EXPECT_EQ(NULL, device_increment(first, words, 8));
	EXPECT_EQ(vram_size() ? 1 << 1 : 0, holders_of(first, words, 8));
	write_text(PLATFORM_DRIVER "/bind", device_name(1));
	EXPECT_EQ(1, vram_info(1).device);
	EXPECT_EQ(16, device_sum(third, words, 8));
	EXPECT_EQ(8, count_pages(words, 8, 2));
}

TEST_F(peers, a_peers_pages_are_used_in_place)
{
	uint64_t *words;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	words = map_in_vram(third, 8, 1);
	EXPECT_EQ(NULL, device_increment(first, words, 8));
	EXPECT_EQ(NULL, device_increment(second, words, 8));
	EXPECT_EQ(24, device_sum(third, words, 8));
	EXPECT_EQ(8, device_count_state(first, words, 8, WRITABLE));
	EXPECT_EQ(0, count_in_vram(first, words, 8));
	EXPECT_EQ(1 << 2, holders_of(first, words, 8));
	EXPECT_EQ(0, vram_info(0).used + trips_to_ram());
	EXPECT_EQ(8, count_pages(words, 8, 3));
	EXPECT_EQ(8, device_count_state(first, words, 8, ABSENT));
}

TEST_F(peers, a_request_gathers_pages_from_everywhere)
{
	uint64_t *words = map_pages(10);

	if (!vram_size())
		SKIP(return, NO_VRAM);
	/* Two each: on the peers, on the device itself, in RAM and never touched. */
	fill_pages(words, 8, 1);
	to_vram(second, words, 2);
	to_vram(first, words + 2 * PAGE_WORDS, 2);
	to_vram(third, words + 4 * PAGE_WORDS, 2);
	EXPECT_EQ(7, holders_of(first, words, 10));
	EXPECT_EQ(2, device_sum(second, words, 2));

	to_vram(first, words, 10);
	EXPECT_EQ(10, count_in_vram(first, words, 10));
	EXPECT_EQ(1, holders_of(third, words, 10));
	EXPECT_EQ(0, trips_to_ram() + vram_info(1).used + vram_info(2).used);
	EXPECT_EQ(10, device_counters(first).pages_to_vram);
	EXPECT_EQ(4, device_fdinfo(first, "svmdev-pages-from-peers"));
	EXPECT_EQ(2, device_fdinfo(second, "svmdev-pages-to-peers"));
	EXPECT_TRUE(file_has(debugfs_path_of(2, "clients"), " 0 2 0 0 0 0 0 2\n"));
	EXPECT_EQ(2, device_count_state(second, words, 2, ABSENT));
	EXPECT_EQ(8, device_sum(second, words, 10));
	EXPECT_EQ(8, count_pages(words, 10, 1));
}

TEST_F(peers, advice_makes_a_fault_take_them)
{
	uint64_t *words;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	words = map_in_vram(first, 8, 1);
	advise_pages(second, words, 4, DRM_SVMDEV_ADVICE_ON_FAULT);
	EXPECT_EQ(NULL, device_increment(second, words, 8));
	EXPECT_EQ(1 << 1, holders_of(first, words, 4));
	EXPECT_EQ(4, count_in_vram(first, words, 8));
	advise_pages(third, words, 8, DRM_SVMDEV_ADVICE_VRAM);
	EXPECT_EQ(8, count_in_vram(third, words, 8));
	EXPECT_EQ(0, trips_to_ram());
	advise_pages(first, words, 8, DRM_SVMDEV_ADVICE_RAM);
	EXPECT_EQ(0, holders_of(first, words, 8));
	EXPECT_EQ(8, count_pages(words, 8, 2));
}

TEST_F(peers, the_cpu_leaves_the_pages_that_a_peer_has_between)
{
	uint64_t *words;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	words = map_in_vram(first, 8, 1);
	to_vram(second, words + 3 * PAGE_WORDS, 2);
	EXPECT_EQ(1, *words);
	EXPECT_EQ(1 << 1, holders_of(first, words, 8));
	EXPECT_EQ(2, count_in_vram(second, words, 8));
}

TEST_F(peers, eviction_takes_the_peers_entries_and_not_their_pages)
{
	uint64_t *words, *others;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	others = map_in_vram(second, 8, 5);
	words = map_in_vram(first, 8, 1);
	EXPECT_EQ(NULL, device_increment(second, words, 8));
	map_in_vram(first, VRAM_PAGES, 0);
	EXPECT_EQ(0, holders_of(first, words, 8));
	EXPECT_EQ(8, device_count_state(second, words, 8, ABSENT));
	EXPECT_EQ(8, count_in_vram(second, others, 8));
	EXPECT_EQ(16, device_sum(second, words, 8));
}

TEST_F(peers, a_write_after_fork_does_not_reach_the_child)
{
	uint64_t *words;
	int gate[2];
	pid_t child;
	char byte;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	words = map_in_vram(first, 8, 1);
	EXPECT_EQ(NULL, device_increment(second, words, 8));
	ASSERT_EQ(0, pipe(gate));
	child = fork_child();
	if (!child)
		_exit(read(gate[0], &byte, 1) != 1 || count_pages(words, 8, 2) != 8);
	to_vram(third, words, 4);
	EXPECT_EQ(NULL, device_increment(second, words, 8));
	ASSERT_EQ(1, write(gate[1], "", 1));
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(8, count_pages(words, 8, 3));
}

TEST_F(peers, a_move_that_fails_leaves_them_on_the_peer)
{
	uint64_t *words;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	words = map_in_vram(first, 8, 1);
	write_text(debugfs_path_of(1, "fail_migrations"), "2");
	to_vram(second, words, 8);
	EXPECT_EQ(1, holders_of(first, words, 8));
	EXPECT_EQ(0, device_counters(first).pages_to_peers);
	EXPECT_EQ(8, device_sum(second, words, 8));
}

/* Returns whether either device has stopped taking the page. */
static bool take_turns(uint64_t *word, uint64_t *expected)
{
	REQUIRE(!device_increment(first, word, 1) && !device_increment(second, word, 1));
	*expected += 2;
	return device_counters(first).bounces || device_counters(second).bounces;
}

TEST_F(peers, two_that_take_turns_stop_moving_the_page)
{
	uint64_t *word = map_pages(1), expected = 0;

	if (!vram_size())
		SKIP(return, NO_VRAM);
	advise_pages(first, word, 1, DRM_SVMDEV_ADVICE_ON_FAULT);
	advise_pages(second, word, 1, DRM_SVMDEV_ADVICE_ON_FAULT);
	EXPECT_TRUE(EVENTUALLY(take_turns(word, &expected)));
	EXPECT_EQ(0, trips_to_ram());
	EXPECT_EQ(expected, *word);
}

/* New advice clears the count of bounces, so the page never comes to rest. */
TEST_F(peers, atomics_hold_while_all_fight_for_a_page)
{
	const uint64_t rounds = 100, additions = 2000, threads = 2;
	uint64_t *word = map_pages(1), seed = test_seed(), own = 0, seqnos[DEVICES];
	const struct command add = { OP_ATOMIC_ADD, .threads = threads - 1, .address = word,
				     .count = additions, .value = 1 };

	for (uint64_t round = 0; round < rounds; round++) {
		for (unsigned int number = 0; number < DEVICES; number++) {
			advise_pages(&devices[number], word, 1, DRM_SVMDEV_ADVICE_ON_FAULT);
			seqnos[number] = device_submit(&devices[number], add);
		}
		for (int i = 0; i < 4; i++, own++) {
			to_vram(&devices[random_below(&seed, DEVICES)], word, 1);
			__atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
		}
		for (unsigned int number = 0; number < DEVICES; number++)
			ASSERT_EQ(NULL, device_finish(&devices[number], seqnos[number]).fault);
	}
	EXPECT_EQ(own + rounds * DEVICES * threads * additions, *word);
	if (vram_size())
		EXPECT_LT(0, device_counters(first).pages_from_peers);
}

TEST(from_one_to_eight_devices)
{
	if (!getenv("SVMDEV_VM_MODULE"))
		SKIP(return, "it needs a module to reload in SVMDEV_VM_MODULE");
	EXPECT_EQ(EINVAL, reload_module("devices=0"));
	EXPECT_EQ(EINVAL, reload_module("devices=9"));
	ASSERT_EQ(0, reload_module("devices=8 vram_mib=2"));
	EXPECT_EQ(7, vram_info(7).device);
	EXPECT_EQ(NULL, node_path_of(8));
	EXPECT_TRUE(make_devices(DEVICES, VRAM_PAGES * PAGE / MIB));
}

int main(int argc, char **argv)
{
	return run_with_devices(DEVICES, VRAM_PAGES, argc, argv);
}
