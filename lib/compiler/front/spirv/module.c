// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Splits the module into instructions, and notes what it says of each id. */
#include <stdarg.h>
#include <string.h>

#include "module.h"

#define HEADER_WORDS   5
#define NEWEST_VERSION 0x10400

struct spirv spirv;

const char *name_in(const char *kind, uint32_t number)
{
	for (const struct spirv_name *row = spirv_names; row->kind; row++)
		if (row->number == number && !strcmp(row->kind, kind))
			return row->name;
	return NULL;
}

const char *name_or_number(const char *kind, uint32_t number)
{
	return name_in(kind, number) ?: text_of("%u", number);
}

void reject(const char *format, ...)
{
	char why[1024];
	va_list args;

	if (spirv.recovery)
		longjmp(*spirv.recovery, 1);
	va_start(args, format);
	vsnprintf(why, sizeof(why), format, args);
	va_end(args);
	if (spirv.missing_capabilities)
		fprintf(stderr, "error: SPIR-V: the device lacks the capability %s\n",
			spirv.missing_capabilities);
	if (!spirv.at)
		fail(STATUS_BUILD_ERROR, "SPIR-V: %s", why);
	fail(STATUS_BUILD_ERROR, "SPIR-V: %s at word %u: %s",
	     name_in("Op", spirv.at->op) ?: text_of("opcode %u", spirv.at->op), spirv.at->position,
	     why);
}

uint32_t word_in(const struct instruction *instruction, unsigned int index)
{
	if (index >= instruction->count) {
		spirv.at = instruction;
		reject("an operand is missing");
	}
	return instruction->operands[index];
}

const char *string_in(const struct instruction *instruction, unsigned int index)
{
	word_in(instruction, index);
	if (!memchr(&instruction->operands[index], 0,
		    (instruction->count - index) * sizeof(uint32_t))) {
		spirv.at = instruction;
		reject("a string has no end");
	}
	return (const char *)&instruction->operands[index];
}

uint32_t operand_word(unsigned int index)
{
	return word_in(spirv.at, index);
}

static struct id *slot_of(uint32_t id)
{
	if (!id || id >= spirv.bound)
		reject("id %u is outside the module's bound of %u", id, spirv.bound);
	return &spirv.ids[id];
}

struct id *id_of(uint32_t id)
{
	if (!slot_of(id)->definition)
		reject("id %u is not defined", id);
	return slot_of(id);
}

const struct instruction *definition_of(uint32_t id, SpvOp op)
{
	if (id_of(id)->definition->op != op)
		reject("id %u is not from an %s", id, name_in("Op", op));
	return id_of(id)->definition;
}

const struct instruction *decoration_of(uint32_t id, SpvDecoration kind)
{
	const struct instruction_list *decorations = &slot_of(id)->decorations;

	for (size_t i = 0; i < decorations->count; i++)
		if (word_in(decorations->items[i], 1) == kind)
			return decorations->items[i];
	return NULL;
}

bool is_decorated(uint32_t id, SpvDecoration kind, uint32_t operand)
{
	const struct instruction_list *decorations = &slot_of(id)->decorations;

	for (size_t i = 0; i < decorations->count; i++)
		if (word_in(decorations->items[i], 1) == kind &&
		    word_in(decorations->items[i], 2) == operand)
			return true;
	return false;
}

/* Takes the lowest set bit of @word, because LLVM's SPIR-V back end writes 128 as -128. */
unsigned int alignment_given(uint32_t word, unsigned int otherwise)
{
	return word & -word ?: otherwise;
}

unsigned int alignment_of(uint32_t id, LLVMTypeRef type)
{
	const struct instruction *given = decoration_of(id, SpvDecorationAlignment);

	return alignment_given(given ? word_in(given, 2) : 0, ir_alignment_of(type));
}

static void decorate(uint32_t id, const struct instruction *decoration)
{
	if (slot_of(id)->decorations.count == SPIRV_DECORATIONS_MAX)
		reject("id %u has more than %d decorations", id, SPIRV_DECORATIONS_MAX);
	list_add(&slot_of(id)->decorations, decoration);
}

static void decorate_group(void)
{
	const struct instruction_list *shared = &slot_of(operand_word(0))->decorations;

	for (unsigned int i = 1; i < spirv.at->count; i++)
		for (size_t j = 0; j < shared->count; j++)
			decorate(operand_word(i), shared->items[j]);
}

static uint32_t take_id(struct instruction *instruction)
{
	uint32_t id = word_in(instruction, 0);

	slot_of(id);
	instruction->operands++;
	instruction->count--;
	return id;
}

static void index_instruction(struct instruction *instruction)
{
	bool has_result, has_type;

	SpvHasResultAndType(instruction->op, &has_result, &has_type);
	if (has_type)
		instruction->type = take_id(instruction);
	if (has_result) {
		instruction->result = take_id(instruction);
		if (slot_of(instruction->result)->definition)
			reject("id %u is defined twice", instruction->result);
		slot_of(instruction->result)->definition = instruction;
	}
	if (instruction->op == SpvOpName)
		slot_of(operand_word(0))->name = string_in(instruction, 1);
	else if (instruction->op == SpvOpDecorate)
		decorate(operand_word(0), instruction);
	else if (instruction->op == SpvOpGroupDecorate)
		decorate_group();
}

static void read_header(const uint32_t *words, size_t size)
{
	if (size % sizeof(*words) || size < HEADER_WORDS * sizeof(*words))
		reject("the module is cut short, at %zu bytes", size);
	if (words[1] < 0x10000 || words[1] > NEWEST_VERSION)
		reject("the module has version %u.%u; the device takes 1.0 to 1.4", words[1] >> 16,
		       words[1] >> 8 & 0xff);
	if (words[3] > SPIRV_IDS_MAX)
		reject("the module's bound of %u ids is past the limit of %d", words[3],
		       SPIRV_IDS_MAX);
	spirv.bound = words[3];
	spirv.generator = words[2] >> 16;
	spirv.ids = allocate(spirv.bound, sizeof(*spirv.ids));
}

void module_index(struct binary_bytes bytes)
{
	const uint32_t *words = bytes.data;
	size_t end = bytes.size / sizeof(*words), length;
	uint32_t function = 0;

	read_header(words, bytes.size);
	spirv.instructions = allocate(end, sizeof(*spirv.instructions));
	for (size_t position = HEADER_WORDS; position < end; position += length) {
		struct instruction *instruction = &spirv.instructions[spirv.count++];

		length = words[position] >> SpvWordCountShift;
		*instruction = (struct instruction){
			.op = words[position] & SpvOpCodeMask,
			.count = length - 1,
			.operands = &words[position + 1],
			.position = position,
			.function = function,
		};
		spirv.at = instruction;
		if (!length || length > end - position)
			reject("it has %zu words, and the module has %zu left", length,
			       end - position);
		index_instruction(instruction);
		if (instruction->op == SpvOpFunction && function)
			reject("it lies inside another function");
		if (instruction->op == SpvOpFunction || instruction->op == SpvOpFunctionEnd)
			function = instruction->result;
	}
	if (function)
		reject("the module ends inside a function");
	spirv.at = NULL;
}
