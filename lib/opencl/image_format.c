// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The formats of images. Kernels convert their pixels in compiler/builtins/image/formats.cl. */
#include <string.h>

#include "opencl/image.h"

#include <CL/cl_half.h>

static const struct order {
	cl_channel_order order;
	const char *components; /* which of R, G, B and A (0 to 3) are stored, in order */
} orders[] = {
	{ CL_R, "0" },	       { CL_A, "3" },	      { CL_RG, "01" },	   { CL_RA, "03" },
	{ CL_RGBA, "0123" },   { CL_BGRA, "2103" },   { CL_ARGB, "3012" }, { CL_DEPTH, "0" },
	{ CL_INTENSITY, "0" }, { CL_LUMINANCE, "0" },
};

/* Integers are kept within the range, and normalized values are scaled by its upper end. */
static const struct type {
	cl_channel_type type;
	bool is_normalized;
	int64_t lowest;
	int64_t highest;
} types[] = {
	{ CL_SNORM_INT8, true, INT8_MIN, INT8_MAX },
	{ CL_SNORM_INT16, true, INT16_MIN, INT16_MAX },
	{ CL_UNORM_INT8, true, 0, UINT8_MAX },
	{ CL_UNORM_INT16, true, 0, UINT16_MAX },
	{ CL_SIGNED_INT8, false, INT8_MIN, INT8_MAX },
	{ CL_SIGNED_INT16, false, INT16_MIN, INT16_MAX },
	{ CL_SIGNED_INT32, false, INT32_MIN, INT32_MAX },
	{ CL_UNSIGNED_INT8, false, 0, UINT8_MAX },
	{ CL_UNSIGNED_INT16, false, 0, UINT16_MAX },
	{ CL_UNSIGNED_INT32, false, 0, UINT32_MAX },
	{ CL_HALF_FLOAT },
	{ CL_FLOAT },
};

static const struct order *order_of(const cl_image_format *format)
{
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		if (orders[i].order == format->image_channel_order)
			return &orders[i];
	}
	return NULL;
}

static const struct type *type_of(const cl_image_format *format)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (types[i].type == format->image_channel_data_type)
			return &types[i];
	}
	return NULL;
}

/* The specification allows some orders only with some types. */
static bool go_together(const struct order *order, const struct type *type)
{
	switch (order->order) {
	case CL_BGRA:
	case CL_ARGB:
		return image_channel_size(type->type) == 1;
	case CL_DEPTH:
		return type->type == CL_UNORM_INT16 || type->type == CL_FLOAT;
	case CL_INTENSITY:
	case CL_LUMINANCE:
		return type->is_normalized || !type->highest;
	default:
		return true;
	}
}

cl_int image_validate_format(struct context *context, const cl_image_format *format,
			     size_t *pixel_size)
{
	const struct order *order = format ? order_of(format) : NULL;
	const struct type *type = format ? type_of(format) : NULL;

	if (!format || format->image_channel_order < CL_R ||
	    format->image_channel_order > CL_ABGR ||
	    format->image_channel_data_type < CL_SNORM_INT8 ||
	    format->image_channel_data_type > CL_UNORM_INT_101010_2 ||
	    (order && type && !go_together(order, type)))
		return refuse(context, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
			      "the image's format is missing, or is none that OpenCL has");
	if (!order || !type)
		return refuse(context, CL_IMAGE_FORMAT_NOT_SUPPORTED,
			      "the device has no images of order %#x and type %#x",
			      format->image_channel_order, format->image_channel_data_type);
	*pixel_size = strlen(order->components) * image_channel_size(type->type);
	return CL_SUCCESS;
}

cl_int clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type kind,
				  cl_uint room, cl_image_format *formats, cl_uint *format_count)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	bool has_depth = kind == CL_MEM_OBJECT_IMAGE2D || kind == CL_MEM_OBJECT_IMAGE2D_ARRAY;
	cl_uint count = 0;

	if (!context)
		return CL_INVALID_CONTEXT;
	if (formats && !room)
		return refuse(context, CL_INVALID_VALUE, "image_formats has no room");
	if (kind < CL_MEM_OBJECT_IMAGE2D || kind > CL_MEM_OBJECT_IMAGE1D_BUFFER)
		return refuse(context, CL_INVALID_VALUE, "%#x is no type of image", kind);
	for (size_t i = 0; context->common.has_images && i < ARRAY_SIZE(orders); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(types); j++) {
			if (!go_together(&orders[i], &types[j]) ||
			    (orders[i].order == CL_DEPTH && !has_depth))
				continue;
			if (formats && count < room)
				formats[count] =
					(cl_image_format){ orders[i].order, types[j].type };
			count++;
		}
	}
	if (format_count)
		*format_count = count;
	return CL_SUCCESS;
}

/* Adding this to a float of less than half its size leaves a whole number, rounded to even. */
#define ROUNDER (1.5f * (1 << 23))

static int64_t pack_channel(const struct type *type, const void *component)
{
	union {
		float real;
		int32_t with_sign;
		uint32_t without;
	} value;
	float scaled;

	memcpy(&value, component, sizeof(value));
	if (type->type == CL_HALF_FLOAT)
		return cl_half_from_float(value.real, CL_HALF_RTE);
	if (type->type == CL_FLOAT)
		return value.without;
	if (!type->is_normalized)
		return MAX(MIN(type->lowest ? (int64_t)value.with_sign : value.without,
			       type->highest),
			   type->lowest);
	scaled = __builtin_isnan(value.real) ? 0 : value.real * (float)type->highest;
	return (int64_t)(MAX(MIN(scaled, (float)type->highest), (float)type->lowest) + ROUNDER -
			 ROUNDER);
}

void image_pack_colour(const cl_image_format *format, const void *colour, void *pixel)
{
	size_t size = image_channel_size(format->image_channel_data_type);
	const char *components = order_of(format)->components;

	for (size_t i = 0; components[i]; i++) {
		int64_t channel = pack_channel(type_of(format),
					       (const uint32_t *)colour + (components[i] - '0'));

		memcpy((char *)pixel + i * size, &channel, size);
	}
}
