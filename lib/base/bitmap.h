/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Runs of bits in an array of words. Several threads may change one word at once. */
#ifndef SVMDEV_BASE_BITMAP_H
#define SVMDEV_BASE_BITMAP_H

#include <stdint.h>

#define BITMAP_WORD_BITS 64

/* How many of @count bits from @index on lie in one word. */
static inline unsigned int bitmap_run(uint64_t index, uint64_t count)
{
	unsigned int room = BITMAP_WORD_BITS - index % BITMAP_WORD_BITS;

	return count < room ? count : room;
}

/* @count is from 1 to 64. */
static inline uint64_t bitmap_ones(unsigned int count)
{
	return UINT64_MAX >> (-count % BITMAP_WORD_BITS);
}

/* These take a run of @count bits that lies within @word. They ignore all but @index's low bits. */
static inline uint64_t bitmap_get(const uint64_t *word, uint64_t index, unsigned int count)
{
	return __atomic_load_n(word, __ATOMIC_RELAXED) >> index % BITMAP_WORD_BITS &
	       bitmap_ones(count);
}

/* Bits are set or cleared, never flipped: two threads that flip the same bit undo each other. */
static inline void bitmap_put(uint64_t *word, uint64_t index, unsigned int count, uint64_t bits)
{
	uint64_t old = bitmap_get(word, index, count);
	uint64_t to_set = bits & ~old & bitmap_ones(count), to_clear = old & ~bits;

	if (to_set)
		__atomic_fetch_or(word, to_set << index % BITMAP_WORD_BITS, __ATOMIC_RELAXED);
	if (to_clear)
		__atomic_fetch_and(word, ~(to_clear << index % BITMAP_WORD_BITS), __ATOMIC_RELAXED);
}

#endif
