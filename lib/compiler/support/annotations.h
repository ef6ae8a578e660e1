/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The uses of __attribute__((annotate)) on functions and variables, which clang lists in the IR. */
#ifndef SVMDEV_COMPILER_SUPPORT_ANNOTATIONS_H
#define SVMDEV_COMPILER_SUPPORT_ANNOTATIONS_H

#include "ir.h"

struct annotation {
	LLVMValueRef global;
	const char *text;
	const char *file;
	unsigned int line;
};

DECLARE_LIST(annotation_list, struct annotation);

struct annotation_list annotations_read(void);

#endif
