// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The engine's choice between one core and all, on a clock that the test makes up. */
#include <kselftest_harness.h>

#include "engine/contention.h"

#define STRETCHES 20

/* The times of a work-item, on one core and on all together. */
struct pace {
	float alone, together;
};

/* Runs a launch whose pace changes after the first stretch. Returns how many ran on one core. */
static int stretches_alone(struct contention *contention, struct pace first, struct pace rest)
{
	int count = 0;

	if (!contention_begin_launch(contention))
		return 0;
	for (int i = 0; i < STRETCHES; i++) {
		struct pace pace = i ? rest : first;
		bool is_alone = contention->holds_helpers;

		count += is_alone;
		/* Helpers that have only just been held still slow the dispatcher. */
		if (contention->is_settling)
			contention_record(contention, 2 * pace.together);
		else
			contention_record(contention, is_alone ? pace.alone : pace.together);
	}
	return count;
}

static const struct pace scaling = { 10, 5 }, colliding = { 10, 40 };

TEST(work_that_scales_is_seldom_timed_alone)
{
	struct contention contention = {};
	int count = 0;

	for (int launch = 0; launch < 32; launch++)
		count += stretches_alone(&contention, scaling, scaling);
	EXPECT_EQ(2, count);
}

TEST(work_that_collides_stays_on_one_core)
{
	struct contention contention = {};

	EXPECT_EQ(STRETCHES - 1, stretches_alone(&contention, colliding, colliding));
	EXPECT_EQ(STRETCHES, stretches_alone(&contention, colliding, colliding));
}

TEST(work_that_only_grows_heavier_gets_its_helpers_back)
{
	struct contention contention = {};

	EXPECT_EQ(3, stretches_alone(&contention, scaling, (struct pace){ 100, 50 }));
}

TEST(work_that_stops_colliding_gets_its_helpers_back)
{
	struct contention contention = {};

	stretches_alone(&contention, colliding, colliding);
	for (int launch = 0; launch < 16; launch++)
		stretches_alone(&contention, scaling, scaling);
	EXPECT_EQ(0, stretches_alone(&contention, scaling, scaling));
}

TEST(work_that_has_stalled_alone_is_never_held_again)
{
	struct contention contention = { .needs_helpers = true };

	for (int launch = 0; launch < 40; launch++)
		EXPECT_EQ(0, stretches_alone(&contention, colliding, colliding));
}

TEST_HARNESS_MAIN
