// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Querying platforms. */
#include <stdio.h>

#include "opencl/device.h"
#include "opencl/offer.h"

cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
			      cl_uint *num_platforms)
{
	struct platform *platform;
	cl_uint count;

	if (platforms && !num_entries)
		return refuse(NULL, CL_INVALID_VALUE, "platforms has no room");
	if (!platforms && !num_platforms)
		return refuse(NULL, CL_INVALID_VALUE, "platforms and num_platforms are both NULL");

	for (count = 0; (platform = platform_at(count)); count++) {
		if (platforms && count < num_entries)
			platforms[count] = (cl_platform_id)platform;
	}
	if (num_platforms)
		*num_platforms = count;
	return count ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

static cl_int platform_info(const struct device *device, const char *name,
			    const struct query *query)
{
	struct offer extensions;

	offer_extensions(&extensions, device);

	const struct info table[] = {
		info_string(CL_PLATFORM_PROFILE, OPENCL_PROFILE),
		info_string(CL_PLATFORM_VERSION, OPENCL_VERSION),
		INFO(CL_PLATFORM_NUMERIC_VERSION, cl_version, OPENCL_NUMERIC_VERSION),
		info_string(CL_PLATFORM_NAME, name),
		info_string(CL_PLATFORM_VENDOR, OPENCL_VENDOR),
		info_string(CL_PLATFORM_EXTENSIONS, extensions.text),
		info_offer(CL_PLATFORM_EXTENSIONS_WITH_VERSION, &extensions),
		INFO(CL_PLATFORM_HOST_TIMER_RESOLUTION, cl_ulong, 1),
		info_string(CL_PLATFORM_ICD_SUFFIX_KHR, "SVMDEV"),
	};

	return info_answer(NULL, query, table, ARRAY_SIZE(table));
}

cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, size_t size, void *value,
			 size_t *size_ret)
{
	struct platform *platform =
		handle_object(handle ?: (void *)platform_at(0), OBJECT_PLATFORM);
	char platform_name[32];

	if (!platform)
		return CL_INVALID_PLATFORM;
	snprintf(platform_name, sizeof(platform_name), "svmdev %s", platform->ops->name);
	return platform_info(&platform->devices[0].info, platform_name,
			     &(struct query){ name, size, value, size_ret });
}

/* The compiler is a program of its own, which ends with each build. */
cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
	return handle_validate(platform, OBJECT_PLATFORM);
}

cl_int clUnloadCompiler(void)
{
	return CL_SUCCESS;
}
