// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdio.h>
#include <string.h>

#include "arch.h"
#include "binary/format.h"
#include "binary/symbols.h"
#include "symbol_file.h"

/* The sections that every file has. Those of the loaded code are in the order of enum part. */
enum {
	SECTION_FIRST_PART = 1,
	SECTION_SYMBOLS = SECTION_FIRST_PART + PART_NONE,
	SECTION_STRINGS,
	SECTION_FIRST_DEBUG,
	SECTIONS_MAX = 32,
};

enum {
	SEGMENT_TEXT,
	SEGMENT_DATA,
	SEGMENTS,
};

struct headers {
	Elf64_Ehdr file;
	Elf64_Phdr segments[SEGMENTS];
	Elf64_Shdr sections[SECTIONS_MAX];
};

/* A stream that grows in memory. */
struct buffer {
	FILE *stream;
	char *bytes;
	size_t size;
};

struct writer {
	const struct linker *linker;
	struct headers headers;
	size_t section_count;
	struct buffer head, strings, relocations;
};

static void open_buffer(struct buffer *buffer)
{
	buffer->stream = open_memstream(&buffer->bytes, &buffer->size);
	if (!buffer->stream)
		fail(STATUS_BUILD_ERROR, "out of memory");
}

static void close_buffer(struct buffer *buffer)
{
	if (ferror(buffer->stream) || fclose(buffer->stream))
		fail(STATUS_BUILD_ERROR, "out of memory");
}

static uint32_t add_string(struct writer *writer, const char *text)
{
	uint32_t offset = ftell(writer->strings.stream);

	fwrite(text, strlen(text) + 1, 1, writer->strings.stream);
	return offset;
}

static void note_address(struct writer *writer, uint32_t offset)
{
	fwrite(&offset, sizeof(offset), 1, writer->relocations.stream);
}

static void note_header_address(struct writer *writer, const Elf64_Addr *field)
{
	note_address(writer, (uintptr_t)field - (uintptr_t)&writer->headers);
}

/* The contents of the section are what is written to the head next. */
static Elf64_Shdr *begin_section(struct writer *writer, size_t index, const char *name,
				 Elf64_Word type)
{
	Elf64_Shdr *section = &writer->headers.sections[index];

	while (ftell(writer->head.stream) % sizeof(uint64_t))
		fputc(0, writer->head.stream);
	*section = (Elf64_Shdr){ .sh_name = add_string(writer, name),
				 .sh_type = type,
				 .sh_offset = ftell(writer->head.stream),
				 .sh_addralign = 1 };
	return section;
}

static void end_section(struct writer *writer, Elf64_Shdr *section)
{
	section->sh_size = ftell(writer->head.stream) - section->sh_offset;
}

static void add_function(struct writer *writer, const struct object *object, Elf64_Sym symbol)
{
	const char *name = object->names + symbol.st_name;

	if (starts_with(name, LINKER_HIDDEN_PREFIX))
		name = strchr(name + strlen(LINKER_HIDDEN_PREFIX), '.') + 1;
	symbol.st_name = add_string(writer, name);
	symbol.st_value += SYMBOLS_BASE + object->offsets[symbol.st_shndx];
	symbol.st_shndx = SECTION_FIRST_PART + PART_CODE;
	/* gdb would take a global memcpy() of ours for the program's. */
	symbol.st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
	note_address(writer, ftell(writer->head.stream) + offsetof(Elf64_Sym, st_value));
	fwrite(&symbol, sizeof(symbol), 1, writer->head.stream);
}

static void add_symbols(struct writer *writer)
{
	Elf64_Shdr *section = begin_section(writer, SECTION_SYMBOLS, ".symtab", SHT_SYMTAB);
	const struct linker *linker = writer->linker;

	fwrite(&(Elf64_Sym){}, sizeof(Elf64_Sym), 1, writer->head.stream);
	for (const struct object *o = linker->objects; o < linker->objects + linker->object_count;
	     o++)
		for (size_t i = 0; i < o->symbol_count; i++)
			if (ELF64_ST_TYPE(o->symbols[i].st_info) == STT_FUNC)
				add_function(writer, o, o->symbols[i]);
	end_section(writer, section);
	section->sh_link = SECTION_STRINGS;
	section->sh_entsize = sizeof(Elf64_Sym);
	section->sh_info = section->sh_size / sizeof(Elf64_Sym);
}

/* DWARF has addresses of 64 bits, and offsets into its other sections of 32. */
static void relocate(struct writer *writer, const Elf64_Rela *entry, char *bytes,
		     size_t file_offset)
{
	const struct object *object = writer->linker->objects;
	const Elf64_Sym *symbol = &object->symbols[ELF64_R_SYM(entry->r_info)];
	uint64_t value = symbol->st_value + entry->r_addend;

	if (ELF64_R_TYPE(entry->r_info) != arch.address_relocation) {
		memcpy(bytes + entry->r_offset, &value, sizeof(uint32_t));
		return;
	}
	value += SYMBOLS_BASE + object->offsets[symbol->st_shndx];
	memcpy(bytes + entry->r_offset, &value, sizeof(value));
	note_address(writer, file_offset + entry->r_offset);
}

static void add_debug_section(struct writer *writer, size_t index, const char *name)
{
	const struct object *object = writer->linker->objects;
	const Elf64_Shdr *from = &object->sections[index];
	char *bytes =
		memcpy(allocate(from->sh_size, 1), object->bytes + from->sh_offset, from->sh_size);
	Elf64_Shdr *section = begin_section(writer, writer->section_count++, name, SHT_PROGBITS);

	for (const Elf64_Shdr *s = object->sections; s < object->sections + object->section_count;
	     s++) {
		const Elf64_Rela *entries = (const void *)(object->bytes + s->sh_offset);

		if (s->sh_type != SHT_RELA || s->sh_info != index)
			continue;
		for (size_t i = 0; i < s->sh_size / sizeof(*entries); i++)
			relocate(writer, &entries[i], bytes, section->sh_offset);
	}
	fwrite(bytes, from->sh_size, 1, writer->head.stream);
	end_section(writer, section);
}

static void add_debug_sections(struct writer *writer)
{
	const struct object *object = writer->linker->objects;
	const char *names = object->section_names;

	for (size_t i = 0; i < object->section_count && writer->section_count < SECTIONS_MAX; i++)
		if (starts_with(names + object->sections[i].sh_name, ".debug_"))
			add_debug_section(writer, i, names + object->sections[i].sh_name);
}

/*
 * Adds the section of one part of the loaded code. complete_headers() sets its file offset. The
 * data sections have no contents, as the initial values go stale once a kernel has run.
 */
static void add_part(struct writer *writer, enum part part)
{
	static const struct {
		const char *name;
		Elf64_Word type;
		Elf64_Xword flags;
	} kinds[] = {
		[PART_CODE] = { ".text", SHT_PROGBITS, SHF_EXECINSTR },
		[PART_CONSTANTS] = { ".rodata", SHT_PROGBITS },
		[PART_UNWIND] = { ".eh_frame", SHT_PROGBITS },
		[PART_DATA] = { ".data", SHT_NOBITS, SHF_WRITE },
		[PART_ZEROS] = { ".bss", SHT_NOBITS, SHF_WRITE },
	};
	Elf64_Shdr *section = begin_section(writer, SECTION_FIRST_PART + part, kinds[part].name,
					    kinds[part].type);
	struct extent extent = writer->linker->parts[part];

	section->sh_flags = SHF_ALLOC | kinds[part].flags;
	section->sh_addr = SYMBOLS_BASE + extent.start;
	section->sh_size = extent.end - extent.start;
	note_header_address(writer, &section->sh_addr);
}

static void set_segment(struct writer *writer, int index, Elf64_Word flags, struct extent extent,
			size_t text_offset)
{
	Elf64_Phdr *segment = &writer->headers.segments[index];

	*segment = (Elf64_Phdr){
		.p_type = PT_LOAD,
		.p_flags = PF_R | flags,
		.p_offset = text_offset + extent.start,
		.p_vaddr = SYMBOLS_BASE + extent.start,
		.p_filesz = flags & PF_W ? FORMAT_PAGE : extent.end - extent.start,
		.p_memsz = larger(extent.end - extent.start, FORMAT_PAGE),
		.p_align = FORMAT_PAGE,
	};
	note_header_address(writer, &segment->p_vaddr);
}

static void complete_headers(struct writer *writer)
{
	size_t text_offset = format_whole_pages(writer->head.size);
	const struct extent *parts = writer->linker->parts;

	for (enum part part = 0; part < PART_NONE; part++)
		writer->headers.sections[SECTION_FIRST_PART + part].sh_offset =
			text_offset + smaller(parts[part].start, parts[PART_DATA].start);
	set_segment(writer, SEGMENT_TEXT, PF_X, (struct extent){ 0, parts[PART_DATA].start },
		    text_offset);
	set_segment(writer, SEGMENT_DATA, PF_W,
		    (struct extent){ parts[PART_DATA].start, parts[PART_ZEROS].end }, text_offset);
	writer->headers.file = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = arch.elf_machine,
		.e_version = EV_CURRENT,
		.e_phoff = offsetof(struct headers, segments),
		.e_shoff = offsetof(struct headers, sections),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = SEGMENTS,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = writer->section_count,
		.e_shstrndx = SECTION_STRINGS,
	};
	memcpy(writer->head.bytes, &writer->headers, sizeof(writer->headers));
}

static void write_head(struct writer *writer)
{
	Elf64_Shdr *strings;

	fwrite(&writer->headers, sizeof(writer->headers), 1, writer->head.stream);
	add_string(writer, "");
	for (enum part part = 0; part < PART_NONE; part++)
		add_part(writer, part);
	add_symbols(writer);
	add_debug_sections(writer);
	strings = begin_section(writer, SECTION_STRINGS, ".strtab", SHT_STRTAB);
	close_buffer(&writer->strings);
	fwrite(writer->strings.bytes, writer->strings.size, 1, writer->head.stream);
	end_section(writer, strings);
	close_buffer(&writer->head);
	complete_headers(writer);
}

struct binary_bytes symbol_file(const struct linker *linker)
{
	struct writer writer = { linker, .section_count = SECTION_FIRST_DEBUG };
	struct format_symbols header;
	char *bytes, *end;

	open_buffer(&writer.head);
	open_buffer(&writer.strings);
	open_buffer(&writer.relocations);
	write_head(&writer);
	close_buffer(&writer.relocations);
	header = (struct format_symbols){
		.head_size = writer.head.size,
		.relocation_count = writer.relocations.size / sizeof(uint32_t),
		.flags = writer.section_count > SECTION_FIRST_DEBUG ? FORMAT_SYMBOLS_HAVE_LINES : 0,
	};
	bytes = allocate(sizeof(header) + writer.head.size + writer.relocations.size, 1);
	end = mempcpy(bytes, &header, sizeof(header));
	end = mempcpy(end, writer.head.bytes, writer.head.size);
	end = mempcpy(end, writer.relocations.bytes, writer.relocations.size);
	return (struct binary_bytes){ bytes, end - bytes };
}
