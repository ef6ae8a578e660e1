// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The accel device's worker is confined, and gives no other process a way into its client. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SOURCE	"kernel void count(global int *out) { ++*out; }"
#define OPTIONS NULL

#include "support/native-fixture.h"

#define ONLY_WITH_A_WORKER() ONLY_ON_ACCEL("kernels run in the program itself")

/* The compiler lets no system call through, so write some over the code, as a debugger can. */
static void write_system_calls(pid_t worker)
{
#ifdef __x86_64__
	static const unsigned char call_getpid[] = { 0xb8, SYS_getpid, 0, 0, 0, 0x0f, 0x05, 0xc3 };
#else
	static const uint32_t call_getpid[] = { 0xd2800008 | SYS_getpid << 5, 0xd4000001,
						0xd65f03c0 };
#endif
	unsigned long start, end;
	char path[32], *line;
	int memory;

	/* The worker's own code comes first, and then the program's. */
	snprintf(path, sizeof(path), "/proc/%d/maps", worker);
	line = strstr(strstr(text_of_file(path), " r-xp ") + 1, " r-xp ");
	while (line[-1] != '\n')
		line--;
	start = strtoul(line, &line, 16);
	end = strtoul(line + 1, NULL, 16);

	snprintf(path, sizeof(path), "/proc/%d/mem", worker);
	memory = open(path, O_WRONLY);
	while (start < end && pwrite(memory, call_getpid, sizeof(call_getpid), start) > 0)
		start += sizeof(call_getpid);
	close(memory);
}

/* With CONFIG_PROC_MEM_FORCE_PTRACE only a tracer may write to code. One that exits is detached. */
static void plant_system_calls(pid_t worker)
{
	pid_t tracer = fork();

	if (!tracer) {
		ptrace(PTRACE_SEIZE, worker, NULL, NULL);
		write_system_calls(worker);
		_exit(0);
	}
	waitpid(tracer, NULL, 0);
}

TEST_F(native, a_kernels_system_call_is_stopped)
{
	int out = 0;

	ONLY_WITH_A_WORKER();
	ASSERT_EQ(0, native_run(&native, "count", ITEMS(1), ARGS(POINTER(&out))));
	plant_system_calls(find_worker());
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "a system call that the sandbox forbids",
		       native_run(&native, "count", ITEMS(1), ARGS(POINTER(&out))));
	EXPECT_EQ(0, native_run(&native, "count", ITEMS(1), ARGS(POINTER(&out))));
	EXPECT_EQ(2, out);
}

/* From now on PR_SET_DUMPABLE does nothing, here and in each new worker. */
static int freeze_dumpability(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_prctl, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_DUMPABLE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(rules), rules });
}

/* The driver refuses a dumpable worker, so with the filter it judges the state after execve(). */
TEST_F(native, the_worker_of_a_private_client_is_never_dumpable)
{
	struct native private;
	int out = 0;

	ONLY_WITH_A_WORKER();
	ASSERT_EQ(0, prctl(PR_SET_DUMPABLE, 0));
	ASSERT_EQ(0, freeze_dumpability());
	native_open(&private, SOURCE, OPTIONS);
	EXPECT_EQ(0, native_run(&private, "count", ITEMS(1), ARGS(POINTER(&out))));
	EXPECT_EQ(1, out);
	native_close(&private);
}

TEST_F(native, that_filter_exposes_a_worker_that_starts_dumpable)
{
	ONLY_WITH_A_WORKER();
	ASSERT_EQ(0, freeze_dumpability());
	EXPECT_EQ(NULL, svmdev_open(NULL));
	EXPECT_HAS(svmdev_reason(), "the driver refused the worker");
}

TEST_HARNESS_MAIN
