// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Creating, building, compiling and linking programs. A build ends before its call returns. */
#include <stdlib.h>

#include "core/program/il.h"
#include "opencl/handle.h"

typedef void built_fn(cl_program program, void *data);

/* A call's list of devices, without its repeats. */
struct device_list {
	uint64_t set;
	unsigned int count;
	struct member *members[CONTEXT_MEMBERS_MAX];
};

static cl_int read_devices(struct context *context, cl_uint count, const cl_device_id *devices,
			   struct device_list *list)
{
	cl_int err = validate_list(context, count, devices, "device_list");

	*list = (struct device_list){};
	for (cl_uint i = 0; !err && i < count; i++) {
		struct member *member = handle_member(context, devices[i]);

		if (!member)
			return CL_INVALID_DEVICE;
		if (!(list->set & member_bit(member)))
			list->members[list->count++] = member;
		list->set |= member_bit(member);
	}
	return err;
}

/* Gives the set of the program's devices that a call names. An empty list names them all. */
static cl_int read_members(struct program *program, cl_uint count, const cl_device_id *devices,
			   uint64_t *members)
{
	struct device_list list;
	cl_int err = read_devices(program->context, count, devices, &list);

	*members = list.set ?: program->members;
	if (!err && *members & ~program->members)
		return refuse(program->context, CL_INVALID_DEVICE,
			      "the program was not made for each of these devices");
	return err;
}

cl_program clCreateProgramWithSource(cl_context handle, cl_uint count, const char **strings,
				     const size_t *lengths, cl_int *errcode_ret)
{
	struct context *context = (struct context *)handle;
	struct program *program = NULL;
	cl_int err;

	err = first_error(handle_validate(context, OBJECT_CONTEXT),
			  program_create_source(context, count, strings, lengths, &program));
	return outcome(err, program, errcode_ret);
}

cl_program clCreateProgramWithIL(cl_context handle, const void *il, size_t length,
				 cl_int *errcode_ret)
{
	struct context *context = (struct context *)handle;
	struct program *program = NULL;
	cl_int err;

	err = first_error(handle_validate(context, OBJECT_CONTEXT),
			  program_create_il(context, il, length, &program));
	return outcome(err, program, errcode_ret);
}

cl_int clSetProgramSpecializationConstant(cl_program program, cl_uint spec_id, size_t size,
					  const void *value)
{
	return first_error(handle_validate(program, OBJECT_PROGRAM),
			   program_specialize((struct program *)program, spec_id, size, value));
}

/* A device that is listed twice keeps its first binary. */
static cl_int read_binaries(struct program *program, cl_uint count, const cl_device_id *devices,
			    const size_t *lengths, const unsigned char **binaries, cl_int *statuses)
{
	cl_int first_failure = CL_SUCCESS;
	uint64_t listed = 0;

	for (cl_uint i = 0; i < count; i++) {
		struct member *member = context_member(program->context, devices[i]);
		struct build *build = program_build_for(program, member);
		cl_int err = build->binary ? CL_SUCCESS :
					     owned_binary_read(member, binaries[i], lengths[i],
							       &build->binary);

		if (statuses)
			statuses[i] = err;
		first_failure = first_failure ?: err;
		listed |= member_bit(member);
	}
	/* The sub-devices of those that are listed get their parents' binaries. */
	for (unsigned int i = program->listed_count; !first_failure && i < program->build_count;
	     i++) {
		struct build *build = &program->builds[i];
		const struct owned_binary *parents =
			program_parent_build(program, build->member, listed)->binary;

		first_failure = owned_binary_read(build->member, parents->bytes, parents->size,
						  &build->binary);
	}
	return first_failure;
}

cl_program clCreateProgramWithBinary(cl_context handle, cl_uint num_devices,
				     const cl_device_id *device_list, const size_t *lengths,
				     const unsigned char **binaries, cl_int *binary_status,
				     cl_int *errcode_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	struct device_list list;
	struct program *program;
	cl_int err;

	if (!context)
		return failure(CL_INVALID_CONTEXT, errcode_ret);
	err = first_error(validate_given(context, device_list),
			  read_devices(context, num_devices, device_list, &list),
			  validate_given(context, lengths), validate_given(context, binaries));
	if (err)
		return failure(err, errcode_ret);
	program = program_create(context, list.members, list.count);
	if (!program)
		return failure(refuse_no_memory(context), errcode_ret);
	err = read_binaries(program, num_devices, device_list, lengths, binaries, binary_status);
	if (err)
		object_release(&program->object);
	return outcome(err, program, errcode_ret);
}

cl_program clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint num_devices,
					     const cl_device_id *device_list,
					     const char *kernel_names, cl_int *errcode_ret)
{
	struct context *context = (struct context *)handle;
	struct device_list list;
	cl_int err;

	err = first_error(handle_validate(context, OBJECT_CONTEXT),
			  read_devices(context, num_devices, device_list, &list),
			  refuse(context, CL_INVALID_VALUE, "there are no built-in kernels"));
	return failure(err, errcode_ret);
}

cl_int clRetainProgram(cl_program program)
{
	return handle_retain(program, OBJECT_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
	return handle_release(program, OBJECT_PROGRAM);
}

/* The callback hears of each build that began, however it ended. */
static cl_int report_build(cl_int err, struct program *program, built_fn *notify, void *user_data)
{
	if (notify && (err == CL_SUCCESS || err == CL_BUILD_PROGRAM_FAILURE ||
		       err == CL_COMPILE_PROGRAM_FAILURE || err == CL_LINK_PROGRAM_FAILURE))
		notify((cl_program)program, user_data);
	return err;
}

cl_int clBuildProgram(cl_program handle, cl_uint num_devices, const cl_device_id *devices,
		      const char *options, built_fn *notify, void *user_data)
{
	struct program *program = handle_object(handle, OBJECT_PROGRAM);
	uint64_t members;

	if (!program)
		return CL_INVALID_PROGRAM;
	return first_error(read_members(program, num_devices, devices, &members),
			   validate_callback(program->context, notify, user_data),
			   report_build(program_build(program, members, options), program, notify,
					user_data));
}

static cl_int compile(struct program *program, uint64_t members, const char *options, cl_uint count,
		      const cl_program *input_headers, const char **header_names)
{
	struct program_header *headers = calloc(MAX(count, 1), sizeof(*headers));
	cl_int err = CL_SUCCESS;

	if (!headers)
		return refuse_no_memory(program->context);
	for (cl_uint i = 0; !err && i < count; i++) {
		err = first_error(handle_validate(input_headers[i], OBJECT_PROGRAM),
				  validate_given(program->context, header_names[i]));
		headers[i].name = header_names[i];
		headers[i].program = (struct program *)input_headers[i];
	}
	err = err ?: program_compile(program, members, options, count, headers);
	free(headers);
	return err;
}

cl_int clCompileProgram(cl_program handle, cl_uint num_devices, const cl_device_id *devices,
			const char *options, cl_uint num_headers, const cl_program *headers,
			const char **header_names, built_fn *notify, void *user_data)
{
	struct program *program = handle_object(handle, OBJECT_PROGRAM);
	uint64_t members;
	cl_int err;

	if (!program)
		return CL_INVALID_PROGRAM;
	err = first_error(read_members(program, num_devices, devices, &members),
			  validate_list(program->context, num_headers, headers, "input_headers"),
			  validate_list(program->context, num_headers, header_names,
					"header_include_names"),
			  validate_callback(program->context, notify, user_data));
	if (err)
		return err;
	err = compile(program, members, options, num_headers, headers, header_names);
	return report_build(err, program, notify, user_data);
}

cl_program clLinkProgram(cl_context handle, cl_uint num_devices, const cl_device_id *devices,
			 const char *options, cl_uint count, const cl_program *input_programs,
			 built_fn *notify, void *user_data, cl_int *errcode_ret)
{
	struct context *context = handle_object(handle, OBJECT_CONTEXT);
	struct device_list list;
	struct program *program;
	cl_int err;

	if (!context)
		return failure(CL_INVALID_CONTEXT, errcode_ret);
	err = first_error(read_devices(context, num_devices, devices, &list),
			  validate_given(context, input_programs),
			  validate_list(context, count, input_programs, "input_programs"),
			  validate_callback(context, notify, user_data));
	for (cl_uint i = 0; !err && i < count; i++)
		err = handle_validate(input_programs[i], OBJECT_PROGRAM);
	if (err)
		return failure(err, errcode_ret);

	program = program_create(context, list.count ? list.members : NULL, list.count);
	if (!program)
		return failure(refuse_no_memory(context), errcode_ret);
	err = program_link(program, options, count, (struct program *const *)input_programs);
	/* A link that fails still gives a program, for its log. */
	if (err && err != CL_LINK_PROGRAM_FAILURE) {
		object_release(&program->object);
		return failure(err, errcode_ret);
	}
	failure(report_build(err, program, notify, user_data), errcode_ret);
	return (cl_program)program;
}
