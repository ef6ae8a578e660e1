/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_DEBUGFS_H
#define SVMDEV_DEBUGFS_H

struct svmdev_device;

void svmdev_debugfs_init(struct svmdev_device *sdev);

#endif
