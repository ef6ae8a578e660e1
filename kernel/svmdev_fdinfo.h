/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_FDINFO_H
#define SVMDEV_FDINFO_H

struct drm_file;
struct drm_printer;

void svmdev_show_fdinfo(struct drm_printer *p, struct drm_file *file);

#endif
