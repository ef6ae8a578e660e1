// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/check_settings.h"
#include "core/debug/coverage.h"
#include "core/settings.h"
#include "core/trace/file.h"

struct settings settings;

static char complaint[SETTINGS_ERROR_SIZE];

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static bool reject_setting(const char *name, const char *allowed)
{
	snprintf(complaint, sizeof(complaint), "%s is \"%.64s\", not %s", name, setting(name),
		 allowed);
	return false;
}

static bool read_svm_level(void)
{
	static const struct {
		const char *name;
		cl_device_svm_capabilities adds;
	} levels[] = {
		{ "none", 0 },
		{ "coarse", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER },
		{ "fine", CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS },
		{ "system", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM },
	};
	const char *wanted = setting("SVMDEV_SVM") ?: "system";

	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		settings.svm |= levels[i].adds;
		if (!strcmp(wanted, levels[i].name))
			return true;
	}
	return reject_setting("SVMDEV_SVM", "none, coarse, fine or system");
}

static bool read_type(void)
{
	const char *wanted = setting("SVMDEV_TYPE") ?: "";

	settings.type = !strcmp(wanted, "cpu")	       ? CL_DEVICE_TYPE_CPU :
			!strcmp(wanted, "gpu")	       ? CL_DEVICE_TYPE_GPU :
			!strcmp(wanted, "accelerator") ? CL_DEVICE_TYPE_ACCELERATOR :
							 0;
	return !*wanted || settings.type ||
	       reject_setting("SVMDEV_TYPE", "cpu, gpu or accelerator");
}

static bool read_timeout(void)
{
	const char *text = setting("SVMDEV_TIMEOUT_MS") ?: "0";
	char *end;
	long value = strtol(text, &end, 10);

	if (*end || value < 0 || value > INT_MAX)
		return reject_setting("SVMDEV_TIMEOUT_MS", "a whole number of milliseconds");
	settings.timeout_ms = value;
	return true;
}

static bool read_check(void)
{
	return check_settings_read(secure_getenv("SVMDEV_CHECK") ?: "", complaint,
				   sizeof(complaint));
}

static bool read_device(void)
{
	const char *wanted = setting("SVMDEV_DEVICE");

	for (size_t i = 0; wanted && i < DEVICE_BACK_ENDS; i++) {
		if (!strcmp(wanted, device_back_ends[i]->name))
			settings.device = device_back_ends[i]->name;
	}
	return !wanted || settings.device || reject_setting("SVMDEV_DEVICE", "accel, cuda or host");
}

static bool start_trace(void)
{
	const char *path = secure_getenv("SVMDEV_TRACE");
	int error = path && *path ? trace_file_open(path) : 0;

	if (error)
		snprintf(complaint, sizeof(complaint), "cannot write SVMDEV_TRACE, \"%.256s\": %s",
			 path, error == ESPIPE ? "it is not a regular file" : strerror(error));
	return !error;
}

static bool start_coverage(void)
{
	const char *path = secure_getenv("SVMDEV_COVERAGE");
	int error;

	settings.coverage = path && *path;
	error = settings.coverage ? coverage_open(path) : 0;
	if (error)
		snprintf(complaint, sizeof(complaint),
			 "cannot write SVMDEV_COVERAGE, \"%.256s\": %s", path, strerror(error));
	return !error;
}

const char *settings_read(void)
{
	bool valid = read_device() && read_type() && read_svm_level() && read_timeout() &&
		     read_check() && start_trace() && start_coverage();

	return valid ? NULL : complaint;
}
