/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The layout of a saved binary, which is little-endian: a header, and then sections to the end. To
 * extend it, add a type of section, or a field at the end of a record. A reader skips what it does
 * not know.
 */
#ifndef SVMDEV_BINARY_FORMAT_H
#define SVMDEV_BINARY_FORMAT_H

#include <stdint.h>
#include <string.h>

#define FORMAT_MAGIC   "\177SVMDEV"
#define FORMAT_VERSION 1
#define FORMAT_PAGE    4096

#define FORMAT_UNREPEATABLE (1 << 0)

struct format_header {
	char magic[8];
	uint64_t checksum; /* XXH3_64bits() of all that follows it */
	uint64_t size;
	uint32_t version;
	uint16_t kind;
	uint16_t flags;
};

enum format_section_type {
	FORMAT_IR = 1,
	FORMAT_STRINGS, /* each ends with a zero; records hold offsets into it */
	FORMAT_DEPENDENCIES,
	FORMAT_TARGET,
	/* The next three are used only if the target's ABI version is this release's. */
	FORMAT_CODE,
	FORMAT_KERNELS,
	FORMAT_ARGS, /* those of each kernel in turn */
	FORMAT_DEVIATIONS,
	/* These belong to the code, and are used only with it. */
	FORMAT_SYMBOLS,
	FORMAT_SOURCES,
	FORMAT_COUNTERS,
	FORMAT_SECTION_TYPES,
};

/* The records follow it, without padding. */
struct format_section {
	uint32_t type;
	uint32_t record_size;
	uint32_t record_count;
};

struct format_dependency {
	uint32_t path;
	uint32_t absent;
	uint8_t hash[16];
};

struct format_deviation {
	uint32_t kind;
	uint32_t detail;
};

struct format_target {
	uint32_t abi_version;
	uint32_t name;
	uint64_t variables_size;
};

struct format_kernel {
	uint32_t name;
	uint32_t attributes;
	uint32_t arg_count;
	uint32_t args_size;
	uint32_t flags;
	uint32_t required_size[3];
	uint32_t group_size_max;
	uint32_t local_size;
	uint32_t private_size;
	uint32_t lanes;
	uint32_t sub_group_size;
	uint32_t entry;
};

struct format_arg {
	uint32_t name;
	uint32_t type_name;
	uint32_t kind;
	uint32_t qualifiers;
	uint32_t offset;
	uint32_t size;
};

struct format_source {
	uint32_t folder;
	uint32_t name;
	uint32_t text;
};

struct format_counter {
	uint32_t kind;
	uint32_t function;
	uint32_t folder;
	uint32_t file;
	uint32_t line;
	uint32_t decision;
	uint32_t branch;
	uint32_t offset;
};

/*
 * The symbols section: this, the start of an ELF file, and the relocations. A relocation is the
 * 32-bit offset in that file of a 64-bit address.
 */
struct format_symbols {
	uint32_t head_size;
	uint32_t relocation_count;
	uint32_t flags;
};

#define FORMAT_SYMBOLS_HAVE_LINES (1 << 0)

#define FORMAT_NO_CONSTRUCTOR UINT32_MAX

/*
 * The code section: this, the text, the stored data, and the relocations. A relocation is the
 * 32-bit offset of a 64-bit word to which the base address is added.
 */
struct format_code {
	uint32_t text_size;
	uint32_t stored_data_size;
	uint32_t data_size; /* with the zeros that follow what is stored */
	uint32_t relocation_count;
	uint32_t constructor;
};

static inline uint64_t format_whole_pages(uint64_t size)
{
	return (size + FORMAT_PAGE - 1) / FORMAT_PAGE * FORMAT_PAGE;
}

/* Returns an entry of a table of relocations, which need not be aligned. */
static inline size_t format_relocation(const char *table, uint32_t index)
{
	uint32_t offset;

	memcpy(&offset, table + index * sizeof(offset), sizeof(offset));
	return offset;
}

/* Adds @addend to the 64-bit word at @place, which need not be aligned. */
static inline void format_relocate(char *place, uint64_t addend)
{
	uint64_t word;

	memcpy(&word, place, sizeof(word));
	word += addend;
	memcpy(place, &word, sizeof(word));
}

#endif
