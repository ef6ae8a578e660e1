// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Validates copies, fills and maps of plain pointers. */
#include <string.h>

#include "core/memory/svm.h"
#include "core/queue/command.h"

#define MAP_FLAGS (CL_MAP_READ | CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)

cl_int command_copy(struct context *context, struct device_command *command, void *dst,
		    const void *src, size_t size)
{
	uintptr_t to = (uintptr_t)dst, from = (uintptr_t)src;

	if (MAX(to, from) - MIN(to, from) < size)
		return refuse(context, CL_MEM_COPY_OVERLAP, "the %zu bytes at %p and at %p overlap",
			      size, dst, src);
	command->op = size ? DEVICE_COPY : DEVICE_NOP;
	command->copy = (struct device_copy){ .dst = dst, .src = src, .region = { size, 1, 1 } };
	return CL_SUCCESS;
}

cl_int command_fill(struct context *context, struct device_command *command, void *dst,
		    const void *pattern, size_t pattern_size, size_t size)
{
	if (!pattern)
		return refuse(context, CL_INVALID_VALUE, "the pattern is NULL");
	if (!pattern_size || !powerof2(pattern_size) || pattern_size > DEVICE_PATTERN_MAX)
		return refuse(context, CL_INVALID_VALUE,
			      "the pattern's size is %zu, not a power of two up to %d",
			      pattern_size, DEVICE_PATTERN_MAX);
	if (size % pattern_size)
		return refuse(context, CL_INVALID_VALUE,
			      "the size, %zu, is not a multiple of the pattern's", size);
	command->op = size ? DEVICE_FILL : DEVICE_NOP;
	command->fill.dst = dst;
	command->fill.size = size;
	command->fill.pattern_size = pattern_size;
	memcpy(command->fill.pattern, pattern, pattern_size);
	return CL_SUCCESS;
}

cl_int command_svm_copy(struct context *context, struct device_command *command, void *dst,
			const void *src, size_t size)
{
	cl_int error =
		svm_validate_range(context, dst, size) ?: svm_validate_range(context, src, size);

	return error ?: command_copy(context, command, dst, src, size);
}

cl_int command_svm_fill(struct context *context, struct device_command *command, void *dst,
			const void *pattern, size_t pattern_size, size_t size)
{
	cl_int error = svm_validate_shared(context, "a fill", dst, size);

	if (!error)
		error = command_fill(context, command, dst, pattern, pattern_size, size);
	if (!error && (uintptr_t)dst % pattern_size)
		return refuse(context, CL_INVALID_VALUE,
			      "%p is not aligned to the pattern's size, %zu", dst, pattern_size);
	return error;
}

cl_int command_validate_map(struct context *context, cl_map_flags flags, size_t size)
{
	if (!size)
		return refuse(context, CL_INVALID_VALUE, "the size to map is 0");
	if (flags & ~MAP_FLAGS)
		return refuse(context, CL_INVALID_VALUE, "0x%lx are no map flags",
			      flags & ~MAP_FLAGS);
	if (flags & CL_MAP_WRITE_INVALIDATE_REGION && flags != CL_MAP_WRITE_INVALIDATE_REGION)
		return refuse(context, CL_INVALID_VALUE,
			      "CL_MAP_WRITE_INVALIDATE_REGION clashes with the other map flags");
	return CL_SUCCESS;
}
