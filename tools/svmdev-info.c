// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Lists the devices. It opens a context on each, so one that it lists is one that works. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <svmdev.h>

enum {
	EXIT_MISSING = 1,
	EXIT_USAGE = 2,
};

static const char usage[] =
	"Usage: svmdev-info [accel|cuda|host]\n"
	"\n"
	"Lists svmdev's devices with their levels of shared virtual memory. For a missing one it\n"
	"says why, and how to get it.\n"
	"\n"
	"The exit status is 0 if a device of the named kind is there, or with no name if any is. It\n"
	"is 1 if not, and 2 for a bad argument.\n";

static const char no_module[] =
	"run in a guest with 'svmdev-vm -- COMMAND'; or, on a test machine with Linux 6.12,\n"
	"                 install svmdev-dkms and run 'modprobe svmdev'";

static const struct device {
	const char *name;
	const char *needs;
} devices[] = {
	{ "accel", "you need to be root or in the group 'render', with no 'ulimit -v'" },
	{ "cuda", "you need a GPU of compute capability 7.5 and NVIDIA's driver 530, or later" },
	{ "host", "you need an arm64 processor, or x86-64-v2 or later" },
	{},
};

static cl_ulong query(struct svmdev_context *context, enum svmdev_query what)
{
	cl_ulong value = 0;

	svmdev_query(context, what, &value);
	return value;
}

static void describe(struct svmdev_context *context, const char *name)
{
	cl_ulong svm = query(context, SVMDEV_QUERY_SVM_CAPABILITIES);
	cl_ulong vram = query(context, SVMDEV_QUERY_VRAM_SIZE);

	printf("%s: available\n", name);
	printf("  SVM:           %s%s%s%s\n",
	       svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER ? "coarse" : "none",
	       svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? ", fine" : "",
	       svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM ? ", system" : "",
	       svm & CL_DEVICE_SVM_ATOMICS ? ", atomics" : "");
	printf("  compute units: %lu\n", query(context, SVMDEV_QUERY_COMPUTE_UNITS));
	printf("  largest block: %lu MiB\n", query(context, SVMDEV_QUERY_MAX_ALLOC_SIZE) >> 20);
	if (vram)
		printf("  migrates to:   %lu MiB of device memory\n", vram >> 20);
}

static const char *advice(const struct device *device)
{
	const char *only = getenv("SVMDEV_DEVICE");

	if (only && *only && strcmp(only, device->name))
		return "unset SVMDEV_DEVICE";
	if (strstr(svmdev_reason(), "SVMDEV_"))
		return "correct or unset that variable";
	if (!strcmp(device->name, "accel") && access("/sys/module/svmdev", F_OK))
		return no_module;
	return device->needs;
}

/* A kind's only device is shown without its number. */
static bool report(const struct device *device, unsigned int number, unsigned int count)
{
	struct svmdev_context *context = svmdev_open_devices(device->name, &number, 1);
	char name[32];

	snprintf(name, sizeof(name), count > 1 ? "%s %u" : "%s", device->name, number);
	if (!context) {
		printf("%s: missing\n", name);
		printf("  why:           %s\n", svmdev_reason());
		printf("  to get it:     %s\n", advice(device));
		return false;
	}
	describe(context, name);
	svmdev_release(context);
	return true;
}

static bool report_all(const struct device *device)
{
	unsigned int count = svmdev_device_count(device->name);
	bool found = report(device, 0, count);

	for (unsigned int number = 1; number < count; number++)
		found |= report(device, number, count);
	return found;
}

int main(int argc, char **argv)
{
	bool known = false, found = false;

	if (argc == 2 && !strcmp(argv[1], "--help")) {
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	}
	for (const struct device *device = devices; argc <= 2 && device->name; device++) {
		if (argc == 2 && strcmp(argv[1], device->name))
			continue;
		known = true;
		found |= report_all(device);
	}
	if (!known) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}
	return found ? EXIT_SUCCESS : EXIT_MISSING;
}
