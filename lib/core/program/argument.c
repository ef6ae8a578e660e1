// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Validates a kernel's arguments, and stores them in the block that its code reads. */
#include <stdio.h>
#include <string.h>

#include "core/memory/svm.h"
#include "core/program/kernel.h"
#include "core/queue/stream.h"

cl_int kernel_arg_info(const struct kernel *kernel, unsigned int index,
		       const struct binary_arg **arg)
{
	if (kernel->info->flags & BINARY_KERNEL_UNSUPPORTED)
		return kernel_refuse_lacking(kernel);
	if (index >= kernel->info->arg_count)
		return refuse(kernel->program->context, CL_INVALID_ARG_INDEX,
			      "kernel \"%s\" has %u arguments, so none with index %u",
			      kernel->info->name, kernel->info->arg_count, index);
	*arg = &kernel->info->args[index];
	return CL_SUCCESS;
}

static cl_int refuse_arg(const struct kernel *kernel, unsigned int index, cl_int code,
			 const char *why)
{
	return refuse(kernel->program->context, code, "argument %u (%s) of kernel \"%s\" %s", index,
		      kernel->info->args[index].type_name, kernel->info->name, why);
}

static void store(struct kernel *kernel, unsigned int index, const void *value)
{
	const struct binary_arg *arg = &kernel->info->args[index];

	memcpy(kernel->block + arg->offset, value, arg->size);
	kernel->unset_count -= !kernel->args[index].set;
	kernel->args[index].set = true;
}

static void set_memory(struct kernel *kernel, unsigned int index, const void *value,
		       struct buffer *buffer)
{
	struct buffer *old = kernel->args[index].buffer;

	store(kernel, index, value);
	if (buffer == old)
		return;
	kernel->args[index].buffer = buffer;
	kernel->buffer_count += !!buffer - !!old;
	if (buffer)
		buffer_get_weak(buffer);
	if (old)
		buffer_put_weak(old);
}

void kernel_set_address(struct kernel *kernel, unsigned int index, const void *address)
{
	set_memory(kernel, index, &address, NULL);
}

void kernel_set_buffer(struct kernel *kernel, unsigned int index, struct buffer *buffer)
{
	set_memory(kernel, index, &buffer->address, buffer);
}

/*
 * Lays out all local arguments again. Sizes are clamped so that their sum cannot overflow; the
 * launch refuses a sum that is past the device's limit.
 */
static void set_local(struct kernel *kernel, unsigned int index, size_t size)
{
	size_t end = kernel->variables_size;

	kernel->args[index].local_size = MIN(size, UINT32_MAX);
	for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
		size_t offset = kernel->args[i].local_size ? roundup(end, ABI_ALIGN) : end;

		if (kernel->info->args[i].kind != BINARY_ARG_LOCAL ||
		    (i != index && !kernel->args[i].set))
			continue;
		store(kernel, i, &offset);
		end = offset + kernel->args[i].local_size;
	}
	kernel->local_size = end;
}

static cl_int set_stream(struct kernel *kernel, unsigned int index, const struct stream *stream)
{
	if (!stream_is_known(kernel->program->context, stream))
		return refuse_arg(kernel, index, CL_INVALID_ARG_VALUE,
				  "needs a stream of the kernel's context");
	store(kernel, index, &stream->value);
	return CL_SUCCESS;
}

static cl_int set_image(struct kernel *kernel, unsigned int index, const void *handle)
{
	uint32_t qualifiers = kernel->info->args[index].qualifiers;
	struct buffer *image = buffer_lookup(kernel->program->context, handle);
	struct image_descriptor descriptor;

	if (!image || (image->image.shape ^ BINARY_ARG_SHAPE(qualifiers)) & ~IMAGE_DEPTH)
		return refuse_arg(kernel, index, CL_INVALID_MEM_OBJECT,
				  "needs an image of that type, from the kernel's context");
	if ((qualifiers & BINARY_ARG_READS && image->flags & CL_MEM_WRITE_ONLY) ||
	    (qualifiers & BINARY_ARG_WRITES && image->flags & CL_MEM_READ_ONLY))
		return refuse_arg(kernel, index, CL_INVALID_ARG_VALUE,
				  "needs an access that the image's flags forbid");
	descriptor = image_describe(&image->image, image->address);
	set_memory(kernel, index, &descriptor, image);
	return CL_SUCCESS;
}

static cl_int set_sampler(struct kernel *kernel, unsigned int index, const struct sampler *sampler)
{
	if (!object_is(sampler, OBJECT_SAMPLER))
		return refuse_arg(kernel, index, CL_INVALID_SAMPLER, "needs a sampler");
	store(kernel, index, &sampler->flags);
	return CL_SUCCESS;
}

static cl_int set_handle(struct kernel *kernel, unsigned int index, const void *value)
{
	enum binary_arg_kind kind = kernel->info->args[index].kind;
	const void *handle;

	memcpy(&handle, value, sizeof(handle));
	if (kind == BINARY_ARG_STREAM)
		return set_stream(kernel, index, handle);
	return kind == BINARY_ARG_IMAGE ? set_image(kernel, index, handle) :
					  set_sampler(kernel, index, handle);
}

cl_int kernel_set_arg(struct kernel *kernel, unsigned int index, size_t size, const void *value)
{
	const struct binary_arg *arg = NULL;
	cl_int error = kernel_arg_info(kernel, index, &arg);
	size_t wanted;

	if (error)
		return error;
	if (arg->kind == BINARY_ARG_LOCAL) {
		if (value)
			return refuse_arg(kernel, index, CL_INVALID_ARG_VALUE,
					  "is local memory, so its value must be NULL");
		set_local(kernel, index, size);
		return CL_SUCCESS;
	}
	if (!value)
		return arg->kind == BINARY_ARG_SAMPLER ?
			       set_sampler(kernel, index, NULL) :
			       refuse_arg(kernel, index, CL_INVALID_ARG_VALUE, "needs a value");
	wanted = arg->kind == BINARY_ARG_VALUE ? arg->size : sizeof(void *);
	if (size != wanted)
		return refuse(kernel->program->context, CL_INVALID_ARG_SIZE,
			      "argument %u (%s) of kernel \"%s\" has %zu bytes, not %zu", index,
			      arg->type_name, kernel->info->name, wanted, size);
	if (arg->kind != BINARY_ARG_VALUE)
		return set_handle(kernel, index, value);
	store(kernel, index, value);
	return CL_SUCCESS;
}

cl_int kernel_refuse_pointer(const struct kernel *kernel, unsigned int index, cl_int code,
			     const void *pointer)
{
	struct context *context = kernel->program->context;
	char user[128];

	snprintf(user, sizeof(user), "argument %u of kernel \"%.80s\"", index, kernel->info->name);
	return context->checker->refuse_range(context, code, user, pointer, 0);
}

cl_int kernel_set_svm_pointer(struct kernel *kernel, unsigned int index, const void *pointer)
{
	struct context *context = kernel->program->context;
	const struct binary_arg *arg = NULL;
	cl_int error = svm_validate_supported(context) ?: kernel_arg_info(kernel, index, &arg);

	if (error)
		return error;
	if (!arg_is_pointer(arg))
		return refuse_arg(kernel, index, CL_INVALID_ARG_VALUE,
				  "is not a pointer to global or constant memory");
	if (!pointer || svm_is_reachable(context, pointer)) {
		kernel_set_address(kernel, index, pointer);
		return CL_SUCCESS;
	}
	return kernel_refuse_pointer(kernel, index, CL_INVALID_ARG_VALUE, pointer) ?:
		       refuse_arg(kernel, index, CL_INVALID_ARG_VALUE,
				  "was given a host pointer, but the device has no system SVM");
}
