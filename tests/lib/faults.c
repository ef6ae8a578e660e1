// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The accel device survives what its kernels do wrong, and says what that was. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support/opencl.h"

#define OPTIONS "-cl-std=CL3.0"

#include "support/native-fixture.h"

#define PAGE 4096

static int runs;

static void *map(int protection, int fd)
{
	return mmap(NULL, PAGE, protection, fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd,
		    0);
}

/* The same context, with the same program and its variables, runs the next launch. */
static bool carries_on(void)
{
	int out = 0;

	return !native_run(&native, "count", ITEMS(1), ARGS(POINTER(&out))) && out == ++runs;
}

#define ONLY_WITH_A_WORKER() ONLY_ON_ACCEL("there is no worker to start again")

TEST_F(native, bad_accesses_are_named_and_survived)
{
	char *gone = map(PROT_READ, -1), expected[200];
	const struct {
		char *address;
		bool write;
		const char *reason;
	} accesses[] = {
		{ NULL, false, "nothing is mapped there" },
		{ (char *)0x100000000010, true, "nothing is mapped there" },
		{ (char *)map(PROT_READ, -1) + 20, true, "the memory is read-only" },
		{ (char *)map(PROT_NONE, -1) + 4092, false, "the memory allows no access" },
		{ map(PROT_READ, memfd_create("empty", 0)), false,
		  "the mapping has no page there" },
		{ gone, false, "nothing is mapped there" },
	};
	int out;

	ONLY_WITH_A_WORKER();
	native_capture(&native);
	EXPECT_TRUE(carries_on());
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		const char *name = accesses[i].write ? "poke" : "peek";
		struct svmdev_arg args[] = { POINTER(accesses[i].address), POINTER(&out) };

		if (accesses[i].address == gone) {
			EXPECT_EQ(0, native_run(&native, "peek", ITEMS(1), args, 2));
			munmap(gone, PAGE);
		}
		snprintf(expected, sizeof(expected), "kernel \"%s\" failed: %s 0x%lx: %s", name,
			 accesses[i].write ? "write to" : "read from", (long)accesses[i].address,
			 accesses[i].reason);
		EXPECT_REFUSED(CL_OUT_OF_RESOURCES, expected,
			       native_run(&native, name, ITEMS(1), args,
					  accesses[i].write ? 1 : 2));
		EXPECT_STREQ(accesses[i].write ? "last words\n" : "", native_output(&native));
		snprintf(expected, sizeof(expected), "%s fault: %s at 0x%lx: ", name,
			 accesses[i].write ? "write" : "read", (long)accesses[i].address);
		EXPECT_HAS(text_of_file(DEBUGFS "stream_log"), expected);
		EXPECT_TRUE(carries_on());
	}
}

/* x86-64 does not tell such an address. */
#ifdef __x86_64__
#define IMPOSSIBLE_ADDRESS "non-canonical"
#else
#define IMPOSSIBLE_ADDRESS "write to 0x40000000000000: nothing is mapped"
#endif

TEST_F(native, other_failures_are_survived)
{
	struct svmdev_range two = { .global = { 2 }, .local = { 1 } };
	long depth = 1L << 40, shallow = 100;
	atomic_int go = 1;

	ONLY_WITH_A_WORKER();
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "stack overflow",
		       native_run(&native, "recurse", ITEMS(1), ARGS(POINTER(&depth))));
	EXPECT_EQ(0, native_run(&native, "recurse", ITEMS(1), ARGS(POINTER(&shallow))));
	EXPECT_EQ(100, shallow);
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, IMPOSSIBLE_ADDRESS,
		       native_run(&native, "count", ITEMS(1), ARGS(POINTER((void *)(1UL << 54)))));
	/* The other group would spin for ever. */
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "write to 0x0:",
		       native_run(&native, "one_of_many", &two, ARGS(POINTER(&go), POINTER(NULL))));
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "stack overflow", svmdev_finish(native.context));
	EXPECT_EQ(0, svmdev_copy(native.context, map(PROT_READ, -1), &depth, 8, NULL));
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "a copy failed: write to",
		       svmdev_finish(native.context));
}

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (write(fd, text, strlen(text)) < 0)
		abort();
	close(fd);
}

TEST_F(native, a_killed_or_reset_worker_is_replaced)
{
	ONLY_WITH_A_WORKER();
	EXPECT_TRUE(carries_on());
	for (int forced = 0; forced < 2; forced++) {
		struct svmdev_event *event;
		atomic_int go = 0;
		int out = 0;

		native_start(&native, "spin", ITEMS(1), ARGS(POINTER(&go)), &event);
		/* More than the device's queue holds. Each must run once. */
		for (int i = 0; i < 3000; i++, runs++)
			native_start(&native, "count", ITEMS(1), ARGS(POINTER(&out)), NULL);
		ASSERT_TRUE(eventually(go));
		if (forced)
			write_file(DEBUGFS "reset", "0");
		else
			kill(find_worker(), SIGKILL);
		EXPECT_REFUSED(CL_OUT_OF_RESOURCES, forced ? "debugfs" : "killed by signal 9",
			       svmdev_wait(event));
		EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "\"spin\"", svmdev_finish(native.context));
		EXPECT_EQ(runs, out);
		svmdev_release(event);
	}
}

TEST_F(native, a_worker_killed_while_idle_fails_nothing)
{
	pid_t worker = find_worker();

	ONLY_WITH_A_WORKER();
	EXPECT_TRUE(carries_on());
	kill(worker, SIGKILL);
	ASSERT_TRUE(eventually(kill(worker, 0)));
	EXPECT_TRUE(carries_on());
}

TEST_F(native, a_worker_killed_as_it_starts_is_replaced_too)
{
	pid_t last = 0, worker;

	ONLY_WITH_A_WORKER();
	for (int kills = 0; kills < 5; kills++, last = worker) {
		do {
			worker = find_worker();
		} while (!worker || worker == last);
		kill(worker, SIGKILL);
	}
	ASSERT_TRUE(eventually(kill(last, 0)));
	EXPECT_TRUE(carries_on());
}

static void keep_message(const char *message, const void *info, size_t size, void *data)
{
	snprintf(data, 256, "%s", message);
}

TEST_F(native, opencl_gets_the_message_and_spreads_the_failure)
{
	cl_event gate, bad, dependent;
	char message[256] = "";
	cl_kernel peek, count;
	struct opencl cl;
	int out = 0;

	ONLY_WITH_A_WORKER();
	opencl_open(&cl);
	cl.context = clCreateContext(NULL, 1, &cl.device, keep_message, message, NULL);
	cl.queue = clCreateCommandQueueWithProperties(cl.context, cl.device, NULL, NULL);
	gate = clCreateUserEvent(cl.context, NULL);
	peek = opencl_kernel(&cl, SOURCE, OPTIONS, "peek");
	count = opencl_kernel(&cl, SOURCE, OPTIONS, "count");
	opencl_must(clSetKernelArgSVMPointer(peek, 0, (void *)0x100000000040));
	opencl_must(clSetKernelArgSVMPointer(peek, 1, &out));
	opencl_must(clSetKernelArgSVMPointer(count, 0, &out));
	opencl_must(clEnqueueTask(cl.queue, peek, 1, &gate, &bad));
	opencl_must(clEnqueueTask(cl.queue, count, 1, &bad, &dependent));
	opencl_must(clEnqueueTask(cl.queue, count, 0, NULL, NULL));
	opencl_must(clSetUserEventStatus(gate, CL_COMPLETE));
	opencl_must(clFinish(cl.queue));
	EXPECT_STREQ("kernel \"peek\" failed: read from 0x100000000040: nothing is mapped there",
		     message);
	EXPECT_EQ(CL_OUT_OF_RESOURCES, opencl_status(bad));
	EXPECT_EQ(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, opencl_status(dependent));
	EXPECT_EQ(1, out);
}

static void note_reset(const char *message, const void *info, size_t size, void *data)
{
	if (strstr(message, "reset between commands"))
		*(atomic_bool *)data = true;
}

TEST(opencl_hears_of_a_worker_killed_while_idle)
{
	atomic_bool heard = false;
	cl_context context;
	struct opencl cl;
	pid_t worker;

	if (!svmdev_device_count("accel"))
		SKIP(return, "only accel has a worker");
	opencl_open(&cl);
	opencl_close(&cl);
	context = clCreateContext(NULL, 1, &cl.device, note_reset, &heard, NULL);
	worker = find_worker();
	ASSERT_NE(0, worker);
	kill(worker, SIGKILL);
	EXPECT_TRUE(eventually(heard));
	opencl_must(clReleaseContext(context));
}

TEST_F(native, unbinding_fails_calls_cleanly)
{
	struct svmdev_event *event;
	glob_t device = {};
	atomic_int go = 0;
	int out;

	ONLY_WITH_A_WORKER();
	ASSERT_EQ(0, glob("/sys/bus/platform/drivers/svmdev/svmdev*", 0, NULL, &device));
	native_start(&native, "spin", ITEMS(1), ARGS(POINTER(&go)), &event);
	ASSERT_TRUE(eventually(go));
	write_file("/sys/bus/platform/drivers/svmdev/unbind", basename(device.gl_pathv[0]));
	EXPECT_REFUSED(CL_OUT_OF_RESOURCES, "unbound", svmdev_wait(event));
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, "the device is lost",
		       native_run(&native, "count", ITEMS(1), ARGS(POINTER(&out))));
	EXPECT_REFUSED(CL_DEVICE_NOT_AVAILABLE, "cannot open", svmdev_open(NULL));
	svmdev_release(event);
	write_file("/sys/bus/platform/drivers/svmdev/bind", basename(device.gl_pathv[0]));
}

TEST_HARNESS_MAIN
