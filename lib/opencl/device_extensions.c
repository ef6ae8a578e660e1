// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The queries of clGetDeviceInfo() that extensions add, or that OpenCL 3.1 took from extensions. */
#include <spirv/unified1/spirv.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "binary/language.h"
#include "binary/spirv.h"
#include "opencl/command_buffer.h"
#include "opencl/device.h"
#include "opencl/usm.h"

/* Debian 12's headers lack these. */
#define DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES 0x4231
#define DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES 0x4232
#define DEVICE_HALF_FP_ATOMIC_CAPABILITIES   0x4233
#define DEVICE_SPIRV_INSTRUCTION_SETS	     0x12b9
#define DEVICE_SPIRV_EXTENSIONS		     0x12ba
#define DEVICE_SPIRV_CAPABILITIES	     0x12bb

/* Loads and stores, additions, and minimums and maximums, in global and then in local memory. */
#define FP_ATOMIC_CAPABILITIES (0x7 | 0x7 << 16)

#define CAPABILITY(name) SpvCapability##name,

static const cl_uint imageless_capabilities[] = { SPIRV_CAPABILITIES(CAPABILITY) };
static const cl_uint capabilities[] = { SPIRV_CAPABILITIES(CAPABILITY)
						SPIRV_IMAGE_CAPABILITIES(CAPABILITY) };
static const char *const instruction_sets[] = { "OpenCL.std" };
static const char *const spirv_extensions[] = { SPIRV_EXTENSIONS };

static XXH128_canonical_t uuid_of(const char *name, unsigned int number)
{
	XXH128_canonical_t uuid;

	XXH128_canonicalFromHash(&uuid, XXH3_128bits_withSeed(name, strlen(name), number));
	return uuid;
}

/*
 * A GPU has only its warp size. A CPU has its number of lanes, and each size that a kernel may
 * require.
 */
static size_t list_sub_group_sizes(const struct device *device, size_t *sizes)
{
	size_t lanes = device->vector_bytes / sizeof(cl_float), count = 0;

	for (size_t size = device->has_warps ? lanes : MIN(lanes, SUB_GROUP_SIZE_MIN);
	     size && size <= (device->has_warps ? lanes : SUB_GROUP_SIZE_MAX); size *= 2)
		sizes[count++] = size;
	return count;
}

cl_int device_extension_info(const struct device *device, const char *name,
			     const struct query *query)
{
	static const cl_device_integer_dot_product_acceleration_properties_khr unaccelerated;
	static const cl_uchar no_luid[CL_LUID_SIZE_KHR];
	const XXH128_canonical_t device_uuid = uuid_of(name, device->number);
	const XXH128_canonical_t driver_uuid = uuid_of(OPENCL_VERSION, 0);
	size_t sizes[SUB_GROUP_SIZE_MAX];
	const struct info table[] = {
		INFO_ARRAY(CL_DEVICE_UUID_KHR, device_uuid.digest),
		INFO_ARRAY(CL_DRIVER_UUID_KHR, driver_uuid.digest),
		INFO(CL_DEVICE_LUID_VALID_KHR, cl_bool, CL_FALSE),
		INFO_ARRAY(CL_DEVICE_LUID_KHR, no_luid),
		INFO(CL_DEVICE_NODE_MASK_KHR, cl_uint, 0),

		INFO(CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR, cl_bitfield,
		     CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
			     CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR),
		{ CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR, &unaccelerated,
		  sizeof(unaccelerated) },
		{ CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR,
		  &unaccelerated, sizeof(unaccelerated) },

		INFO_ARRAY(DEVICE_SPIRV_INSTRUCTION_SETS, instruction_sets),
		INFO_ARRAY(DEVICE_SPIRV_EXTENSIONS, spirv_extensions),
		{ DEVICE_SPIRV_CAPABILITIES,
		  device->has_images ? capabilities : imageless_capabilities,
		  device->has_images ? sizeof(capabilities) : sizeof(imageless_capabilities) },

		INFO(DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES, cl_bitfield, FP_ATOMIC_CAPABILITIES),
		INFO(DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES, cl_bitfield, FP_ATOMIC_CAPABILITIES),
		INFO(DEVICE_HALF_FP_ATOMIC_CAPABILITIES, cl_bitfield, 0),

		{ CL_DEVICE_SUB_GROUP_SIZES_INTEL, sizes,
		  list_sub_group_sizes(device, sizes) * sizeof(*sizes) },

		INFO(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR, cl_bitfield,
		     COMMAND_BUFFER_CAPABILITIES),
		INFO(COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES, cl_bitfield, QUEUE_FLAGS_SUPPORTED),
		INFO(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR, cl_bitfield, 0),
		INFO(CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR, cl_bitfield, MUTABLE_FIELDS),

		INFO(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, cl_bitfield,
		     usm_capabilities(device, CL_MEM_TYPE_HOST_INTEL)),
		INFO(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, cl_bitfield,
		     usm_capabilities(device, CL_MEM_TYPE_DEVICE_INTEL)),
		INFO(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield,
		     usm_capabilities(device, CL_MEM_TYPE_SHARED_INTEL)),
		INFO(CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, cl_bitfield,
		     usm_capabilities(device, CL_MEM_TYPE_SHARED_INTEL)),
		INFO(CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL, cl_bitfield,
		     usm_capabilities(device, CL_MEM_TYPE_UNKNOWN_INTEL)),
	};

	return info_answer(NULL, query, table, ARRAY_SIZE(table));
}
