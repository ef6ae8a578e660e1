/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_ADVICE_H
#define SVMDEV_ADVICE_H

#include <linux/rbtree.h>
#include <linux/spinlock.h>

#include "svmdev_accel.h"
#include "svmdev_span.h"

#define SVMDEV_HISTORY_SLOTS 256

/**
 * struct svmdev_history - The recent bounces of a block.
 *
 * A block bounces when a device fault migrates it in vain: it is taken away again at once, or none
 * of it will move.
 */
struct svmdev_history {
	/** @bounces: How many there have been. */
	u32 bounces;
	/** @last: The time of the latest, as the low bits of jiffies. */
	u32 last;
};

/**
 * struct svmdev_advice - Decides which of a client's pages a device fault moves.
 */
struct svmdev_advice {
	/** @lock: Guards the rest. It is taken in the MMU notifier, and under &svmdev_vram.lock. */
	spinlock_t lock;
	/** @ranges: An interval tree of the ranges that have advice. They do not overlap. */
	struct rb_root_cached ranges;
	/** @count: The number of @ranges. */
	unsigned int count;
	/**
	 * @history: Indexed by block number, modulo the size. Blocks that share a slot add to one
	 * count. If each reset the other's, the two could evict each other for ever.
	 */
	struct svmdev_history history[SVMDEV_HISTORY_SLOTS];
};

void svmdev_advice_init(struct svmdev_advice *advice);
void svmdev_advice_fini(struct svmdev_advice *advice);
int svmdev_advice_set(struct svmdev_advice *advice, struct svmdev_span span, u32 kind);
void svmdev_advice_unmapped(struct svmdev_advice *advice, unsigned long start, unsigned long end);
u32 svmdev_advice_at(struct svmdev_advice *advice, unsigned long address, struct svmdev_span *span);
void svmdev_advice_note_bounce(struct svmdev_advice *advice, unsigned long address);
bool svmdev_advice_is_thrashing(struct svmdev_advice *advice, unsigned long address);

static inline bool svmdev_advice_moves_on_fault(u32 kind)
{
	return kind == DRM_SVMDEV_ADVICE_VRAM || kind == DRM_SVMDEV_ADVICE_ON_FAULT;
}

#endif
