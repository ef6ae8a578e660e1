// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Remembers why the driver refused an access, until the worker reports the fault.
 *
 * A refusal reaches the worker as SIGBUS, which carries an address but no reason. Several threads
 * may be refused at once, and only one for each command reports it. The driver cannot tell which
 * command a thread works for, so it keeps the latest refusal of each thread, and uses it only when
 * that thread reports that address. A stale refusal does no harm: to fail at the address again, the
 * thread must come through the fault handler, which replaces it.
 */

#include <linux/cleanup.h>
#include <linux/pid.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "svmdev_refusal.h"

struct svmdev_refusal {
	struct list_head link;
	struct pid *thread;
	struct svmdev_loss cause;
};

static void svmdev_refusal_free(struct svmdev_refusal *refusal)
{
	list_del(&refusal->link);
	put_pid(refusal->thread);
	kfree(refusal);
}

void svmdev_refusals_init(struct svmdev_refusals *refusals, bool survivable)
{
	mutex_init(&refusals->lock);
	INIT_LIST_HEAD(&refusals->threads);
	refusals->survivable = survivable;
}

void svmdev_refusals_fini(struct svmdev_refusals *refusals)
{
	struct svmdev_refusal *refusal, *next;

	list_for_each_entry_safe(refusal, next, &refusals->threads, link)
		svmdev_refusal_free(refusal);
	mutex_destroy(&refusals->lock);
}

/* Drops the caller's refusal, and those of threads that have ended, which bounds the list. */
static void svmdev_refusals_prune(struct svmdev_refusals *refusals)
{
	struct svmdev_refusal *refusal, *next;

	lockdep_assert_held(&refusals->lock);
	list_for_each_entry_safe(refusal, next, &refusals->threads, link)
		if (refusal->thread == task_pid(current) ||
		    !pid_has_task(refusal->thread, PIDTYPE_PID))
			svmdev_refusal_free(refusal);
}

/* Records that an access of the calling thread was refused. */
int svmdev_refusals_add(struct svmdev_refusals *refusals, struct svmdev_loss cause)
{
	struct svmdev_refusal *refusal = kmalloc_obj(*refusal, GFP_KERNEL_ACCOUNT);

	if (!refusal)
		return -ENOMEM;
	refusal->thread = get_pid(task_pid(current));
	refusal->cause = cause;

	guard(mutex)(&refusals->lock);
	svmdev_refusals_prune(refusals);
	list_add(&refusal->link, &refusals->threads);
	if (!refusals->first.reason)
		refusals->first = cause;
	return 0;
}

/* The calling thread has aborted a command, and the worker lives on. */
void svmdev_refusals_survived(struct svmdev_refusals *refusals)
{
	guard(mutex)(&refusals->lock);
	svmdev_refusals_prune(refusals);
	refusals->survivable = true;
}

/* Returns the refusal of the access that the calling thread reports, or else @report itself. */
struct svmdev_loss svmdev_refusals_explain_report(struct svmdev_refusals *refusals,
						  struct svmdev_loss report)
{
	struct svmdev_refusal *refusal;

	if (!svmdev_loss_is_access(report.reason))
		return report;

	guard(mutex)(&refusals->lock);
	list_for_each_entry(refusal, &refusals->threads, link)
		if (refusal->thread == task_pid(current) &&
		    refusal->cause.address == report.address)
			return refusal->cause;
	return report;
}

/* If the worker cannot survive a refusal, its first refusal is the real cause of its loss. */
struct svmdev_loss svmdev_refusals_explain_loss(struct svmdev_refusals *refusals,
						struct svmdev_loss loss)
{
	guard(mutex)(&refusals->lock);
	return !refusals->survivable && refusals->first.reason ? refusals->first : loss;
}
