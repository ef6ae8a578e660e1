// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An address space is either the client of any number of contexts, or the worker of one. If it
 * could be both, mirrors could form a cycle, and an invalidation would deadlock on a mirror's lock
 * that it already holds.
 */

#include <linux/cleanup.h>
#include <linux/errno.h>
#include <linux/mutex.h>

#include "svmdev_role.h"

/* The list is global because a cycle could span devices, including ones that have been unbound. */
static LIST_HEAD(svmdev_roles);
static DEFINE_MUTEX(svmdev_roles_lock);

int svmdev_role_take(struct svmdev_role *role, struct mm_struct *mm, enum svmdev_role_type type)
{
	struct svmdev_role *other;

	guard(mutex)(&svmdev_roles_lock);
	list_for_each_entry(other, &svmdev_roles, link) {
		if (other->mm != mm)
			continue;
		if (type == SVMDEV_ROLE_WORKER || other->type == SVMDEV_ROLE_WORKER)
			return -EBUSY;
	}
	role->mm = mm;
	role->type = type;
	list_add(&role->link, &svmdev_roles);
	return 0;
}

void svmdev_role_drop(struct svmdev_role *role)
{
	guard(mutex)(&svmdev_roles_lock);
	list_del(&role->link);
}
