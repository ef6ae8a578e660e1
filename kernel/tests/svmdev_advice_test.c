// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The advice that decides where pages live, and the detection of blocks that thrash. */

#include <kunit/test.h>

#include "svmdev_context.h"
#include "svmdev_test.h"

/* The advice counts bounces in its context, and needs nothing else of that. */
static int svmdev_advice_test_init(struct kunit *test)
{
	struct svmdev_context *ctx = kunit_kzalloc(test, sizeof(*ctx), GFP_KERNEL);

	if (!ctx)
		return -ENOMEM;
	svmdev_advice_init(&ctx->advice);
	test->priv = &ctx->advice;
	return 0;
}

static void svmdev_advice_test_exit(struct kunit *test)
{
	if (test->priv)
		svmdev_advice_fini(test->priv);
}

static void advise(struct kunit *test, unsigned long first, unsigned long end, u32 kind)
{
	KUNIT_ASSERT_EQ(test, svmdev_advice_set(test->priv, pages(first, end), kind), 0);
}

/* Among the first hundred pages, these have @kind and their neighbours have not. */
static void expect_run(struct kunit *test, unsigned long first, unsigned long end, u32 kind)
{
	struct svmdev_span span = pages(0, 100);

	KUNIT_EXPECT_EQ(test, svmdev_advice_at(test->priv, first << PAGE_SHIFT, &span), kind);
	expect_pages(test, span, first, end);
}

static void other_advice_splits_a_range(struct kunit *test)
{
	advise(test, 10, 50, DRM_SVMDEV_ADVICE_VRAM);
	advise(test, 20, 30, DRM_SVMDEV_ADVICE_RAM);
	expect_run(test, 0, 10, DRM_SVMDEV_ADVICE_NONE);
	expect_run(test, 10, 20, DRM_SVMDEV_ADVICE_VRAM);
	expect_run(test, 20, 30, DRM_SVMDEV_ADVICE_RAM);
	expect_run(test, 30, 50, DRM_SVMDEV_ADVICE_VRAM);
	expect_run(test, 50, 100, DRM_SVMDEV_ADVICE_NONE);
}

static void equal_advice_joins_its_neighbours(struct kunit *test)
{
	struct svmdev_advice *advice = test->priv;

	advise(test, 10, 20, DRM_SVMDEV_ADVICE_VRAM);
	advise(test, 30, 40, DRM_SVMDEV_ADVICE_VRAM);
	advise(test, 20, 30, DRM_SVMDEV_ADVICE_VRAM);
	expect_run(test, 10, 40, DRM_SVMDEV_ADVICE_VRAM);
	KUNIT_EXPECT_EQ(test, advice->count, 1);
	advise(test, 1, 100, DRM_SVMDEV_ADVICE_NONE);
	KUNIT_EXPECT_EQ(test, advice->count, 0);
}

static void unmapping_ends_advice(struct kunit *test)
{
	advise(test, 10, 50, DRM_SVMDEV_ADVICE_ON_FAULT);
	svmdev_advice_unmapped(test->priv, 20 * PAGE_SIZE, 30 * PAGE_SIZE);
	svmdev_advice_unmapped(test->priv, 45 * PAGE_SIZE, 60 * PAGE_SIZE);
	expect_run(test, 10, 20, DRM_SVMDEV_ADVICE_ON_FAULT);
	expect_run(test, 20, 30, DRM_SVMDEV_ADVICE_NONE);
	expect_run(test, 30, 45, DRM_SVMDEV_ADVICE_ON_FAULT);
}

static void three_bounces_hold_a_block_until_new_advice(struct kunit *test)
{
	struct svmdev_advice *advice = test->priv;

	for (int i = 0; i < 3; i++) {
		KUNIT_EXPECT_FALSE(test, svmdev_advice_is_thrashing(advice, 0));
		svmdev_advice_note_bounce(advice, i * PAGE_SIZE);
	}
	KUNIT_EXPECT_TRUE(test, svmdev_advice_is_thrashing(advice, SVMDEV_BLOCK_SIZE - 1));
	KUNIT_EXPECT_FALSE(test, svmdev_advice_is_thrashing(advice, SVMDEV_BLOCK_SIZE));
	advise(test, 1, 2, DRM_SVMDEV_ADVICE_ON_FAULT);
	KUNIT_EXPECT_FALSE(test, svmdev_advice_is_thrashing(advice, 0));
}

static void bounces_expire(struct kunit *test)
{
	struct svmdev_advice *advice = test->priv;

	for (int i = 0; i < 3; i++)
		svmdev_advice_note_bounce(advice, 0);
	advice->history[0].last -= 11 * HZ;
	KUNIT_EXPECT_FALSE(test, svmdev_advice_is_thrashing(advice, 0));
}

static struct kunit_case svmdev_advice_cases[] = {
	KUNIT_CASE(other_advice_splits_a_range),
	KUNIT_CASE(equal_advice_joins_its_neighbours),
	KUNIT_CASE(unmapping_ends_advice),
	KUNIT_CASE(three_bounces_hold_a_block_until_new_advice),
	KUNIT_CASE(bounces_expire),
	{},
};

static struct kunit_suite svmdev_advice_suite = {
	.name = "svmdev_advice",
	.init = svmdev_advice_test_init,
	.exit = svmdev_advice_test_exit,
	.test_cases = svmdev_advice_cases,
};

kunit_test_suite(svmdev_advice_suite);
