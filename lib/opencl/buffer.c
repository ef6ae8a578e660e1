// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating buffers and sub-buffers, and the calls on memory objects. */
#include "core/memory/svm.h"
#include "opencl/buffer.h"
#include "opencl/image.h"
#include "opencl/info.h"

#define DEVICE_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS   (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER  (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

cl_int validate_buffer_properties(struct context *context, const cl_mem_properties *properties)
{
	if (properties && properties[0])
		return refuse(context, CL_INVALID_PROPERTY,
			      "unknown property %#lx of a memory object", properties[0]);
	return CL_SUCCESS;
}

cl_int validate_buffer_flags(struct context *context, cl_mem_flags flags, bool has_parent)
{
	cl_mem_flags allowed = DEVICE_ACCESS | HOST_ACCESS | (has_parent ? 0 : HOST_POINTER);

	if (flags & ~allowed)
		return refuse(context, CL_INVALID_VALUE, "the flags %#lx are not allowed here",
			      flags & ~allowed);
	if (!powerof2(flags & DEVICE_ACCESS))
		return refuse(context, CL_INVALID_VALUE, "the flags for the device's access clash");
	if (!powerof2(flags & HOST_ACCESS))
		return refuse(context, CL_INVALID_VALUE, "the flags for the host's access clash");
	if (flags & CL_MEM_USE_HOST_PTR && !powerof2(flags & HOST_POINTER))
		return refuse(context, CL_INVALID_VALUE,
			      "CL_MEM_USE_HOST_PTR clashes with allocating or copying");
	return CL_SUCCESS;
}

cl_int validate_buffer_memory(struct context *context, cl_mem_flags flags, size_t size,
			      void *host_ptr)
{
	if (!size || size > alloc_size_max(&context->common))
		return refuse(context, CL_INVALID_BUFFER_SIZE,
			      "a buffer's size must be from 1 to %lu, not %zu",
			      alloc_size_max(&context->common), size);
	if (!host_ptr != !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
		return refuse(context, CL_INVALID_HOST_PTR,
			      "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR");
	return CL_SUCCESS;
}

cl_mem clCreateBufferWithProperties(cl_context handle, const cl_mem_properties *properties,
				    cl_mem_flags flags, size_t size, void *host_ptr,
				    cl_int *errcode_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	struct buffer *buffer = NULL;
	cl_int err;

	if (!context)
		return failure(CL_INVALID_CONTEXT, errcode_ret);
	err = first_error(validate_buffer_properties(context, properties),
			  validate_buffer_flags(context, flags, false),
			  validate_buffer_memory(context, flags, size, host_ptr),
			  buffer_create(context, flags, size, host_ptr, &buffer));
	if (!err)
		buffer->has_properties = properties;
	return outcome(err, buffer, errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
		      cl_int *errcode_ret)
{
	return clCreateBufferWithProperties(context, NULL, flags, size, host_ptr, errcode_ret);
}

cl_int inherit_buffer_flags(const struct buffer *parent, cl_mem_flags *flags)
{
	cl_mem_flags device = parent->flags & DEVICE_ACCESS, host = parent->flags & HOST_ACCESS;

	if (device & ~CL_MEM_READ_WRITE && *flags & DEVICE_ACCESS & ~device)
		return refuse(parent->context, CL_INVALID_VALUE,
			      "an object cannot give the device more access than its parent");
	if (host && *flags & HOST_ACCESS & ~(host | CL_MEM_HOST_NO_ACCESS))
		return refuse(parent->context, CL_INVALID_VALUE,
			      "an object cannot give the host more access than its parent");
	*flags = (*flags & DEVICE_ACCESS ?: device) | (*flags & HOST_ACCESS ?: host) |
		 (parent->flags & HOST_POINTER);
	return CL_SUCCESS;
}

static cl_int validate_region(const struct buffer *parent, cl_buffer_create_type type,
			      const cl_buffer_region *region)
{
	struct context *context = parent->context;

	if (parent->parent || parent->image.shape)
		return refuse(context, CL_INVALID_MEM_OBJECT,
			      "a sub-buffer or an image cannot be a parent");
	if (type != CL_BUFFER_CREATE_TYPE_REGION || !region)
		return refuse(context, CL_INVALID_VALUE, "a sub-buffer needs a region");
	if (region->origin > parent->size || region->size > parent->size - region->origin)
		return refuse(context, CL_INVALID_VALUE, "the region passes the end of the buffer");
	if (!region->size)
		return refuse(context, CL_INVALID_BUFFER_SIZE, "the region is empty");
	if (region->origin % BUFFER_ALIGNMENT)
		return refuse(context, CL_MISALIGNED_SUB_BUFFER_OFFSET,
			      "the origin %zu is not a multiple of %d", region->origin,
			      BUFFER_ALIGNMENT);
	return CL_SUCCESS;
}

cl_mem clCreateSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
			 const void *create_info, cl_int *errcode_ret)
{
	struct buffer *parent = handle_object(handle, OBJECT_BUFFER), *buffer = NULL;
	const cl_buffer_region *region = create_info;
	cl_int err;

	if (!parent)
		return failure(CL_INVALID_MEM_OBJECT, errcode_ret);
	err = first_error(validate_buffer_flags(parent->context, flags, true),
			  inherit_buffer_flags(parent, &flags),
			  validate_region(parent, type, region),
			  buffer_create_part(parent, flags, region->origin, region->size, &buffer));
	return outcome(err, buffer, errcode_ret);
}

cl_int clRetainMemObject(cl_mem buffer)
{
	return handle_retain(buffer, OBJECT_BUFFER);
}

cl_int clReleaseMemObject(cl_mem buffer)
{
	return handle_release(buffer, OBJECT_BUFFER);
}

cl_int clSetMemObjectDestructorCallback(cl_mem handle,
					void (*pfn_notify)(cl_mem buffer, void *data),
					void *user_data)
{
	struct buffer *buffer = handle_object(handle, OBJECT_BUFFER);

	if (!buffer)
		return CL_INVALID_MEM_OBJECT;
	return first_error(validate_given(buffer->context, pfn_notify),
			   context_add_destructor(buffer->context, &buffer->destructors,
						  (void (*)(void *, void *))pfn_notify, user_data));
}

static cl_int buffer_info(struct buffer *buffer, const struct query *query)
{
	bool uses_host_ptr = buffer->flags & CL_MEM_USE_HOST_PTR;
	bool uses_svm = uses_host_ptr && svm_find(buffer->context, buffer->address, NULL);
	static const cl_mem_properties end;
	const struct info table[] = {
		INFO(CL_MEM_TYPE, cl_mem_object_type, image_type(&buffer->image)),
		INFO(CL_MEM_FLAGS, cl_mem_flags, buffer->flags),
		INFO(CL_MEM_SIZE, size_t, buffer->size),
		INFO_HANDLE(CL_MEM_HOST_PTR, uses_host_ptr ? buffer->host_address : NULL),
		INFO(CL_MEM_MAP_COUNT, cl_uint, buffer->map_count),
		INFO(CL_MEM_REFERENCE_COUNT, cl_uint, buffer->object.refs),
		INFO_HANDLE(CL_MEM_CONTEXT, buffer->context),
		INFO_HANDLE(CL_MEM_ASSOCIATED_MEMOBJECT, buffer->parent),
		INFO(CL_MEM_OFFSET, size_t, buffer->address - (buffer->parent ?: buffer)->address),
		INFO(CL_MEM_USES_SVM_POINTER, cl_bool, uses_svm),
		{ CL_MEM_PROPERTIES, &end, buffer->has_properties ? sizeof(end) : 0 },
	};

	return info_answer(buffer->context, query, table, ARRAY_SIZE(table));
}

cl_int clGetMemObjectInfo(cl_mem buffer, cl_mem_info name, size_t size, void *value,
			  size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };
	cl_int status = handle_validate(buffer, OBJECT_BUFFER);

	return status ?: buffer_info((struct buffer *)buffer, &query);
}
