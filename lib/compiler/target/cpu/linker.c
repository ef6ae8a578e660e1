// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <search.h>
#include <string.h>

#include "arch.h"
#include "binary/format.h"
#include "linker.h"

struct symbol {
	const char *name;
	uint64_t offset;
};

static struct object *add_object(struct linker *linker, const char *bytes)
{
	struct object *object = &linker->objects[linker->object_count++];
	const Elf64_Ehdr *header = (const void *)bytes;

	object->bytes = bytes;
	object->sections = (const void *)(bytes + header->e_shoff);
	object->section_count = header->e_shnum;
	object->section_names = bytes + object->sections[header->e_shstrndx].sh_offset;
	object->offsets = allocate(object->section_count, sizeof(*object->offsets));
	for (size_t i = 0; i < object->section_count; i++) {
		const Elf64_Shdr *section = &object->sections[i];

		if (section->sh_type != SHT_SYMTAB)
			continue;
		object->symbols = (const void *)(bytes + section->sh_offset);
		object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
		object->names = bytes + object->sections[section->sh_link].sh_offset;
	}
	return object;
}

static bool has_imports(const struct object *object)
{
	for (size_t i = 1; i < object->symbol_count; i++)
		if (object->symbols[i].st_shndx == SHN_UNDEF)
			return true;
	return false;
}

static enum part part_of(const struct object *object, const Elf64_Shdr *section)
{
	if (!(section->sh_flags & SHF_ALLOC))
		return PART_NONE;
	if (!strcmp(object->section_names + section->sh_name, ".eh_frame"))
		return PART_UNWIND;
	if (section->sh_type == SHT_NOBITS)
		return PART_ZEROS;
	if (section->sh_flags & SHF_EXECINSTR)
		return PART_CODE;
	return section->sh_flags & SHF_WRITE ? PART_DATA : PART_CONSTANTS;
}

static void place(struct linker *linker, enum part part, uint64_t start)
{
	uint64_t end = start;

	for (struct object *o = linker->objects; o < linker->objects + linker->object_count; o++) {
		for (size_t i = 0; i < o->section_count; i++) {
			const Elf64_Shdr *section = &o->sections[i];

			if (part_of(o, section) != part)
				continue;
			if (section->sh_addralign > FORMAT_PAGE)
				fail(STATUS_BUILD_ERROR,
				     "a program-scope variable is aligned to more than %d bytes",
				     FORMAT_PAGE);
			o->offsets[i] = align_up(end, larger(section->sh_addralign, 1));
			end = o->offsets[i] + section->sh_size;
			if (end > BINARY_SIZE_MAX)
				fail(STATUS_BUILD_ERROR, "the code and variables exceed 1 GiB");
		}
	}
	linker->parts[part] = (struct extent){ start, end };
}

static int compare_symbols(const void *a, const void *b)
{
	return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

static void export_symbols(struct linker *linker, const struct object *object)
{
	for (size_t i = 1; i < object->symbol_count; i++) {
		const Elf64_Sym *entry = &object->symbols[i];
		struct symbol *symbol;

		if (ELF64_ST_BIND(entry->st_info) == STB_LOCAL || entry->st_shndx == SHN_UNDEF)
			continue;
		symbol = allocate(1, sizeof(*symbol));
		symbol->name = object->names + entry->st_name;
		symbol->offset = object->offsets[entry->st_shndx] + entry->st_value;
		tsearch(symbol, &linker->symbols, compare_symbols);
	}
}

uint32_t linker_offset_of(const struct linker *linker, const char *symbol)
{
	struct symbol **found =
		tfind(&(struct symbol){ .name = symbol }, &linker->symbols, compare_symbols);

	if (!found)
		fail(STATUS_BUILD_ERROR, "the program needs '%s', which the device does not have",
		     symbol);
	return (*found)->offset;
}

static void relocate(struct linker *linker, const struct object *object, uint64_t section_offset,
		     const Elf64_Rela *entry)
{
	const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(entry->r_info)];
	uint64_t place = section_offset + entry->r_offset;
	uint64_t value = entry->r_addend;

	if (symbol->st_shndx == SHN_UNDEF)
		value += linker_offset_of(linker, object->names + symbol->st_name);
	else
		value += object->offsets[symbol->st_shndx] + symbol->st_value;

	if (ELF64_R_TYPE(entry->r_info) == arch.address_relocation) {
		memcpy(linker->memory + place, &value, sizeof(value));
		list_add(&linker->relocations, place);
	} else {
		arch_relocate(ELF64_R_TYPE(entry->r_info), linker->memory + place, place, value);
	}
}

static void load_object(struct linker *linker, const struct object *object)
{
	for (size_t i = 0; i < object->section_count; i++) {
		const Elf64_Shdr *section = &object->sections[i];

		if (part_of(object, section) != PART_NONE && part_of(object, section) != PART_ZEROS)
			memcpy(linker->memory + object->offsets[i],
			       object->bytes + section->sh_offset, section->sh_size);
	}
	for (size_t i = 0; i < object->section_count; i++) {
		const Elf64_Shdr *section = &object->sections[i];
		const Elf64_Rela *entries = (const void *)(object->bytes + section->sh_offset);

		if (section->sh_type != SHT_RELA ||
		    part_of(object, &object->sections[section->sh_info]) == PART_NONE)
			continue;
		for (size_t j = 0; j < section->sh_size / sizeof(*entries); j++)
			relocate(linker, object, object->offsets[section->sh_info], &entries[j]);
	}
}

const char *linker_hidden_name(const char *name)
{
	static size_t count;

	return text_of(LINKER_HIDDEN_PREFIX "%zu.%s", count++, name);
}

static void add_runtime(struct linker *linker)
{
	const char *path = support_path("runtime.o");
	struct binary_bytes runtime = read_file(path);

	if (!runtime.data)
		fail(STATUS_BUILD_ERROR, "cannot read %s: %s", path, strerror(errno));
	add_object(linker, runtime.data);
}

struct linker *linker_link(const struct object_list *objects)
{
	struct linker *linker = allocate(1, sizeof(*linker));
	const struct extent *parts = linker->parts;
	bool imports = false;

	linker->objects = allocate(objects->count + 1, sizeof(*linker->objects));
	for (size_t i = 0; i < objects->count; i++)
		imports |= has_imports(add_object(linker, objects->items[i]));
	if (imports)
		add_runtime(linker);

	/* Even a program without kernels has a page of text. */
	place(linker, PART_CODE, 0);
	place(linker, PART_CONSTANTS, larger(parts[PART_CODE].end, 1));
	place(linker, PART_UNWIND, align_up(parts[PART_CONSTANTS].end, sizeof(uint64_t)));
	place(linker, PART_DATA, format_whole_pages(parts[PART_UNWIND].end));
	place(linker, PART_ZEROS, parts[PART_DATA].end);
	linker->memory = allocate(parts[PART_DATA].end, 1);
	memset(linker->memory, arch.trap_byte, parts[PART_UNWIND].start);

	for (size_t i = 0; i < linker->object_count; i++)
		export_symbols(linker, &linker->objects[i]);
	for (size_t i = 0; i < linker->object_count; i++)
		load_object(linker, &linker->objects[i]);
	return linker;
}

struct binary_bytes linker_code(const struct linker *linker, const char *constructor)
{
	const struct extent *parts = linker->parts;
	struct format_code header = {
		.text_size = parts[PART_UNWIND].end,
		.stored_data_size = parts[PART_DATA].end - parts[PART_DATA].start,
		.data_size = parts[PART_ZEROS].end - parts[PART_DATA].start,
		.relocation_count = linker->relocations.count,
		.constructor =
			constructor ? linker_offset_of(linker, constructor) : FORMAT_NO_CONSTRUCTOR,
	};
	size_t size = sizeof(header) + header.text_size + header.stored_data_size +
		      header.relocation_count * sizeof(uint32_t);
	char *code = allocate(size, 1);
	char *end = mempcpy(code, &header, sizeof(header));

	end = mempcpy(end, linker->memory, header.text_size);
	end = mempcpy(end, linker->memory + parts[PART_DATA].start, header.stored_data_size);
	if (header.relocation_count)
		memcpy(end, linker->relocations.items, header.relocation_count * sizeof(uint32_t));
	return (struct binary_bytes){ code, size };
}
