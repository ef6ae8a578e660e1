// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "code.h"
#include "format.h"

static struct format_code header_of(struct binary_bytes code)
{
	struct format_code header;

	memcpy(&header, code.data, sizeof(header));
	return header;
}

static const char *text_of(struct binary_bytes code)
{
	return (const char *)code.data + sizeof(struct format_code);
}

static size_t relocation(struct binary_bytes code, uint32_t index)
{
	struct format_code header = header_of(code);
	const char *table = text_of(code) + header.text_size + header.stored_data_size;

	return format_relocation(table, index);
}

static bool holds_word(size_t start, size_t size, size_t offset)
{
	return offset >= start && offset + sizeof(uint64_t) <= start + size;
}

bool code_is_valid(struct binary_bytes code)
{
	struct format_code header;

	if (code.size < sizeof(header))
		return false;
	header = header_of(code);
	if (code.size != sizeof(header) + header.text_size + header.stored_data_size +
				 header.relocation_count * sizeof(uint32_t))
		return false;
	if (header.stored_data_size > header.data_size)
		return false;
	if (header.constructor != FORMAT_NO_CONSTRUCTOR && header.constructor >= header.text_size)
		return false;

	for (uint32_t i = 0; i < header.relocation_count; i++) {
		size_t offset = relocation(code, i);

		if (!holds_word(0, header.text_size, offset) &&
		    !holds_word(format_whole_pages(header.text_size), header.data_size, offset))
			return false;
	}
	return true;
}

struct code_layout code_layout(struct binary_bytes code)
{
	struct format_code header = header_of(code);

	return (struct code_layout){
		.text_size = format_whole_pages(header.text_size),
		.data_size = format_whole_pages(header.data_size),
		.has_constructor = header.constructor != FORMAT_NO_CONSTRUCTOR,
		.constructor = header.constructor,
	};
}

static void relocate(struct binary_bytes code, char *base, size_t start, size_t size)
{
	uint32_t count = header_of(code).relocation_count;

	for (uint32_t i = 0; i < count; i++) {
		size_t offset = relocation(code, i);

		if (holds_word(start, size, offset))
			format_relocate(base + offset, (uintptr_t)base);
	}
}

void code_load_text(struct binary_bytes code, void *base)
{
	struct format_code header = header_of(code);

	memcpy(base, text_of(code), header.text_size);
	relocate(code, base, 0, header.text_size);
}

void code_load_data(struct binary_bytes code, void *base)
{
	struct format_code header = header_of(code);
	size_t start = format_whole_pages(header.text_size);

	memcpy((char *)base + start, text_of(code) + header.text_size, header.stored_data_size);
	relocate(code, base, start, header.data_size);
}
