/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Last changes to memory accesses, once the order of the work-items is fixed. */
#ifndef SVMDEV_COMPILER_MEMORY_H
#define SVMDEV_COMPILER_MEMORY_H

/* One thread runs a whole group, so an atomic operation on local memory needs no lock. */
void memory_relax_local_atomics(void);

/* Programs pass memory from malloc() as float16 *, and an unaligned move costs nothing more. */
void memory_forget_alignment(void);

#endif
