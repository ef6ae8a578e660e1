// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The worker's signals: those of faults, and the one that stops a launch. */
#include <err.h>

#include "base/arch/signal.h"
#include "base/util.h"
#include "worker/worker.h"

static enum drm_svmdev_loss classify(int signal, const siginfo_t *info)
{
	if (signal == SIGSYS)
		return DRM_SVMDEV_LOSS_SYSCALL;
	if (signal != SIGSEGV && signal != SIGBUS)
		return DRM_SVMDEV_LOSS_TRAP;
	/* An address that is not canonical gives a signal with no address. */
	if (info->si_code == SI_KERNEL || (signal == SIGBUS && info->si_code == BUS_ADRALN))
		return DRM_SVMDEV_LOSS_BAD_ADDRESS;
	if (engine_is_stack_guard(info->si_addr))
		return DRM_SVMDEV_LOSS_STACK_OVERFLOW;
	/* For an address in a window, the driver replaces these guesses with the real reason. */
	if (signal == SIGBUS)
		return DRM_SVMDEV_LOSS_NO_PAGE;
	return info->si_code == SEGV_ACCERR ? DRM_SVMDEV_LOSS_NO_ACCESS : DRM_SVMDEV_LOSS_UNMAPPED;
}

void fault_log(unsigned int queue, struct ring_fault *fault)
{
	struct drm_svmdev_worker_abort request = {
		.address = fault->address,
		.reason = fault->reason,
		.flags = fault->write ? DRM_SVMDEV_FAULT_WRITE : 0,
		.queue = queue,
	};

	device_call(DRM_IOCTL_SVMDEV_WORKER_ABORT, &request);
	*fault = (struct ring_fault){ request.address, request.reason,
				      request.flags & DRM_SVMDEV_FAULT_WRITE };
}

static void lose_worker(const struct ring_fault *fault)
{
	struct drm_svmdev_worker_fault request = {
		.address = fault->address,
		.reason = fault->reason,
		.flags = fault->write ? DRM_SVMDEV_FAULT_WRITE : 0,
	};

	device_call(DRM_IOCTL_SVMDEV_WORKER_FAULT, &request);
}

static void handle(int signal, siginfo_t *info, void *interrupted)
{
	struct ring_fault fault = { .reason = classify(signal, info) };

	if (signal == ENGINE_STOP_SIGNAL && engine_handle_stop(info, interrupted))
		return;
	/* A signal that a process sent is not a fault of the running command. */
	if (info->si_code <= 0)
		_exit(128 + signal);
	if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code != SI_KERNEL) {
		fault.address = (uintptr_t)info->si_addr;
		fault.write = signal_fault_was_write(interrupted);
	}
	/* Compiled code makes no system calls, so after one the worker is not to be trusted. */
	if (fault.reason != DRM_SVMDEV_LOSS_SYSCALL && engine_handle_fault(&fault, interrupted))
		return;
	lose_worker(&fault);
	_exit(128 + signal);
}

void fault_catch(void)
{
	static const int signals[] = { THREAD_FAULT_SIGNALS };
	struct sigaction action = { .sa_sigaction = handle,
				    .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART };

	/* Block all signals in the handler, or a stop could interrupt the handling of a fault. */
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (sigaction(signals[i], &action, NULL))
			err(1, "cannot catch faults");
	}
}
