/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Watches the commands that run on one device, on behalf of its service thread. It stops a launch
 * that passes SVMDEV_TIMEOUT_MS, resets the device if that launch does not stop, and breaks up a
 * batch (batch.c) that is stuck behind a slow command.
 */
#ifndef SVMDEV_CORE_QUEUE_WATCHDOG_H
#define SVMDEV_CORE_QUEUE_WATCHDOG_H

#include "core/context.h"

struct watchdog {
	struct member *member;
	uint64_t last_ns; /* the time of the last tick */
	uint64_t blocked_drain; /* the drain of output that was under way then, or 0 */
};

/* Returns the time until the next tick is due. Hold the context's lock. */
uint64_t watchdog_tick(struct watchdog *watchdog);

#endif
