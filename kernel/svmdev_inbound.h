/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_INBOUND_H
#define SVMDEV_INBOUND_H

#include <linux/list.h>

#include "svmdev_span.h"

struct mm_struct;

/**
 * struct svmdev_inbound - A migration into some device's memory that is under way.
 */
struct svmdev_inbound {
	/** @link: In the list of all inbound migrations. */
	struct list_head link;
	/** @mm: The pages' address space. It is only ever compared. */
	const struct mm_struct *mm;
	/** @span: The pages' addresses. */
	struct svmdev_span span;
};

void svmdev_inbound_begin(struct svmdev_inbound *inbound);
void svmdev_inbound_end(struct svmdev_inbound *inbound);
bool svmdev_inbound_covers(const struct mm_struct *mm, unsigned long address);
int svmdev_inbound_wait(const struct mm_struct *mm, unsigned long address);

#endif
