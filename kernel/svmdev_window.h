/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_WINDOW_H
#define SVMDEV_WINDOW_H

#include <linux/sched.h>

#include "svmdev_accel.h"

/* The end of the addresses that Linux gives a 64-bit program, unless it asks for higher ones. */
#ifdef CONFIG_ARM64
#define SVMDEV_WINDOW_END DEFAULT_MAP_WINDOW_64
#else
#define SVMDEV_WINDOW_END DRM_SVMDEV_WINDOW_END
#endif

struct svmdev_worker;
struct vm_area_struct;

int svmdev_window_mmap(struct svmdev_worker *worker, struct vm_area_struct *vma);
int svmdev_windows_watch(struct svmdev_worker *worker);
void svmdev_windows_unwatch(struct svmdev_worker *worker);
int svmdev_windows_find(struct svmdev_worker *worker);

#endif
