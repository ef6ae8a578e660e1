/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Streams, which kernels take as arguments and write to. */
#ifndef SVMDEV_CORE_QUEUE_STREAM_H
#define SVMDEV_CORE_QUEUE_STREAM_H

#include "core/context.h"

/* Live streams in one context. */
#define STREAMS_MAX 1024

struct stream {
	struct object object;
	struct resource resource;
	struct context *context;
	uint32_t id;
	uint64_t value; /* what a kernel is given */
};

cl_int stream_create(struct context *context, size_t buffer_size, size_t statement_size,
		     struct stream **stream);

/* Whether @handle is a live stream of @context. An unknown handle is not dereferenced. */
bool stream_is_known(struct context *context, const void *handle);

#endif
