// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The ring's flags, in the orders that a delayed thread can bring about. */
#include <kselftest_harness.h>

#include "engine/ring.h"

TEST(a_sleeper_is_woken_once)
{
	uint32_t flag = sleep_mark(0);

	EXPECT_TRUE(take_sleeper(&flag, 1));
	EXPECT_FALSE(take_sleeper(&flag, 2));
}

/* The waker publishes a value, and looks at the flag only when the other side has slept on it. */
TEST(a_late_waker_leaves_the_flag_for_the_next)
{
	const uint64_t values[] = { 1, INT32_MAX, UINT32_MAX, 1ULL << 32 };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		uint32_t flag = sleep_mark(values[i]);

		EXPECT_FALSE(take_sleeper(&flag, values[i]));
		EXPECT_TRUE(take_sleeper(&flag, values[i] + 1));
	}
}

TEST_HARNESS_MAIN
