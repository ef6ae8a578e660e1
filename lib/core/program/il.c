// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <byteswap.h>
#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

#include "core/program/il.h"

#define HEADER_WORDS 5

static uint32_t length_of(const uint32_t *words)
{
	return *words >> SpvWordCountShift;
}

/*
 * Steps @words, which starts as NULL, through the instructions before the first function. Returns
 * false at the end. The instructions' lengths have been validated.
 */
static bool next_global(const struct program *program, uint32_t **words)
{
	*words = *words ? *words + length_of(*words) : (uint32_t *)program->source + HEADER_WORDS;
	return (char *)*words < program->source + program->source_size &&
	       (**words & SpvOpCodeMask) != SpvOpFunction;
}

static bool is(const uint32_t *words, SpvOp op, uint32_t shortest)
{
	return (*words & SpvOpCodeMask) == op && length_of(words) >= shortest;
}

/* Also brings the words into this machine's byte order. */
static cl_int validate_words(struct context *context, uint32_t *words, size_t count)
{
	if (*words == bswap_32(SpvMagicNumber))
		for (size_t i = 0; i < count; i++)
			words[i] = bswap_32(words[i]);
	if (*words != SpvMagicNumber)
		return refuse(context, CL_INVALID_VALUE,
			      "the module does not start as SPIR-V does");
	for (size_t i = HEADER_WORDS; i < count; i += length_of(words + i))
		if (!length_of(words + i) || length_of(words + i) > count - i)
			return refuse(context, CL_INVALID_VALUE,
				      "the module is cut short: opcode %u at word %zu",
				      words[i] & SpvOpCodeMask, i);
	return CL_SUCCESS;
}

cl_int program_create_il(struct context *context, const void *il, size_t size,
			 struct program **result)
{
	struct program *program;
	cl_int error;

	if (!il || size < HEADER_WORDS * sizeof(uint32_t) || size % sizeof(uint32_t))
		return refuse(context, CL_INVALID_VALUE,
			      "the module has %zu bytes, which are not a header and whole words",
			      il ? size : 0);
	if (size > PROGRAM_SOURCE_MAX)
		return refuse(context, CL_OUT_OF_RESOURCES,
			      "the module is past the limit of %u MiB", PROGRAM_SOURCE_MAX >> 20);
	program = program_create(context, NULL, 0);
	if (!program)
		return refuse_no_memory(context);
	program->il = malloc(size);
	program->source = malloc(size);
	program->source_size = size;
	if (program->il && program->source)
		error = validate_words(context,
				       memcpy(program->source, memcpy(program->il, il, size), size),
				       size / sizeof(uint32_t));
	else
		error = refuse_no_memory(context);
	if (error)
		object_release(&program->object);
	else
		*result = program;
	return error;
}

static bool is_boolean(const uint32_t *words)
{
	return is(words, SpvOpSpecConstantTrue, 3) || is(words, SpvOpSpecConstantFalse, 3);
}

/* Returns NULL if there is none. */
static uint32_t *find_constant(const struct program *program, uint32_t id)
{
	for (uint32_t *words = NULL; next_global(program, &words);)
		if ((is_boolean(words) || is(words, SpvOpSpecConstant, 4)) && words[2] == id)
			return words;
	return NULL;
}

/* Returns 0 if the constant is malformed. */
static size_t size_of(const struct program *program, const uint32_t *constant)
{
	if (is_boolean(constant))
		return 1;
	for (uint32_t *words = NULL; next_global(program, &words);)
		if ((is(words, SpvOpTypeInt, 3) || is(words, SpvOpTypeFloat, 3)) &&
		    words[1] == constant[1])
			return words[2] <= (length_of(constant) - 3) * 32 ? words[2] / 8 : 0;
	return 0;
}

static void write_constant(uint32_t *constant, size_t size, const void *value)
{
	if (is_boolean(constant))
		*constant = (*constant & ~SpvOpCodeMask) |
			    (*(const char *)value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse);
	else
		memcpy(constant + 3, value, size);
}

/* Several constants may have one id. Returns their size, or 0 if there are none. */
static size_t write_constants(struct program *program, uint32_t spec_id, size_t size,
			      const void *value)
{
	size_t found = 0;

	for (uint32_t *words = NULL; next_global(program, &words);) {
		uint32_t *constant;

		if (!is(words, SpvOpDecorate, 4) || words[2] != SpvDecorationSpecId ||
		    words[3] != spec_id)
			continue;
		constant = find_constant(program, words[1]);
		found = constant ? size_of(program, constant) : 0;
		if (!found || found != size)
			break;
		write_constant(constant, size, value);
	}
	return found;
}

cl_int program_specialize(struct program *program, uint32_t spec_id, size_t size, const void *value)
{
	struct context *context = program->context;
	size_t found = 0;
	bool busy;

	if (!program->il)
		return refuse(context, CL_INVALID_PROGRAM, "the program did not come from SPIR-V");
	if (!value)
		return refuse(context, CL_INVALID_VALUE, "the constant's value is NULL");
	pthread_mutex_lock(&program->lock);
	busy = program_is_being_built(program);
	if (!busy)
		found = write_constants(program, spec_id, size, value);
	pthread_mutex_unlock(&program->lock);
	if (busy)
		return refuse(context, CL_INVALID_OPERATION, "the program is being built");
	if (!found)
		return refuse(context, CL_INVALID_SPEC_ID,
			      "the module has no specialization constant %u", spec_id);
	if (found != size)
		return refuse(context, CL_INVALID_VALUE,
			      "specialization constant %u has %zu bytes, not %zu", spec_id, found,
			      size);
	return CL_SUCCESS;
}
