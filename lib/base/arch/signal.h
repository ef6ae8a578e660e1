/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The registers of the code that a signal interrupted. */
#ifndef SVMDEV_BASE_ARCH_SIGNAL_H
#define SVMDEV_BASE_ARCH_SIGNAL_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#ifdef __x86_64__

/* In the page fault's error code. */
#define PAGE_FAULT_WRITE (1 << 1)

static inline bool signal_fault_was_write(const ucontext_t *interrupted)
{
	return interrupted->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WRITE;
}

static inline char *signal_address(const ucontext_t *interrupted)
{
	return (char *)interrupted->uc_mcontext.gregs[REG_RIP];
}

/* Makes the handler return into @function, which runs below @stack and must never return. */
static inline void signal_divert(ucontext_t *interrupted, void (*function)(void), void *stack)
{
	/* A function expects an aligned stack, onto which a return address has been pushed. */
	interrupted->uc_mcontext.gregs[REG_RSP] = ((intptr_t)stack & -16) - 8;
	interrupted->uc_mcontext.gregs[REG_RIP] = (intptr_t)function;
}

#else /* arm64 */

/* Linux describes a fault in a record of the signal's frame, with the syndrome register. */
#define SYNDROME_RECORD		  0x45535201
#define SYNDROME_CLASS(syndrome)  ((syndrome) >> 26 & 0x3f)
#define SYNDROME_CLASS_DATA_ABORT 0x24
#define SYNDROME_WRITE		  (1 << 6)

static inline bool signal_fault_was_write(const ucontext_t *interrupted)
{
	const char *next = (const char *)interrupted->uc_mcontext.__reserved;
	struct {
		uint32_t type, size;
		uint64_t syndrome;
	} record;

	do {
		__builtin_memcpy(&record, next, sizeof(record));
		next += record.size;
	} while (record.type && record.type != SYNDROME_RECORD);
	return record.type && SYNDROME_CLASS(record.syndrome) == SYNDROME_CLASS_DATA_ABORT &&
	       record.syndrome & SYNDROME_WRITE;
}

static inline char *signal_address(const ucontext_t *interrupted)
{
	return (char *)interrupted->uc_mcontext.pc;
}

static inline void signal_divert(ucontext_t *interrupted, void (*function)(void), void *stack)
{
	interrupted->uc_mcontext.sp = (uintptr_t)stack & -16;
	interrupted->uc_mcontext.pc = (uintptr_t)function;
}

#endif
#endif
