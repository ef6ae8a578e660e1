/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the files of the native interface share. A struct svmdev_context is really a struct queue.
 */
#ifndef SVMDEV_API_H
#define SVMDEV_API_H

#include <svmdev.h>

#include "core/queue/queue.h"

/*
 * Returns false, and records an error, if @handle is not of @type. A NULL handle usually comes from
 * an earlier call that failed. It keeps that call's error, so that a program can check several
 * calls at once.
 */
static inline bool api_validate_handle(const void *handle, enum object_type type, cl_int code,
				       const char *name)
{
	if (object_is(handle, type))
		return true;
	if (handle || !error_code())
		error_report(NULL, code, "%p is not %s", handle, name);
	return false;
}

/* Returns the queue behind a handle. For a bad one it returns NULL, and error_code() says why. */
struct queue *api_queue(struct svmdev_context *context);

/* As queue_enqueue(), but with profiling, which is always on for native events. */
cl_int api_enqueue(struct queue *queue, struct request *request, struct svmdev_event **event);

#endif
