// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reading, writing, copying, filling and mapping images. All but a map is a copy of a rectangle. */
#include <stdlib.h>
#include <string.h>

#include "opencl/image.h"
#include "opencl/rectangle.h"

/* A part of an image. Its first dimension is in bytes. */
struct part {
	struct side side;
	size_t origin[3];
	size_t region[3];
};

static const size_t zeros[3];

static const struct image_layout *layout_of(cl_mem image)
{
	return &((struct buffer *)image)->image;
}

/* The calls give the layer of a 1D array as its second coordinate. */
static bool has_layers_for_rows(const struct image_layout *layout)
{
	return layout->shape == (1 | IMAGE_ARRAYED);
}

static cl_int validate_image(cl_command_queue handle, cl_mem image)
{
	struct queue *queue = (struct queue *)handle;

	return first_error(handle_validate(queue, OBJECT_QUEUE),
			   validate_image_context((cl_context)queue->context),
			   validate_memory_object(queue, image),
			   layout_of(image)->shape ? CL_SUCCESS :
						     refuse(queue->context, CL_INVALID_MEM_OBJECT,
							    "%p is not an image", image));
}

static cl_int find_part(struct part *part, cl_command_queue queue, cl_mem image,
			const size_t *origin, const size_t *region)
{
	cl_int err = validate_image(queue, image);
	const struct image_layout *layout = layout_of(image);

	if (err)
		return err;
	for (int i = 0; i < 3; i++) {
		int given = has_layers_for_rows(layout) && i ? 3 - i : i;

		if (!origin || !region || !region[given] || origin[given] > layout->size[i] ||
		    region[given] > layout->size[i] - origin[given])
			return refuse(((struct buffer *)image)->context, CL_INVALID_VALUE,
				      "the region is empty or leaves the image in dimension %d",
				      given);
		part->origin[i] = origin[given] * (i ? 1 : layout->pixel_size);
		part->region[i] = region[given] * (i ? 1 : layout->pixel_size);
	}
	part->side =
		(struct side){ image, NULL, part->origin, { layout->pitch[0], layout->pitch[1] } };
	return CL_SUCCESS;
}

static cl_int enqueue_with_host(cl_command_queue queue, struct request *request, cl_mem image,
				const size_t *origin, const size_t *region, struct side *host,
				cl_event *event)
{
	bool reads = request->type == CL_COMMAND_READ_IMAGE;
	struct part part;
	cl_int err = find_part(&part, queue, image, origin, region);

	if (err)
		return err;
	/* Programs give the distance between the layers of a 1D array as either pitch. */
	if (has_layers_for_rows(layout_of(image)))
		host->pitch[0] = host->pitch[1] ?: host->pitch[0];
	if (has_layers_for_rows(layout_of(image)) || part.region[2] == 1)
		host->pitch[1] = 0;
	return first_error(validate_given(((struct queue *)queue)->context, host->host),
			   validate_host_access(image, reads ? CL_MAP_READ : CL_MAP_WRITE),
			   enqueue_rectangle((struct queue *)queue, request,
					     reads ? host : &part.side, reads ? &part.side : host,
					     part.region, event));
}

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
			  const size_t *origin, const size_t *region, size_t row_pitch,
			  size_t slice_pitch, void *ptr, cl_uint count, const cl_event *waits,
			  cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_READ_IMAGE, blocking, count, waits);
	struct side host = { NULL, ptr, zeros, { row_pitch, slice_pitch } };

	return enqueue_with_host(queue, &request, image, origin, region, &host, event);
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
			   const size_t *origin, const size_t *region, size_t row_pitch,
			   size_t slice_pitch, const void *ptr, cl_uint count,
			   const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_WRITE_IMAGE, blocking, count, waits);
	struct side host = { NULL, ptr, zeros, { row_pitch, slice_pitch } };

	return enqueue_with_host(queue, &request, image, origin, region, &host, event);
}

/* Between a 1D array and another type, its layers stand for the other's rows. */
static void take_layers_as_rows(struct part *part)
{
	if (!has_layers_for_rows(layout_of(part->side.buffer)))
		return;
	part->origin[1] = part->origin[2];
	part->region[1] = part->region[2];
	part->origin[2] = 0;
	part->region[2] = 1;
	part->side.pitch[0] = part->side.pitch[1];
	part->side.pitch[1] = 0;
}

cl_int clEnqueueCopyImage(cl_command_queue handle, cl_mem src_image, cl_mem dst_image,
			  const size_t *src_origin, const size_t *dst_origin, const size_t *region,
			  cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_COPY_IMAGE, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	struct part src, dst;
	cl_int err = find_part(&src, handle, src_image, src_origin, region) ?:
			     find_part(&dst, handle, dst_image, dst_origin, region);

	if (err)
		return err;
	if (memcmp(&layout_of(src_image)->format, &layout_of(dst_image)->format,
		   sizeof(cl_image_format)) != 0)
		return refuse(queue->context, CL_IMAGE_FORMAT_MISMATCH,
			      "the images' formats differ");
	take_layers_as_rows(&src);
	take_layers_as_rows(&dst);
	return enqueue_rectangle(queue, &request, &dst.side, &src.side, src.region, event);
}

static cl_int enqueue_with_buffer(cl_command_queue handle, struct request *request, cl_mem image,
				  const size_t *origin, const size_t *region, cl_mem buffer,
				  size_t offset, cl_event *event)
{
	bool reads = request->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER;
	struct side packed = { buffer, NULL, (size_t[]){ offset, 0, 0 } };
	struct queue *queue = (struct queue *)handle;
	struct part part;

	return first_error(find_part(&part, handle, image, origin, region),
			   validate_buffer(queue, buffer),
			   enqueue_rectangle(queue, request, reads ? &packed : &part.side,
					     reads ? &part.side : &packed, part.region, event));
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
				  const size_t *origin, const size_t *region, size_t offset,
				  cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_COPY_IMAGE_TO_BUFFER, false, count, waits);

	return enqueue_with_buffer(queue, &request, image, origin, region, buffer, offset, event);
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image,
				  size_t offset, const size_t *origin, const size_t *region,
				  cl_uint count, const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_COPY_BUFFER_TO_IMAGE, false, count, waits);

	return enqueue_with_buffer(queue, &request, image, origin, region, buffer, offset, event);
}

static size_t offset_of_part(const struct part *part)
{
	return part->origin[0] + part->origin[1] * part->side.pitch[0] +
	       part->origin[2] * part->side.pitch[1];
}

/* Returns a buffer that has one row of the colour. */
static cl_int make_row(struct context *context, const struct part *part, const void *colour,
		       struct buffer **row)
{
	const struct image_layout *layout = layout_of(part->side.buffer);
	char *pixels = malloc(part->region[0]);
	cl_int err;

	if (!pixels)
		return refuse_no_memory(context);
	image_pack_colour(&layout->format, colour, pixels);
	for (size_t at = layout->pixel_size; at < part->region[0]; at += layout->pixel_size)
		memcpy(pixels + at, pixels, layout->pixel_size);
	err = buffer_create(context, CL_MEM_COPY_HOST_PTR, part->region[0], pixels, row);
	free(pixels);
	return err;
}

/*
 * A device can fill only a contiguous range. So this is a copy of one row, with source pitches of
 * 0.
 */
static cl_int fill_rows(struct queue *queue, struct request request, const struct part *part,
			const void *colour, cl_event *event)
{
	cl_mem buffers[] = { part->side.buffer, NULL };
	struct buffer *row = NULL;
	cl_int err = make_row(queue->context, part, colour, &row);

	if (!row)
		return err;
	buffers[1] = (cl_mem)row;
	request_name_buffers(&request, buffers, ARRAY_SIZE(buffers));
	request.command.op = DEVICE_COPY;
	request.command.copy = (struct device_copy){
		.dst = buffer_address(buffers[0], offset_of_part(part)),
		.src = row->address,
		.region = { part->region[0], part->region[1], part->region[2] },
		.dst_pitch = { part->side.pitch[0], part->side.pitch[1] },
	};
	err = enqueue(queue, &request, event);
	object_release(&row->object);
	return err;
}

cl_int clEnqueueFillImage(cl_command_queue handle, cl_mem image, const void *colour,
			  const size_t *origin, const size_t *region, cl_uint count,
			  const cl_event *waits, cl_event *event)
{
	struct request request = REQUEST(CL_COMMAND_FILL_IMAGE, false, count, waits);
	struct queue *queue = (struct queue *)handle;
	char pixel[IMAGE_PIXEL_SIZE_MAX];
	struct part part;
	cl_int err = find_part(&part, handle, image, origin, region) ?:
			     validate_given(queue->context, colour);

	if (err)
		return err;
	if (part.region[1] > 1 || part.region[2] > 1)
		return fill_rows(queue, request, &part, colour, event);
	image_pack_colour(&layout_of(image)->format, colour, pixel);
	request_name_buffers(&request, &image, 1);
	err = command_fill(queue->context, &request.command,
			   buffer_address(image, offset_of_part(&part)), pixel,
			   layout_of(image)->pixel_size, part.region[0]);
	return err ?: enqueue(queue, &request, event);
}

void *clEnqueueMapImage(cl_command_queue handle, cl_mem image, cl_bool blocking, cl_map_flags flags,
			const size_t *origin, const size_t *region, size_t *row_pitch,
			size_t *slice_pitch, cl_uint count, const cl_event *waits, cl_event *event,
			cl_int *errcode_ret)
{
	struct request request = REQUEST(CL_COMMAND_MAP_IMAGE, blocking, count, waits);
	struct queue *queue = (struct queue *)handle;
	struct part part;
	cl_int err = find_part(&part, handle, image, origin, region);
	bool has_slices;

	if (err)
		return failure(err, errcode_ret);
	has_slices = image_has_slices(layout_of(image)->shape);
	if (!row_pitch || (has_slices && !slice_pitch))
		return failure(refuse(queue->context, CL_INVALID_VALUE,
				      "a pitch has nowhere to go"),
			       errcode_ret);
	*row_pitch = part.side.pitch[0];
	if (slice_pitch)
		*slice_pitch = has_slices ? part.side.pitch[1] : 0;
	return enqueue_map(queue, request, image, flags, offset_of_part(&part),
			   part.region[0] + (part.region[1] - 1) * part.side.pitch[0] +
				   (part.region[2] - 1) * part.side.pitch[1],
			   event, errcode_ret);
}
