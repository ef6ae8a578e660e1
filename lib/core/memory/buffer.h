/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Buffers, sub-buffers and images. */
#ifndef SVMDEV_CORE_MEMORY_BUFFER_H
#define SVMDEV_CORE_MEMORY_BUFFER_H

#include "core/memory/image.h"

/* Of a buffer's own memory, and of a sub-buffer's origin. */
#define BUFFER_ALIGNMENT ABI_ALIGN

struct buffer {
	struct object object;
	struct resource resource;
	atomic_uint weak_refs; /* keep the structure, but not the memory: see buffer_get_weak() */
	struct context *context;
	struct buffer *parent; /* a reference, for a sub-buffer or an image on another's memory */
	cl_mem_flags flags;
	char *address; /* for commands; the host can use it too */
	char *host_address; /* for the program: the same, unless attach() gave an alias */
	size_t size;
	struct image_layout image;
	bool attached; /* the device was given the program's memory for it */
	bool has_properties; /* it was given an empty list of properties, rather than NULL */
	atomic_uint map_count;
	struct check_stack made; /* where the program created it, for the checker's reports */

	/* Under the context's lock. */
	void *mappings; /* a tsearch() tree */
	struct destructor_list destructors;
};

/* The caller has validated the arguments, which are those of clCreateBuffer(). */
cl_int buffer_create(struct context *context, cl_mem_flags flags, size_t size, void *host_pointer,
		     struct buffer **buffer);
cl_int buffer_create_part(struct buffer *parent, cl_mem_flags flags, size_t origin, size_t size,
			  struct buffer **buffer);

/* Returns @handle if it is a live buffer of @context. An unknown handle is not dereferenced. */
struct buffer *buffer_lookup(struct context *context, const void *handle);

/*
 * In OpenCL a kernel holds no reference to the buffers that are its arguments. A weak reference
 * keeps the structure allocated, so that a launch can find out whether the buffer was released.
 */
static inline void buffer_get_weak(struct buffer *buffer)
{
	atomic_fetch_add_explicit(&buffer->weak_refs, 1, memory_order_relaxed);
}

void buffer_put_weak(struct buffer *buffer);

/* Whether the range lies in @buffer, and that is memory which the library allocated. */
static inline bool buffer_owns(const struct buffer *buffer, const char *start, size_t size)
{
	size_t offset = (uintptr_t)start - (uintptr_t)buffer->address;

	return !((buffer->parent ?: buffer)->flags & CL_MEM_USE_HOST_PTR) &&
	       offset < buffer->size && size <= buffer->size - offset;
}

/* These keep count of maps, and refuse an address that is not mapped. */
cl_int buffer_map(struct buffer *buffer, const void *address);
cl_int buffer_unmap(struct buffer *buffer, const void *address);

#endif
