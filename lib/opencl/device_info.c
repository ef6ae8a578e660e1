// SPDX-License-Identifier: GPL-2.0 OR MIT
/* clGetDeviceInfo(), in the order of the specification's table. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "opencl/device.h"
#include "opencl/image.h"
#include "opencl/offer.h"

#define FP_CONFIG (CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA)

#define ATOMIC_CAPABILITIES                                                   \
	(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |    \
	 CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | \
	 CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)

/* The devices have no limits of these kinds, but programs size their data by them. */
#define CONSTANT_BUFFER_SIZE (16 << 20)
#define CONSTANT_ARGS	     64
#define GLOBAL_VARIABLE_SIZE (16 << 20)
#define IMAGE_ARGS	     128
#define PRINTF_BUFFER_SIZE   (1 << 20)

/* 2.0 builds too, but to list it would promise pipes and device-side enqueue. */
static const cl_name_version language_versions[] = {
	{ CL_MAKE_VERSION(1, 0, 0), "OpenCL C" }, { CL_MAKE_VERSION(1, 1, 0), "OpenCL C" },
	{ CL_MAKE_VERSION(1, 2, 0), "OpenCL C" }, { CL_MAKE_VERSION(3, 0, 0), "OpenCL C" },
	{ CL_MAKE_VERSION(3, 1, 0), "OpenCL C" },
};

static const cl_name_version il_versions[] = {
	{ CL_MAKE_VERSION(1, 0, 0), "SPIR-V" }, { CL_MAKE_VERSION(1, 1, 0), "SPIR-V" },
	{ CL_MAKE_VERSION(1, 2, 0), "SPIR-V" }, { CL_MAKE_VERSION(1, 3, 0), "SPIR-V" },
	{ CL_MAKE_VERSION(1, 4, 0), "SPIR-V" },
};

static const cl_device_partition_property partition_schemes[] = { CL_DEVICE_PARTITION_EQUALLY,
								  CL_DEVICE_PARTITION_BY_COUNTS };
static const cl_device_partition_property no_partition[] = { 0 };

/* Returns 0 if Linux does not say. */
static cl_uint clock_mhz(void)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[128], *colon;
	cl_uint mhz = 0;

	if (!file)
		return 0;
	while (!mhz && fgets(line, sizeof(line), file)) {
		colon = strchr(line, ':');
		if (colon && !strncmp(line, "cpu MHz", strlen("cpu MHz")))
			mhz = strtoul(colon + 1, NULL, 10);
	}
	fclose(file);
	return mhz;
}

static cl_ulong cache_size(void)
{
	long level2 = sysconf(_SC_LEVEL2_CACHE_SIZE), level3 = sysconf(_SC_LEVEL3_CACHE_SIZE);

	return MAX(MAX(level2, level3), 0);
}

static cl_int device_info(struct platform_device *handle, const char *name,
			  const struct query *query)
{
	const struct device *device = &handle->info;
	struct platform *platform = handle->platform;
	cl_uint parts = partitions_max(device);
	bool is_gpu = device->has_warps, images = device->has_images;
	struct offer extensions, features;
	cl_uint mhz = device->clock_mhz					   ?:
			      query->name == CL_DEVICE_MAX_CLOCK_FREQUENCY ? clock_mhz() :
									     0;
	/* On a GPU each lane is a work-item, so the native vector is one float. */
	cl_uint vector = is_gpu ? sizeof(cl_float) : device->vector_bytes;

	offer_extensions(&extensions, device);
	offer_features(&features, device);

	const struct info table[] = {
		INFO(CL_DEVICE_TYPE, cl_device_type, device_type(platform)),
		INFO(CL_DEVICE_VENDOR_ID, cl_uint, 0),
		INFO(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, device->compute_units),
		INFO(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
		INFO(CL_DEVICE_MAX_WORK_ITEM_SIZES, size_t, ABI_GROUP_SIZE_MAX, ABI_GROUP_SIZE_MAX,
		     device->group_depth_max),
		INFO(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, ABI_GROUP_SIZE_MAX),
		/* The compiler fills vectors with work-items, so scalar kernels suit it best. */
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, cl_uint, 1),
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, cl_uint, 1),
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, cl_uint, 1),
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, cl_uint, 1),
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, cl_uint, 1),
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, cl_uint, 1),
		INFO(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, cl_uint, 1),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, cl_uint, MIN(vector, 16)),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, cl_uint, MIN(vector / 2, 16)),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, cl_uint, vector / 4),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, cl_uint, MAX(vector / 8, 1)),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint, vector / 4),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, cl_uint, MAX(vector / 8, 1)),
		INFO(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, cl_uint, vector / 4),
		INFO(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, mhz),
		INFO(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),
		INFO(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong, alloc_size_max(device)),

		INFO(CL_DEVICE_IMAGE_SUPPORT, cl_bool, images),
		INFO(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, images * IMAGE_ARGS),
		INFO(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, images * IMAGE_ARGS),
		INFO(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint, images * IMAGE_ARGS),
		info_string(CL_DEVICE_IL_VERSION,
			    "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4"),
		INFO_ARRAY(CL_DEVICE_ILS_WITH_VERSION, il_versions),
		INFO(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, images ? IMAGE_2D_SIZE_MAX : 0),
		INFO(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, images ? IMAGE_2D_SIZE_MAX : 0),
		INFO(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, images ? IMAGE_3D_SIZE_MAX : 0),
		INFO(CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t, images ? IMAGE_3D_SIZE_MAX : 0),
		INFO(CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t, images ? IMAGE_3D_SIZE_MAX : 0),
		INFO(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, images ? IMAGE_BUFFER_SIZE_MAX : 0),
		INFO(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, images ? IMAGE_3D_SIZE_MAX : 0),
		INFO(CL_DEVICE_MAX_SAMPLERS, cl_uint, images * IMAGE_ARGS),
		INFO(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint, images),
		INFO(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint, images),
		INFO(CL_DEVICE_MAX_PIPE_ARGS, cl_uint, 0),
		INFO(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint, 0),
		INFO(CL_DEVICE_PIPE_MAX_PACKET_SIZE, cl_uint, 0),

		INFO(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, ABI_ARGS_SIZE_MAX),
		INFO(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, BUFFER_ALIGNMENT * 8),
		INFO(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, BUFFER_ALIGNMENT),
		INFO(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config,
		     FP_CONFIG | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
		/* OpenCL 1.x requires the other two modes, which only conversions can ask for. */
		INFO(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config,
		     FP_CONFIG | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF),
		INFO(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, FP_CONFIG),
		INFO(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type,
		     CL_READ_WRITE_CACHE),
		INFO(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, is_gpu ? 128 : 64),
		INFO(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, device->cache_size ?: cache_size()),
		INFO(CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong, device->memory_size),
		INFO(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong, CONSTANT_BUFFER_SIZE),
		INFO(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, CONSTANT_ARGS),
		INFO(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, size_t, GLOBAL_VARIABLE_SIZE),
		INFO(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t, GLOBAL_VARIABLE_SIZE),
		INFO(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type,
		     is_gpu ? CL_LOCAL : CL_GLOBAL),
		INFO(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, device->local_size_max),
		INFO(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
		INFO(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool, !device->stages),
		INFO(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1),
		INFO(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
		INFO(CL_DEVICE_AVAILABLE, cl_bool, device->memory_size != 0),
		INFO(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
		INFO(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
		INFO(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities,
		     CL_EXEC_KERNEL | (device->stages ? 0 : CL_EXEC_NATIVE_KERNEL)),

		INFO(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, cl_command_queue_properties,
		     QUEUE_FLAGS_SUPPORTED),
		INFO(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, cl_command_queue_properties, 0),
		INFO(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, cl_uint, 0),
		INFO(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, cl_uint, 0),
		INFO(CL_DEVICE_MAX_ON_DEVICE_QUEUES, cl_uint, 0),
		INFO(CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint, 0),
		info_string(CL_DEVICE_BUILT_IN_KERNELS, ""),
		INFO_EMPTY(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION),

		INFO_HANDLE(CL_DEVICE_PLATFORM, platform),
		info_string(CL_DEVICE_NAME, name),
		info_string(CL_DEVICE_VENDOR, OPENCL_VENDOR),
		info_string(CL_DRIVER_VERSION, SVMDEV_VERSION),
		info_string(CL_DEVICE_PROFILE, OPENCL_PROFILE),
		info_string(CL_DEVICE_VERSION, OPENCL_VERSION),
		INFO(CL_DEVICE_NUMERIC_VERSION, cl_version, OPENCL_NUMERIC_VERSION),
		info_string(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 svmdev"),
		INFO_ARRAY(CL_DEVICE_OPENCL_C_ALL_VERSIONS, language_versions),
		info_offer(CL_DEVICE_OPENCL_C_FEATURES, &features),
		INFO(CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, cl_version,
		     CL_MAKE_VERSION(1, 0, 0)),
		info_string(CL_DEVICE_EXTENSIONS, extensions.text),
		info_offer(CL_DEVICE_EXTENSIONS_WITH_VERSION, &extensions),
		INFO(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, PRINTF_BUFFER_SIZE),
		INFO(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),

		INFO_HANDLE(CL_DEVICE_PARENT_DEVICE, handle->parent),
		INFO(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, parts),
		{ CL_DEVICE_PARTITION_PROPERTIES, parts ? partition_schemes : no_partition,
		  parts ? sizeof(partition_schemes) : sizeof(no_partition) },
		INFO(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
		{ CL_DEVICE_PARTITION_TYPE, handle->properties ?: no_partition,
		  handle->properties_size ?: sizeof(no_partition) },
		INFO(CL_DEVICE_REFERENCE_COUNT, cl_uint, handle->object.refs),

		INFO(CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities, device->svm),
		INFO(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint, 0),
		INFO(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint, 0),
		INFO(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint, 0),
		INFO(CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint, ABI_GROUP_SIZE_MAX),
		INFO(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool, CL_FALSE),
		INFO(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_device_atomic_capabilities,
		     ATOMIC_CAPABILITIES),
		INFO(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_device_atomic_capabilities,
		     ATOMIC_CAPABILITIES | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
		INFO(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool, CL_TRUE),
		INFO(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool, CL_TRUE),
		INFO(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool, CL_TRUE),
		INFO(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, cl_device_device_enqueue_capabilities,
		     0),
		INFO(CL_DEVICE_PIPE_SUPPORT, cl_bool, CL_FALSE),
		INFO(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t,
		     device->vector_bytes / 4),
		info_string(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"),
	};

	if (!info_find(query, table, ARRAY_SIZE(table)))
		return device_extension_info(device, name, query);
	return info_answer(NULL, query, table, ARRAY_SIZE(table));
}

cl_int clGetDeviceInfo(cl_device_id handle, cl_device_info name, size_t size, void *value,
		       size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };
	struct platform_device *device = handle_object(handle, OBJECT_DEVICE);
	char device_name[DEVICE_MESSAGE_SIZE];

	if (!device)
		return CL_INVALID_DEVICE;

	/* A device that cannot start is described as not available. */
	if (name != CL_DEVICE_TYPE && name != CL_DEVICE_PLATFORM)
		device_start(device);

	/* Against the specification, some programs read these 64 bits into a cl_uint. */
	if (name == CL_DEVICE_SVM_CAPABILITIES && value && size == sizeof(cl_uint)) {
		const struct info narrow = INFO(name, cl_uint, device->info.svm);

		device->platform->checker->warn_of_query(device->platform);
		return info_answer(NULL, &query, &narrow, 1);
	}

	snprintf(device_name, sizeof(device_name), "svmdev %s (%s)", device->info.ops->name,
		 device->info.description);
	return device_info(device, device_name, &query);
}
