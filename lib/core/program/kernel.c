// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating, cloning and destroying kernels. */
#include <stdlib.h>
#include <string.h>

#include "core/program/kernel.h"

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
	    (a->flags ^ b->flags) & BINARY_KERNEL_UNSUPPORTED)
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

bool kernel_is_on_all_devices(const struct program *program, const char *name)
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

	to->indirect_access = from->indirect_access;
	to->system_svm_off = from->system_svm_off;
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
