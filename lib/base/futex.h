/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Words that threads share without a lock, and sleeping on them. */
#ifndef SVMDEV_BASE_FUTEX_H
#define SVMDEV_BASE_FUTEX_H

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/*
 * These are sequentially consistent. A sleeper stores its flag and then loads a counter, while a
 * waker does the reverse, and with any weaker order both could miss the other's store.
 */
#define shared_load(field)	   __atomic_load_n(&(field), __ATOMIC_SEQ_CST)
#define shared_store(field, value) __atomic_store_n(&(field), value, __ATOMIC_SEQ_CST)

/* Clears a flag, and returns whether it was set. It reads first, to avoid needless writes. */
static inline bool shared_take(uint32_t *flag)
{
	return shared_load(*flag) && __atomic_exchange_n(flag, 0, __ATOMIC_SEQ_CST);
}

/* A futex has 32 bits, so on a 64-bit counter these two use its low half. */
static inline void futex_sleep(void *word, uint32_t seen, const struct timespec *timeout)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, timeout);
}

static inline void futex_wake(void *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

/* Sets a flag, and wakes the threads that sleep while it is 0. */
static inline void futex_set_flag(uint32_t *flag)
{
	if (!__atomic_exchange_n(flag, 1, __ATOMIC_SEQ_CST))
		futex_wake(flag);
}

/*
 * Sleeps for @ns, which must be less than a second. Unlike nanosleep(), it is not a cancellation
 * point, and the worker's sandbox allows it.
 */
static inline void sleep_briefly(uint64_t ns)
{
	futex_sleep(&(uint32_t){ 0 }, 0, &(struct timespec){ .tv_nsec = (long)ns });
}

#endif
