// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The worker's seccomp filter, in a process that tries each kind of call. */
#include <kselftest_harness.h>
#include <sys/prctl.h>

#include "worker/worker.h"

/* Returns how a confined process ends that makes this call. */
static int try_call(const long call[3])
{
	int status;

	if (!fork()) {
		prctl(PR_SET_DUMPABLE, 0);
		sandbox_enter();
#ifdef __x86_64__
		if (call[0] < 0) {
			__asm__ volatile("int $0x80" : : "a"(SYS_sched_yield));
			syscall(SYS_exit_group, 0);
		}
#endif
		syscall(call[0], call[1], call[2], 0, 0, 0, 0);
		syscall(SYS_exit_group, 0);
	}
	wait(&status);
	return status;
}

TEST(what_the_engine_needs_is_allowed)
{
	const long calls[][3] = {
		{ SYS_sched_yield },
		{ SYS_clock_gettime },
		{ SYS_getcpu },
		{ SYS_ioctl, WORKER_DEVICE_FD },
		{ SYS_futex, 0, FUTEX_WAIT_PRIVATE },
		{ SYS_futex, 0, FUTEX_WAKE_PRIVATE },
		{ SYS_mmap },
		{ SYS_mprotect },
		{ SYS_munmap },
		{ SYS_prctl, PR_SET_NAME },
		{ SYS_rt_sigprocmask },
		{ SYS_sigaltstack },
		{ SYS_gettid },
		{ SYS_shutdown, -1 },
		{ SYS_close, -1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		EXPECT_EQ(0, try_call(calls[i]))
		TH_LOG("for call %ld", calls[i][0]);
	}
}

TEST(near_misses_are_trapped)
{
	const long calls[][3] = {
		{ SYS_ioctl, WORKER_VARIABLES_FD },
		{ SYS_futex, 0, FUTEX_WAKE },
		{ SYS_clone, SIGCHLD },
		{ SYS_clone, CLONE_VM | CLONE_VFORK },
		{ SYS_rt_tgsigqueueinfo, getpid() },
		{ SYS_prctl, PR_SET_DUMPABLE, 1 },
		/* A refused argument must not be taken for the number of a later, allowed call. */
		{ SYS_ioctl, SYS_exit_group },
		{ SYS_futex, 0, SYS_close },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		EXPECT_EQ(SIGSYS, try_call(calls[i]));
}

#ifdef __x86_64__
TEST(older_calls_and_entries_are_trapped)
{
	EXPECT_EQ(SIGSYS, try_call((const long[3]){ SYS_open }));
	EXPECT_EQ(SIGSYS, try_call((const long[3]){ SYS_fork }));
	EXPECT_EQ(SIGSYS, try_call((const long[3]){ SYS_sched_yield | __X32_SYSCALL_BIT }));
	/* The 32-bit entry, where the kernel has one. */
	EXPECT_TRUE(WIFSIGNALED(try_call((const long[3]){ -1 })));
}
#endif

/* A filter that let one of these through would see it fail on its NULL arguments, or do nothing. */
TEST(files_processes_and_sockets_are_out_of_reach)
{
	const long numbers[] = { SYS_openat,	   SYS_read,	SYS_write,   SYS_dup,
				 SYS_socket,	   SYS_connect, SYS_sendmsg, SYS_clone3,
				 SYS_execve,	   SYS_getpid,	SYS_kill,    SYS_process_vm_readv,
				 SYS_pidfd_open,   SYS_prctl,	SYS_seccomp, SYS_io_uring_setup,
				 SYS_memfd_create, SYS_mremap,	SYS_madvise };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		EXPECT_EQ(SIGSYS, try_call((const long[3]){ numbers[i] }))
		TH_LOG("for call %ld", numbers[i]);
	}
}

TEST_HARNESS_MAIN
