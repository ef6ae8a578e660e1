// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "deviations.h"
#include "support/ir.h"
#include "support/annotations.h"

void deviations_record(struct binary *binary, const struct options *options)
{
	struct annotation_list annotations = annotations_read();
	struct binary_deviation *found = allocate(annotations.count + 1, sizeof(*found));
	uint32_t count = 0;

	if (options->later_standard)
		found[count++] =
			(struct binary_deviation){ BINARY_LATER_STANDARD, options->later_standard };
	for (size_t i = 0; i < annotations.count; i++) {
		const struct annotation *annotation = &annotations.items[i];

		/* clang marks both a kernel and the function that holds its body. */
		if (!strcmp(annotation->text, FINE_GRAIN_MARK) &&
		    LLVMIsAFunction(annotation->global) && ir_is_kernel(annotation->global))
			found[count++] =
				(struct binary_deviation){ BINARY_FINE_GRAIN_ATTRIBUTE,
							   text_of("%s:%u", annotation->file,
								   annotation->line) };
	}
	binary->deviations = found;
	binary->deviation_count = count;
}
