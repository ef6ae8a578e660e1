/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Annotations for a program that is built with ThreadSanitizer when libsvmdev is not. The sanitizer
 * then sees the library's calls of memcpy() and free(), but not the atomics that order them, and
 * would report races. So wherever atomics pass data to another thread, the library tells it.
 */
#ifndef SVMDEV_BASE_TSAN_H
#define SVMDEV_BASE_TSAN_H

#include <stdbool.h>

/* They are NULL unless the program has the runtime. */
void tsan_release(const volatile void *word) __asm__("__tsan_release") __attribute__((weak));
void tsan_acquire(const volatile void *word) __asm__("__tsan_acquire") __attribute__((weak));

/* A library that is itself built with ThreadSanitizer must be right without this help. */
#ifdef __SANITIZE_THREAD__
#define TSAN_NEEDS_HELP false
#else
#define TSAN_NEEDS_HELP true
#endif

/* Call it before the store to @word that publishes. */
static inline void happens_before(const volatile void *word)
{
	if (TSAN_NEEDS_HELP && __builtin_expect(!!tsan_release, false))
		tsan_release(word);
}

/* Call it after the load that has seen that store. */
static inline void happens_after(const volatile void *word)
{
	if (TSAN_NEEDS_HELP && __builtin_expect(!!tsan_acquire, false))
		tsan_acquire(word);
}

#endif
