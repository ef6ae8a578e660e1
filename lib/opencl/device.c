// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finding devices, and their clocks. */
#include "opencl/device.h"

#define DEVICE_TYPES                                                        \
	(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | \
	 CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM)

/*
 * A device may have several types. ocl-icd sorts platforms by their GPUs and then by their CPUs. So
 * a device with several types also takes those of the other platforms, to stay ahead of them.
 */
cl_device_type device_type(const struct platform *platform)
{
	cl_device_type own = platform->devices[0].info.type, type = own;
	const struct platform *other;

	for (unsigned int i = 0; !powerof2(own) && (other = platform_at(i)); i++)
		type |= other->devices[0].info.type;
	return type;
}

/* Sets @count to how many of the platform's devices, from the first, @type selects; or refuses. */
static cl_int select_devices(const struct platform *platform, cl_device_type type, cl_uint *count)
{
	*count = 0;
	if (type != CL_DEVICE_TYPE_ALL && (!type || type & ~DEVICE_TYPES))
		return refuse(NULL, CL_INVALID_DEVICE_TYPE, "%#lx is no device type", type);
	if (!(type & (device_type(platform) | CL_DEVICE_TYPE_DEFAULT)))
		return refuse(NULL, CL_DEVICE_NOT_FOUND, "%s is not a device of type %#lx",
			      platform->ops->name, type);
	*count = type & device_type(platform) ? platform->device_count : 1;
	return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint num_entries,
		      cl_device_id *devices, cl_uint *num_devices)
{
	struct platform *platform =
		handle_object(handle ?: (void *)platform_at(0), OBJECT_PLATFORM);
	cl_uint count;
	cl_int err;

	if (!platform)
		return CL_INVALID_PLATFORM;
	if (devices && !num_entries)
		return refuse(NULL, CL_INVALID_VALUE, "devices has no room");
	if (!devices && !num_devices)
		return refuse(NULL, CL_INVALID_VALUE, "devices and num_devices are both NULL");

	err = select_devices(platform, type, &count);
	if (num_devices)
		*num_devices = count;
	for (cl_uint i = 0; devices && i < MIN(count, num_entries); i++)
		devices[i] = (cl_device_id)&platform->devices[i];
	return err;
}

cl_int clGetHostTimer(cl_device_id device, cl_ulong *host_timestamp)
{
	cl_int err = handle_validate(device, OBJECT_DEVICE) ?: validate_given(NULL, host_timestamp);

	if (!err)
		*host_timestamp = monotonic_ns();
	return err;
}

cl_int clGetDeviceAndHostTimer(cl_device_id device, cl_ulong *device_timestamp,
			       cl_ulong *host_timestamp)
{
	cl_int err =
		clGetHostTimer(device, host_timestamp) ?: validate_given(NULL, device_timestamp);

	if (!err)
		*device_timestamp = *host_timestamp;
	return err;
}

cl_int clRetainDevice(cl_device_id device)
{
	cl_int err = handle_validate(device, OBJECT_DEVICE);

	if (!err)
		device_retain((struct platform_device *)device);
	return err;
}

cl_int clReleaseDevice(cl_device_id device)
{
	cl_int err = handle_validate(device, OBJECT_DEVICE);

	if (!err)
		device_release((struct platform_device *)device);
	return err;
}
