/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* System calls for code that cannot use the C library. */
#ifndef SVMDEV_BASE_ARCH_SYSCALL_H
#define SVMDEV_BASE_ARCH_SYSCALL_H

/* For a function that must touch no thread-local state. */
#define __bare __attribute__((no_sanitize("address", "thread", "undefined"), no_stack_protector))

#ifdef __x86_64__

/* The name that seccomp has for these calls, from <linux/audit.h>. */
#define SYSCALL_ARCH AUDIT_ARCH_X86_64

/* Returns the result, or a negative errno. */
static inline __bare long bare_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

#else /* arm64 */

#define SYSCALL_ARCH AUDIT_ARCH_AARCH64

static inline __bare long bare_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a;
	register long x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d;
	register long x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

#endif
#endif
