/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The final link: from LLVM's ELF objects to a binary's self-contained code. */
#ifndef SVMDEV_COMPILER_TARGET_CPU_LINKER_H
#define SVMDEV_COMPILER_TARGET_CPU_LINKER_H

#include <elf.h>

#include "support/util.h"
#include "objects.h"

#define LINKER_HIDDEN_PREFIX "own."

/* In the order of the loaded code. The text has the first three. */
enum part {
	PART_CODE,
	PART_CONSTANTS,
	PART_UNWIND,
	PART_DATA,
	PART_ZEROS,
	PART_NONE,
};

struct extent {
	uint64_t start;
	uint64_t end;
};

/* The objects are LLVM's own work, so they are trusted to be well formed. */
struct object {
	const char *bytes;
	const Elf64_Shdr *sections;
	size_t section_count;
	const char *section_names;
	uint64_t *offsets; /* of each section in the loaded code */
	const Elf64_Sym *symbols;
	size_t symbol_count;
	const char *names;
};

DECLARE_LIST(offset_list, uint32_t);

struct linker {
	struct object *objects; /* the program's, and the runtime if it may need that */
	size_t object_count;
	void *symbols; /* a tsearch() tree */
	struct extent parts[PART_NONE];
	char *memory;
	struct offset_list
		relocations; /* of the words to which the loader adds the code's address */
};

/* Returns a symbol that no other has: the prefix, a number, a dot and @name. */
const char *linker_hidden_name(const char *name);

/* @objects has the bytes of each. */
struct linker *linker_link(const struct object_list *objects);
uint32_t linker_offset_of(const struct linker *linker, const char *symbol);

/* @constructor is a symbol, or NULL. */
struct binary_bytes linker_code(const struct linker *linker, const char *constructor);

#endif
