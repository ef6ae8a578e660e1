/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* LLVM's code generator drops the order and the scope of an atomicrmw. These put them back. */
#ifndef SVMDEV_COMPILER_TARGET_PTX_ATOMICS_H
#define SVMDEV_COMPILER_TARGET_PTX_ATOMICS_H

#include "support/util.h"

/*
 * LLVM does not infer the address space of a volatile access. Dropping the flag from atomics is
 * safe, as LLVM keeps those anyway.
 */
void atomics_drop_volatile(void);

/* Run it once address spaces are inferred, so that local memory gets the cheap fences. */
void atomics_add_fences(void);

/* Returns @ptx with the host in the scope of each atomic that has none. */
struct binary_bytes atomics_add_scopes(struct binary_bytes ptx);

#endif
