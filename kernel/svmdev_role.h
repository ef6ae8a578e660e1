/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_ROLE_H
#define SVMDEV_ROLE_H

#include <linux/list.h>

struct mm_struct;

enum svmdev_role_type {
	SVMDEV_ROLE_CLIENT,
	SVMDEV_ROLE_WORKER,
};

/**
 * struct svmdev_role - One use of an address space. Its holder keeps a reference to @mm.
 */
struct svmdev_role {
	/** @link: In the list of all roles. */
	struct list_head link;
	/** @mm: The address space. */
	struct mm_struct *mm;
	/** @type: What it is used as. */
	enum svmdev_role_type type;
};

int svmdev_role_take(struct svmdev_role *role, struct mm_struct *mm, enum svmdev_role_type type);
void svmdev_role_drop(struct svmdev_role *role);

#endif
