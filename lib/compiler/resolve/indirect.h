/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Checked indirect calls. A function's address becomes a token, made from its name, that is no
 * address at all. Each indirect call becomes a choice among direct ones, by the token or by the
 * host address that is bound to the function. So no call can go wild, every program of a context
 * agrees on what a vtable means, and callees are inlined and vectorized like any others.
 */
#ifndef SVMDEV_COMPILER_RESOLVE_INDIRECT_H
#define SVMDEV_COMPILER_RESOLVE_INDIRECT_H

#include "support/util.h"
#include "support/kernel.h"

void indirect_lower(const struct kernel_list *kernels);

#endif
