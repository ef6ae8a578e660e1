/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Addressing and filtering, as the OpenCL specification gives them. @shape is that of the image's
 * type, and a constant. In an array, the coordinate after those of the dimensions is the layer.
 */
#ifndef SVMDEV_BUILTINS_IMAGE_ACCESS_H
#define SVMDEV_BUILTINS_IMAGE_ACCESS_H

#include "pixel.h"

struct place {
	int x, y, z;
};

HELPER global uchar *row_at(struct image_descriptor image, struct place at)
{
	return (global uchar *)image.pixels +
	       ((ulong)(uint)at.z * image.slice_rows + (uint)at.y) * image.row_pitch;
}

HELPER uint4 bytes_of(uint word)
{
	return (uint4)(word & 0xff, word >> 8 & 0xff, word >> 16 & 0xff, word >> 24);
}

HELPER float4 from_unorm8(uint4 bytes)
{
	return __builtin_convertvector(as_int4(bytes), float4) * (1.0f / 255);
}

/* All work-items have the same format, so the commonest ones get code that runs in lanes. */
HELPER uint4 load(struct image_descriptor image, bool has_floats, struct place at, bool is_inside)
{
	uint word_type = has_floats ? CLK_FLOAT : CLK_UNSIGNED_INT32;
	uint byte_type = has_floats ? CLK_UNORM_INT8 : CLK_UNSIGNED_INT8;
	uint one = has_floats ? as_uint(1.0f) : 1;
	const global uchar *row = row_at(image, at);
	uint4 colour;

	if (image.format == IMAGE_FORMAT(CLK_RGBA, word_type))
		return vload4(at.x, (const global uint *)row) & -(uint)is_inside;
	if (image.format == IMAGE_FORMAT(CLK_R, word_type))
		return (uint4)(((const global uint *)row)[at.x] & -(uint)is_inside, 0, 0, one);
	if (image.format == IMAGE_FORMAT(CLK_RGBA, byte_type))
		colour = bytes_of(((const global uint *)row)[at.x] & -(uint)is_inside);
	else if (image.format == IMAGE_FORMAT(CLK_R, byte_type))
		colour = (uint4)(row[at.x] & -(uint)is_inside, 0, 0, has_floats ? 255 : 1);
	else
		return __svmdev_load_pixel(row, at.x, image.format, is_inside);
	return has_floats ? as_uint4(from_unorm8(colour)) : colour;
}

HELPER uint to_byte(uint value, bool has_floats)
{
	if (!has_floats)
		return min(value, 255U);
	/* The sum's last bits are the rounded value, and fmax() turns a NaN into 0. */
	return as_uint(fmin(fmax(as_float(value) * 255, 0.0f), 255.0f) + 0x1p23f) & 0xff;
}

HELPER void store(struct image_descriptor image, bool has_floats, struct place at, uint4 colour)
{
	uint word_type = has_floats ? CLK_FLOAT : CLK_UNSIGNED_INT32;
	uint byte_type = has_floats ? CLK_UNORM_INT8 : CLK_UNSIGNED_INT8;
	global uchar *row = row_at(image, at);

	if (image.format == IMAGE_FORMAT(CLK_RGBA, word_type))
		vstore4(colour, at.x, (global uint *)row);
	else if (image.format == IMAGE_FORMAT(CLK_R, word_type))
		((global uint *)row)[at.x] = colour.x;
	else if (image.format == IMAGE_FORMAT(CLK_RGBA, byte_type))
		((global uint *)row)[at.x] =
			to_byte(colour.x, has_floats) | to_byte(colour.y, has_floats) << 8 |
			to_byte(colour.z, has_floats) << 16 | to_byte(colour.w, has_floats) << 24;
	else if (image.format == IMAGE_FORMAT(CLK_R, byte_type))
		row[at.x] = to_byte(colour.x, has_floats);
	else
		__svmdev_store_pixel(row, at.x, image.format, colour);
}

/* Whatever the mode, the result lies within the image. */
HELPER int addressed(int index, int size, uint sampler, private bool *is_inside)
{
	if ((sampler & SAMPLER_ADDRESSING) == CLK_ADDRESS_REPEAT)
		index += index < 0 ? size : index >= size ? -size : 0;
	if ((sampler & SAMPLER_ADDRESSING) == CLK_ADDRESS_CLAMP)
		*is_inside &= (uint)index < (uint)size;
	return __builtin_elementwise_min(__builtin_elementwise_max(index, 0), size - 1);
}

HELPER uint4 fetch(struct image_descriptor image, uint shape, bool has_floats, uint sampler,
		   int4 at)
{
	uint dimensions = shape & IMAGE_DIMENSIONS;
	struct place place = { 0, 0, 0 };
	bool is_inside = true;

	place.x = addressed(at.x, image.width, sampler, &is_inside);
	if (dimensions > 1)
		place.y = addressed(at.y, image.height, sampler, &is_inside);
	if (dimensions > 2)
		place.z = addressed(at.z, image.depth, sampler, &is_inside);
	else if (shape & IMAGE_ARRAYED)
		place.z = addressed(dimensions == 1 ? at.y : at.z, image.depth,
				    CLK_ADDRESS_CLAMP_TO_EDGE, &is_inside);
	return load(image, has_floats, place, is_inside);
}

HELPER void check_coordinates(struct image_descriptor image, uint shape, int4 at)
{
	__svmdev_check_coordinate(at.x, image.width);
	if ((shape & IMAGE_DIMENSIONS) > 1)
		__svmdev_check_coordinate(at.y, image.height);
	if ((shape & IMAGE_DIMENSIONS) > 2)
		__svmdev_check_coordinate(at.z, image.depth);
}

HELPER uint4 read(image_bits bits, uint shape, bool has_floats, uint sampler, int4 at)
{
	if ((sampler & SAMPLER_ADDRESSING) == CLK_ADDRESS_NONE)
		check_coordinates(describe(bits), shape, at);
	return fetch(describe(bits), shape, has_floats, sampler, at);
}

/* In pixels, and near enough to the image to fit an int. */
HELPER float unnormalized(float coordinate, uint size, uint sampler)
{
	if ((sampler & SAMPLER_ADDRESSING) == CLK_ADDRESS_REPEAT)
		coordinate -= floor(coordinate);
	if ((sampler & SAMPLER_ADDRESSING) == CLK_ADDRESS_MIRRORED_REPEAT)
		coordinate = fabs(coordinate - 2 * rint(coordinate / 2));
	if (sampler & SAMPLER_NORMALIZED)
		coordinate *= (int)size;
	return fmin(fmax(coordinate, -0x1p30f), 0x1p30f);
}

HELPER float weight_of(float fraction, bool is_far)
{
	return is_far ? fraction : 1 - fraction;
}

/*
 * Nearest filtering is treated as linear filtering with one corner, so the code has a single fetch.
 */
HELPER uint4 sample(image_bits bits, uint shape, bool has_floats, uint sampler, float4 at)
{
	struct image_descriptor image = describe(bits);
	bool is_linear = has_floats && sampler & SAMPLER_LINEAR;
	uint dimensions = shape & IMAGE_DIMENSIONS;
	float4 fraction = 0, sum = 0;
	int4 first = 0;

#pragma unroll
	for (uint i = 0; i < 3; i++) {
		uint size = !i ? image.width : i == 1 ? image.height : image.depth;
		float exact = unnormalized(at[i], size, i < dimensions ? sampler : 0);

		exact -= is_linear && i < dimensions ? 0.5f : 0;
		first[i] = i < dimensions ? floor(exact) : rint(exact);
		fraction[i] = exact - floor(exact);
	}
	if (!is_linear && (sampler & SAMPLER_ADDRESSING) == CLK_ADDRESS_NONE)
		check_coordinates(image, shape, first);
	for (uint corner = 0;; corner++) {
		int4 step = (int4)(corner & 1, corner >> 1 & 1, corner >> 2, 0);
		uint4 colour = fetch(image, shape, has_floats, sampler, first + step);
		float weight = weight_of(fraction.x, step.x);

		if (!is_linear)
			return colour;
		weight *= dimensions > 1 ? weight_of(fraction.y, step.y) : 1;
		weight *= dimensions > 2 ? weight_of(fraction.z, step.z) : 1;
		sum = mad(as_float4(colour), (float4)weight, sum);
		if (corner + 1 == 1U << dimensions)
			return as_uint4(sum);
	}
}

/* As on a GPU, a write outside the image is dropped. */
HELPER void write(image_bits bits, uint shape, bool has_floats, int4 at, uint4 colour)
{
	struct image_descriptor image = describe(bits);
	uint dimensions = shape & IMAGE_DIMENSIONS;
	struct place place = { at.x, dimensions > 1 ? at.y : 0, 0 };

	if (dimensions > 2 || shape & IMAGE_ARRAYED)
		place.z = dimensions == 1 ? at.y : at.z;
	check_coordinates(image, shape, at);
	if (shape & IMAGE_ARRAYED)
		__svmdev_check_coordinate(place.z, image.depth);
	if ((uint)place.x < image.width && (uint)place.y < image.height &&
	    (uint)place.z < image.depth)
		store(image, has_floats, place, colour);
}

#endif
