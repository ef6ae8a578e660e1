/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* How a program with no C library begins, and how it hands over to another. */
#ifndef SVMDEV_BASE_ARCH_START_H
#define SVMDEV_BASE_ARCH_START_H

#include <stdint.h>

#ifdef __x86_64__

/* The text of an entry point that calls @function, with a stack that ends at the symbol @top. */
#define START_ON_STACK(top, function) "lea " top "(%rip), %rsp\n call " function "\n"

static inline void jump_on_stack(uintptr_t entry, void *stack)
{
	__asm__ volatile("mov %0, %%rsp\n jmp *%1" : : "r"(stack), "r"(entry) : "memory");
}

#else /* arm64 */

#define START_ON_STACK(top, function) \
	"adrp x0, " top "\n add x0, x0, :lo12:" top "\n mov sp, x0\n bl " function "\n"

static inline void jump_on_stack(uintptr_t entry, void *stack)
{
	__asm__ volatile("mov sp, %0\n br %1" : : "r"(stack), "r"(entry) : "memory");
}

#endif
#endif
