/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A kernel is split and vectorized as one function, so nearly all that it calls is inlined. */
#ifndef SVMDEV_COMPILER_LOWER_INLINE_H
#define SVMDEV_COMPILER_LOWER_INLINE_H

#include "support/util.h"

/* Without @optimize, only functions that reach a barrier or pass an event_t are inlined. */
void inline_functions(bool optimize);

#endif
