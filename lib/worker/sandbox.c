// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The worker runs the client's code, so it may do little else. With no way to open anything, its
 * only descriptors are the device and the file of its variables.
 */
#include <err.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "worker/worker.h"

#define LOAD(field)  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(what) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##what)
#define IF(value, n) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, n) /* else skip @n */
#define ALLOW(value) IF(value, 1), RETURN(ALLOW)

static const struct sock_filter rules[] = {
	LOAD(arch),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
	RETURN(TRAP),

	LOAD(nr),
	/* Shared futexes could wake other processes' waiters through a shared mapping. */
	IF(SYS_futex, 6),
	LOAD(args[1]),
	ALLOW(FUTEX_WAIT_PRIVATE),
	ALLOW(FUTEX_WAKE_PRIVATE),
	RETURN(TRAP),

	IF(SYS_ioctl, 4),
	LOAD(args[0]),
	ALLOW(WORKER_DEVICE_FD),
	RETURN(TRAP),

	ALLOW(SYS_clock_gettime),
	ALLOW(SYS_sched_yield),
	ALLOW(SYS_restart_syscall),
	/* To load programs. */
	ALLOW(SYS_mmap),
	ALLOW(SYS_mprotect),
	/* To give up the start-up channel, and to end. */
	ALLOW(SYS_shutdown),
	ALLOW(SYS_close),
	ALLOW(SYS_exit_group),
	RETURN(TRAP),
};

void sandbox_enter(void)
{
	struct sock_fprog filter = { sizeof(rules) / sizeof(rules[0]),
				     (struct sock_filter *)rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter))
		err(1, "cannot enter the sandbox");
}
