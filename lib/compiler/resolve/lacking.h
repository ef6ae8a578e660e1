/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A kernel that needs what the device lacks fails alone, so that the program's others can run. */
#ifndef SVMDEV_COMPILER_RESOLVE_LACKING_H
#define SVMDEV_COMPILER_RESOLVE_LACKING_H

#include "target/target.h"

/* On a function, says what it needs that no device has, as in "needs the capability Pipes". */
#define LACKING_ATTRIBUTE "svmdev.lacking"

DECLARE_LIST(kernel_info_list, struct binary_kernel);

/*
 * Removes each function that needs such a thing, and all that call it. Returns a binary_kernel for
 * each kernel among them. If that leaves no kernel, the build fails.
 */
struct kernel_info_list lacking_remove(const struct target *target);

#endif
