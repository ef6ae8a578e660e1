/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A retry loop makes an atomic update out of a compare-and-exchange, as kernels do to add floats.
 * Unlike a lock, it never waits for another work-item. So it need not keep the code around it from
 * being vectorized. But lanes that ran it in lockstep would make each other fail, so each runs it
 * to its end in turn, as a call.
 */
#ifndef SVMDEV_COMPILER_RETRY_H
#define SVMDEV_COMPILER_RETRY_H

#include "support/ir.h"

/*
 * Moves each retry loop of @function whose results are not used into a function of its own, if
 * @function has enough other work to gain by vectors.
 */
void retry_extract_loops(LLVMValueRef function);

bool retry_is_extracted(LLVMValueRef function);

#endif
