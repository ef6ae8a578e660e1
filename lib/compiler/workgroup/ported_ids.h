/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A kernel that was ported from CUDA computes its global id as "group id * local size + local id",
 * and its global size as "group count * local size". Those are the same for any groups that are all
 * of one size. So if it has no other use for its group, it is as good as ungrouped.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_PORTED_IDS_H
#define SVMDEV_COMPILER_WORKGROUP_PORTED_IDS_H

#include "support/kernel.h"

/* Flags @kernel as ungrouped, if it is such a one. Its calls must have been inlined. */
void ported_ids_mark_ungrouped(struct kernel *kernel);

#endif
