// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "core/debug/lines.h"
#include "core/debug/position.h"
#include "core/debug/sources.h"

struct printer {
	FILE *out;
	bool has_printed;
};

/* Drops the placeholder folder of source that came as a string, which would only confuse. */
static const char *shown_path(const char *path)
{
	return sources_are_in(path) && strlen(path) > BINARY_FOLDER_SIZE ?
		       path + BINARY_FOLDER_SIZE :
		       path;
}

/* The frames that the compiler adds have no line. */
static void print_frame(const struct symbol *symbol, void *data)
{
	struct printer *printer = data;

	if (!symbol->source || !symbol->line)
		return;
	fprintf(printer->out, "%s %s:%d in %s", printer->has_printed ? " from" : " at",
		shown_path(symbol->source), symbol->line, symbol->function ?: "a function");
	printer->has_printed = true;
}

void print_id(FILE *out, const uint64_t id[3], unsigned int dims)
{
	fputs(dims > 1 ? "(" : "", out);
	for (unsigned int dim = 0; dim < dims; dim++)
		fprintf(out, "%s%lu", dim ? ", " : "", id[dim]);
	fputs(dims > 1 ? ")" : "", out);
}

void positions_print(FILE *out, const struct device_launch *launch,
		     const struct device_positions *positions)
{
	size_t shown = MIN(positions->count, DEVICE_POSITIONS_MAX);

	for (size_t i = 0; i < shown; i++) {
		const struct device_position *position = &positions->each[i];
		struct printer printer = { out };

		if (position->item_count > 1)
			fprintf(out, "; the %u work-items from global id ", position->item_count);
		else
			fputs("; the work-item of global id ", out);
		print_id(out, position->global_id, launch->dims);
		fputs(position->item_count > 1 ? " were" : " was", out);
		lines_visit_kernel(positions->binary, position->offset, print_frame, &printer);
		if (!printer.has_printed)
			fputs(" at no known line", out);
	}
	if (positions->count > shown)
		fprintf(out, "; %zu more threads are left out", positions->count - shown);
}
