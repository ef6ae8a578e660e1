/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* An image is a buffer with a layout: rows of pixels, in slices. A sampler is a word of flags. */
#ifndef SVMDEV_CORE_MEMORY_IMAGE_H
#define SVMDEV_CORE_MEMORY_IMAGE_H

#include "binary/image.h"
#include "core/context.h"

/* The layers of an array are its slices, so an array of 1D images has a height of 1. */
struct image_layout {
	uint32_t shape; /* as binary/image.h has it, or 0 for a plain buffer */
	cl_image_format format;
	size_t pixel_size;
	size_t size[3];
	size_t pitch[2];
};

struct sampler {
	struct object object;
	struct context *context;
	uint32_t flags; /* as binary/image.h has them */

	/* For the OpenCL front end. */
	size_t properties_size;
	cl_sampler_properties properties[];
};

static inline struct image_descriptor image_describe(const struct image_layout *layout,
						     const void *pixels)
{
	return (struct image_descriptor){
		.pixels = (uintptr_t)pixels,
		.width = layout->size[0],
		.height = layout->size[1],
		.depth = layout->size[2],
		.row_pitch = layout->pitch[0],
		.slice_rows = layout->pitch[1] / layout->pitch[0],
		.format = IMAGE_FORMAT(layout->format.image_channel_order,
				       layout->format.image_channel_data_type),
	};
}

#endif
