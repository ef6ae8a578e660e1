// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Program queries. */
#include <stdlib.h>

#include "opencl/info.h"

static char *join_kernel_names(const struct binary *parsed)
{
	char *names, *end;
	size_t size = 1;

	for (uint32_t i = 0; i < parsed->kernel_count; i++)
		size += strlen(parsed->kernels[i].name) + 1;
	names = calloc(1, size);
	if (!names)
		return NULL;
	end = names;
	for (uint32_t i = 0; i < parsed->kernel_count; i++)
		end = stpcpy(stpcpy(end, i ? ";" : ""), parsed->kernels[i].name);
	return names;
}

static cl_int executable_info(struct program *program, const struct query *query)
{
	const struct binary *parsed;
	size_t count = 0;
	char *names = NULL;
	cl_int err;

	pthread_mutex_lock(&program->lock);
	parsed = program_executable(program);
	if (parsed) {
		count = parsed->kernel_count;
		names = join_kernel_names(parsed);
	}
	pthread_mutex_unlock(&program->lock);
	if (!parsed)
		return refuse(program->context, CL_INVALID_PROGRAM_EXECUTABLE,
			      "the program has not been built");
	if (!names)
		return refuse_no_memory(program->context);

	const struct info table[] = {
		INFO(CL_PROGRAM_NUM_KERNELS, size_t, count),
		info_string(CL_PROGRAM_KERNEL_NAMES, names),
		INFO(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, cl_bool, CL_FALSE),
		INFO(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, cl_bool, CL_FALSE),
	};

	err = info_answer(program->context, query, table, ARRAY_SIZE(table));
	free(names);
	return err;
}

/* The caller's value is an input: for each device, it points to where the binary goes. */
static cl_int copy_binaries(struct program *program, const struct query *query)
{
	unsigned char *destinations[CONTEXT_MEMBERS_MAX] = {};
	const struct info row = { query->name, destinations,
				  program->listed_count * sizeof(*destinations) };

	if (query->value && query->size >= row.size)
		memcpy(destinations, query->value, row.size);

	pthread_mutex_lock(&program->lock);
	for (unsigned int i = 0; i < program->listed_count; i++) {
		const struct owned_binary *binary = program->builds[i].binary;

		if (destinations[i] && binary)
			memcpy(destinations[i], binary->bytes, binary->size);
	}
	return info_answer_unlock(program->context, query, &row, 1, &program->lock);
}

static cl_int program_info(struct program *program, const struct query *query)
{
	const char *text = program->il ? NULL : program->source;
	struct platform_device *devices[CONTEXT_MEMBERS_MAX];
	unsigned int count = program->listed_count;
	size_t sizes[CONTEXT_MEMBERS_MAX];

	pthread_mutex_lock(&program->lock);
	for (unsigned int i = 0; i < count; i++) {
		devices[i] = program->builds[i].member->device;
		sizes[i] = program->builds[i].binary ? program->builds[i].binary->size : 0;
	}

	const struct info table[] = {
		INFO(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->object.refs),
		INFO_HANDLE(CL_PROGRAM_CONTEXT, program->context),
		INFO(CL_PROGRAM_NUM_DEVICES, cl_uint, count),
		{ CL_PROGRAM_DEVICES, devices, count * sizeof(cl_device_id) },
		{ CL_PROGRAM_SOURCE, text ?: "", text ? program->source_size + 1 : 1 },
		{ CL_PROGRAM_IL, program->il, program->il ? program->source_size : 0 },
		{ CL_PROGRAM_BINARY_SIZES, sizes, count * sizeof(*sizes) },
	};

	return info_answer_unlock(program->context, query, table, ARRAY_SIZE(table),
				  &program->lock);
}

cl_int clGetProgramInfo(cl_program handle, cl_program_info name, size_t size, void *value,
			size_t *size_ret)
{
	struct program *program = handle_object(handle, OBJECT_PROGRAM);
	struct query query = { name, size, value, size_ret };

	if (!program)
		return CL_INVALID_PROGRAM;

	switch (name) {
	case CL_PROGRAM_NUM_KERNELS:
	case CL_PROGRAM_KERNEL_NAMES:
	case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
	case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
		return executable_info(program, &query);
	case CL_PROGRAM_BINARIES:
		return copy_binaries(program, &query);
	default:
		return program_info(program, &query);
	}
}

static cl_int build_info(struct program *program, const struct build *build,
			 const struct query *query)
{
	static const cl_program_binary_type types[] = {
		[BINARY_OBJECT] = CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
		[BINARY_LIBRARY] = CL_PROGRAM_BINARY_TYPE_LIBRARY,
		[BINARY_EXECUTABLE] = CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
	};

	pthread_mutex_lock(&program->lock);

	const struct binary *parsed = build->binary ? build->binary->parsed : NULL;
	const struct info table[] = {
		INFO(CL_PROGRAM_BUILD_STATUS, cl_build_status, build->status),
		info_string(CL_PROGRAM_BUILD_OPTIONS, build->options ?: ""),
		info_string(CL_PROGRAM_BUILD_LOG, build->log ?: ""),
		INFO(CL_PROGRAM_BINARY_TYPE, cl_program_binary_type,
		     parsed ? types[parsed->kind] : CL_PROGRAM_BINARY_TYPE_NONE),
		INFO(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, size_t,
		     parsed ? parsed->variables_size : 0),
	};

	return info_answer_unlock(program->context, query, table, ARRAY_SIZE(table),
				  &program->lock);
}

cl_int clGetProgramBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name,
			     size_t size, void *value, size_t *size_ret)
{
	struct program *program = handle_object(handle, OBJECT_PROGRAM);
	struct query query = { name, size, value, size_ret };
	const struct build *build;

	if (!program)
		return CL_INVALID_PROGRAM;
	build = program_build_for(program, context_member(program->context, device));
	if (!build)
		return refuse(program->context, CL_INVALID_DEVICE,
			      "%p is none of the program's devices", device);
	return build_info(program, build, &query);
}
