// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Runs of bits that several threads change at once. */
#include <kselftest_harness.h>
#include <pthread.h>

#include "base/bitmap.h"

#define WORDS  (1 << 16)
#define ROUNDS 64

static uint64_t words[WORDS];
static pthread_barrier_t start;

struct run {
	unsigned int index, count;
	uint64_t bits;
};

static void *put_in_every_word(void *argument)
{
	const struct run *run = argument;

	pthread_barrier_wait(&start);
	for (size_t i = 0; i < WORDS; i++)
		bitmap_put(&words[i], run->index, run->count, run->bits);
	return NULL;
}

/* Two threads put a run each in words that hold @before. Counts those that do not hold @after. */
static size_t wrong_words(uint64_t before, struct run first, struct run second, uint64_t after)
{
	size_t wrong = 0;
	pthread_t thread;

	pthread_barrier_init(&start, NULL, 2);
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < WORDS; i++)
			words[i] = before;
		if (pthread_create(&thread, NULL, put_in_every_word, &first))
			abort();
		put_in_every_word(&second);
		pthread_join(thread, NULL);
		for (size_t i = 0; i < WORDS; i++)
			wrong += words[i] != after;
	}
	pthread_barrier_destroy(&start);
	return wrong;
}

TEST(two_threads_clear_the_same_bits)
{
	const struct run run = { 8, 8, 0 };

	EXPECT_EQ(0, wrong_words(0xffffff, run, run, 0xff00ff));
}

TEST(two_threads_set_the_same_bits)
{
	const struct run run = { 8, 8, UINT64_MAX };

	EXPECT_EQ(0, wrong_words(0, run, run, 0xff00));
}

TEST(two_threads_change_different_bits)
{
	const struct run low = { 4, 8, 0x5a }, high = { 12, 8, 0xc3 };

	EXPECT_EQ(0, wrong_words(0xf0f0f0, low, high, 0xfc35a0));
}

TEST_HARNESS_MAIN
