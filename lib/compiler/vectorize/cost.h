/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Rough guesses at what a function's time goes to. */
#ifndef SVMDEV_COMPILER_COST_H
#define SVMDEV_COMPILER_COST_H

#include "support/shape.h"
#include "target/target.h"

/* Whether the lanes of a load, a store or an atomic operation are not next to each other. */
bool cost_is_scattered(const struct shapes *shapes, LLVMValueRef access);

/* Whether addresses come from a chain of scattered loads, whose latency only other lanes hide. */
bool cost_chases_pointers(const struct shapes *shapes);

/* Whether gathering and scattering would cost more than vectors save. */
bool cost_favours_scalar(const struct shapes *shapes, const struct target *target);

/* Whether it mostly moves vectors of its own that fill a register of @vector_size bytes. */
bool cost_streams_whole_registers(const struct shapes *shapes, unsigned int vector_size);

#endif
