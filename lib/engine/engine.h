/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The engine is the set of threads that runs a device's commands. It lives in the worker process
 * for the accel device, and in the program itself for the host device.
 *
 * Each open queue has a dispatcher thread, which runs that queue's commands in order. So every
 * running command has a thread, however few the cores. A command that is large enough to share
 * becomes a job, which the helper threads join. There is a helper for each core but one. On the
 * host device, a thread of the program that waits for a launch may take the last helper's place,
 * and is then called an assistant.
 *
 * A launch is stopped by a signal, whose handler makes the thread jump out of the kernel. In the
 * worker a fault takes the same way out. Either way only that command fails.
 *
 * One lock guards the stream ring's head, and one the order of jobs. All else uses atomics: see
 * "Memory order" in Documentation/internals/devices.md.
 */
#ifndef SVMDEV_ENGINE_H
#define SVMDEV_ENGINE_H

#include "base/thread.h"
#include "engine/debugger.h"
#include "engine/ring.h"

#define ENGINE_CORES_MAX 256
#define ENGINE_STREAMS	 8 /* that one launch can write to */

/* More than the address space that one thread takes. */
#define ENGINE_THREAD_SPAN (192UL << 20)

/*
 * The signal that stops a launch. Our threads leave SIGSYS unblocked anyway, and few programs
 * handle it. ThreadSanitizer delivers it at once, whereas it would hold most other signals back
 * until the kernel had ended.
 */
#define ENGINE_STOP_SIGNAL SIGSYS

/* How the engine sleeps and wakes its client: by ioctls in the worker, and by futexes on host. */
struct engine_port {
	int (*start_thread)(pthread_t *thread, const pthread_attr_t *attributes,
			    void *(*run)(void *data), void *data);
	/* Sleeps while the counter has the value @seen. It may return early. */
	void (*sleep)(struct engine_port *port, unsigned int queue, enum drm_svmdev_counter counter,
		      uint64_t seen);
	/* Interrupts the client. @flags are DRM_SVMDEV_SIGNAL_* bits. */
	void (*signal)(struct engine_port *port, unsigned int queue, unsigned int flags);
	/* Optional. Logs a command that faulted or timed out, and may correct the @fault. */
	void (*log_abort)(unsigned int queue, struct ring_fault *fault);
	/* Optional. Makes sure that ENGINE_STOP_SIGNAL will reach engine_handle_stop(). */
	void (*prepare_stop)(void);
};

struct engine_config {
	struct ring *ring;
	struct engine_port *port;
	unsigned int cores;
	uint64_t generation; /* not 0, and different for each engine that runs on this ring */
	int variables_fd; /* backs program-scope variables; -1 for private memory */
	enum debugger_use debugger;
};

/* Starts the helpers, and the queues that the ring asks for. On failure: NULL, with errno. */
struct engine *engine_start(const struct engine_config *config);

/* Opens the queues and stops the launches that the ring asks for. One thread at a time calls it. */
void engine_serve_requests(struct engine *engine);

/* Frees the engine, once each open queue has reached a PACKET_EXIT. */
void engine_join(struct engine *engine);

/*
 * Lends the calling thread to a queue while it waits for @seqno, which spares two wake-ups. It
 * returns true once that has completed, or false after a brief time with nothing to do. The engine
 * must be in this process.
 */
bool engine_assist(struct engine *engine, unsigned int queue, uint64_t seqno);

/* For a handler of ENGINE_STOP_SIGNAL, which must then return. False if it is not the engine's. */
bool engine_handle_stop(const siginfo_t *info, void *interrupted);

/*
 * For a handler of faults, which must then return: fails the command that this thread runs. It
 * returns false if the fault is in the engine's own code, which then cannot go on.
 */
bool engine_handle_fault(const struct ring_fault *fault, void *interrupted);

/* Returns whether @address is in the guard below this thread's stack. */
bool engine_is_stack_guard(const void *address);

#endif
