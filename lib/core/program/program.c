// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Program objects and their binaries. build.c compiles a program's source to its binary. */
#include <stdlib.h>
#include <string.h>

#include "core/debug/coverage.h"
#include "core/program/program.h"

static void owned_binary_free(struct work *work)
{
	struct owned_binary *binary = container_of(work, struct owned_binary, resource.destroy);
	struct context *context = binary->member->context;

	if (binary->loaded) {
		coverage_end(binary);
		pthread_mutex_lock(&context->lock);
		context->ops->unload(binary->member->opened, binary->loaded);
		pthread_mutex_unlock(&context->lock);
	}
	free(binary->debugger_symbols);
	binary_free(binary->parsed);
	free(binary->bytes);
	free(binary);
	object_release(&context->object);
}

struct owned_binary *owned_binary_create(struct member *member, void *bytes, size_t size,
					 struct binary *parsed)
{
	struct owned_binary *binary = malloc(sizeof(*binary));

	if (!binary) {
		binary_free(parsed);
		free(bytes);
		return NULL;
	}
	*binary = (struct owned_binary){
		.member = member, .bytes = bytes, .size = size, .parsed = parsed
	};
	resource_init(&binary->resource, member->context, owned_binary_free);
	object_retain(&member->context->object);
	return binary;
}

cl_int owned_binary_read(struct member *member, const void *bytes, size_t size,
			 struct owned_binary **binary)
{
	struct context *context = member->context;
	struct binary *parsed;
	const char *why;
	void *copy;

	if (!bytes || !size)
		return refuse(context, CL_INVALID_VALUE, "the binary is empty");
	if (size > BINARY_SIZE_MAX)
		return refuse(context, CL_INVALID_BINARY, "the binary is past the limit of %u MiB",
			      BINARY_SIZE_MAX >> 20);
	copy = malloc(size);
	if (!copy)
		return refuse_no_memory(context);
	parsed = binary_parse(memcpy(copy, bytes, size), size, &why);
	if (!parsed) {
		free(copy);
		return refuse(context, CL_INVALID_BINARY, "cannot read the binary: %s", why);
	}
	*binary = owned_binary_create(member, copy, size, parsed);
	return *binary ? CL_SUCCESS : refuse_no_memory(context);
}

void owned_binary_release(struct owned_binary *binary)
{
	if (binary)
		resource_release(&binary->resource);
}

static void program_destroy(struct object *object)
{
	struct program *program = container_of(object, struct program, object);
	struct context *context = program->context;

	for_each_build(build, program) {
		owned_binary_release(build->binary);
		free(build->options);
		free(build->log);
	}
	pthread_mutex_destroy(&program->lock);
	free(program->source);
	free(program->il);
	free(program);
	object_release(&context->object);
}

static void add_build(struct program *program, struct member *member)
{
	program->builds[program->build_count++] = (struct build){ member, .status = CL_BUILD_NONE };
	program->members |= member_bit(member);
}

struct program *program_create(struct context *context, struct member *const *members,
			       unsigned int count)
{
	struct program *program =
		calloc(1, sizeof(*program) + context->member_count * sizeof(struct build));

	if (!program)
		return NULL;
	object_init(&program->object, OBJECT_PROGRAM, program_destroy);
	object_retain(&context->object);
	program->context = context;
	program->listed_count = members ? count : context->member_count;
	for (unsigned int i = 0; i < program->listed_count; i++)
		add_build(program, members ? members[i] : &context->members[i]);
	for_each_member(member, context) {
		if (!(program->members & member_bit(member)) &&
		    program_parent_build(program, member, program->members))
			add_build(program, member);
	}
	pthread_mutex_init(&program->lock, NULL);
	return program;
}

struct build *program_parent_build(struct program *program, const struct member *member,
				   uint64_t set)
{
	for (const struct platform_device *device = member->device; (device = device->parent);) {
		const struct member *parent = context_member(program->context, device);

		if (parent && set & member_bit(parent))
			return program_build_for(program, parent);
	}
	return NULL;
}

struct build *program_build_for(struct program *program, const struct member *member)
{
	for_each_build(build, program) {
		if (build->member == member)
			return build;
	}
	return NULL;
}

/* Programs often count a string's terminator in its length. */
static size_t string_length(const char *const *strings, const size_t *lengths, unsigned int index)
{
	size_t length = lengths ? lengths[index] : 0;

	if (!length)
		return strlen(strings[index]);
	while (length && !strings[index][length - 1])
		length--;
	return length;
}

/*
 * Programs often put definitions of their own before the text of a file. If the file has a
 * byte-order mark, that then starts a later line, where clang would refuse it.
 */
static void blank_inner_marks(char *source)
{
	while ((source = strstr(source, "\n\xef\xbb\xbf")))
		memset(++source, ' ', 3);
}

cl_int program_create_source(struct context *context, unsigned int count,
			     const char *const *strings, const size_t *lengths,
			     struct program **program)
{
	size_t size = 0;
	char *source;

	if (!count || !strings)
		return refuse(context, CL_INVALID_VALUE, "there is no source");
	for (unsigned int i = 0; i < count; i++) {
		if (!strings[i])
			return refuse(context, CL_INVALID_VALUE, "source string %u is NULL", i);
		if (lengths && lengths[i] > PROGRAM_SOURCE_MAX)
			size = lengths[i];
		else
			size += string_length(strings, lengths, i);
		if (size > PROGRAM_SOURCE_MAX)
			return refuse(context, CL_OUT_OF_RESOURCES,
				      "the source is past the limit of %u MiB",
				      PROGRAM_SOURCE_MAX >> 20);
	}
	source = malloc(size + 1);
	*program = source ? program_create(context, NULL, 0) : NULL;
	if (!*program) {
		free(source);
		return refuse_no_memory(context);
	}
	(*program)->source = source;
	(*program)->source_size = size;
	source[size] = '\0';
	for (unsigned int i = 0; i < count; i++)
		source = mempcpy(source, strings[i], string_length(strings, lengths, i));
	blank_inner_marks((*program)->source);
	return CL_SUCCESS;
}

const struct binary *program_executable(const struct program *program)
{
	for_each_build(build, program) {
		if (build_is_executable(build))
			return build->binary->parsed;
	}
	return NULL;
}

bool program_is_being_built(const struct program *program)
{
	for_each_build(build, program) {
		if (build->status == CL_BUILD_IN_PROGRESS)
			return true;
	}
	return false;
}
