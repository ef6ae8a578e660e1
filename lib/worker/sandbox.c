// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The worker's seccomp filter. The worker runs code that the client gave it, so it may make only
 * the system calls that the engine needs, and any other raises SIGSYS. None of them opens anything,
 * so its only descriptors remain the device and the file that holds the programs' variables.
 */
#include <err.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>

#include "base/arch/syscall.h"
#include "base/util.h"
#include "worker/worker.h"

/* The flags that musl's pthread_create() passes to clone(). They cannot make a new process. */
#define THREAD_FLAGS                                                                        \
	(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | \
	 CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID | CLONE_DETACHED)

#define FIELD(name) offsetof(struct seccomp_data, name)

/* A conditional jump has 8 bits for its distance, so none can overflow in a filter this long. */
#define FILTER_LENGTH_MAX 256

/*
 * Allows a system call. If @argument is set, to FIELD(args[n]), the low 32 bits of that argument
 * must equal @value. Linux ignores the high bits of each argument that is tested here.
 */
struct allowed_call {
	uint32_t number;
	uint32_t argument;
	uint32_t value;
};

struct filter {
	struct sock_filter code[FILTER_LENGTH_MAX];
	unsigned short length;
};

static struct sock_filter *emit(struct filter *filter, uint16_t opcode, uint32_t operand)
{
	if (filter->length == FILTER_LENGTH_MAX)
		errx(1, "the sandbox's filter is too long");
	filter->code[filter->length] = (struct sock_filter){ .code = opcode, .k = operand };
	return &filter->code[filter->length++];
}

/* Goes on if @field equals @value. Returns the jump that is taken otherwise, for jump_here(). */
static struct sock_filter *emit_test(struct filter *filter, uint32_t field, uint32_t value)
{
	emit(filter, BPF_LD | BPF_W | BPF_ABS, field);
	return emit(filter, BPF_JMP | BPF_JEQ | BPF_K, value);
}

/* Makes a failed @test jump to the next instruction that is emitted. */
static void jump_here(const struct filter *filter, struct sock_filter *test)
{
	test->jf = &filter->code[filter->length] - (test + 1);
}

static void emit_allowed_call(struct filter *filter, const struct allowed_call *call)
{
	struct sock_filter *other_call = emit_test(filter, FIELD(nr), call->number);
	struct sock_filter *other_value =
		call->argument ? emit_test(filter, call->argument, call->value) : NULL;

	emit(filter, BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
	jump_here(filter, other_call);
	if (other_value)
		jump_here(filter, other_value);
}

/* A number means another call under another calling convention, so that is tested first. */
static void build_filter(struct filter *filter, const struct allowed_call *calls, size_t count)
{
	struct sock_filter *other_arch = emit_test(filter, FIELD(arch), SYSCALL_ARCH);

	for (size_t i = 0; i < count; i++)
		emit_allowed_call(filter, &calls[i]);
	jump_here(filter, other_arch);
	emit(filter, BPF_RET | BPF_K, SECCOMP_RET_TRAP);
}

void sandbox_enter(void)
{
	/* The filter tries these in order, so the frequent ones come first. */
	const struct allowed_call calls[] = {
		/* A futex that is not private could wake another process, through shared memory. */
		{ SYS_futex, FIELD(args[1]), FUTEX_WAIT_PRIVATE },
		{ SYS_futex, FIELD(args[1]), FUTEX_WAKE_PRIVATE },
		{ SYS_ioctl, FIELD(args[0]), WORKER_DEVICE_FD },
		{ SYS_clock_gettime },
		{ SYS_getcpu },
		{ SYS_sched_yield },
		{ SYS_restart_syscall },
		/* These load programs, and get memory for threads and for the monitor. */
		{ SYS_mmap },
		{ SYS_mprotect },
		{ SYS_munmap },
		/* These start the dispatcher of a new queue. */
		{ SYS_clone, FIELD(args[0]), THREAD_FLAGS },
		{ SYS_prctl, FIELD(args[0]), PR_SET_NAME },
		{ SYS_rt_sigprocmask },
		{ SYS_sigaltstack },
		{ SYS_gettid },
		/* These stop a launch with a signal, and return from a signal handler. */
		{ SYS_rt_tgsigqueueinfo, FIELD(args[0]), getpid() },
		{ SYS_rt_sigreturn },
		/* These close the start-up socket, and end the worker. */
		{ SYS_shutdown },
		{ SYS_close },
		{ SYS_exit_group },
	};
	struct filter filter = {};
	struct sock_fprog program;

	build_filter(&filter, calls, ARRAY_SIZE(calls));
	program = (struct sock_fprog){ filter.length, filter.code };
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program))
		err(1, "cannot enter the sandbox");
}
