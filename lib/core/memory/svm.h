/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Shared virtual memory: allocations, and the ranges that the program has registered.
 *
 * A context keeps both in one tree, by address, under its lock. A free takes the allocation out of
 * the tree at once. The memory itself is a resource (resource.h), which outlasts the commands that
 * name it and each launch that was enqueued during its life, as data may point to it.
 */
#ifndef SVMDEV_CORE_MEMORY_SVM_H
#define SVMDEV_CORE_MEMORY_SVM_H

#include "core/context.h"

#define SVM_ALIGNMENT_DEFAULT 128
#define SVM_ALIGNMENT_MAX     (2U << 20)

/* As clSVMAlloc(), with all its checks. */
void *svm_alloc(struct context *context, cl_svm_mem_flags flags, size_t size, size_t alignment);

/* The memory lasts until queued work has ended. NULL is allowed; a second free is refused. */
cl_int svm_free(struct context *context, void *pointer);

/*
 * The same, for a call that promises so, for one that waits until then, and for a command of its
 * own. The checker holds the program to different rules for each.
 */
cl_int svm_free_after_work(struct context *context, void *pointer);
cl_int svm_free_blocking(struct context *context, void *pointer);
cl_int svm_free_in_turn(struct context *context, void *pointer, const struct check_stack *enqueued);

/* Makes the program's own memory count as a fine-grained allocation. */
cl_int svm_register(struct context *context, void *start, size_t size);

/* Waits for the commands that may use the range. */
cl_int svm_unregister(struct context *context, void *start);

/* Returns whether @pointer is in an allocation. @remaining, if not NULL, gets the bytes from it. */
bool svm_find(struct context *context, const void *pointer, size_t *remaining);

/*
 * The bytes that may be used from @pointer, or SIZE_MAX if that is in no allocation. Past @wanted
 * it stops counting.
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

/* What makes an allocation USM. Plain SVM has zeros. */
struct svm_label {
	cl_uint type;
	const struct member *member; /* that it was made for, or NULL */
	cl_bitfield flags;
};

struct svm_description {
	void *start;
	size_t size;
	struct svm_label label;
	cl_svm_mem_flags flags;
	bool registered; /* it is the program's own memory */
};

/* As svm_alloc(), for USM. */
void *svm_alloc_labelled(struct context *context, cl_svm_mem_flags flags, size_t size,
			 size_t alignment, struct svm_label label);

/* Describes the allocation around @pointer, or returns zeros. */
struct svm_description svm_describe(struct context *context, const void *pointer);

/* Refuses with CL_INVALID_OPERATION if the device has no SVM. */
cl_int svm_validate_supported(struct context *context);

/* The same, and with CL_INVALID_VALUE for NULL or for a range that runs out of its allocation. */
cl_int svm_validate_range(struct context *context, const void *pointer, size_t size);

/* The same, and for a host pointer without system SVM. @user is "a fill" or its like. */
cl_int svm_validate_shared(struct context *context, const char *user, const void *pointer,
			   size_t size);

/* The checks of clEnqueueSVMMap(). */
cl_int svm_validate_map(struct context *context, const void *pointer, size_t size,
			cl_map_flags flags);

/* Frees what the program left, as the context goes. */
void svm_free_all(struct context *context);

#endif
