// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * clang and LLVM recurse once for each "else if" of a chain and each operator of an expression, and
 * count neither. So the size of the stack is what limits those.
 */
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "stack.h"
#include "util.h"

#define STACK_SIZE	  (32UL << 20)
#define GUARD_SIZE	  (1UL << 20)
#define SIGNAL_STACK_SIZE (64UL << 10)

static char *guard;

/* Any other fault happens again when this returns, and then has its default effect. */
static void report_overflow(int signal, siginfo_t *info, void *interrupted)
{
	if ((uintptr_t)info->si_addr - (uintptr_t)guard < GUARD_SIZE)
		fail(STATUS_BUILD_ERROR,
		     "the program nests too deeply, as in a very long expression or chain of 'else if'");
}

/* A thread would do too, but malloc() is slower in a process that has had two. */
void stack_run(void (*function)(void *), void *data)
{
	static char signal_stack[SIGNAL_STACK_SIZE];
	const struct sigaction action = { .sa_sigaction = report_overflow,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND };
	ucontext_t caller, callee;
	sigset_t faults;

	guard = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (guard == MAP_FAILED || mprotect(guard + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE))
		fail(STATUS_BUILD_ERROR, "the compiler ran out of memory");
	sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) }, NULL);
	sigaction(SIGSEGV, &action, NULL);
	/* The library starts the compiler with every signal blocked. */
	sigemptyset(&faults);
	sigaddset(&faults, SIGSEGV);
	sigprocmask(SIG_UNBLOCK, &faults, NULL);

	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = guard + GUARD_SIZE, .ss_size = STACK_SIZE };
	callee.uc_link = &caller;
	/* glibc passes whole pointers on 64-bit machines. */
	makecontext(&callee, (void (*)(void))function, 1, data);
	swapcontext(&caller, &callee);
}
