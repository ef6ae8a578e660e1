/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Makes indirect calls safe. The address of a function is replaced by a token, which is a hash of
 * its name. Each indirect call becomes a chain of direct calls, chosen by comparing the pointer
 * with each callee's token, and with the host address that the program has bound to it.
 *
 * So a bad pointer fails the launch instead of running arbitrary code, a vtable means the same to
 * every program of a context, and callees can be inlined and vectorized.
 */
#ifndef SVMDEV_COMPILER_RESOLVE_INDIRECT_H
#define SVMDEV_COMPILER_RESOLVE_INDIRECT_H

#include "support/util.h"
#include "support/kernel.h"

void indirect_lower(const struct kernel_list *kernels);

#endif
