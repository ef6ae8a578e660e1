// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The tests' device. It has no libc and no sandbox, so the tests can make it misbehave. */

#include <asm/errno.h>
#include <asm/signal.h>
#include <asm/siginfo.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/sched.h>
#include <linux/time_types.h>

#include "worker-arch.h"

#define STACK_SIZE 65536

static struct shared *const shared = (void *)WORKER_SHARED;
[[gnu::used, gnu::aligned(16)]] static char stacks[THREADS_MAX][STACK_SIZE];
static struct command *running;
static int threads_busy, threads_faulted;
static void *recovery[5];

#define SYSCALL(...) call((struct system_call){ __VA_ARGS__ })

/* EFAULT can only be an injected failure. */
static long request(unsigned long number, const void *args)
{
	long result;

	do {
		result = SYSCALL(__NR_ioctl, WORKER_FD, number, (long)args);
	} while (result == -EFAULT);
	return result;
}

static void doze(void)
{
	const struct __kernel_timespec moment = { .tv_nsec = 1000000 };

	SYSCALL(__NR_nanosleep, (long)&moment);
}

static void exit_thread(void)
{
	/* The next command may reuse this stack, so the thread ends without touching it. */
	count_down_and_exit(&threads_busy);
}

/* A thread's stack tells which one it is. */
static struct drm_svmdev_worker_abort *own_report(void)
{
	struct drm_svmdev_worker_abort *reports = running->address;

	return &reports[((char *)__builtin_frame_address(0) - stacks[1]) / STACK_SIZE];
}

static void abort_with_the_others(void)
{
	__atomic_fetch_add(&threads_faulted, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&threads_faulted, __ATOMIC_SEQ_CST) < running->threads)
		doze();
	if (own_report()->reason)
		request(DRM_IOCTL_SVMDEV_WORKER_ABORT, own_report());
	exit_thread();
}

static void on_fault(int signal, siginfo_t *info, void *context)
{
	struct drm_svmdev_worker_fault fault = {
		.address = (uintptr_t)info->si_addr,
		.reason = DRM_SVMDEV_LOSS_BAD_ADDRESS,
	};

	if (running->op == OP_ABORT)
		abort_with_the_others();
	if (running->fatal || running->threads)
		request(DRM_IOCTL_SVMDEV_WORKER_FAULT, &fault);
	running->fault = info->si_addr;
	__builtin_longjmp(recovery, 1);
}

static uint64_t visit_words(const struct command *command)
{
	uint64_t count = command->count, stride = command->stride, value = command->value;
	uint64_t *word = command->address, sum = 0;
	enum op op = command->op;

	for (uint64_t i = 0; i < count; i++, word += stride) {
		if (op == OP_SUM)
			sum += __atomic_load_n(word, __ATOMIC_RELAXED);
		else if (op == OP_ADD)
			__atomic_store_n(word, __atomic_load_n(word, __ATOMIC_RELAXED) + value,
					 __ATOMIC_RELAXED);
		else if (op == OP_STORE)
			__atomic_store_n(word, value, __ATOMIC_RELAXED);
		else
			__atomic_fetch_add(word, value, __ATOMIC_SEQ_CST);
	}
	return sum;
}

[[gnu::used]] static void thread_main(void)
{
	if (running->op == OP_ABORT)
		__atomic_store_n((uint64_t *)own_report()->address, 1, __ATOMIC_RELAXED);
	else
		visit_words(running);
	exit_thread();
}

static void start_thread(char *stack)
{
	long flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;

	__atomic_fetch_add(&threads_busy, 1, __ATOMIC_SEQ_CST);
	if (clone_thread(flags, stack + STACK_SIZE) < 0)
		SYSCALL(__NR_exit_group, 1);
}

static uint64_t visit_words_on_threads(const struct command *command)
{
	uint64_t sum;

	for (int i = 1; i <= command->threads; i++)
		start_thread(stacks[i]);
	sum = visit_words(command);
	while (__atomic_load_n(&threads_busy, __ATOMIC_ACQUIRE))
		doze();
	return sum;
}

[[gnu::noinline]] static uint64_t execute(const struct command *command)
{
	struct drm_svmdev_record text = { .length = command->count,
					  .type = DRM_SVMDEV_RECORD_TEXT };
	uint64_t sum = 0;

	switch (command->op) {
	case OP_NOTHING:
		return 0;
	case OP_SUM_LIST:
		for (const struct node *node = command->address; node; node = node->next)
			sum += node->value;
		return sum;
	case OP_AWAIT:
		while (__atomic_load_n((uint64_t *)command->address, __ATOMIC_ACQUIRE) !=
		       command->value)
			doze();
		return 0;
	case OP_PRINT:
		stream_put(shared, text, command->address);
		return 0;
	case OP_SYSCALL:
		return call(command->call);
	case OP_CALL:
		return ((long (*)(void))command->address)();
	case OP_ABORT:
		threads_faulted = 0;
		return visit_words_on_threads(command);
	default:
		return visit_words_on_threads(command);
	}
}

static void await_work(struct drm_svmdev_control *control)
{
	struct drm_svmdev_worker_sleep sleep = { .seen = control->completed };

	while (__atomic_load_n(&control->submitted, __ATOMIC_ACQUIRE) == sleep.seen) {
		__atomic_store_n(&control->worker_asleep, 1, __ATOMIC_SEQ_CST);
		if (request(DRM_IOCTL_SVMDEV_WORKER_SLEEP, &sleep))
			SYSCALL(__NR_exit_group, 1);
		__atomic_store_n(&control->worker_asleep, 0, __ATOMIC_SEQ_CST);
	}
}

static void serve_one(struct drm_svmdev_control *control)
{
	const struct drm_svmdev_worker_signal signal = { .flags = DRM_SVMDEV_SIGNAL_COMPLETE };

	await_work(control);
	running = &shared->commands[(control->completed + 1) % COMMANDS];
	if (!__builtin_setjmp(recovery))
		running->result = execute(running);
	if (__atomic_add_fetch(&control->completed, 1, __ATOMIC_SEQ_CST) >=
	    __atomic_load_n(&control->signal_at, __ATOMIC_SEQ_CST))
		request(DRM_IOCTL_SVMDEV_WORKER_SIGNAL, &signal);
}

static bool map(long start, long end, long offset)
{
	return SYSCALL(__NR_mmap, start, end - start, PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_FIXED, WORKER_FD, offset) == start;
}

static bool catch_faults(int signal)
{
	/* The handler never returns, so the restorer that x86-64 demands is never called. */
	static const struct sigaction action = {
		.sa_handler = (void *)on_fault,
		.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTORER,
	};

	return !SYSCALL(__NR_rt_sigaction, signal, (long)&action, 0, sizeof(sigset_t));
}

[[gnu::used]] static void serve(void)
{
	const struct drm_svmdev_worker_attach attach = {};

	if (SYSCALL(__NR_prctl, PR_SET_DUMPABLE, 0) || !catch_faults(SIGBUS) ||
	    !catch_faults(SIGSEGV) ||
	    !map(DRM_SVMDEV_WINDOW_START, APERTURE_START, DRM_SVMDEV_WINDOW_START) ||
	    !map(APERTURE_END, WINDOW_END, APERTURE_END) ||
	    request(DRM_IOCTL_SVMDEV_WORKER_ATTACH, &attach) ||
	    !map(WORKER_SHARED, WORKER_SHARED + sizeof(*shared), DRM_SVMDEV_SHARED_OFFSET))
		SYSCALL(__NR_exit_group, 1);
	for (;;)
		serve_one(&shared->control);
}

/* The windows replace the first stack, so leave it at once. */
static_assert(STACK_SIZE == 65536, "_start has the size too");
asm(".text\n .globl _start\n _start: " START_ON_STACK("stacks + 65536", "serve"));
