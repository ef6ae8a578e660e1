/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Takes addresses apart, to tell which of them lie a constant distance from each other. */
#ifndef SVMDEV_COMPILER_SUPPORT_PLACE_H
#define SVMDEV_COMPILER_SUPPORT_PLACE_H

#include "ir.h"

/* The address base + index * scale + offset, in which a narrow index is extended. */
struct place {
	LLVMValueRef base;
	LLVMValueRef index;
	int64_t scale;
	int64_t offset;
	bool is_unsigned; /* the index is extended with zeros, and not with its sign */
};

struct place place_of(LLVMValueRef address);

static inline bool places_differ_by_offset(struct place a, struct place b)
{
	return a.base == b.base && a.index == b.index && a.scale == b.scale &&
	       a.is_unsigned == b.is_unsigned;
}

#endif
