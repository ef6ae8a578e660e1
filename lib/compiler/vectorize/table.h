/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Finds the loads that look a value up in a small table, which all lanes share. Vector code can
 * load the whole table and permute it, which costs less than a gather.
 */
#ifndef SVMDEV_COMPILER_VECTORIZE_TABLE_H
#define SVMDEV_COMPILER_VECTORIZE_TABLE_H

#include "support/shape.h"
#include "target/target.h"

struct table {
	LLVMValueRef base; /* a uniform pointer, from which only getelementptrs lead to the load */
	uint64_t start; /* in bytes after the base */
	uint64_t size; /* in bytes; 0 if there is no table */
	bool is_in_variable; /* all of it lies in a variable of the program, so it can be read */
	bool is_cut_short; /* the variable ends before the largest index that is possible */
};

/* Whether @load would be a gather, of a type that a permutation can pick out of a register. */
bool table_can_permute(const struct shapes *shapes, LLVMValueRef load, const struct target *target);

struct table table_of(const struct shapes *shapes, LLVMValueRef load, const struct target *target);

#endif
