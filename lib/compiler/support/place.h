/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Takes addresses apart, to tell which of them lie a constant distance from each other. */
#ifndef SVMDEV_COMPILER_SUPPORT_PLACE_H
#define SVMDEV_COMPILER_SUPPORT_PLACE_H

#include "ir.h"

/* The address base + index * scale + offset, where a narrow index is sign-extended. */
struct place {
	LLVMValueRef base;
	LLVMValueRef index;
	int64_t scale;
	int64_t offset;
};

struct place place_of(LLVMValueRef address);

static inline bool places_differ_by_offset(struct place a, struct place b)
{
	return a.base == b.base && a.index == b.index && a.scale == b.scale;
}

#endif
