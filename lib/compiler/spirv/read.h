/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* From a SPIR-V module to portable IR. */
#ifndef SVMDEV_COMPILER_SPIRV_READ_H
#define SVMDEV_COMPILER_SPIRV_READ_H

#include "options.h"

bool spirv_has_magic(struct image_bytes bytes);

/* Returns bitcode. @bytes is aligned to a word. */
struct image_bytes spirv_read(struct image_bytes bytes, const struct options *options);

#endif
