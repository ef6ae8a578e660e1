// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Makes device faults wait for pages that are migrating to device memory.
 *
 * A migration unmaps its pages from every device, and the devices then fault on them. If such a
 * fault called fixup_user_fault(), Linux would wait for the migration and then move the page back
 * to RAM, as for a CPU fault. So the fault waits here instead, and then finds the page in device
 * memory.
 */

#include <linux/cleanup.h>
#include <linux/sched/signal.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "svmdev_inbound.h"

/*
 * The list is global because other devices' faults must wait too. A context has at most one
 * entry in it.
 */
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

/* The answer may be stale at once. At worst the page then returns to RAM, with its data intact. */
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
