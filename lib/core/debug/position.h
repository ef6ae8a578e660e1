/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Says where in the source a launch was when it faulted or ran out of time. */
#ifndef SVMDEV_CORE_DEBUG_POSITION_H
#define SVMDEV_CORE_DEBUG_POSITION_H

#include <stdio.h>

#include "device/device.h"

/* Prints a work-item's id or a size: "5" in one dimension, "(5, 2)" in more. */
void print_id(FILE *out, const uint64_t id[3], unsigned int dims);

/* Adds a clause for each thread to the reason that is being written to @out. */
void positions_print(FILE *out, const struct device_launch *launch,
		     const struct device_positions *positions);

#endif
