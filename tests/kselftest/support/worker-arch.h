/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The parts of the tests' worker that are in assembly. */
#ifndef KSELFTEST_SUPPORT_WORKER_ARCH_H
#define KSELFTEST_SUPPORT_WORKER_ARCH_H

#include <asm/unistd.h>

#include "command.h"

#ifdef __x86_64__

static inline long call(struct system_call args)
{
	register long r10 asm("r10") = args.d;
	register long r8 asm("r8") = args.e;
	register long r9 asm("r9") = args.f;
	long result = args.number;

	asm volatile("syscall"
		     : "+a"(result)
		     : "D"(args.a), "S"(args.b), "d"(args.c), "r"(r10), "r"(r8), "r"(r9)
		     : "rcx", "r11", "memory");
	return result;
}

/* The new thread calls thread_main(), on the stack that ends at @top. */
static inline long clone_thread(long flags, void *top)
{
	long result = __NR_clone;

	asm volatile("syscall; test %%rax, %%rax; jnz 1f; call thread_main; 1:"
		     : "+a"(result)
		     : "D"(flags), "S"(top)
		     : "rcx", "r11", "memory");
	return result;
}

/* Ends the thread, which does not touch its stack once it has lowered @count. */
static inline void count_down_and_exit(int *count)
{
	asm volatile("lock decl %0; syscall" : "+m"(*count) : "a"(__NR_exit), "D"(0));
}

#define START_ON_STACK(top, function) "lea " top "(%rip), %rsp\n call " function

#else /* arm64 */

/* There is no libgcc to call for atomics. */
#pragma GCC target("no-outline-atomics")

static inline long call(struct system_call args)
{
	register long x8 asm("x8") = args.number;
	register long x0 asm("x0") = args.a;
	register long x1 asm("x1") = args.b;
	register long x2 asm("x2") = args.c;
	register long x3 asm("x3") = args.d;
	register long x4 asm("x4") = args.e;
	register long x5 asm("x5") = args.f;

	asm volatile("svc 0"
		     : "+r"(x0)
		     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
		     : "memory");
	return x0;
}

static inline long clone_thread(long flags, void *top)
{
	register long x8 asm("x8") = __NR_clone;
	register long x0 asm("x0") = flags;
	register void *x1 asm("x1") = top;

	asm volatile("svc 0; cbnz x0, 1f; bl thread_main; 1:"
		     : "+r"(x0)
		     : "r"(x8), "r"(x1)
		     : "memory");
	return x0;
}

static inline void count_down_and_exit(int *count)
{
	asm volatile("1: ldxr w0, %0; sub w0, w0, 1; stlxr w8, w0, %0; cbnz w8, 1b\n"
		     "mov x0, 0; mov x8, %1; svc 0"
		     : "+Q"(*count)
		     : "i"(__NR_exit)
		     : "x0", "x8", "memory");
}

#define START_ON_STACK(top, function) \
	"adrp x0, " top "\n add x0, x0, :lo12:" top "\n mov sp, x0\n bl " function

#endif
#endif
