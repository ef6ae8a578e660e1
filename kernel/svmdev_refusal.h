/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_REFUSAL_H
#define SVMDEV_REFUSAL_H

#include <linux/list.h>
#include <linux/mutex.h>

#include "svmdev_loss.h"

/**
 * struct svmdev_refusals - The accesses of one worker that the driver has refused.
 */
struct svmdev_refusals {
	/** @lock: Guards what follows. */
	struct mutex lock;
	/** @threads: The latest refusal of each thread, until that thread aborts a command. */
	struct list_head threads;
	/**
	 * @survivable: The worker has several queues or has aborted a command, so it may live on
	 * after a refusal.
	 */
	bool survivable;
	/** @first: The first refusal of any thread. Its reason is 0 if there has been none. */
	struct svmdev_loss first;
};

void svmdev_refusals_init(struct svmdev_refusals *refusals, bool survivable);
void svmdev_refusals_fini(struct svmdev_refusals *refusals);
int svmdev_refusals_add(struct svmdev_refusals *refusals, struct svmdev_loss cause);
void svmdev_refusals_survived(struct svmdev_refusals *refusals);
struct svmdev_loss svmdev_refusals_explain_report(struct svmdev_refusals *refusals,
						  struct svmdev_loss report);
struct svmdev_loss svmdev_refusals_explain_loss(struct svmdev_refusals *refusals,
						struct svmdev_loss loss);

#endif
