/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef SVMDEV_COMPILER_VECTORIZE_FIELDS_H
#define SVMDEV_COMPILER_VECTORIZE_FIELDS_H

#include "support/shape.h"
#include "target/target.h"

/*
 * Merges a work-item's loads of neighbouring fields, such as the channels of a pixel, into one load
 * of a vector. Each would otherwise load the whole block of all lanes again, or need a gather of
 * its own. This outdates @shapes if it returns true.
 */
bool fields_merge_loads(const struct shapes *shapes, const struct target *target);

#endif
