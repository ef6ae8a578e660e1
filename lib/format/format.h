/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Turns what kernels print into text, for any device. Call these in the C locale. */
#ifndef SVMDEV_FORMAT_H
#define SVMDEV_FORMAT_H

#include <stdint.h>

#include "format/text.h"

#define PRECISION_EXACT (-1)

/* The 64-bit value that a kernel has for a stream argument. */
union stream_value {
	uint64_t bits;
	struct {
		uint16_t id; /* not 0 */
		uint16_t statement_size;
		uint32_t buffer_size;
	};
};

/* What a work-item has set for one stream. */
struct manipulators {
	int16_t width;
	int16_t precision;
	char base; /* printf's letter, as is @notation */
	char notation;
	bool showbase;
	bool showpos;
};

#define MANIPULATORS_DEFAULT \
	((struct manipulators){ .precision = PRECISION_EXACT, .base = 'd', .notation = 'g' })

/* Takes the operands of ABI_SERVICE_PRINTF, and returns its result. */
int64_t printf_format(struct text *text, const char *format, const uint16_t *types,
		      const char *values);

/* Serves a request of <svmdev/stream_request.h>. Returns whether it ends the statement. */
bool stream_format(struct text *text, struct manipulators *set, uint64_t request, uint64_t value);

#endif
