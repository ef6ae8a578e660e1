/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The library's own threads. */
#ifndef SVMDEV_BASE_THREAD_H
#define SVMDEV_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* The signals that a thread's own code can raise. */
#define THREAD_FAULT_SIGNALS SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS

/* Blocks all signals but those in the calling thread. */
static inline void thread_block_signals(sigset_t *old)
{
	static const int raised[] = { THREAD_FAULT_SIGNALS };
	sigset_t mask;

	sigfillset(&mask);
	for (size_t i = 0; i < sizeof(raised) / sizeof(raised[0]); i++)
		sigdelset(&mask, raised[i]);
	pthread_sigmask(SIG_SETMASK, &mask, old);
}

/*
 * As pthread_create(). The thread gets none of the program's signals, and may run on all of the
 * process's CPUs even if its creator is pinned to one.
 */
int thread_start(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *data),
		 void *data);

#endif
