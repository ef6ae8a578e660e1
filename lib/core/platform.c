// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finds the devices, once, as the environment allows them. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/check_settings.h"
#include "core/checker.h"
#include "core/debug/coverage.h"
#include "core/error.h"
#include "core/platform.h"
#include "core/trace/file.h"

struct start_attempt {
	bool tried, started;
	char why[DEVICE_MESSAGE_SIZE];
};

static struct candidate {
	struct platform platform; /* it has no devices if it is missing */
	char why[DEVICE_MESSAGE_SIZE];
	struct start_attempt starts[DEVICES_MAX];
} candidates[DEVICE_BACK_ENDS];

static struct {
	const char *device;
	cl_device_type type; /* or 0 */
	cl_device_svm_capabilities svm;
	unsigned int timeout_ms;
	bool coverage;
} settings;

/* Why there is no platform at all. */
static char why_none[2 * DEVICE_MESSAGE_SIZE];

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static bool reject_setting(const char *name, const char *allowed)
{
	snprintf(why_none, sizeof(why_none), "%s is \"%.64s\", not %s", name, setting(name),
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
	return check_settings_read(secure_getenv("SVMDEV_CHECK") ?: "", why_none, sizeof(why_none));
}

bool platform_reports_are_fatal(void)
{
	return check_settings.fatal;
}

/* A run with no checks would seem free of mistakes, and one with no counts free of kernels. */
static bool can_serve_settings(const struct device_ops *ops, char *why)
{
	if (check_settings.on && !ops->runs_checked_code)
		return explain(why, "it cannot serve SVMDEV_CHECK");
	return !settings.coverage || ops->read_counter ||
	       explain(why, "it cannot serve SVMDEV_COVERAGE");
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
		snprintf(why_none, sizeof(why_none), "cannot write SVMDEV_TRACE, \"%.256s\": %s",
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
		snprintf(why_none, sizeof(why_none), "cannot write SVMDEV_COVERAGE, \"%.256s\": %s",
			 path, strerror(error));
	return !error;
}

/* What has not started reports no memory and no SVM. Returns NULL, or why it cannot start. */
static const char *start(struct platform *platform, unsigned int number)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct start_attempt *attempt =
		&container_of(platform, struct candidate, platform)->starts[number];
	struct device *device = &platform->devices[number].info;

	pthread_mutex_lock(&lock);
	if (!attempt->tried) {
		attempt->tried = true;
		attempt->started = !device->ops->start || device->ops->start(device, attempt->why);
		device->svm &= settings.svm;
	}
	pthread_mutex_unlock(&lock);
	return attempt->started ? NULL : attempt->why;
}

cl_int device_start(struct platform_device *device)
{
	const char *why = start(device->platform, device->info.number);

	if (!why)
		return CL_SUCCESS;
	return refuse(NULL, CL_DEVICE_NOT_AVAILABLE, "cannot start the %s device: %s",
		      device->label, why);
}

static void sub_device_destroy(struct object *object)
{
	struct platform_device *device = container_of(object, struct platform_device, object);

	device_release(device->parent);
	free(device->properties);
	free(device);
}

struct platform_device *device_partition(struct platform_device *parent, unsigned int compute_units)
{
	struct platform_device *device = malloc(sizeof(*device));
	bool parent_has_number = strchr(parent->label, ' ');

	if (!device)
		return NULL;
	*device = (struct platform_device){ .platform = parent->platform, parent, parent->info };
	object_init(&device->object, OBJECT_DEVICE, sub_device_destroy);
	device_retain(parent);
	device->info.compute_units = compute_units;
	snprintf(device->label, sizeof(device->label), "%.18s%s.%u", parent->label,
		 parent_has_number ? "" : " 0", parent->parts_made++);
	return device;
}

static void add_device(struct platform *platform, const struct device *info)
{
	struct platform_device *device = &platform->devices[info->number];

	object_init(&device->object, OBJECT_DEVICE, NULL);
	device->platform = platform;
	device->info = *info;
	/* A real GPU does not pose as anything else. */
	if (settings.type && info->type & CL_DEVICE_TYPE_CPU)
		device->info.type = settings.type;
	device->info.has_time_limit = settings.timeout_ms;
	if (platform->device_count > 1)
		snprintf(device->label, sizeof(device->label), "%s %u", info->ops->name,
			 info->number);
	else
		snprintf(device->label, sizeof(device->label), "%s", info->ops->name);
}

/* Returns false, with the reason in the candidate, if it has no devices. */
static bool find_devices(struct candidate *candidate, const struct device_ops *ops)
{
	struct platform *platform = &candidate->platform;
	struct device found[DEVICES_MAX];
	const char *why = NULL;

	for (unsigned int i = 0; i < DEVICES_MAX; i++)
		found[i] = (struct device){ ops, i, .local_size_max = ABI_LOCAL_SIZE_MAX,
					    .group_depth_max = ABI_GROUP_SIZE_MAX };
	if (can_serve_settings(ops, candidate->why))
		platform->device_count = ops->probe(found, candidate->why);
	for (unsigned int i = 0; i < platform->device_count; i++)
		add_device(platform, &found[i]);
	/* A slow start is put off, unless the program can want no other platform. */
	if (platform->device_count && settings.device)
		why = start(platform, 0);
	if (!why)
		return platform->device_count;
	platform->device_count = 0;
	return explain(candidate->why, "%s", why);
}

static void probe(struct candidate *candidate, const struct device_ops *ops)
{
	struct platform *platform = &candidate->platform;

	if (settings.device && settings.device != ops->name) {
		snprintf(candidate->why, sizeof(candidate->why), "SVMDEV_DEVICE is %s",
			 settings.device);
		return;
	}
	if (!find_devices(candidate, ops)) {
		snprintf(why_none, sizeof(why_none), "no %s device: %s", ops->name, candidate->why);
		return;
	}
	object_init(&platform->object, OBJECT_PLATFORM, NULL);
	platform->ops = ops;
	platform->timeout_ms = settings.timeout_ms;
	platform->checker = check_settings.on ? &full_checker : &no_checker;
	snprintf(platform->target, sizeof(platform->target), "%s%s%s",
		 platform->devices[0].info.target,
		 check_settings.monitor_kinds ? BINARY_TARGET_MONITORED :
						platform->checker->target_suffix,
		 settings.coverage ? BINARY_TARGET_COVERED : "");
}

static void discover(void)
{
	if (!read_device() || !read_type() || !read_svm_level() || !read_timeout() ||
	    !read_check() || !start_trace() || !start_coverage())
		return;
	for (size_t i = 0; i < DEVICE_BACK_ENDS; i++)
		probe(&candidates[i], device_back_ends[i]);
}

struct platform *platform_at(unsigned int index)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	unsigned int count = 0;

	pthread_once(&once, discover);
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		if (candidates[i].platform.device_count && count++ == index)
			return &candidates[i].platform;
	}
	if (!count)
		error_report(NULL, CL_DEVICE_NOT_FOUND, "%s", why_none);
	return NULL;
}

struct platform *platform_find(const char *name)
{
	struct platform *first = platform_at(0);

	for (size_t i = 0; first && !name && i < ARRAY_SIZE(candidates); i++) {
		if (candidates[i].platform.device_count && !start(&candidates[i].platform, 0))
			return &candidates[i].platform;
	}
	if (!first || !name)
		return first;
	for (size_t i = 0; i < DEVICE_BACK_ENDS; i++) {
		if (strcmp(name, device_back_ends[i]->name) != 0)
			continue;
		if (candidates[i].platform.device_count)
			return &candidates[i].platform;
		error_report(NULL, CL_DEVICE_NOT_FOUND, "no %s device: %s", name,
			     candidates[i].why);
		return NULL;
	}
	error_report(NULL, CL_DEVICE_NOT_FOUND, "no device is named \"%s\"", name);
	return NULL;
}
