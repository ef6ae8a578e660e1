/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_INFLIGHT_H
#define SVMDEV_INFLIGHT_H

#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "svmdev_span.h"

struct mmu_notifier_range;

/**
 * struct svmdev_inflight - The client's invalidations that have started and not yet ended.
 */
struct svmdev_inflight {
	/** @lock: Guards what follows. */
	spinlock_t lock;
	/** @active: An entry for each invalidation. */
	struct list_head active;
	/** @spare: Entries to use again, so that an invalidation seldom allocates. */
	struct list_head spare;
	/** @overflow: How many invalidations have no entry, because there was no memory for one. */
	unsigned int overflow;
	/** @overflow_span: One range that covers all of those, with the gaps between them. */
	struct svmdev_span overflow_span;
	/** @ended: Woken when an invalidation ends. */
	wait_queue_head_t ended;
};

void svmdev_inflight_init(struct svmdev_inflight *inflight);
void svmdev_inflight_clear(struct svmdev_inflight *inflight);
void svmdev_inflight_add(struct svmdev_inflight *inflight, const struct mmu_notifier_range *range,
			 struct svmdev_span span);
void svmdev_inflight_remove(struct svmdev_inflight *inflight,
			    const struct mmu_notifier_range *range);
bool svmdev_inflight_trim(struct svmdev_inflight *inflight, struct svmdev_span *span,
			  unsigned long address);
int svmdev_inflight_wait(struct svmdev_inflight *inflight, unsigned long address);

#endif
