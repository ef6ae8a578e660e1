/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_WORKER_H
#define SVMDEV_WORKER_H

#include <linux/mmu_notifier.h>
#include <linux/workqueue.h>

#include "svmdev_loss.h"
#include "svmdev_mmu.h"
#include "svmdev_refusal.h"
#include "svmdev_role.h"

struct file;
struct svmdev_context;
struct svmdev_event;

/**
 * struct svmdev_worker - The state behind a worker's descriptor. It is freed with that file.
 */
struct svmdev_worker {
	/** @ctx: The context. The worker holds a reference to it. */
	struct svmdev_context *ctx;
	/** @mm: The first address space to use the descriptor, and the only one that may. */
	struct mm_struct *mm;
	/** @attach_taken: An attach is under way, or has succeeded. */
	atomic_t attach_taken;
	/** @pid: The attached process. Set once, under the context's lock. */
	struct pid *pid;
	/** @role: Marks @mm as a worker's, from the attach on. */
	struct svmdev_role role;
	/** @notifier: Reports the attached worker's exit, or the unmapping of a window. */
	struct mmu_interval_notifier notifier;
	/** @mmu: The device's MMU. */
	struct svmdev_mmu mmu;

	/** @refusals: Its accesses that the driver has refused. */
	struct svmdev_refusals refusals;
	/** @lost_event: Reserved in advance, so that reporting the loss cannot fail. */
	struct svmdev_event *lost_event;
	/** @lose_work: Handles a loss found by @notifier, which cannot take the context's lock. */
	struct work_struct lose_work;
};

int svmdev_worker_create(struct svmdev_context *ctx);
int svmdev_worker_claim(struct file *file);
int svmdev_worker_attach(struct svmdev_worker *worker);
long svmdev_worker_ioctl(struct file *file, unsigned int cmd, unsigned long arg);

bool svmdev_worker_is_debuggable(const struct svmdev_worker *worker);
bool svmdev_worker_is_lost(const struct svmdev_worker *worker);
void svmdev_worker_lose(struct svmdev_worker *worker, struct svmdev_loss loss);
void svmdev_worker_lose_locked(struct svmdev_worker *worker, struct svmdev_loss loss);
void svmdev_worker_lose_async(struct svmdev_worker *worker);

#endif
