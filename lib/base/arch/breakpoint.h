/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The instruction with which a debugger stops a program. */
#ifndef SVMDEV_BASE_ARCH_BREAKPOINT_H
#define SVMDEV_BASE_ARCH_BREAKPOINT_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__

/* Whether a debugger has put one at the start of @function. */
static inline bool has_breakpoint(void (*function)(void))
{
	const uint8_t int3 = 0xcc;

	return *(const volatile uint8_t *)function == int3;
}

static inline __attribute__((always_inline)) void trap_to_debugger(void)
{
	__asm__ volatile("int3\n nop");
}

#else /* arm64 */

static inline bool has_breakpoint(void (*function)(void))
{
	const uint32_t brk = 0xd4200000, immediate = 0x001fffe0;

	return (*(const volatile uint32_t *)function & ~immediate) == brk;
}

/* The processor would run the instruction again, but gdb knows to step over it. */
static inline __attribute__((always_inline)) void trap_to_debugger(void)
{
	__asm__ volatile("brk #0xf000\n nop");
}

#endif
#endif
