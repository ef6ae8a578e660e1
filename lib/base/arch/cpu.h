/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The processor's clock, number and floating-point mode. */
#ifndef SVMDEV_BASE_ARCH_CPU_H
#define SVMDEV_BASE_ARCH_CPU_H

#include <stdint.h>
#include <sys/syscall.h>

#include "base/arch/syscall.h"

#define CACHE_LINE 64

#ifdef __x86_64__

/* Rounds to nearest, keeps denormals and masks every exception. */
#define FLOAT_MODE_DEFAULT 0x1f80

/* A clock that is cheap to read, and counts two or three times in a nanosecond. */
static inline uint64_t ticks(void)
{
	return __builtin_ia32_rdtsc();
}

/* Counts from 1. Linux keeps the number in TSC_AUX, and the worker has no vDSO to ask. */
static inline uint32_t current_cpu(void)
{
	unsigned int cpu;

	__builtin_ia32_rdtscp(&cpu);
	return cpu + 1;
}

/* For the body of a loop that spins. */
static inline void cpu_relax(void)
{
	__builtin_ia32_pause();
}

/* Drops the instructions that this core fetched before another thread wrote over them. */
static inline void fetch_code_again(void)
{
}

static inline unsigned int float_mode(void)
{
	return __builtin_ia32_stmxcsr();
}

static inline void set_float_mode(unsigned int mode)
{
	__builtin_ia32_ldmxcsr(mode);
}

#elif defined(__aarch64__)

#define FLOAT_MODE_DEFAULT 0

#define TICKS_PER_SECOND 3000000000U

/* The counter's own rate is anything from 1 MHz to 1 GHz. */
static inline uint64_t ticks(void)
{
	uint64_t count, rate;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
	__asm__("mrs %0, cntfrq_el0" : "=r"(rate));
	return count * (TICKS_PER_SECOND / rate);
}

static inline uint32_t current_cpu(void)
{
	unsigned int cpu = 0;

	bare_syscall(SYS_getcpu, (long)&cpu, 0, 0, 0, 0, 0);
	return cpu + 1;
}

/* Most cores take 'yield' for no instruction at all. This one waits a little. */
static inline void cpu_relax(void)
{
	__asm__ volatile("isb" : : : "memory");
}

static inline void fetch_code_again(void)
{
	__asm__ volatile("isb" : : : "memory");
}

static inline unsigned int float_mode(void)
{
	uint64_t mode;

	__asm__ volatile("mrs %0, fpcr" : "=r"(mode));
	return mode;
}

static inline void set_float_mode(unsigned int mode)
{
	__asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}

#else
#error "svmdev is for x86-64 and arm64"
#endif
#endif
