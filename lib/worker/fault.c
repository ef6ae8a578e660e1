// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Turns a kernel's fatal signal into a report to the driver. */
#include <err.h>
#include <ucontext.h>

#include "worker/worker.h"

/* In the x86 page fault's error code. */
#define PAGE_FAULT_WRITE (1 << 1)

static const struct engine *watched;

static enum drm_svmdev_loss classify(int signal, const siginfo_t *info)
{
	if (signal == SIGSYS)
		return DRM_SVMDEV_LOSS_SYSCALL;
	if (signal != SIGSEGV && signal != SIGBUS)
		return DRM_SVMDEV_LOSS_TRAP;
	/* A general protection fault comes with no address. */
	if (info->si_code == SI_KERNEL)
		return DRM_SVMDEV_LOSS_BAD_ADDRESS;
	if (engine_is_stack_guard(watched, info->si_addr))
		return DRM_SVMDEV_LOSS_STACK_OVERFLOW;
	/* For a window the driver knows better. */
	if (signal == SIGBUS)
		return DRM_SVMDEV_LOSS_NO_PAGE;
	return info->si_code == SEGV_ACCERR ? DRM_SVMDEV_LOSS_NO_ACCESS : DRM_SVMDEV_LOSS_UNMAPPED;
}

static void report(int signal, siginfo_t *info, void *context)
{
	const ucontext_t *interrupted = context;
	struct drm_svmdev_worker_fault fault = { .reason = classify(signal, info) };

	if ((signal == SIGSEGV || signal == SIGBUS) && info->si_code != SI_KERNEL) {
		fault.address = (uintptr_t)info->si_addr;
		if (interrupted->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WRITE)
			fault.flags = DRM_SVMDEV_FAULT_WRITE;
	}
	/* A signal that some process sent is no fault of the kernel's. */
	if (info->si_code > 0)
		device_call(DRM_IOCTL_SVMDEV_WORKER_FAULT, &fault);
	_exit(128 + signal);
}

void fault_catch(const struct engine *engine)
{
	static const int signals[] = { ENGINE_FAULT_SIGNALS };
	struct sigaction action = { .sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	watched = engine;
	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++) {
		if (sigaction(signals[i], &action, NULL))
			err(1, "cannot catch faults");
	}
}
