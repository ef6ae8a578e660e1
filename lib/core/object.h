/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The header of every object. The handles of both interfaces are pointers to these objects. */
#ifndef SVMDEV_CORE_OBJECT_H
#define SVMDEV_CORE_OBJECT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/tsan.h"
#include "base/util.h"
#include "core/work.h"

/* The values are arbitrary, so that an invalid handle is unlikely to hold one by chance. */
enum object_type {
	OBJECT_PLATFORM = 0x53564d01,
	OBJECT_DEVICE,
	OBJECT_CONTEXT,
	OBJECT_QUEUE,
	OBJECT_EVENT,
	OBJECT_BUFFER,
	OBJECT_PROGRAM,
	OBJECT_KERNEL,
	OBJECT_STREAM,
	OBJECT_SAMPLER,
	OBJECT_COMMAND_BUFFER,
	OBJECT_MUTABLE_COMMAND,
};

/* The ICD loader expects every handle to start with a pointer to this: see opencl/dispatch.c. */
extern const struct icd_table opencl_dispatch;

/* Grows by one in each child of a fork(). */
extern unsigned int fork_count;

struct object {
	const struct icd_table *dispatch;
	enum object_type type;
	atomic_uint refs;
	unsigned int fork_count; /* of the process that made it */
	void (*destroy)(struct object *object);
	struct work cleanup; /* see context_put() */
};

static inline void object_init(struct object *object, enum object_type type,
			       void (*destroy)(struct object *object))
{
	object->dispatch = &opencl_dispatch;
	object->type = type;
	atomic_init(&object->refs, 1);
	object->fork_count = fork_count;
	object->destroy = destroy;
}

/*
 * Whether the object was made before a fork(). Its threads and its device then belong to the
 * parent, and its locks may be held by threads that the child does not have.
 */
static inline bool object_is_inherited(const struct object *object)
{
	return object->fork_count != fork_count;
}

static inline bool object_is(const void *handle, enum object_type type)
{
	return handle && ((const struct object *)handle)->type == type;
}

static inline void object_retain(struct object *object)
{
	atomic_fetch_add_explicit(&object->refs, 1, memory_order_relaxed);
}

/* Drops a reference. If it was the last, the caller must destroy the object. */
static inline bool object_release_is_last(struct object *object)
{
	happens_before(&object->refs);
	if (atomic_fetch_sub_explicit(&object->refs, 1, memory_order_acq_rel) != 1 ||
	    object_is_inherited(object))
		return false;
	happens_after(&object->refs);
	object->type = 0;
	return true;
}

/* Never call this under the context's lock. */
static inline void object_release(struct object *object)
{
	if (object_release_is_last(object))
		object->destroy(object);
}

#endif
