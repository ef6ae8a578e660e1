/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_ORPHAN_H
#define SVMDEV_ORPHAN_H

struct work_struct;

void svmdev_orphan_work(struct work_struct *work);

#endif
