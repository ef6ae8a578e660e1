/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Removes the kernels that need what the device lacks, so that the program's other kernels can
 * still run.
 */
#ifndef SVMDEV_COMPILER_RESOLVE_UNSUPPORTED_H
#define SVMDEV_COMPILER_RESOLVE_UNSUPPORTED_H

#include "target/target.h"

/*
 * A function attribute whose value says why no device can run the function, as in "needs the
 * capability Pipes". Saved binaries hold this name.
 */
#define UNSUPPORTED_ATTRIBUTE "svmdev.lacking"

DECLARE_LIST(kernel_info_list, struct binary_kernel);

/*
 * Removes each unsupported function and all its callers, and describes the kernels among them. If
 * no kernel is left, the build fails.
 */
struct kernel_info_list unsupported_remove_kernels(const struct target *target);

#endif
