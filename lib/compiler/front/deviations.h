/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Records where a source departs from the specification in ways that work here, so that the checker
 * can warn of them.
 */
#ifndef SVMDEV_COMPILER_FRONT_DEVIATIONS_H
#define SVMDEV_COMPILER_FRONT_DEVIATIONS_H

#include "options.h"

/* For checked code, CL_KERNEL_REQUIRE_SVM_FINE_GRAIN_BUFFER becomes an annotation of this name. */
#define FINE_GRAIN_MARK "svmdev.fine_grain"

/* Lists the deviations in @binary. ir.module must just have been compiled with @options. */
void deviations_record(struct binary *binary, const struct options *options);

#endif
