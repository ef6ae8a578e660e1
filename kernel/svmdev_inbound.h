/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_INBOUND_H
#define SVMDEV_INBOUND_H

#include <linux/list.h>

#include "svmdev_span.h"

struct mm_struct;

/**
 * struct svmdev_inbound - Pages that are on their way to some device's memory.
 */
struct svmdev_inbound {
	/** @link: In the list of all arrivals. */
	struct list_head link;
	/** @mm: Their address space. It is only ever compared. */
	const struct mm_struct *mm;
	/** @span: Their addresses. */
	struct svmdev_span span;
};

void svmdev_inbound_begin(struct svmdev_inbound *inbound);
void svmdev_inbound_end(struct svmdev_inbound *inbound);
bool svmdev_inbound_covers(const struct mm_struct *mm, unsigned long address);
int svmdev_inbound_wait(const struct mm_struct *mm, unsigned long address);

#endif
