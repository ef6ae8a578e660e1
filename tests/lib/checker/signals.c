// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The checker's handler of SIGSEGV, beside the program's own. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "support/checker-fixture.h"

/* SIGSTKSZ, as Linux's own headers have it. */
#ifdef __x86_64__
#define SMALL_STACK 8192
#else
#define SMALL_STACK 16384
#endif

static __attribute__((constructor)) void choose_device(void)
{
	skip_all_on_cuda();
}

static void leave_quietly(int signal)
{
	_exit(42);
}

static void carry_on(int signal)
{
}

static int fault_in_child(struct sigaction action)
{
	volatile char *shut = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int status;

	if (!fork()) {
		sigaction(SIGSEGV, &action, NULL);
		begin_program();
		svm(COARSE, 4);
		_exit(*shut);
	}
	wait(&status);
	return status & ~WCOREFLAG;
}

TEST(other_faults_reach_the_action_of_the_program)
{
	const struct sigaction fatal = { .sa_handler = SIG_DFL };
	const struct sigaction leaving = { .sa_handler = leave_quietly };
	const struct sigaction once = { .sa_handler = carry_on, .sa_flags = SA_RESETHAND };

	EXPECT_EQ(SIGSEGV, fault_in_child(fatal));
	EXPECT_EQ(W_EXITCODE(42, 0), fault_in_child(leaving));
	EXPECT_EQ(SIGSEGV, fault_in_child(once));
}

TEST(a_small_signal_stack_will_do)
{
	const size_t size = SMALL_STACK, guard = 65536;
	char *room = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	stack_t stack = { .ss_sp = room + guard, .ss_size = size };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	SKIP(return, "a sanitizer's own frames need more");
#endif
	ASSERT_EQ(0, mprotect(stack.ss_sp, size, PROT_READ | PROT_WRITE));
	if (sigaltstack(&stack, NULL))
		SKIP(return, "this processor's signal frame needs more");
	begin_program();
	for (int i = 0; i < 2; i++)
		*(volatile char *)svm(COARSE, 4) = 1;
	end_program();
	EXPECT_EQ(2, reports.count);
	EXPECT_TEXT(reports.last, "[not-mapped]");
	sigaltstack(NULL, &stack);
	EXPECT_EQ(room + guard, stack.ss_sp);
}

TEST(a_fault_with_stderr_locked_is_reported_afterwards)
{
	volatile char *first, *second;

	begin_program();
	first = svm(COARSE, 4);
	second = svm(COARSE, 4);
	flockfile(stderr);
	*first = *second;
	funlockfile(stderr);
	/* This fault waits for the deliveries of all three. */
	*(volatile char *)svm(COARSE, 4) = 1;
	end_program();
	EXPECT_EQ(3, reports.count);
}

TEST_HARNESS_MAIN
