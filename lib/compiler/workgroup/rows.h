/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The loops that run one region for every work-item of a group. */
#ifndef SVMDEV_COMPILER_WORKGROUP_ROWS_H
#define SVMDEV_COMPILER_WORKGROUP_ROWS_H

#include "support/context.h"
#include "support/kernel.h"
#include "vectorize/vectorize.h"

struct rows {
	const struct kernel *kernel;
	struct value_list args; /* of the region, before its context */
	LLVMValueRef group;
	LLVMValueRef stack_top;
};

/* Builds them where the builder is. @code is what vectorize() made of @region, or all zeros. */
void rows_run(const struct rows *rows, LLVMValueRef region, const struct vectorized *code);

#endif
