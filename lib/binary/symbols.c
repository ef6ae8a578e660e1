// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "code.h"
#include "format.h"
#include "symbols.h"

static struct format_symbols header_of(struct binary_bytes symbols)
{
	struct format_symbols header;

	memcpy(&header, symbols.data, sizeof(header));
	return header;
}

static const char *head_of(struct binary_bytes symbols)
{
	return (const char *)symbols.data + sizeof(struct format_symbols);
}

static size_t relocation(struct binary_bytes symbols, uint32_t index)
{
	const char *table = head_of(symbols) + header_of(symbols).head_size;

	return format_relocation(table, index);
}

bool symbols_are_valid(struct binary_bytes symbols)
{
	struct format_symbols header;

	if (symbols.size < sizeof(header))
		return false;
	header = header_of(symbols);
	if (symbols.size !=
	    sizeof(header) + header.head_size + header.relocation_count * sizeof(uint32_t))
		return false;
	for (uint32_t i = 0; i < header.relocation_count; i++) {
		if (relocation(symbols, i) + sizeof(uint64_t) > header.head_size)
			return false;
	}
	return true;
}

struct symbols_layout symbols_layout(struct binary_bytes symbols, struct binary_bytes code)
{
	struct format_symbols header = header_of(symbols);
	size_t text_offset = format_whole_pages(header.head_size);

	return (struct symbols_layout){
		.text_offset = text_offset,
		.size = text_offset + code_layout(code).text_size + FORMAT_PAGE,
		.has_lines = header.flags & FORMAT_SYMBOLS_HAVE_LINES,
	};
}

void symbols_write_head(struct binary_bytes symbols, void *file, uintptr_t base)
{
	struct format_symbols header = header_of(symbols);

	memcpy(file, head_of(symbols), header.head_size);
	for (uint32_t i = 0; i < header.relocation_count; i++)
		format_relocate((char *)file + relocation(symbols, i), base - SYMBOLS_BASE);
}
