/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The cost model: rough estimates of whether vectorizing a function across work-items pays. */
#ifndef SVMDEV_COMPILER_COST_H
#define SVMDEV_COMPILER_COST_H

#include "support/shape.h"
#include "target/target.h"

/* Whether the lanes of a load, a store or an atomic operation are not next to each other. */
bool cost_is_scattered(const struct shapes *shapes, LLVMValueRef access);

/* Whether a mask adds little to the cost of each access. */
bool cost_masks_cheaply(const struct shapes *shapes, const struct target *target);

/* Whether addresses come from a chain of scattered loads, whose latency only other lanes hide. */
bool cost_chases_pointers(const struct shapes *shapes);

/* Whether gathers and scatters should test at run time for a quicker way. */
bool cost_allows_shortcuts(const struct shapes *shapes, const struct target *target);

/* Whether the function stays short if each of @lanes makes its scattered accesses separately. */
bool cost_allows_split_gathers(const struct shapes *shapes, unsigned int lanes);

struct verdict {
	bool favours_scalar; /* gathering and scattering would cost more than vectors save */
	bool is_in_doubt; /* the data or the processor may well turn that round */
};

struct verdict cost_compare(const struct shapes *shapes, const struct target *target);

/* Whether most of its work is on vector types that fill a register of @vector_size bytes. */
bool cost_fills_registers(const struct shapes *shapes, unsigned int vector_size);

/* Whether it is also so short that the processor overlaps work-items as well as lanes would. */
bool cost_is_already_vector_code(const struct shapes *shapes, unsigned int vector_size);

/*
 * Whether a loop would need masks for long vector types. Spreading each lane's bit over its
 * elements then costs more than the lanes save.
 */
bool cost_masks_long_vectors(const struct shapes *shapes, unsigned int vector_size);

/*
 * Whether @extract has a variable index into a long vector. Lanes run it in turn, as widening it
 * would take a comparison and a blend for each element.
 */
bool cost_picks_among_many(LLVMValueRef extract);

#endif
