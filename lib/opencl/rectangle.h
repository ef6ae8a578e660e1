/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Copies of rectangles, which buffers and images share. */
#ifndef SVMDEV_OPENCL_RECTANGLE_H
#define SVMDEV_OPENCL_RECTANGLE_H

#include "opencl/enqueue.h"

/* One side of a copy, in a memory object or in host memory. A pitch of 0 means tightly packed. */
struct side {
	cl_mem buffer;
	const void *host;
	const size_t *origin;
	size_t pitch[2];
	char *start; /* set by enqueue_rectangle() */
};

/* The caller has validated the memory objects. The first dimension is in bytes. */
cl_int enqueue_rectangle(struct queue *queue, const struct request *request, struct side *dst,
			 struct side *src, const size_t *region, cl_event *event);

#endif
