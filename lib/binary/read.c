// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "binary/image.h"
#include "abi.h"
#include "code.h"
#include "format.h"
#include "ptx.h"
#include "symbols.h"

struct table {
	const char *records;
	size_t record_size;
	size_t count;
};

static const size_t least_record_size[FORMAT_SECTION_TYPES] = {
	[FORMAT_DEPENDENCIES] = sizeof(struct format_dependency),
	[FORMAT_TARGET] = sizeof(struct format_target),
	[FORMAT_KERNELS] = sizeof(struct format_kernel),
	[FORMAT_ARGS] = sizeof(struct format_arg),
	[FORMAT_DEVIATIONS] = sizeof(struct format_deviation),
	[FORMAT_SOURCES] = sizeof(struct format_source),
	[FORMAT_COUNTERS] = sizeof(struct format_counter),
};

bool binary_has_magic(const void *bytes, size_t size)
{
	return size >= sizeof(FORMAT_MAGIC) && !memcmp(bytes, FORMAT_MAGIC, sizeof(FORMAT_MAGIC));
}

static const char *read_header(struct format_header *header, const char *bytes, size_t size)
{
	const size_t unsummed = offsetof(struct format_header, size);

	if (!binary_has_magic(bytes, size))
		return "the binary was not made by svmdev";
	if (size < sizeof(*header))
		return "the binary is truncated";
	if (size > BINARY_SIZE_MAX)
		return "the binary is larger than 1 GiB";
	memcpy(header, bytes, sizeof(*header));
	if (header->size > size)
		return "the binary is truncated";
	if (header->size < size)
		return "the binary is longer than its header says";
	if (header->checksum != XXH3_64bits(bytes + unsummed, size - unsummed))
		return "the binary is damaged: its checksum is wrong";
	if (header->version != FORMAT_VERSION)
		return "the binary's format needs a later release of svmdev";
	if (header->kind < BINARY_OBJECT || header->kind > BINARY_EXECUTABLE)
		return "the binary is of an unknown kind";
	return NULL;
}

static bool find_sections(struct table *tables, const char *bytes, size_t size)
{
	size_t at = sizeof(struct format_header);

	while (at < size) {
		struct format_section section;
		size_t length;

		if (size - at < sizeof(section))
			return false;
		memcpy(&section, bytes + at, sizeof(section));
		at += sizeof(section);
		length = (size_t)section.record_size * section.record_count;
		if (length > size - at)
			return false;
		if (section.type < FORMAT_SECTION_TYPES) {
			if (section.record_size < least_record_size[section.type])
				return false;
			tables[section.type] = (struct table){ bytes + at, section.record_size,
							       section.record_count };
		}
		at += length;
	}
	return true;
}

static struct binary_bytes table_bytes(const struct table *table)
{
	return (struct binary_bytes){ table->records, table->record_size * table->count };
}

static void read_record(void *record, const struct table *tables, int type, size_t index)
{
	memcpy(record, tables[type].records + index * tables[type].record_size,
	       least_record_size[type]);
}

static bool is_text(struct binary_bytes bytes)
{
	return bytes.size && !((const char *)bytes.data)[bytes.size - 1];
}

static const char *string_at(const struct table *tables, uint32_t offset)
{
	struct binary_bytes strings = table_bytes(&tables[FORMAT_STRINGS]);

	return offset < strings.size && is_text(strings) ? (const char *)strings.data + offset :
							   NULL;
}

static bool read_dependency(struct binary_dependency *dependency, const struct table *tables,
			    size_t index)
{
	struct format_dependency record;

	read_record(&record, tables, FORMAT_DEPENDENCIES, index);
	dependency->path = string_at(tables, record.path);
	dependency->absent = record.absent;
	memcpy(dependency->hash, record.hash, sizeof(record.hash));
	return dependency->path;
}

static bool read_deviation(struct binary_deviation *deviation, const struct table *tables,
			   size_t index)
{
	struct format_deviation record;

	read_record(&record, tables, FORMAT_DEVIATIONS, index);
	*deviation = (struct binary_deviation){ record.kind, string_at(tables, record.detail) };
	return deviation->detail;
}

static size_t size_of_kind(enum binary_arg_kind kind)
{
	if (kind == BINARY_ARG_IMAGE)
		return sizeof(struct image_descriptor);
	return kind == BINARY_ARG_SAMPLER ? sizeof(uint32_t) : sizeof(uint64_t);
}

static bool read_arg(struct binary_arg *arg, const struct table *tables, size_t index,
		     uint32_t args_size)
{
	struct format_arg record;

	if (index >= tables[FORMAT_ARGS].count)
		return false;
	read_record(&record, tables, FORMAT_ARGS, index);
	*arg = (struct binary_arg){
		.name = string_at(tables, record.name),
		.type_name = string_at(tables, record.type_name),
		.kind = record.kind,
		.qualifiers = record.qualifiers,
		.offset = record.offset,
		.size = record.size,
	};
	return arg->name && arg->type_name && record.kind <= BINARY_ARG_SAMPLER &&
	       (arg->kind == BINARY_ARG_VALUE || arg->size == size_of_kind(arg->kind)) &&
	       (uint64_t)arg->offset + arg->size <= args_size;
}

static bool read_kernel(struct binary_kernel *kernel, const struct table *tables, size_t index)
{
	struct format_kernel record;

	read_record(&record, tables, FORMAT_KERNELS, index);
	*kernel = (struct binary_kernel){
		.name = string_at(tables, record.name),
		.attributes = string_at(tables, record.attributes),
		.arg_count = record.arg_count,
		.args_size = record.args_size,
		.flags = record.flags,
		.group_size_max = record.group_size_max,
		.local_size = record.local_size,
		.private_size = record.private_size,
		.lanes = record.lanes,
		.sub_group_size = record.sub_group_size,
		.entry = record.entry,
	};
	memcpy(kernel->required_size, record.required_size, sizeof(record.required_size));
	return kernel->name && kernel->attributes && kernel->args_size <= ABI_ARGS_BLOCK_MAX &&
	       kernel->group_size_max && kernel->group_size_max <= ABI_GROUP_SIZE_MAX &&
	       kernel->local_size <= ABI_LOCAL_SIZE_MAX && kernel->lanes && kernel->sub_group_size;
}

static bool read_kernels(struct binary *binary, const struct table *tables, size_t text_size,
			 struct binary_kernel *kernels, struct binary_arg *args)
{
	size_t next_arg = 0;

	binary->kernels = kernels;
	binary->kernel_count = tables[FORMAT_KERNELS].count;
	for (size_t i = 0; i < binary->kernel_count; i++) {
		struct binary_kernel *kernel = &kernels[i];

		if (!read_kernel(kernel, tables, i) || kernel->entry >= text_size)
			return false;
		kernel->args = args + next_arg;
		for (uint32_t j = 0; j < kernel->arg_count; j++, next_arg++)
			if (!read_arg(&args[next_arg], tables, next_arg, kernel->args_size))
				return false;
	}
	return true;
}

/* The library creates a folder from this name, so a binary must not be free to choose it. */
static bool is_placeholder(const char *folder)
{
	const size_t prefix = strlen(BINARY_FOLDER_PREFIX);

	return folder && !strncmp(folder, BINARY_FOLDER_PREFIX, prefix) &&
	       strspn(folder + prefix, "0123456789abcdef") == BINARY_FOLDER_HASH_SIZE &&
	       strlen(folder) == BINARY_FOLDER_SIZE - 1;
}

static bool read_source(struct binary_source *source, const struct table *tables, size_t index)
{
	struct format_source record;

	read_record(&record, tables, FORMAT_SOURCES, index);
	*source = (struct binary_source){ string_at(tables, record.folder),
					  string_at(tables, record.name),
					  string_at(tables, record.text) };
	return is_placeholder(source->folder) && source->name && source->text;
}

static bool read_counter(struct binary_counter *counter, const struct table *tables, size_t index,
			 struct code_layout layout)
{
	struct format_counter record;

	read_record(&record, tables, FORMAT_COUNTERS, index);
	*counter = (struct binary_counter){
		.kind = record.kind,
		.function = string_at(tables, record.function),
		.folder = string_at(tables, record.folder),
		.file = string_at(tables, record.file),
		.line = record.line,
		.decision = record.decision,
		.branch = record.branch,
		.offset = record.offset,
	};
	return counter->function && counter->folder && counter->file &&
	       record.offset >= layout.text_size &&
	       record.offset + sizeof(uint64_t) <= layout.text_size + layout.data_size;
}

/* @room is where the view has space for the sources and the counters. */
static bool read_debugging(struct binary *binary, const struct table *tables, void *room)
{
	struct binary_source *sources = room;
	struct binary_counter *counters = (void *)(sources + tables[FORMAT_SOURCES].count);

	binary->symbols = table_bytes(&tables[FORMAT_SYMBOLS]);
	binary->sources = sources;
	binary->source_count = tables[FORMAT_SOURCES].count;
	binary->counters = counters;
	binary->counter_count = tables[FORMAT_COUNTERS].count;
	for (size_t i = 0; i < binary->source_count; i++)
		if (!read_source(&sources[i], tables, i))
			return false;
	for (size_t i = 0; i < binary->counter_count; i++)
		if (!read_counter(&counters[i], tables, i, code_layout(binary->code)))
			return false;
	return !binary->symbols.size || symbols_are_valid(binary->symbols);
}

static size_t view_size(const struct table *tables)
{
	return sizeof(struct binary) +
	       tables[FORMAT_DEPENDENCIES].count * sizeof(struct binary_dependency) +
	       tables[FORMAT_DEVIATIONS].count * sizeof(struct binary_deviation) +
	       tables[FORMAT_KERNELS].count * sizeof(struct binary_kernel) +
	       tables[FORMAT_ARGS].count * sizeof(struct binary_arg) +
	       tables[FORMAT_SOURCES].count * sizeof(struct binary_source) +
	       tables[FORMAT_COUNTERS].count * sizeof(struct binary_counter);
}

/*
 * @room is where the view has space for the kernels and all after them. Code of another ABI version
 * is no error: the binary is left without a target, and is compiled again from its IR.
 */
static bool read_executable(struct binary *binary, const struct table *tables, void *room)
{
	struct binary_kernel *kernels = room;
	struct binary_arg *args = (void *)(kernels + tables[FORMAT_KERNELS].count);
	struct format_target target;
	const char *name;
	bool is_ptx;

	read_record(&target, tables, FORMAT_TARGET, 0);
	name = string_at(tables, target.name);
	is_ptx = name && !strcmp(name, PTX_TARGET);
	if (target.abi_version != (is_ptx ? PTX_ABI_VERSION : ABI_VERSION))
		return true;
	binary->target = name;
	binary->variables_size = target.variables_size;
	binary->code = table_bytes(&tables[FORMAT_CODE]);
	if (is_ptx)
		return is_text(binary->code) &&
		       read_kernels(binary, tables, binary->code.size, kernels, args);
	return name && code_is_valid(binary->code) &&
	       read_kernels(binary, tables, code_layout(binary->code).text_size, kernels, args) &&
	       read_debugging(binary, tables, args + tables[FORMAT_ARGS].count);
}

/* The view's arrays follow the struct binary, in the order of view_size(). */
static bool read_view(struct binary *binary, const struct table *tables)
{
	struct binary_dependency *dependencies = (void *)(binary + 1);
	struct binary_deviation *deviations =
		(void *)(dependencies + tables[FORMAT_DEPENDENCIES].count);

	binary->ir = table_bytes(&tables[FORMAT_IR]);
	if (!binary->ir.size)
		return false;

	binary->dependencies = dependencies;
	binary->dependency_count = tables[FORMAT_DEPENDENCIES].count;
	for (size_t i = 0; i < binary->dependency_count; i++)
		if (!read_dependency(&dependencies[i], tables, i))
			return false;

	binary->deviations = deviations;
	binary->deviation_count = tables[FORMAT_DEVIATIONS].count;
	for (size_t i = 0; i < binary->deviation_count; i++)
		if (!read_deviation(&deviations[i], tables, i))
			return false;

	if (binary->kind != BINARY_EXECUTABLE || !tables[FORMAT_TARGET].count)
		return true;
	return read_executable(binary, tables, deviations + binary->deviation_count);
}

struct binary *binary_parse(const void *bytes, size_t size, const char **why)
{
	struct table tables[FORMAT_SECTION_TYPES] = {};
	struct format_header header;
	struct binary *binary;

	*why = read_header(&header, bytes, size);
	if (*why)
		return NULL;
	if (!find_sections(tables, bytes, size)) {
		*why = "the binary's sections are malformed";
		return NULL;
	}

	binary = calloc(1, view_size(tables));
	if (!binary) {
		*why = "there is no memory to read the binary";
		return NULL;
	}
	binary->kind = header.kind;
	binary->unrepeatable = header.flags & FORMAT_UNREPEATABLE;
	if (!read_view(binary, tables)) {
		*why = "the binary's contents are malformed";
		free(binary);
		return NULL;
	}
	return binary;
}

void binary_free(struct binary *binary)
{
	free(binary);
}
