/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_DEBUGFS_H
#define SVMDEV_DEBUGFS_H

struct drm_file;
struct drm_printer;
struct svmdev_device;

void svmdev_debugfs_init(struct svmdev_device *sdev);
void svmdev_show_fdinfo(struct drm_printer *p, struct drm_file *file);

#endif
