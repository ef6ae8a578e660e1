/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a client and its worker agree on before the rings are in use. The aperture is the one range
 * of addresses that belongs to the worker. All others are windows onto the client's memory.
 */
#ifndef SVMDEV_ENGINE_APERTURE_H
#define SVMDEV_ENGINE_APERTURE_H

#include "engine/engine.h"

/* The worker's descriptors. It reads its set-up from stdin, and closes stderr when it is ready. */
enum {
	WORKER_DEVICE_FD = 3,
	WORKER_VARIABLES_FD,
	WORKER_FDS,
};

struct worker_setup {
	uint64_t aperture_start;
	uint64_t aperture_size;
	uint64_t window_end;
	uint64_t generation;
	uint64_t cores;
	uint64_t awaits_debugger;
};

/*
 * The aperture starts with the worker's own code and first stack. Next comes the arena, where the
 * client places programs. The rest is the worker's only free address space, so every mmap() without
 * an address lands there.
 */
#define APERTURE_STACK_TOP  (16UL << 20)
#define APERTURE_ARENA	    APERTURE_STACK_TOP
#define APERTURE_ARENA_SIZE (16UL << 30)

/* Room for the checker's shadow memory. */
#define APERTURE_SHADOW_SIZE (64UL << 30)

static inline size_t aperture_size(unsigned int cores)
{
	return APERTURE_ARENA + APERTURE_ARENA_SIZE + APERTURE_SHADOW_SIZE +
	       (cores + RING_QUEUES) * ENGINE_THREAD_SPAN;
}

#endif
