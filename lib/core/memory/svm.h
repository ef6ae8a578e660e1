/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Shared virtual memory: allocations, and the ranges that the program has registered.
 *
 * A context keeps both in one tree, by address, under its lock. A free takes the allocation out of
 * the tree at once. The memory itself is a resource (resource.h). It stays until the commands that
 * name it have ended, and also every launch that was enqueued during its life, because a kernel's
 * data may point to it.
 */
#ifndef SVMDEV_CORE_MEMORY_SVM_H
#define SVMDEV_CORE_MEMORY_SVM_H

#include "core/context.h"

#define SVM_ALIGNMENT_DEFAULT 128
#define SVM_ALIGNMENT_MAX     (2U << 20)

/* As clSVMAlloc(), with all its checks. */
void *svm_alloc(struct context *context, cl_svm_mem_flags flags, size_t size, size_t alignment);

/*
 * As clSVMFree(). The memory is kept until queued work has ended, but the checker reports a program
 * that relies on that. NULL is allowed; a second free is refused.
 */
cl_int svm_free(struct context *context, void *pointer);

/*
 * The same, but the checker allows queued work to use the memory still. The second also waits for
 * that work. The third is for a free that is itself a command, and was enqueued at @enqueued.
 */
cl_int svm_free_after_work(struct context *context, void *pointer);
cl_int svm_free_blocking(struct context *context, void *pointer);
cl_int svm_free_queued(struct context *context, void *pointer, const struct check_stack *enqueued);

/* Makes the program's own memory count as a fine-grained allocation. */
cl_int svm_register(struct context *context, void *start, size_t size);

/* Waits for the commands that may use the range. */
cl_int svm_unregister(struct context *context, void *start);

/* Whether @pointer is in an allocation. If so, @remaining, unless NULL, gets the bytes left. */
bool svm_find(struct context *context, const void *pointer, size_t *remaining);

/*
 * Returns how many bytes may be used from @pointer, or SIZE_MAX if it is in no allocation. It may
 * stop counting once it has reached @wanted.
 */
size_t svm_usable_size(struct context *context, const char *pointer, size_t wanted);

struct svm_owner {
	struct resource *resource; /* of the allocation that the range starts in, or NULL */
	bool owns_range; /* all of the range is memory that the library allocated */
};

/* Hold the context's lock. */
struct svm_owner svm_owner_of(struct context *context, const void *start, size_t size);

/* Whether the device, at its level of SVM, can use @pointer. */
bool svm_is_reachable(struct context *context, const void *pointer);

/* The properties of an allocation of Intel's USM extension. They are all zero for plain SVM. */
struct usm_info {
	cl_uint type;
	const struct member *member; /* that it was made for, or NULL */
	cl_bitfield flags;
};

struct svm_description {
	void *start;
	size_t size;
	struct usm_info usm;
	cl_svm_mem_flags flags;
	bool registered; /* it is the program's own memory */
};

/* As svm_alloc(), for USM. */
void *svm_alloc_usm(struct context *context, cl_svm_mem_flags flags, size_t size, size_t alignment,
		    struct usm_info usm);

/* Describes the allocation around @pointer, or returns zeros. */
struct svm_description svm_describe(struct context *context, const void *pointer);

/* Refuses with CL_INVALID_OPERATION if the device has no SVM. */
cl_int svm_validate_supported(struct context *context);

/* The same, and with CL_INVALID_VALUE for NULL or for a range that runs out of its allocation. */
cl_int svm_validate_range(struct context *context, const void *pointer, size_t size);

/* The same, and for a host pointer without system SVM. @user names the command, as in "a fill". */
cl_int svm_validate_shared(struct context *context, const char *user, const void *pointer,
			   size_t size);

/* The checks of clEnqueueSVMMap(). */
cl_int svm_validate_map(struct context *context, const void *pointer, size_t size,
			cl_map_flags flags);

/* Frees the allocations that the program has left, as the context closes. */
void svm_free_all(struct context *context);

#endif
