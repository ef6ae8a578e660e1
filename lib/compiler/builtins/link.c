// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Links builtins from their archive, opening only the members that are needed. */
#include <ar.h>
#include <endian.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Linker.h>

#include "link.h"

#define DAMAGED "the builtin library is damaged"

struct span {
	const char *start;
	size_t size;
};

/* GNU ar's index: a count, each symbol's member, and then the names. Numbers are big-endian. */
struct archive {
	struct span file;
	const uint32_t *members;
	uint32_t count;
	struct span names;
};

static bool read_member(struct span file, size_t offset, struct span *member)
{
	const struct ar_hdr *header;

	if (offset + sizeof(*header) > file.size)
		return false;
	header = (const struct ar_hdr *)(file.start + offset);
	if (memcmp(header->ar_fmag, ARFMAG, sizeof(header->ar_fmag)) != 0)
		return false;
	member->start = (const char *)(header + 1);
	member->size = strtoul(header->ar_size, NULL, 10);
	return member->size <= file.size - offset - sizeof(*header);
}

static bool read_index(struct archive *archive)
{
	struct span index;
	size_t numbers_size;

	if (!read_member(archive->file, SARMAG, &index) || index.size < sizeof(uint32_t))
		return false;
	archive->members = (const uint32_t *)index.start + 1;
	archive->count = be32toh(archive->members[-1]);
	numbers_size = (archive->count + 1UL) * sizeof(uint32_t);
	if (numbers_size >= index.size)
		return false;
	archive->names = (struct span){ index.start + numbers_size, index.size - numbers_size };
	return true;
}

static bool link_member(LLVMModuleRef module, const struct archive *archive, size_t offset)
{
	LLVMMemoryBufferRef buffer;
	LLVMModuleRef source;
	struct span member;

	if (!read_member(archive->file, offset, &member))
		return false;
	buffer =
		LLVMCreateMemoryBufferWithMemoryRange(member.start, member.size, "builtins", false);
	return !LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(module), buffer, &source) &&
	       !LLVMLinkModules2(module, source);
}

/* Returns how many members were linked, or -1. */
static int link_wanted_members(LLVMModuleRef module, const struct archive *archive)
{
	const char *name = archive->names.start, *end = name + archive->names.size;
	int linked = 0;

	for (uint32_t i = 0; i < archive->count && name < end; i++) {
		size_t length = strnlen(name, end - name);
		LLVMValueRef function = LLVMGetNamedFunctionWithLength(module, name, length);

		if (function && LLVMIsDeclaration(function)) {
			if (!link_member(module, archive, be32toh(archive->members[i])))
				return -1;
			function = LLVMGetNamedFunctionWithLength(module, name, length);
			if (function && LLVMIsDeclaration(function))
				return -1;
			linked++;
		}
		name += length + 1;
	}
	return linked;
}

const char *builtins_link(LLVMModuleRef module, const char *archive_path)
{
	LLVMMemoryBufferRef file;
	struct archive archive;
	char *message;
	int linked;

	if (LLVMCreateMemoryBufferWithContentsOfFile(archive_path, &file, &message)) {
		LLVMDisposeMessage(message);
		return "cannot read the builtin library";
	}
	archive.file = (struct span){ LLVMGetBufferStart(file), LLVMGetBufferSize(file) };
	linked = read_index(&archive) ? 1 : -1;
	while (linked > 0)
		linked = link_wanted_members(module, &archive);
	LLVMDisposeMemoryBuffer(file);
	return linked ? DAMAGED : NULL;
}
