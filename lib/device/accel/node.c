// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finds the driver's nodes in /dev/accel. libdrm cannot do that, as it lists no accel nodes. */
#include <fcntl.h>
#include <glob.h>
#include <xf86drm.h>

#include "device/accel/accel.h"

#define NODE_PATTERN "/dev/accel/accel*"

#define UAPI_MAJOR 1
#define UAPI_MINOR 4 /* the oldest that will do */

static bool is_usable(int fd, char *why)
{
	drmVersionPtr version = drmGetVersion(fd);
	bool usable = version && !strcmp(version->name, "svmdev");

	if (usable && (version->version_major != UAPI_MAJOR || version->version_minor < UAPI_MINOR))
		usable =
			explain(why,
				"the svmdev module has version %d.%d, and this library needs %d.%d",
				version->version_major, version->version_minor, UAPI_MAJOR,
				UAPI_MINOR);
	drmFreeVersion(version);
	return usable;
}

/* Returns a descriptor and fills @info, or returns -1 if this is no usable node of the driver. */
static int try_node(const char *path, struct drm_svmdev_vram_info *info, char *why)
{
	int fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0) {
		explain(why, "cannot open %s: %m", path);
		return -1;
	}
	*info = (struct drm_svmdev_vram_info){};
	if (is_usable(fd, why) && !drmIoctl(fd, DRM_IOCTL_SVMDEV_VRAM_INFO, info))
		return fd;
	close(fd);
	return -1;
}

/* It is indexed by the driver's number for each device. */
struct node_list {
	bool present[DRM_SVMDEV_DEVICES_MAX];
	uint64_t vram_size[DRM_SVMDEV_DEVICES_MAX];
};

static struct node_list list_nodes(char *why)
{
	struct node_list list = {};
	glob_t nodes = {};

	glob(NODE_PATTERN, 0, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		struct drm_svmdev_vram_info info;
		int fd = try_node(nodes.gl_pathv[i], &info, why);

		if (fd < 0)
			continue;
		close(fd);
		if (info.device < DRM_SVMDEV_DEVICES_MAX) {
			list.present[info.device] = true;
			list.vram_size[info.device] = info.size;
		}
	}
	globfree(&nodes);
	return list;
}

/* The devices are listed by the driver's numbers, as a node's name may change with a rebind. */
unsigned int accel_probe(struct device *devices, char *why)
{
	unsigned int count = 0;
	struct node_list list;

	explain(why, "the svmdev module is not loaded: no node in /dev/accel is its own");
	list = list_nodes(why);
	for (unsigned int id = 0; id < DRM_SVMDEV_DEVICES_MAX; id++) {
		struct device *device = &devices[count];

		if (!list.present[id])
			continue;
		device->driver_id = id;
		device->vram_size = list.vram_size[id];
		device->type = CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU;
		device->description = "a worker process behind svmdev.ko";
		if (!cpu_probe(device, why))
			return 0;
		count++;
	}
	return count;
}

int accel_open_node(const struct device *device, char *why)
{
	glob_t nodes = {};
	int fd = -1;

	explain(why, "its node in /dev/accel is gone");
	glob(NODE_PATTERN, 0, NULL, &nodes);
	for (size_t i = 0; fd < 0 && i < nodes.gl_pathc; i++) {
		struct drm_svmdev_vram_info info;

		fd = try_node(nodes.gl_pathv[i], &info, why);
		if (fd >= 0 && info.device != device->driver_id) {
			close(fd);
			fd = -1;
		}
	}
	globfree(&nodes);
	return fd;
}
