/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Rewrites the induction variables of loops with barriers, so that they are still known to be
 * linear after a barrier.
 */
#ifndef SVMDEV_COMPILER_WORKGROUP_INDUCTION_H
#define SVMDEV_COMPILER_WORKGROUP_INDUCTION_H

#include "support/ir.h"

/* @item has been through flow_prepare(). */
void induction_share(LLVMValueRef item);

#endif
