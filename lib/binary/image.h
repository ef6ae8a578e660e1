/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Images and samplers as kernels get them. The builtins that use them include this too. */
#ifndef SVMDEV_BINARY_IMAGE_H
#define SVMDEV_BINARY_IMAGE_H

#include <stdint.h>

/* The value of an image argument. The layers of an array count as its depth. */
struct image_descriptor {
	uint64_t pixels;
	uint32_t width;
	uint32_t height;
	uint32_t depth;
	uint32_t row_pitch;
	uint32_t slice_rows; /* the slice pitch, in row pitches */
	uint32_t format;
};

/* From a cl_channel_order and a cl_channel_type, whose values OpenCL C shares. */
#define IMAGE_FORMAT(order, type) ((order) << 16 | (type))
#define IMAGE_ORDER(format)	  ((format) >> 16)
#define IMAGE_TYPE(format)	  ((format) & 0xffff)

static inline unsigned int image_channel_size(unsigned int type)
{
	/* A hex digit for each type from CL_SNORM_INT8 to CL_FLOAT. Packed types have 0. */
	const uint64_t sizes = 0x424214210002121;

	return sizes >> 4 * (type & 0xf) & 0xf;
}

/* The shape of an image type is its number of dimensions, with these flags. */
#define IMAGE_DIMENSIONS 0x03
#define IMAGE_ARRAYED	 0x04
#define IMAGE_BUFFER	 0x08
#define IMAGE_DEPTH	 0x10

/* The value of a sampler argument is 32 bits of OpenCL C's flags. */
#define SAMPLER_NORMALIZED	 0x01
#define SAMPLER_ADDRESSING	 0x0e
#define SAMPLER_ADDRESSING_SHIFT 1
#define SAMPLER_NEAREST		 0x10
#define SAMPLER_LINEAR		 0x20

#endif
