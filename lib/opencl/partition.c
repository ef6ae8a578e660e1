// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Sub-devices. Each runs a launch on no more threads than it has compute units. */
#include <stdlib.h>

#include "opencl/device.h"

/* What a list of properties asks for. */
struct partition {
	const cl_device_partition_property *properties;
	size_t properties_size;
	cl_uint count;
};

cl_uint partitions_max(const struct device *device)
{
	return device->can_partition && device->compute_units > 1 ? device->compute_units : 0;
}

static cl_int read_equal_parts(const struct device *device, struct partition *partition)
{
	cl_device_partition_property units = partition->properties[1];

	if (units <= 0 || partition->properties[2])
		return refuse(NULL, CL_INVALID_VALUE,
			      "CL_DEVICE_PARTITION_EQUALLY takes one number above 0");
	if (units > device->compute_units)
		return refuse(NULL, CL_DEVICE_PARTITION_FAILED,
			      "the device has %u compute units, so no part can have %ld",
			      device->compute_units, units);
	partition->count = device->compute_units / units;
	partition->properties_size = 3 * sizeof(units);
	return CL_SUCCESS;
}

static cl_int read_counts(const struct device *device, struct partition *partition)
{
	const cl_device_partition_property *units = partition->properties + 1;
	cl_uint left = device->compute_units;

	for (; *units != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; left -= *units++) {
		if (*units < 0 || *units > left)
			return refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT,
				      "a count is negative, or they add up to more than %u",
				      device->compute_units);
		partition->count++;
	}
	if (!partition->count)
		return refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT, "there are no counts");
	partition->properties_size = (partition->count + 2) * sizeof(*units);
	return CL_SUCCESS;
}

static cl_int read_partition(const struct device *device, struct partition *partition)
{
	cl_device_partition_property scheme = partition->properties ? *partition->properties : 0;

	if (!partitions_max(device))
		return refuse(NULL, CL_INVALID_VALUE, "the device cannot be partitioned");
	if (scheme == CL_DEVICE_PARTITION_EQUALLY)
		return read_equal_parts(device, partition);
	if (scheme == CL_DEVICE_PARTITION_BY_COUNTS)
		return read_counts(device, partition);
	return refuse(NULL, CL_INVALID_VALUE, "the device can be partitioned equally or by counts");
}

/*
 * The sub-device keeps the list with a final 0, which programs often omit after a list of counts.
 */
static cl_device_id make_part(struct platform_device *parent, const struct partition *partition,
			      cl_uint index)
{
	const cl_device_partition_property *list = partition->properties;
	bool is_equal = *list == CL_DEVICE_PARTITION_EQUALLY;
	size_t size = partition->properties_size + (is_equal ? 0 : sizeof(*list));
	cl_device_partition_property *kept = calloc(1, size);
	struct platform_device *part =
		kept ? device_partition(parent, list[is_equal ? 1 : 1 + index]) : NULL;

	if (!part) {
		free(kept);
		return NULL;
	}
	part->properties = memcpy(kept, list, partition->properties_size);
	part->properties_size = size;
	return (cl_device_id)part;
}

cl_int clCreateSubDevices(cl_device_id handle, const cl_device_partition_property *properties,
			  cl_uint num_entries, cl_device_id *devices, cl_uint *num_devices)
{
	struct platform_device *parent = handle_object(handle, OBJECT_DEVICE);
	struct partition partition = { properties };
	cl_int err;

	if (!parent)
		return CL_INVALID_DEVICE;
	err = device_start(parent) ?: read_partition(&parent->info, &partition);
	if (err)
		return err;
	if (devices && num_entries < partition.count)
		return refuse(NULL, CL_INVALID_VALUE,
			      "there are %u parts, but there is room for %u", partition.count,
			      num_entries);
	for (cl_uint i = 0; devices && i < partition.count; i++) {
		devices[i] = make_part(parent, &partition, i);
		if (devices[i])
			continue;
		while (i--)
			clReleaseDevice(devices[i]);
		return refuse_no_memory(NULL);
	}
	if (num_devices)
		*num_devices = partition.count;
	return CL_SUCCESS;
}

cl_int clCreateSubDevicesEXT(cl_device_id device,
			     const cl_device_partition_property_ext *properties,
			     cl_uint num_entries, cl_device_id *devices, cl_uint *num_devices)
{
	return first_error(handle_validate(device, OBJECT_DEVICE),
			   refuse(NULL, CL_INVALID_VALUE,
				  "there is no cl_ext_device_fission: use clCreateSubDevices()"));
}
