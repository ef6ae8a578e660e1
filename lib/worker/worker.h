/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The steps of the worker's start-up. Each ends the process, with a message, if it fails. */
#ifndef SVMDEV_WORKER_H
#define SVMDEV_WORKER_H

#include "engine/aperture.h"

/* Reports each fatal signal to the driver, which then kills the worker. */
void fault_catch(const struct engine *engine);

/* Confines every thread, for good. */
void sandbox_enter(void);

static inline long device_call(unsigned long request, void *argument)
{
	return syscall(SYS_ioctl, WORKER_DEVICE_FD, request, argument);
}

#endif
