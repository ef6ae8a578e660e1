/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_WINDOW_H
#define SVMDEV_WINDOW_H

struct svmdev_worker;
struct vm_area_struct;

int svmdev_window_mmap(struct svmdev_worker *worker, struct vm_area_struct *vma);
int svmdev_windows_watch(struct svmdev_worker *worker);
void svmdev_windows_unwatch(struct svmdev_worker *worker);
int svmdev_windows_find(struct svmdev_worker *worker);

#endif
