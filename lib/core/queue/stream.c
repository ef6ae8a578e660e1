// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>

#include "core/queue/stream.h"
#include "format/format.h"

static void stream_free(struct work *work)
{
	struct stream *stream = container_of(work, struct stream, resource.destroy);
	struct context *context = stream->context;

	pthread_mutex_lock(&context->lock);
	context->streams[stream->id] = NULL;
	pthread_mutex_unlock(&context->lock);
	free(stream);
	object_release(&context->object);
}

static void stream_destroy(struct object *object)
{
	struct stream *stream = container_of(object, struct stream, object);

	resource_release_after_launches(&stream->resource);
}

static cl_int assign_id(struct context *context, struct stream *stream)
{
	bool has_table;

	pthread_mutex_lock(&context->lock);
	if (!context->streams)
		context->streams = calloc(STREAMS_MAX + 1, sizeof(struct stream *));
	has_table = context->streams;
	for (uint32_t id = 1; has_table && !stream->id && id <= STREAMS_MAX; id++) {
		if (!context->streams[id]) {
			context->streams[id] = stream;
			stream->id = id;
		}
	}
	pthread_mutex_unlock(&context->lock);
	if (!has_table)
		return refuse_no_memory(context);
	if (!stream->id)
		return refuse(context, CL_OUT_OF_RESOURCES,
			      "the context has its limit of %d streams", STREAMS_MAX);
	return CL_SUCCESS;
}

cl_int stream_create(struct context *context, size_t buffer_size, size_t statement_size,
		     struct stream **result)
{
	union stream_value value = { .statement_size = statement_size, buffer_size };
	struct stream *stream;
	cl_int error;

	if (!statement_size || statement_size > DEVICE_STATEMENT_MAX)
		return refuse(context, CL_INVALID_VALUE,
			      "the longest statement is %zu bytes, not from 1 to %d",
			      statement_size, DEVICE_STATEMENT_MAX);
	if (buffer_size < statement_size || buffer_size > DEVICE_STREAM_BUFFER_MAX)
		return refuse(context, CL_INVALID_VALUE,
			      "the buffer is %zu bytes, not from the longest statement to %u",
			      buffer_size, DEVICE_STREAM_BUFFER_MAX);
	stream = calloc(1, sizeof(*stream));
	if (!stream)
		return refuse_no_memory(context);
	object_init(&stream->object, OBJECT_STREAM, stream_destroy);
	resource_init(&stream->resource, context, stream_free);
	stream->context = context;
	error = assign_id(context, stream);
	if (error) {
		free(stream);
		return error;
	}
	value.id = stream->id;
	stream->value = value.bits;
	object_retain(&context->object);
	*result = stream;
	return CL_SUCCESS;
}

bool stream_is_known(struct context *context, const void *handle)
{
	bool known = false;

	pthread_mutex_lock(&context->lock);
	for (uint32_t id = 1; context->streams && !known && id <= STREAMS_MAX; id++)
		known = context->streams[id] == handle && object_is(handle, OBJECT_STREAM);
	pthread_mutex_unlock(&context->lock);
	return known;
}
