// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating and querying images. */
#include "opencl/buffer.h"
#include "opencl/image.h"
#include "opencl/info.h"

static const struct kind {
	cl_mem_object_type type;
	uint32_t shape;
	size_t size_max[3];
} kinds[] = {
	{ CL_MEM_OBJECT_IMAGE1D, 1, { IMAGE_2D_SIZE_MAX, 1, 1 } },
	{ CL_MEM_OBJECT_IMAGE1D_BUFFER, 1 | IMAGE_BUFFER, { IMAGE_BUFFER_SIZE_MAX, 1, 1 } },
	{ CL_MEM_OBJECT_IMAGE1D_ARRAY,
	  1 | IMAGE_ARRAYED,
	  { IMAGE_2D_SIZE_MAX, 1, IMAGE_3D_SIZE_MAX } },
	{ CL_MEM_OBJECT_IMAGE2D, 2, { IMAGE_2D_SIZE_MAX, IMAGE_2D_SIZE_MAX, 1 } },
	{ CL_MEM_OBJECT_IMAGE2D_ARRAY,
	  2 | IMAGE_ARRAYED,
	  { IMAGE_2D_SIZE_MAX, IMAGE_2D_SIZE_MAX, IMAGE_3D_SIZE_MAX } },
	{ CL_MEM_OBJECT_IMAGE3D, 3, { IMAGE_3D_SIZE_MAX, IMAGE_3D_SIZE_MAX, IMAGE_3D_SIZE_MAX } },
};

cl_mem_object_type image_type(const struct image_layout *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].shape == (layout->shape & ~IMAGE_DEPTH))
			return kinds[i].type;
	}
	return CL_MEM_OBJECT_BUFFER;
}

cl_int validate_image_context(cl_context handle)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);

	if (!context)
		return CL_INVALID_CONTEXT;
	if (!context->common.has_images)
		return refuse(context, CL_INVALID_OPERATION, "the device has no images");
	return CL_SUCCESS;
}

static cl_int set_size(struct context *context, struct image_layout *layout,
		       const cl_image_desc *desc)
{
	const struct kind *kind = kinds;

	while (desc && kind < kinds + ARRAY_SIZE(kinds) && kind->type != desc->image_type)
		kind++;
	if (!desc || kind == kinds + ARRAY_SIZE(kinds) || desc->num_mip_levels || desc->num_samples)
		return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
			      "image_desc is NULL, or has an unknown type, mip levels or samples");
	layout->shape =
		kind->shape | (layout->format.image_channel_order == CL_DEPTH ? IMAGE_DEPTH : 0);
	if (layout->shape & IMAGE_DEPTH && (layout->shape & IMAGE_DIMENSIONS) != 2)
		return refuse(context, CL_IMAGE_FORMAT_NOT_SUPPORTED, "a depth image must be 2D");
	layout->size[0] = desc->image_width;
	layout->size[1] = kind->size_max[1] > 1 ? desc->image_height : 1;
	layout->size[2] = kind->shape & IMAGE_ARRAYED	? desc->image_array_size :
			  image_has_slices(kind->shape) ? desc->image_depth :
							  1;
	for (int i = 0; i < 3; i++) {
		if (!layout->size[i] || layout->size[i] > kind->size_max[i])
			return refuse(context,
				      layout->size[i] ? CL_INVALID_IMAGE_SIZE :
							CL_INVALID_IMAGE_DESCRIPTOR,
				      "the image's %s must be from 1 to %zu, not %zu",
				      !i     ? "width" :
				      i == 1 ? "height" :
					       "depth or number of layers",
				      kind->size_max[i], layout->size[i]);
	}
	return CL_SUCCESS;
}

/* The image keeps the pitches of the memory that it is made from. */
static cl_int set_pitches(struct context *context, struct image_layout *layout,
			  const cl_image_desc *desc, bool has_memory)
{
	size_t row = layout->size[0] * layout->pixel_size;
	size_t given = image_has_slices(layout->shape) ? desc->image_slice_pitch : 0;

	if (!has_memory && (desc->image_row_pitch || given))
		return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
			      "an image can have pitches only if it is given memory");
	layout->pitch[0] = desc->image_row_pitch ?: row;
	if (layout->pitch[0] < row || layout->pitch[0] % layout->pixel_size ||
	    layout->pitch[0] > UINT32_MAX)
		return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
			      "row pitch %zu is under a row, over 4 GiB, or not whole pixels",
			      layout->pitch[0]);
	layout->pitch[1] = given ?: layout->pitch[0] * layout->size[1];
	if (layout->pitch[1] / layout->pitch[0] < layout->size[1] ||
	    layout->pitch[1] % layout->pitch[0] ||
	    layout->pitch[1] > alloc_size_max(&context->common))
		return refuse(context, given ? CL_INVALID_IMAGE_DESCRIPTOR : CL_INVALID_IMAGE_SIZE,
			      "slice pitch %zu is under a slice, too large, or not whole rows",
			      layout->pitch[1]);
	return CL_SUCCESS;
}

static size_t size_in_bytes(const struct image_layout *layout)
{
	return layout->pitch[1] * layout->size[2];
}

static cl_int create_with_memory(struct context *context, cl_mem_flags flags,
				 const struct image_layout *layout, void *host_ptr,
				 struct buffer **image)
{
	if (layout->shape & IMAGE_BUFFER)
		return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR, "the image needs a buffer");
	if (size_in_bytes(layout) > alloc_size_max(&context->common))
		return refuse(context, CL_INVALID_IMAGE_SIZE,
			      "the image has %zu bytes, past the limit of %lu",
			      size_in_bytes(layout), alloc_size_max(&context->common));
	return validate_buffer_memory(context, flags, size_in_bytes(layout), host_ptr) ?:
		       buffer_create(context, flags, size_in_bytes(layout), host_ptr, image);
}

/* A 2D image may also be another view of one with the same layout, as CL_R is of CL_DEPTH. */
static bool may_share(struct image_layout *layout, const struct image_layout *other)
{
	if (!other->shape)
		return layout->shape == (1 | IMAGE_BUFFER) || (layout->shape & ~IMAGE_DEPTH) == 2;
	memcpy(layout->pitch, other->pitch, sizeof(layout->pitch));
	return (layout->shape & ~IMAGE_DEPTH) == 2 && (other->shape & ~IMAGE_DEPTH) == 2 &&
	       !memcmp(layout->size, other->size, sizeof(layout->size)) &&
	       layout->pixel_size == other->pixel_size &&
	       layout->format.image_channel_data_type == other->format.image_channel_data_type;
}

static cl_int create_on(struct context *context, cl_mem_flags flags, struct image_layout *layout,
			cl_mem handle, struct buffer **image)
{
	struct buffer *parent = buffer_lookup(context, handle);

	if (!parent || !may_share(layout, &parent->image))
		return refuse(context, CL_INVALID_IMAGE_DESCRIPTOR,
			      "%p is no memory object of the context that this image can share",
			      handle);
	if (size_in_bytes(layout) > parent->size)
		return refuse(context, CL_INVALID_IMAGE_SIZE,
			      "the image needs %zu bytes, but its buffer has %zu",
			      size_in_bytes(layout), parent->size);
	return inherit_buffer_flags(parent, &flags) ?:
		       buffer_create_part(parent, flags, 0, size_in_bytes(layout), image);
}

static cl_int create(struct context *context, cl_mem_flags flags, const cl_image_format *format,
		     const cl_image_desc *desc, void *host_ptr, struct buffer **image)
{
	struct image_layout layout = {};
	cl_int err = validate_buffer_flags(context, flags, desc && desc->buffer) ?:
			     image_validate_format(context, format, &layout.pixel_size);

	if (err)
		return err;
	layout.format = *format;
	err = set_size(context, &layout, desc) ?:
		      set_pitches(context, &layout, desc, host_ptr || desc->buffer);
	if (err)
		return err;
	err = desc->buffer ? create_on(context, flags, &layout, desc->buffer, image) :
			     create_with_memory(context, flags, &layout, host_ptr, image);
	if (!err)
		(*image)->image = layout;
	return err;
}

cl_mem clCreateImageWithProperties(cl_context handle, const cl_mem_properties *properties,
				   cl_mem_flags flags, const cl_image_format *format,
				   const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
	struct context *context = (struct context *)handle;
	struct buffer *image = NULL;
	cl_int err;

	err = first_error(validate_image_context(handle),
			  validate_buffer_properties(context, properties),
			  create(context, flags, format, desc, host_ptr, &image));
	if (image)
		image->has_properties = properties;
	return outcome(err, image, errcode_ret);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
		     const cl_image_desc *desc, void *host_ptr, cl_int *errcode_ret)
{
	return clCreateImageWithProperties(context, NULL, flags, format, desc, host_ptr,
					   errcode_ret);
}

/* OpenCL 1.1 has no CL_INVALID_IMAGE_DESCRIPTOR, and uses CL_INVALID_IMAGE_SIZE instead. */
static cl_mem create_as_in_1_1(cl_context context, cl_mem_flags flags,
			       const cl_image_format *format, cl_image_desc desc, void *host_ptr,
			       cl_int *errcode_ret)
{
	cl_int err;
	cl_mem image = clCreateImage(context, flags, format, &desc, host_ptr, &err);

	return outcome(err == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : err, image,
		       errcode_ret);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
		       size_t width, size_t height, size_t row_pitch, void *host_ptr,
		       cl_int *errcode_ret)
{
	const cl_image_desc desc = { CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch };

	return create_as_in_1_1(context, flags, format, desc, host_ptr, errcode_ret);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format *format,
		       size_t width, size_t height, size_t depth, size_t row_pitch,
		       size_t slice_pitch, void *host_ptr, cl_int *errcode_ret)
{
	const cl_image_desc desc = {
		CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch
	};

	return create_as_in_1_1(context, flags, format, desc, host_ptr, errcode_ret);
}

cl_int clGetImageInfo(cl_mem handle, cl_image_info name, size_t size, void *value, size_t *size_ret)
{
	const struct buffer *image = handle_object(handle, OBJECT_BUFFER);
	struct query query = { name, size, value, size_ret };

	if (!image)
		return CL_INVALID_MEM_OBJECT;
	if (!image->image.shape)
		return refuse(image->context, CL_INVALID_MEM_OBJECT, "%p is not an image", handle);

	const struct image_layout *layout = &image->image;
	const uint32_t dimensions = layout->shape & IMAGE_DIMENSIONS;
	const struct info table[] = {
		{ CL_IMAGE_FORMAT, &layout->format, sizeof(layout->format) },
		INFO(CL_IMAGE_ELEMENT_SIZE, size_t, layout->pixel_size),
		INFO(CL_IMAGE_ROW_PITCH, size_t, layout->pitch[0]),
		INFO(CL_IMAGE_SLICE_PITCH, size_t,
		     image_has_slices(layout->shape) ? layout->pitch[1] : 0),
		INFO(CL_IMAGE_WIDTH, size_t, layout->size[0]),
		INFO(CL_IMAGE_HEIGHT, size_t, dimensions > 1 ? layout->size[1] : 0),
		INFO(CL_IMAGE_DEPTH, size_t, dimensions > 2 ? layout->size[2] : 0),
		INFO(CL_IMAGE_ARRAY_SIZE, size_t,
		     (layout->shape & IMAGE_ARRAYED) ? layout->size[2] : 0),
		INFO_HANDLE(CL_IMAGE_BUFFER, image->parent),
		INFO(CL_IMAGE_NUM_MIP_LEVELS, cl_uint, 0),
		INFO(CL_IMAGE_NUM_SAMPLES, cl_uint, 0),
	};

	return info_answer(image->context, &query, table, ARRAY_SIZE(table));
}
