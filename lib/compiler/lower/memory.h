/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Memory accesses, changed to suit a CPU. */
#ifndef SVMDEV_COMPILER_LOWER_MEMORY_H
#define SVMDEV_COMPILER_LOWER_MEMORY_H

#include "support/ir.h"

/* Builds what an atomic @operation stores. Returns NULL for one that OpenCL C does not have. */
LLVMValueRef memory_combine(LLVMAtomicRMWBinOp operation, LLVMValueRef old, LLVMValueRef operand);

/*
 * libclc writes atomic_inc() and atomic_dec() as uinc_wrap and udec_wrap, for which a CPU needs a
 * compare-and-swap loop. This turns them into atomic additions.
 */
void memory_simplify_counters(void);

/*
 * Turns atomics on local memory into plain loads and stores, as one thread runs the whole group.
 * Call it after vectorizing, since lanes that update one address would otherwise lose updates.
 */
void memory_relax_local_atomics(void);

/* Whether @function itself has an atomic update of other than local memory. */
bool memory_has_global_atomics(LLVMValueRef function);

/*
 * Lowers the alignment that loads and stores assume to 8 bytes. Programs pass memory from malloc()
 * as float16 *, on which an aligned move would fault, and an unaligned move is no slower.
 */
void memory_limit_alignment(void);

/*
 * Whether @update is a relaxed minimum, maximum, AND or OR. When many work-items apply those to one
 * address, most leave its value unchanged.
 */
bool memory_update_is_idempotent(LLVMValueRef update);

/*
 * Makes each such update load the value first, and skip the atomic operation if it would change
 * nothing. The load does not take the cache line away from other cores.
 */
void memory_skip_redundant_updates(LLVMValueRef function);

#endif
