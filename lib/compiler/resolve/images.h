/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Lowers the image and sampler types. An image becomes a vector that holds its struct
 * image_descriptor, and a sampler becomes an i32 of flags.
 */
#ifndef SVMDEV_COMPILER_RESOLVE_IMAGES_H
#define SVMDEV_COMPILER_RESOLVE_IMAGES_H

#include "support/ir.h"

/* The builtins call this for a coordinate that must lie within the image. */
#define IMAGES_CHECK_NAME "__svmdev_check_coordinate"

LLVMTypeRef images_type(void);

/* Whether @function is one of the builtins that use images. */
bool images_is_builtin(LLVMValueRef function);

/* Replaces clang's types for the two. It may replace the whole module, so call it first. */
void images_replace_types(void);

#endif
