/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Validates OpenCL's handles, which point to the core's objects. Include this before any other
 * OpenCL header. The entry points have the specification's names, but the version script does not
 * export them: the ICD loader finds them through dispatch.c.
 */
#ifndef SVMDEV_OPENCL_HANDLE_H
#define SVMDEV_OPENCL_HANDLE_H

#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

#include "core/memory/buffer.h"
#include "core/program/kernel.h"
#include "core/queue/queue.h"

/*
 * Evaluates up to five steps in order, and stops at the first that fails. Its value is that step's
 * code, or 0. So a later step may rely on what an earlier one has validated.
 */
#define first_error(...) FIRST_ERROR(__VA_ARGS__, 0, 0, 0, 0, 0)
#define FIRST_ERROR(a, b, c, d, e, none, ...)              \
	({                                                 \
		_Static_assert(!(none), "too many steps"); \
		(a) ?: (b) ?: (c) ?: (d) ?: (e);           \
	})

/* Refuses a handle that is not of @type, with OpenCL's code for that type. */
cl_int handle_refuse(const void *handle, enum object_type type);

static inline cl_int handle_validate(const void *handle, enum object_type type)
{
	return object_is(handle, type) ? CL_SUCCESS : handle_refuse(handle, type);
}

cl_int handle_retain(void *handle, enum object_type type);
cl_int handle_release(void *handle, enum object_type type);

/* Returns @handle, or reports why it is wrong and returns NULL. */
static inline void *handle_object(void *handle, enum object_type type)
{
	if (object_is(handle, type))
		return handle;
	handle_refuse(handle, type);
	return NULL;
}

/* For a call that returns a pointer: stores @err, and returns NULL. */
static inline void *failure(cl_int err, cl_int *errcode_ret)
{
	if (errcode_ret)
		*errcode_ret = err;
	return NULL;
}

/* The same, but returns @made if @err is CL_SUCCESS. */
static inline void *outcome(cl_int err, void *made, cl_int *errcode_ret)
{
	failure(err, errcode_ret);
	return err ? NULL : made;
}

/* Returns the member that is @device, or refuses with CL_INVALID_DEVICE and returns NULL. */
struct member *handle_member(struct context *context, cl_device_id device);

/* Refuses a list whose count and pointer disagree. */
cl_int validate_list(struct context *context, cl_uint count, const void *list, const char *name);

/* Refuses a NULL @pointer with CL_INVALID_VALUE. */
#define validate_given(context, pointer) \
	((pointer) ? CL_SUCCESS : refuse(context, CL_INVALID_VALUE, #pointer " is NULL"))

/*
 * Reads a @list of properties, which may be NULL. Each must be one of the @count @names, and its
 * value goes to the same index of @values. @size gets the list's size in bytes.
 */
cl_int read_properties(struct context *context, const cl_properties *list, const cl_uint *names,
		       cl_properties *values, size_t count, size_t *size);

/* Refuses user data that has no callback. */
cl_int validate_callback(struct context *context, bool has_callback, const void *user_data);

#endif
