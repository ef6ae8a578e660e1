/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The steps of the worker's start-up. Each ends the process, with a message, if it fails. */
#ifndef SVMDEV_WORKER_H
#define SVMDEV_WORKER_H

#include "engine/aperture.h"

/* Installs the handlers that make a fault fail its command. Any other fault loses the worker. */
void fault_catch(void);

/* Tells the driver that a command was aborted. The driver may correct the reason in @fault. */
void fault_log(unsigned int queue, struct ring_fault *fault);

/* Puts every thread under the seccomp filter, for good. */
void sandbox_enter(void);

static inline long device_call(unsigned long request, void *argument)
{
	return syscall(SYS_ioctl, WORKER_DEVICE_FD, request, argument);
}

#endif
