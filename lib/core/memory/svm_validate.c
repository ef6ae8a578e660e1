// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Validates the pointers that the SVM calls are given. */
#include "core/memory/svm.h"
#include "core/queue/command.h"

cl_int svm_validate_supported(struct context *context)
{
	if (!context->common.svm)
		return refuse(context, CL_INVALID_OPERATION,
			      "the device has no SVM, as SVMDEV_SVM is none");
	return CL_SUCCESS;
}

cl_int svm_validate_range(struct context *context, const void *pointer, size_t size)
{
	cl_int error = svm_validate_supported(context);
	size_t usable;

	if (error)
		return error;
	if (!pointer)
		return refuse(context, CL_INVALID_VALUE, "the pointer is NULL");
	usable = MIN(svm_usable_size(context, pointer, size), UINTPTR_MAX - (uintptr_t)pointer);
	if (size <= usable)
		return CL_SUCCESS;
	if (context->checker->owns(pointer))
		return context->checker->refuse_range(context, CL_INVALID_VALUE, "a command",
						      pointer, size);
	return refuse(context, CL_INVALID_VALUE,
		      "%zu bytes from %p pass the end of its allocation by %zu", size, pointer,
		      size - usable);
}

cl_int svm_validate_shared(struct context *context, const char *user, const void *pointer,
			   size_t size)
{
	cl_int error = svm_validate_range(context, pointer, size);

	if (error || svm_is_reachable(context, pointer))
		return error;
	return context->checker->refuse_range(context, CL_INVALID_VALUE, user, pointer, size) ?:
		       refuse(context, CL_INVALID_VALUE,
			      "%s was given the host pointer %p, but the device has no system SVM",
			      user, pointer);
}

cl_int svm_validate_map(struct context *context, const void *pointer, size_t size,
			cl_map_flags flags)
{
	cl_int error = svm_validate_shared(context, "a map", pointer, size);

	return error ?: command_validate_map(context, flags, size);
}
