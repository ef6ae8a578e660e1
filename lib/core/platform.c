// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Discovers the platforms and their devices, once, and makes sub-devices. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/check_settings.h"
#include "core/checker.h"
#include "core/error.h"
#include "core/platform.h"
#include "core/settings.h"

struct start_attempt {
	bool tried, started;
	char why[DEVICE_MESSAGE_SIZE];
};

static struct candidate {
	struct platform platform; /* it has no devices if it is missing */
	char why[DEVICE_MESSAGE_SIZE];
	struct start_attempt starts[DEVICES_MAX];
} candidates[DEVICE_BACK_ENDS];

/* Why there is no platform at all. */
static char why_none[SETTINGS_ERROR_SIZE];

/*
 * A back end that cannot check or count is left out. Otherwise a run would seem to have no
 * mistakes, or to have covered no lines.
 */
static bool can_serve_settings(const struct device_ops *ops, char *why)
{
	if (check_settings.on && !ops->runs_checked_code)
		return explain(why, "it cannot serve SVMDEV_CHECK");
	return !settings.coverage || ops->read_counter ||
	       explain(why, "it cannot serve SVMDEV_COVERAGE");
}

/*
 * Starts a device once. Returns NULL, or why it cannot start. Until then the device may report no
 * memory and no SVM.
 */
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
	/* SVMDEV_TYPE applies only to the devices that run on the CPU. */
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
	/* Starting can be slow, so it is put off unless SVMDEV_DEVICE names this back end. */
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
	const char *error = settings_read();

	if (error) {
		snprintf(why_none, sizeof(why_none), "%s", error);
		return;
	}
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
