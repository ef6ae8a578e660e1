// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engine's choice among a kernel's alternatives, on a clock that the test makes up. */
#include <kselftest_harness.h>

#include "engine/tuner.h"

#define GROUP_ITEMS  256
#define ALTERNATIVES 3

/* A kernel's parts: the ticks that a group spends in each, as compiled and in its alternative. */
typedef uint64_t part_ticks[ALTERNATIVES][2];

static uint64_t ticks_of(const part_ticks parts, uint32_t choice)
{
	uint64_t ticks = 0;

	for (int i = 0; i < ALTERNATIVES; i++)
		ticks += parts[i][choice >> i & 1];
	return ticks;
}

/* Returns the time of @groups, divided by their time with the @best choice. */
static double run(struct tuner *tuner, const part_ticks parts, uint32_t best, int groups)
{
	uint64_t total = 0;

	for (int i = 0; i < groups; i++) {
		uint64_t ticks = ticks_of(parts, tuner_choice(tuner));
		uint64_t interrupt = lrand48() % 100 ? 0 : 20 * ticks;

		total += ticks;
		tuner_record(tuner, ALTERNATIVES, GROUP_ITEMS,
			     tuner_is_timing(tuner) ? ticks + interrupt : 0);
	}
	return (double)total / groups / ticks_of(parts, best);
}

TEST(each_part_ends_up_with_its_faster_code)
{
	static const part_ticks parts = { { 9000, 3000 }, { 2000, 8000 }, { 7000, 1000 } };

	for (int seed = 0; seed < 20; seed++) {
		struct tuners tuners = {};

		srand48(seed);
		EXPECT_LT((int)(100 * run(tuner_of(&tuners, 1), parts, 5, 50000)), 110);
	}
}

TEST(trials_of_much_slower_code_cost_little)
{
	static const part_ticks parts = { { 1000, 30000 }, { 1000, 9000 }, { 1000, 1000 } };
	struct tuners tuners = {};

	EXPECT_LT((int)(100 * run(tuner_of(&tuners, 1), parts, 0, 50000)), 105);
}

TEST(the_choice_follows_the_data)
{
	static const part_ticks before = { { 9000, 3000 }, { 500, 500 }, { 500, 500 } };
	static const part_ticks after = { { 3000, 9000 }, { 500, 500 }, { 500, 500 } };
	struct tuners tuners = {};

	EXPECT_LT((int)(100 * run(tuner_of(&tuners, 1), before, 1, 50000)), 110);
	EXPECT_LT((int)(100 * run(tuner_of(&tuners, 1), after, 0, 50000)), 110);
}

TEST(kernels_keep_their_own_choices)
{
	static const part_ticks parts = { { 900000, 300000 }, { 1, 1 }, { 1, 1 } };
	struct tuners tuners = {};

	run(tuner_of(&tuners, 1), parts, 1, 3);
	for (uint64_t other = 2; other <= TUNERS; other++)
		EXPECT_EQ(0, tuner_of(&tuners, other)->best);
	EXPECT_EQ(1, tuner_of(&tuners, 1)->best);
	/* This one takes the first one's slot. */
	EXPECT_EQ(0, tuner_of(&tuners, TUNERS + 1)->best);
}

TEST_HARNESS_MAIN
