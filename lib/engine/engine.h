/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Threads that run the commands of a ring: the whole of a device, in the worker or the program. */
#ifndef SVMDEV_ENGINE_H
#define SVMDEV_ENGINE_H

#include <signal.h>

#include "engine/ring.h"

#define ENGINE_THREADS_MAX 256
#define ENGINE_STREAMS	   8 /* that one launch can write to */

#define ENGINE_FAULT_SIGNALS SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS

/* More than the address space that one thread takes. */
#define ENGINE_THREAD_SPAN (192UL << 20)

/* The worker's two calls to the driver, or their stand-ins. */
struct engine_port {
	void (*sleep)(struct engine_port *port, enum drm_svmdev_counter counter, uint64_t seen);
	void (*signal)(struct engine_port *port, unsigned int flags);
};

struct engine_config {
	struct ring *ring;
	struct engine_port *port;
	unsigned int threads;
	uint64_t generation; /* differs from that of each earlier engine on this ring, and from 0 */
	int variables_fd; /* backs program-scope variables; -1 for private memory */
};

/* Blocks, in this thread, all signals but those that its own code can raise. */
void engine_block_signals(sigset_t *old);

/* Returns NULL, with errno, on failure. The threads inherit the caller's signal mask. */
struct engine *engine_start(const struct engine_config *config);

/* Frees the engine, once it has reached a PACKET_STOP. */
void engine_join(struct engine *engine);

/* Ends the threads wherever they are, even inside a kernel, and frees the engine. */
void engine_cancel(struct engine *engine);

/*
 * Lends the calling thread to the engine while it waits for @seqno, which spares two wake-ups. It
 * returns true once that has completed, or false after a brief time with nothing to do. The engine
 * must be in this process, and must never be cancelled.
 */
bool engine_visit(struct engine *engine, uint64_t seqno);

/* Returns whether @address is in the guard below a thread's stack. */
bool engine_is_stack_guard(const struct engine *engine, const void *address);

#endif
