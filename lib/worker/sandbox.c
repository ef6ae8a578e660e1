// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The worker runs the client's code, so it may do little else. With no way to open anything, its
 * only descriptors are the device and the file of its variables.
 */
#include <err.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>

#include "base/arch/syscall.h"
#include "worker/worker.h"

#define LOAD(field)  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(what) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##what)
#define IF(value, n) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, n) /* else skip @n */
#define ALLOW(value) IF(value, 1), RETURN(ALLOW)

/* Allows a call only with this value for one of its arguments. */
#define ALLOW_IF(call, index, value) IF(call, 4), LOAD(args[index]), ALLOW(value), RETURN(TRAP)

/* What musl's pthread_create() asks for. It makes a thread, and never a process. */
#define THREAD_FLAGS                                                                        \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | \
	 CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED)

void sandbox_enter(void)
{
	struct sock_filter rules[] = {
		LOAD(arch),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYSCALL_ARCH, 1, 0),
		RETURN(TRAP),

		LOAD(nr),
		/* Shared futexes could wake other processes' waiters through a shared mapping. */
		IF(SYS_futex, 6),
		LOAD(args[1]),
		ALLOW(FUTEX_WAIT_PRIVATE),
		ALLOW(FUTEX_WAKE_PRIVATE),
		RETURN(TRAP),

		ALLOW_IF(SYS_ioctl, 0, WORKER_DEVICE_FD),
		ALLOW(SYS_clock_gettime),
		ALLOW(SYS_getcpu),
		ALLOW(SYS_sched_yield),
		ALLOW(SYS_restart_syscall),
		/* To load programs. */
		ALLOW(SYS_mmap),
		ALLOW(SYS_mprotect),
		/* To start a queue's thread. */
		ALLOW_IF(SYS_clone, 0, THREAD_FLAGS),
		ALLOW_IF(SYS_prctl, 0, PR_SET_NAME),
		ALLOW(SYS_munmap),
		ALLOW(SYS_rt_sigprocmask),
		ALLOW(SYS_sigaltstack),
		ALLOW(SYS_gettid),
		/* To stop a launch, and to go on after a fault. */
		ALLOW_IF(SYS_rt_tgsigqueueinfo, 0, getpid()),
		ALLOW(SYS_rt_sigreturn),
		/* To give up the start-up channel, and to end. */
		ALLOW(SYS_shutdown),
		ALLOW(SYS_close),
		ALLOW(SYS_exit_group),
		RETURN(TRAP),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter))
		err(1, "cannot enter the sandbox");
}
