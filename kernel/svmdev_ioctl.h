/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_IOCTL_H
#define SVMDEV_IOCTL_H

#include <drm/drm_ioctl.h>

#include "svmdev_accel.h"

extern const struct drm_ioctl_desc svmdev_ioctls[DRM_SVMDEV_ADDRESS_INFO + 1];

#endif
