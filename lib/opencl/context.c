// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Contexts. */
#include <stdlib.h>

#include "opencl/device.h"
#include "opencl/info.h"

struct context_options {
	const cl_context_properties *properties;
	size_t properties_size;
	struct platform *platform; /* NULL if they name none */
	bool has_user_sync;
};

/* A property is only a number, so this does not look behind it. */
static struct platform *known_platform(cl_context_properties value)
{
	struct platform *platform;

	for (unsigned int i = 0; (platform = platform_at(i)); i++) {
		if ((cl_context_properties)platform == value)
			break;
	}
	return platform;
}

static cl_int read_property(struct context_options *options, cl_context_properties name,
			    cl_context_properties value)
{
	if (name == CL_CONTEXT_PLATFORM && !options->platform) {
		options->platform = known_platform(value);
		if (!options->platform)
			return refuse(NULL, CL_INVALID_PLATFORM, "%#lx is not a platform", value);
		return CL_SUCCESS;
	}
	if (name == CL_CONTEXT_INTEROP_USER_SYNC && !options->has_user_sync) {
		options->has_user_sync = true;
		if (value != CL_TRUE && value != CL_FALSE)
			return refuse(NULL, CL_INVALID_PROPERTY,
				      "CL_CONTEXT_INTEROP_USER_SYNC is neither true nor false");
		return CL_SUCCESS;
	}
	return refuse(NULL, CL_INVALID_PROPERTY, "context property %#lx is unknown or repeated",
		      name);
}

static cl_int read_options(struct context_options *options)
{
	const cl_context_properties *list = options->properties;
	size_t i;

	if (!list)
		return CL_SUCCESS;
	for (i = 0; list[i]; i += 2) {
		cl_int err = read_property(options, list[i], list[i + 1]);

		if (err)
			return err;
	}
	options->properties_size = (i + 1) * sizeof(*list);
	return CL_SUCCESS;
}

static cl_context create(const struct context_options *options, const cl_device_id *devices,
			 cl_uint count, notify_fn *notify, void *user_data, cl_int *errcode_ret)
{
	struct context *context;
	cl_int err;

	err = context_create((struct platform_device *const *)devices, count, &context);
	if (err)
		return failure(err, errcode_ret);
	if (options->properties) {
		context->properties = malloc(options->properties_size);
		if (!context->properties) {
			object_release(&context->object);
			return failure(refuse_no_memory(NULL), errcode_ret);
		}
		memcpy(context->properties, options->properties, options->properties_size);
		context->properties_size = options->properties_size;
	}
	context_set_notify(context, notify, user_data);
	return outcome(CL_SUCCESS, context, errcode_ret);
}

static cl_int read_devices(struct context_options *options, cl_uint count,
			   const cl_device_id *devices)
{
	if (!count || !devices)
		return refuse(NULL, CL_INVALID_VALUE, "a context needs a device");
	for (cl_uint i = 0; i < count; i++) {
		const struct platform_device *device = handle_object(devices[i], OBJECT_DEVICE);

		if (!device)
			return CL_INVALID_DEVICE;
		if (options->platform && options->platform != device->platform)
			return refuse(NULL, CL_INVALID_DEVICE, "device %u is of another platform",
				      i);
		options->platform = device->platform;
	}
	return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint num_devices,
			   const cl_device_id *devices, notify_fn *notify, void *user_data,
			   cl_int *errcode_ret)
{
	struct context_options options = { .properties = properties };
	cl_int err;

	err = first_error(read_options(&options), validate_callback(NULL, notify, user_data),
			  read_devices(&options, num_devices, devices));
	if (err)
		return failure(err, errcode_ret);
	return create(&options, devices, num_devices, notify, user_data, errcode_ret);
}

cl_context clCreateContextFromType(const cl_context_properties *properties, cl_device_type type,
				   notify_fn *notify, void *user_data, cl_int *errcode_ret)
{
	struct context_options options = { .properties = properties };
	cl_device_id devices[DEVICES_MAX];
	cl_uint count;
	cl_int err;

	err = read_options(&options) ?: validate_callback(NULL, notify, user_data);
	if (err)
		return failure(err, errcode_ret);
	options.platform = options.platform ?: platform_at(0);
	if (!options.platform)
		return failure(CL_INVALID_PLATFORM, errcode_ret);
	err = clGetDeviceIDs((cl_platform_id)options.platform, type, DEVICES_MAX, devices, &count);
	if (err)
		return failure(err, errcode_ret);
	return create(&options, devices, count, notify, user_data, errcode_ret);
}

cl_int clRetainContext(cl_context context)
{
	return handle_retain(context, OBJECT_CONTEXT);
}

cl_int clReleaseContext(cl_context context)
{
	return handle_release(context, OBJECT_CONTEXT);
}

cl_int clGetContextInfo(cl_context handle, cl_context_info name, size_t size, void *value,
			size_t *size_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	struct query query = { name, size, value, size_ret };
	struct platform_device *devices[CONTEXT_MEMBERS_MAX];

	if (!context)
		return CL_INVALID_CONTEXT;
	for_each_member(member, context)
		devices[member->index] = member->device;

	const struct info table[] = {
		INFO(CL_CONTEXT_REFERENCE_COUNT, cl_uint, context->object.refs),
		INFO(CL_CONTEXT_NUM_DEVICES, cl_uint, context->member_count),
		{ CL_CONTEXT_DEVICES, devices, context->member_count * sizeof(cl_device_id) },
		{ CL_CONTEXT_PROPERTIES, context->properties, context->properties_size },
	};

	return info_answer(context, &query, table, ARRAY_SIZE(table));
}

cl_int clSetContextDestructorCallback(cl_context handle,
				      void (*pfn_notify)(cl_context context, void *data),
				      void *user_data)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);

	if (!context)
		return CL_INVALID_CONTEXT;
	return first_error(validate_given(context, pfn_notify),
			   context_add_destructor(context, &context->destructors,
						  (void (*)(void *, void *))pfn_notify, user_data));
}
