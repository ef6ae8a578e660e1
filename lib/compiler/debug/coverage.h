/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* For SVMDEV_COVERAGE: each basic block of the source counts the work-items that run it. */
#ifndef SVMDEV_COMPILER_DEBUG_COVERAGE_H
#define SVMDEV_COMPILER_DEBUG_COVERAGE_H

#include "support/ir.h"

#define COVERAGE_SYMBOL "svmdev.counters"

DECLARE_LIST(counter_list, struct binary_counter);

/* Adds the counting code. Returns the counters, whose offsets are from that symbol. */
struct counter_list coverage_instrument(void);

/* Sorts @counters into @binary. The symbol is at @offset in the loaded code. */
void coverage_list(struct binary *binary, const struct counter_list *counters, uint32_t offset);

#endif
