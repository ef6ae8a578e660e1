/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Memory accesses, changed to suit a CPU. */
#ifndef SVMDEV_COMPILER_LOWER_MEMORY_H
#define SVMDEV_COMPILER_LOWER_MEMORY_H

#include "support/ir.h"

/* Builds what an atomic @operation stores. Returns NULL for one that OpenCL C does not have. */
LLVMValueRef memory_combine(LLVMAtomicRMWBinOp operation, LLVMValueRef old, LLVMValueRef operand);

/* A CPU has an atomic addition, but needs a loop for the counters of atomic_inc() and atomic_dec(). */
void memory_simplify_counters(void);

/*
 * One thread runs a whole group, so an atomic operation on local memory needs no lock. The
 * work-items must be in their final order.
 */
void memory_relax_local_atomics(void);

/* Programs pass memory from malloc() as float16 *, and an unaligned move costs nothing more. */
void memory_forget_alignment(void);

/* Relaxed minimums, maximums, ANDs and ORs soon settle, after which they change nothing. */
bool memory_update_may_settle(LLVMValueRef update);

/* Such an update is then as good as a load, which needs no lock. */
void memory_skip_settled_updates(LLVMValueRef function);

#endif
