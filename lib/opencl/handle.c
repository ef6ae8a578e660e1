// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "opencl/handle.h"

static const struct {
	enum object_type type;
	cl_int code;
	const char *name;
} kinds[] = {
	{ OBJECT_PLATFORM, CL_INVALID_PLATFORM, "a platform" },
	{ OBJECT_DEVICE, CL_INVALID_DEVICE, "a device" },
	{ OBJECT_CONTEXT, CL_INVALID_CONTEXT, "a context" },
	{ OBJECT_QUEUE, CL_INVALID_COMMAND_QUEUE, "a command queue" },
	{ OBJECT_EVENT, CL_INVALID_EVENT, "an event" },
	{ OBJECT_BUFFER, CL_INVALID_MEM_OBJECT, "a buffer" },
	{ OBJECT_PROGRAM, CL_INVALID_PROGRAM, "a program" },
	{ OBJECT_KERNEL, CL_INVALID_KERNEL, "a kernel" },
	{ OBJECT_SAMPLER, CL_INVALID_SAMPLER, "a sampler" },
	{ OBJECT_COMMAND_BUFFER, CL_INVALID_COMMAND_BUFFER_KHR, "a command buffer" },
	{ OBJECT_MUTABLE_COMMAND, CL_INVALID_MUTABLE_COMMAND_KHR, "a mutable command" },
	{ OBJECT_STREAM, CL_INVALID_VALUE, "a stream" },
};

cl_int handle_refuse(const void *handle, enum object_type type)
{
	unsigned int i = 0;

	while (kinds[i].type != type)
		i++;
	return refuse(NULL, kinds[i].code, "%p is not %s", handle, kinds[i].name);
}

cl_int handle_retain(void *handle, enum object_type type)
{
	if (!object_is(handle, type))
		return handle_refuse(handle, type);
	object_retain(handle);
	return CL_SUCCESS;
}

cl_int handle_release(void *handle, enum object_type type)
{
	if (!object_is(handle, type))
		return handle_refuse(handle, type);
	object_release(handle);
	return CL_SUCCESS;
}

struct member *handle_member(struct context *context, cl_device_id device)
{
	struct member *member = context_member(context, device);

	if (!member)
		error_report(context, CL_INVALID_DEVICE, "%p is none of the context's devices",
			     device);
	return member;
}

cl_int validate_list(struct context *context, cl_uint count, const void *list, const char *name)
{
	if (count && !list)
		return refuse(context, CL_INVALID_VALUE, "%s is NULL, but its count is %u", name,
			      count);
	if (!count && list)
		return refuse(context, CL_INVALID_VALUE, "%s is given, but its count is 0", name);
	return CL_SUCCESS;
}

cl_int validate_callback(struct context *context, bool has_callback, const void *user_data)
{
	if (user_data && !has_callback)
		return refuse(context, CL_INVALID_VALUE, "user_data is given without a callback");
	return CL_SUCCESS;
}

cl_int read_properties(struct context *context, const cl_properties *list, const cl_uint *names,
		       cl_properties *values, size_t count, size_t *size)
{
	unsigned int seen = 0;
	size_t at = 0;

	for (; list && list[at]; at += 2) {
		size_t i = 0;

		while (i < count && names[i] != list[at])
			i++;
		if (i == count || seen & 1U << i)
			return refuse(context, CL_INVALID_VALUE,
				      "property %#lx is unknown or repeated", list[at]);
		seen |= 1U << i;
		values[i] = list[at + 1];
	}
	*size = list ? (at + 1) * sizeof(*list) : 0;
	return CL_SUCCESS;
}
