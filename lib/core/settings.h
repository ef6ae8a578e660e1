/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The environment variables that shape the platforms. check_settings.h has SVMDEV_CHECK. */
#ifndef SVMDEV_CORE_SETTINGS_H
#define SVMDEV_CORE_SETTINGS_H

#include "device/device.h"

#define SETTINGS_ERROR_SIZE (2 * DEVICE_MESSAGE_SIZE)

struct settings {
	const char *device; /* SVMDEV_DEVICE, as that back end's own name pointer, or NULL */
	cl_device_type type; /* SVMDEV_TYPE, or 0 */
	cl_device_svm_capabilities svm; /* what SVMDEV_SVM allows */
	unsigned int timeout_ms; /* SVMDEV_TIMEOUT_MS, or 0 */
	bool coverage; /* SVMDEV_COVERAGE is set */
};

/* They are read before the first platform is handed out, and never change. */
extern struct settings settings;

/* Reads them, and opens the trace and coverage files. Returns NULL, or what is wrong. */
const char *settings_read(void);

#endif
