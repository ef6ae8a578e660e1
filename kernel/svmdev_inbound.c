// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Keeps device faults off the pages that are moving to device memory.
 *
 * A migration takes the pages' entries from every device, which then fault. Were such a fault to
 * ask Linux for its page, it would wait for the page to arrive, and then take it back to RAM as a
 * fault of the CPU does. So it waits here, and finds the page in its new place.
 */

#include <linux/cleanup.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "svmdev_inbound.h"

/* Not part of a device: the faults of its peers must wait too. A context has at most one. */
static LIST_HEAD(svmdev_inbound_list);
static DEFINE_SPINLOCK(svmdev_inbound_lock);
static DECLARE_WAIT_QUEUE_HEAD(svmdev_inbound_queue);

void svmdev_inbound_begin(struct svmdev_inbound *inbound)
{
	guard(spinlock)(&svmdev_inbound_lock);
	list_add(&inbound->link, &svmdev_inbound_list);
}

void svmdev_inbound_end(struct svmdev_inbound *inbound)
{
	scoped_guard(spinlock, &svmdev_inbound_lock)
		list_del(&inbound->link);
	wake_up_all(&svmdev_inbound_queue);
}

/* The answer may be out of date at once. That can cost a page its place, but never its data. */
bool svmdev_inbound_covers(const struct mm_struct *mm, unsigned long address)
{
	struct svmdev_inbound *inbound;

	if (list_empty(&svmdev_inbound_list))
		return false;

	guard(spinlock)(&svmdev_inbound_lock);
	list_for_each_entry(inbound, &svmdev_inbound_list, link) {
		if (inbound->mm != mm)
			continue;
		if (address >= inbound->span.start && address < inbound->span.end)
			return true;
	}
	return false;
}

/* Sleeps while the page at @address is moving in. Returns 0 or -EINTR. */
int svmdev_inbound_wait(const struct mm_struct *mm, unsigned long address)
{
	if (wait_event_killable(svmdev_inbound_queue, !svmdev_inbound_covers(mm, address)))
		return -EINTR;
	return 0;
}
