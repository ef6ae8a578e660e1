// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/program/kernel.h"
#include "core/queue/stream.h"
#include "core/memory/svm.h"

static void kernel_destroy(struct object *object)
{
	struct kernel *kernel = container_of(object, struct kernel, object);
	struct program *program = kernel->program;

	for (int list = 0; list < KERNEL_LISTS; list++)
		free(kernel->declared[list].pointers);
	for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
		if (kernel->args[i].buffer)
			buffer_put_weak(kernel->args[i].buffer);
	}
	free(kernel);
	pthread_mutex_lock(&program->lock);
	program->kernel_count--;
	pthread_mutex_unlock(&program->lock);
	object_release(&program->object);
}

/* Hold the program's lock. */
static struct kernel *make_kernel(struct program *program, const struct binary_kernel *info,
				  const struct kernel_code *codes)
{
	unsigned int count = program->context->member_count;
	struct kernel *kernel =
		calloc(1, sizeof(*kernel) + info->arg_count * sizeof(struct kernel_arg) +
				  count * sizeof(*codes) + info->args_size);

	if (!kernel)
		return NULL;
	object_init(&kernel->object, OBJECT_KERNEL, kernel_destroy);
	object_retain(&program->object);
	program->kernel_count++;
	kernel->program = program;
	kernel->info = info;
	kernel->unset_count = info->arg_count;
	kernel->codes = memcpy(&kernel->args[info->arg_count], codes, count * sizeof(*codes));
	kernel->block = (unsigned char *)&kernel->codes[count];
	for (unsigned int i = 0; i < count; i++)
		kernel->variables_size =
			MAX(kernel->variables_size, codes[i].info ? codes[i].info->local_size : 0);
	kernel->local_size = kernel->variables_size;
	return kernel;
}

static const struct binary_kernel *find_info(const struct binary *binary, const char *name)
{
	for (uint32_t i = 0; i < binary->kernel_count; i++) {
		if (!strcmp(binary->kernels[i].name, name))
			return &binary->kernels[i];
	}
	return NULL;
}

static unsigned int count_streams(const struct binary_kernel *info)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < info->arg_count; i++)
		count += info->args[i].kind == BINARY_ARG_STREAM;
	return count;
}

static bool have_same_arguments(const struct binary_kernel *a, const struct binary_kernel *b)
{
	if (a->arg_count != b->arg_count || a->args_size != b->args_size ||
	    (a->flags ^ b->flags) & BINARY_KERNEL_LACKING)
		return false;
	for (uint32_t i = 0; i < a->arg_count; i++) {
		if (a->args[i].kind != b->args[i].kind || a->args[i].size != b->args[i].size ||
		    a->args[i].offset != b->args[i].offset ||
		    strcmp(a->args[i].type_name, b->args[i].type_name) != 0)
			return false;
	}
	return true;
}

/* Fills in @codes, and sets @first to the first of their kernels. Hold the program's lock. */
static cl_int find_codes(const struct program *program, const char *name, struct kernel_code *codes,
			 const struct binary_kernel **first)
{
	cl_int error = CL_SUCCESS;
	bool is_missing = false;

	if (!program_executable(program))
		return CL_INVALID_PROGRAM_EXECUTABLE;
	for_each_build(build, program) {
		const struct binary_kernel *info;

		if (!build_is_executable(build))
			continue;
		info = find_info(build->binary->parsed, name);
		is_missing |= !info;
		if (!info)
			continue;
		*first = *first ?: info;
		if (info != *first && !have_same_arguments(*first, info))
			error = CL_INVALID_KERNEL_DEFINITION;
		codes[build->member->index] = (struct kernel_code){ info, build->binary };
	}
	if (!*first)
		return CL_INVALID_KERNEL_NAME;
	return is_missing ? CL_INVALID_KERNEL_DEFINITION : error;
}

cl_int kernel_create(struct program *program, const char *name, struct kernel **kernel)
{
	struct kernel_code codes[CONTEXT_MEMBERS_MAX];
	struct context *context = program->context;
	const struct binary_kernel *info = NULL;
	unsigned int streams;
	cl_int error;

	if (!name)
		return refuse(context, CL_INVALID_VALUE, "the kernel's name is NULL");
	memset(codes, 0, context->member_count * sizeof(*codes));
	pthread_mutex_lock(&program->lock);
	error = find_codes(program, name, codes, &info);
	streams = error ? 0 : count_streams(info);
	*kernel = !error && streams <= DEVICE_STREAMS_PER_KERNEL ?
			  make_kernel(program, info, codes) :
			  NULL;
	pthread_mutex_unlock(&program->lock);

	if (error == CL_INVALID_PROGRAM_EXECUTABLE)
		return refuse(context, error, "the program has not been built");
	if (error == CL_INVALID_KERNEL_NAME)
		return refuse(context, error, "the program has no kernel named \"%s\"", name);
	if (error)
		return refuse(context, error,
			      "some devices lack kernel \"%s\", or give it other arguments", name);
	if (streams > DEVICE_STREAMS_PER_KERNEL)
		return refuse(context, CL_OUT_OF_RESOURCES,
			      "kernel \"%s\" takes %u streams, past the limit of %d", name, streams,
			      DEVICE_STREAMS_PER_KERNEL);
	return *kernel ? CL_SUCCESS : refuse_no_memory(context);
}

bool kernel_is_everywhere(const struct program *program, const char *name)
{
	struct kernel_code codes[CONTEXT_MEMBERS_MAX];

	return !find_codes(program, name, codes, &(const struct binary_kernel *){ NULL });
}

cl_int kernel_declare(struct kernel *kernel, enum kernel_list list, void *const *pointers,
		      size_t count)
{
	void **copy = count ? calloc(count, sizeof(*copy)) : NULL;

	if (count && !copy)
		return refuse_no_memory(kernel->program->context);
	if (count)
		memcpy(copy, pointers, count * sizeof(*copy));
	free(kernel->declared[list].pointers);
	kernel->declared[list] = (struct pointer_list){ copy, count };
	return CL_SUCCESS;
}

static cl_int copy_declarations(struct kernel *to, const struct kernel *from)
{
	cl_int error = CL_SUCCESS;

	to->reach = from->reach;
	to->renounces_system = from->renounces_system;
	for (int list = 0; !error && list < KERNEL_LISTS; list++)
		error = kernel_declare(to, list, from->declared[list].pointers,
				       from->declared[list].count);
	return error;
}

cl_int kernel_clone(const struct kernel *source, struct kernel **kernel)
{
	pthread_mutex_lock(&source->program->lock);
	*kernel = make_kernel(source->program, source->info, source->codes);
	pthread_mutex_unlock(&source->program->lock);
	if (!*kernel)
		return refuse_no_memory(source->program->context);
	(*kernel)->unset_count = source->unset_count;
	(*kernel)->local_size = source->local_size;
	memcpy((*kernel)->args, source->args, source->info->arg_count * sizeof(*source->args));
	memcpy((*kernel)->block, source->block, source->info->args_size);
	(*kernel)->buffer_count = source->buffer_count;
	for (uint32_t i = 0; i < source->info->arg_count; i++) {
		if (source->args[i].buffer)
			buffer_get_weak(source->args[i].buffer);
	}
	if (!copy_declarations(*kernel, source))
		return CL_SUCCESS;
	object_release(&(*kernel)->object);
	return error_code();
}

cl_int kernel_refuse_member(const struct kernel *kernel, const struct member *member, cl_int code)
{
	return refuse(member->context, code, "kernel \"%s\" has not been built for %s",
		      kernel->info->name, member->device->label);
}

cl_int kernel_refuse_lacking(const struct kernel *kernel)
{
	return refuse(kernel->program->context, CL_INVALID_KERNEL,
		      "kernel \"%s\" cannot run: it %s", kernel->info->name,
		      kernel->info->attributes);
}

cl_int kernel_arg_info(const struct kernel *kernel, unsigned int index,
		       const struct binary_arg **arg)
{
	if (kernel->info->flags & BINARY_KERNEL_LACKING)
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

/* A size past the limit is refused at the launch, so sums need only stay past it. */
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
	if (arg->kind != BINARY_ARG_GLOBAL && arg->kind != BINARY_ARG_CONSTANT)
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
