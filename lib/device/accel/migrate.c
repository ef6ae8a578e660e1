// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Migration of pages between RAM and the accel device's own memory. */
#include <errno.h>
#include <xf86drm.h>

#include "device/accel/accel.h"

/* The driver answers EINVAL for a range that no process could have mapped. */
static int call(struct device_context *dc, unsigned long number, void *request)
{
	if (!drmIoctl(to_accel(dc)->fd, number, request))
		return 0;
	return errno == EINVAL ? EFAULT : errno;
}

int accel_migrate(struct device_context *dc, const void *start, size_t size, bool to_vram)
{
	struct drm_svmdev_migrate request = {
		.start = (uintptr_t)start,
		.size = size,
		.place = to_vram ? DRM_SVMDEV_PLACE_VRAM : DRM_SVMDEV_PLACE_RAM,
	};

	return call(dc, DRM_IOCTL_SVMDEV_MIGRATE, &request);
}

int accel_advise(struct device_context *dc, const void *start, size_t size,
		 enum device_advice advice)
{
	static const enum drm_svmdev_advice kinds[] = {
		[DEVICE_ADVICE_NONE] = DRM_SVMDEV_ADVICE_NONE,
		[DEVICE_ADVICE_STAY_IN_RAM] = DRM_SVMDEV_ADVICE_RAM,
		[DEVICE_ADVICE_PREFER_DEVICE] = DRM_SVMDEV_ADVICE_VRAM,
		[DEVICE_ADVICE_MIGRATE_ON_FAULT] = DRM_SVMDEV_ADVICE_ON_FAULT,
	};
	struct drm_svmdev_advise request = {
		.start = (uintptr_t)start,
		.size = size,
		.advice = kinds[advice],
	};

	return call(dc, DRM_IOCTL_SVMDEV_ADVISE, &request);
}

int accel_locate(struct device_context *dc, const void *start, size_t size, size_t *pages_in_vram)
{
	struct drm_svmdev_locate request = { .start = (uintptr_t)start, .size = size };
	int error = call(dc, DRM_IOCTL_SVMDEV_LOCATE, &request);

	*pages_in_vram = request.in_vram;
	return error;
}
