// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Building, compiling and linking. The program's lock is not held while the compiler runs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binary/symbols.h"
#include "core/debug/coverage.h"
#include "core/debug/lines.h"
#include "core/debug/sources.h"
#include "core/program/compile.h"
#include "core/program/program.h"
#include "core/trace/trace.h"

/* How each of the three calls names its failures. */
struct step {
	const char *name;
	cl_int failed;
	cl_int bad_options;
};

static const struct step building = { "build", CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS };
static const struct step compiling = { "compilation", CL_COMPILE_PROGRAM_FAILURE,
				       CL_INVALID_COMPILER_OPTIONS };
static const struct step linking = { "link", CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS };

/* Other threads may be building it for other devices. */
static bool is_busy(const struct program *program, uint64_t members)
{
	for_each_build(build, program) {
		if (members & member_bit(build->member) && build->status == CL_BUILD_IN_PROGRESS)
			return true;
	}
	return program->link_count;
}

/*
 * Marks the builds of @members as in progress, or refuses. @inheriting are the sub-devices among
 * them that the program did not name.
 */
static cl_int begin(struct program *program, uint64_t members, uint64_t inheriting,
		    const char *options)
{
	cl_int error = context_validate_owner(program->context);
	bool busy, in_use;

	if (error)
		return error;
	pthread_mutex_lock(&program->lock);
	busy = is_busy(program, members);
	in_use = program->kernel_count;
	for_each_build(build, program) {
		if (busy || in_use || !(members & member_bit(build->member)))
			continue;
		build->status = CL_BUILD_IN_PROGRESS;
		build->is_inherited = inheriting & member_bit(build->member);
		free(build->options);
		build->options = strdup(options);
	}
	pthread_mutex_unlock(&program->lock);
	if (busy || in_use)
		return refuse(program->context, CL_INVALID_OPERATION, "the program %s",
			      busy ? "is being built or linked" : "still has kernels");
	return CL_SUCCESS;
}

/* A sub-device that has no build of its own uses its parent's. This adds those to @members. */
static cl_int begin_with_sub_devices(struct program *program, uint64_t *members,
				     const char *options)
{
	cl_int error = context_validate_owner(program->context);
	uint64_t inheriting = 0;

	if (error)
		return error;
	pthread_mutex_lock(&program->lock);
	for_each_build(build, program) {
		if ((build->status == CL_BUILD_NONE || build->is_inherited) &&
		    program_parent_build(program, build->member, *members))
			inheriting |= member_bit(build->member) & ~*members;
	}
	pthread_mutex_unlock(&program->lock);
	*members |= inheriting;
	return begin(program, *members, inheriting, options);
}

/* Takes @binary, which is NULL after a failure. */
static void end(struct program *program, struct build *build, struct owned_binary *binary,
		const char *log)
{
	struct owned_binary *old = NULL;

	pthread_mutex_lock(&program->lock);
	build->status = binary ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
	/* After a failure, a program with no source keeps its binary: the next build needs it. */
	if (binary != build->binary && (binary || program->source)) {
		old = build->binary;
		build->binary = binary;
	}
	free(build->log);
	build->log = strdup(log ?: "");
	pthread_mutex_unlock(&program->lock);
	owned_binary_release(old);
}

/* Returns the symbols that the device should give to a debugger. */
static struct binary_bytes prepare_symbols(struct owned_binary *binary)
{
	const struct binary *parsed = binary->parsed;

	if (!parsed->symbols.size || !symbols_layout(parsed->symbols, parsed->code).has_lines)
		return parsed->symbols;
	/*
	 * Load libdw now. A fault's report needs it, and is written under the context's lock, where
	 * no library can be loaded.
	 */
	lines_load();
	binary->debugger_symbols = binary->debugger_symbols ?: sources_for_debugger(parsed);
	return (struct binary_bytes){ binary->debugger_symbols ?: parsed->symbols.data,
				      parsed->symbols.size };
}

static cl_int load(struct owned_binary *binary)
{
	struct context *context = binary->member->context;
	char why[DEVICE_MESSAGE_SIZE];
	struct binary_bytes symbols;

	if (binary->loaded || binary->parsed->kind != BINARY_EXECUTABLE)
		return CL_SUCCESS;
	symbols = prepare_symbols(binary);
	if (!context->ops->load_waits)
		pthread_mutex_lock(&context->lock);
	binary->loaded = context->ops->load(binary->member->opened, binary->parsed, symbols, why);
	if (!context->ops->load_waits)
		pthread_mutex_unlock(&context->lock);
	if (!binary->loaded)
		return refuse(context, CL_OUT_OF_RESOURCES, "%s", why);
	coverage_begin(binary);
	return CL_SUCCESS;
}

/* Gives a build the compiler's result. The last build takes the bytes, and the others copy them. */
static cl_int install(struct program *program, struct build *build, struct compile_result *result,
		      bool is_last)
{
	struct owned_binary *binary = NULL;
	cl_int error;

	if (is_last) {
		binary = owned_binary_create(build->member, result->bytes, result->size,
					     result->parsed);
		error = binary ? CL_SUCCESS : refuse_no_memory(program->context);
	} else {
		error = owned_binary_read(build->member, result->bytes, result->size, &binary);
	}
	error = error ?: load(binary);
	if (error)
		owned_binary_release(binary);
	end(program, build, error ? NULL : binary, result->log);
	return error;
}

/* All devices of a platform run the same code, so one run of the compiler serves all @members. */
static cl_int run(struct program *program, uint64_t members, const struct step *step,
		  struct compile_job *job)
{
	struct context *context = program->context;
	uint64_t start_ns = trace_clock();
	struct compile_result result;
	enum compile_status status;
	cl_int error = CL_SUCCESS;

	job->target = context->platform->target;
	status = compile_run(job, &result);
	trace_span(context, TRACE_BUILD, step->name, start_ns, result.size);
	if (status == STATUS_DONE) {
		context->checker->warn_of_build(context, result.parsed);
	} else {
		error = status == STATUS_INVALID_OPTIONS ? step->bad_options : step->failed;
		if (status == STATUS_INVALID_BINARY && step == &building)
			error = CL_INVALID_BINARY;
		error_report(context, error, "the %s failed:\n%s", step->name, result.log ?: "");
		free(result.bytes);
	}
	for_each_build(build, program) {
		if (!(members & member_bit(build->member)))
			continue;
		members &= ~member_bit(build->member);
		if (status == STATUS_DONE)
			error = install(program, build, &result, !members) ?: error;
		else
			end(program, build, NULL, result.log);
	}
	free(result.log);
	return error;
}

static struct compile_file source_file(const struct program *program, const char *header_name)
{
	return (struct compile_file){ header_name, { program->source, program->source_size } };
}

static struct compile_file binary_file(const struct owned_binary *binary)
{
	return (struct compile_file){ NULL, { binary->bytes, binary->size } };
}

static cl_int build_binary(struct program *program, struct build *build)
{
	const char *target = build->binary->parsed->target;
	struct compile_file file = binary_file(build->binary);
	struct compile_job job = { .kind = BINARY_EXECUTABLE, .options = "", &file, 1 };
	cl_int error;

	if (!target || strcmp(target, program->context->platform->target) != 0)
		return run(program, member_bit(build->member), &building, &job);
	error = load(build->binary);
	end(program, build, error ? NULL : build->binary, NULL);
	return error;
}

cl_int program_build(struct program *program, uint64_t members, const char *options)
{
	struct compile_file file = source_file(program, NULL);
	struct compile_job job = { .kind = BINARY_EXECUTABLE, .options = options ?: "", &file, 1 };
	cl_int error;

	if (program->linked)
		return refuse(program->context, CL_INVALID_OPERATION,
			      "the program came from a link, and cannot be built");
	error = begin_with_sub_devices(program, &members, job.options);
	if (error || program->source)
		return error ?: run(program, members, &building, &job);
	for_each_build(build, program) {
		if (members & member_bit(build->member))
			error = build_binary(program, build) ?: error;
	}
	return error;
}

cl_int program_compile(struct program *program, uint64_t members, const char *options,
		       unsigned int header_count, const struct program_header *headers)
{
	struct compile_job job = { .kind = BINARY_OBJECT, .options = options ?: "" };
	struct compile_file *files;
	cl_int error;

	for (unsigned int i = 0; i <= header_count; i++) {
		if (!(i ? headers[i - 1].program : program)->source)
			return refuse(program->context, CL_INVALID_OPERATION, "%s has no source",
				      i ? "a header" : "the program");
	}
	files = calloc(header_count + 1UL, sizeof(*files));
	if (!files)
		return refuse_no_memory(program->context);
	for (unsigned int i = 0; i < header_count; i++)
		files[i] = source_file(headers[i].program, headers[i].name);
	files[header_count] = source_file(program, NULL);
	job.files = files;
	job.file_count = header_count + 1;
	error = begin_with_sub_devices(program, &members, job.options) ?:
			run(program, members, &compiling, &job);
	free(files);
	return error;
}

/* @change is 1 or -1. A pinned input cannot be built again, so its binaries stay in place. */
static void pin_inputs(struct program *const *inputs, unsigned int count, int change)
{
	for (unsigned int i = 0; i < count; i++) {
		pthread_mutex_lock(&inputs[i]->lock);
		inputs[i]->link_count += change;
		pthread_mutex_unlock(&inputs[i]->lock);
	}
}

/* Returns false if @input has neither an object nor a library for @member. */
static bool find_input(struct program *input, const struct member *member,
		       struct compile_file *file)
{
	/* An input of another context serves too, as a binary is tied to no device. */
	const struct build *build = input->context == member->context ?
					    program_build_for(input, member) :
					    input->builds;
	bool linkable;

	pthread_mutex_lock(&input->lock);
	linkable = build && build->status != CL_BUILD_IN_PROGRESS && build->binary &&
		   build->binary->parsed->kind != BINARY_EXECUTABLE;
	if (linkable)
		*file = binary_file(build->binary);
	pthread_mutex_unlock(&input->lock);
	return linkable;
}

/*
 * Fills in a row of @count @files for each build, and sets @members to those that are to be linked.
 * A device for which no input has anything is left out.
 */
static cl_int find_inputs(struct program *program, struct program *const *inputs,
			  unsigned int count, struct compile_file *files, uint64_t *members)
{
	unsigned int missing = 0;

	for_each_build(build, program) {
		unsigned int found = 0;

		for (unsigned int i = count; i--;) {
			if (find_input(inputs[i], build->member, &files[i]))
				found++;
			else
				missing = i;
		}
		if (found < count && found) {
			*members = 0;
			break;
		}
		*members |= found ? member_bit(build->member) : 0;
		files += count;
	}
	if (*members)
		return CL_SUCCESS;
	return refuse(program->context, CL_INVALID_OPERATION,
		      "input %u is not a compiled object or a library", missing);
}

static cl_int link_each(struct program *program, uint64_t members, struct compile_job job)
{
	cl_int error = begin(program, members, 0, job.options);

	if (error)
		return error;
	/* A plain search will do: no other link option contains this text. */
	if (strstr(job.options, "-create-library"))
		job.kind = BINARY_LIBRARY;
	for_each_build(build, program) {
		if (members & member_bit(build->member))
			error = run(program, member_bit(build->member), &linking, &job) ?: error;
		job.files += job.file_count;
	}
	return error;
}

cl_int program_link(struct program *program, const char *options, unsigned int input_count,
		    struct program *const *inputs)
{
	struct compile_file *files =
		calloc((size_t)program->build_count * input_count, sizeof(*files));
	const struct compile_job job = { NULL, BINARY_EXECUTABLE, options ?: "", files,
					 input_count };
	uint64_t members = 0;
	cl_int error;

	if (!files)
		return refuse_no_memory(program->context);
	program->linked = true;
	pin_inputs(inputs, input_count, 1);
	error = find_inputs(program, inputs, input_count, files, &members) ?:
			link_each(program, members, job);
	pin_inputs(inputs, input_count, -1);
	free(files);
	return error;
}

bool program_would_compile(const struct program *program, const char *options)
{
	const struct compile_file source = source_file(program, NULL);
	const struct compile_job job = { program->context->platform->target, BINARY_OBJECT, options,
					 &source, 1 };
	struct compile_result result;
	bool compiles = compile_run(&job, &result) == STATUS_DONE;

	binary_free(result.parsed);
	free(result.bytes);
	free(result.log);
	return compiles;
}
