// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "sources.h"

#define SOURCES_METADATA "svmdev.sources"

/* The operands of each node in that metadata. */
enum {
	FIELD_FOLDER,
	FIELD_NAME,
	FIELD_TEXT,
	FIELDS
};

const char *sources_folder(const struct source *source)
{
	uint64_t hash = XXH3_64bits(source->text.data, source->text.size);
	char *folder;

	if ((!source->options->debug && !source->target->covered) ||
	    strcmp(front_source_name(source), SOURCES_MAIN_NAME) != 0)
		return NULL;
	for (size_t i = 0; i < source->headers.count; i++) {
		const struct embedded_header *header = &source->headers.items[i];
		struct binary_bytes text = read_file(header->path);

		hash = XXH3_64bits_withSeed(header->name, strlen(header->name), hash);
		hash = XXH3_64bits_withSeed(text.data, text.size, hash);
	}
	folder = memset(allocate(BINARY_FOLDER_SIZE, 1), '_', BINARY_FOLDER_SIZE - 1);
	folder[sprintf(folder, BINARY_FOLDER_PREFIX "%0*lx", BINARY_FOLDER_HASH_SIZE, hash)] = '_';
	return folder;
}

static void embed(const char *folder, const char *name, const char *text)
{
	const char *texts[FIELDS] = { folder, name, text ?: "" };
	LLVMMetadataRef fields[FIELDS];

	for (int i = 0; i < FIELDS; i++)
		fields[i] = ir_metadata_string(texts[i]);
	LLVMAddNamedMetadataOperand(ir.module, SOURCES_METADATA,
				    LLVMMetadataAsValue(ir.context,
							LLVMMDNodeInContext2(ir.context, fields,
									     FIELDS)));
}

void sources_embed(const struct source *source)
{
	const char *folder = sources_folder(source);

	if (!folder)
		return;
	embed(folder, SOURCES_MAIN_NAME, source->text.data);
	for (size_t i = 0; i < source->headers.count; i++) {
		const struct embedded_header *header = &source->headers.items[i];

		embed(folder, header->name, read_file(header->path).data);
	}
}

static const char *text_in(LLVMValueRef field)
{
	unsigned int length = 0;
	const char *text = field ? LLVMGetMDString(field, &length) : NULL;

	return text_of("%.*s", length, text ?: "");
}

void sources_list(struct binary *binary)
{
	unsigned int count = LLVMGetNamedMetadataNumOperands(ir.module, SOURCES_METADATA);
	struct binary_source *sources = allocate(count, sizeof(*sources));
	LLVMValueRef *nodes = allocate(count, sizeof(LLVMValueRef)), fields[FIELDS];

	LLVMGetNamedMetadataOperands(ir.module, SOURCES_METADATA, nodes);
	for (unsigned int i = 0; i < count; i++) {
		if (LLVMGetMDNodeNumOperands(nodes[i]) != FIELDS)
			fail(STATUS_INVALID_BINARY, "the binary's source text cannot be read");
		LLVMGetMDNodeOperands(nodes[i], fields);
		sources[i] = (struct binary_source){ text_in(fields[FIELD_FOLDER]),
						     text_in(fields[FIELD_NAME]),
						     text_in(fields[FIELD_TEXT]) };
	}
	binary->sources = sources;
	binary->source_count = count;
}
