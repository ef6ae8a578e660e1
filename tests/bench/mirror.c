// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the driver costs, as ratios inside one guest. */
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"

#define TOUCHED (32 * MIB)
#define BURST	20000
#define TRACING "/sys/kernel/tracing/"

static const char source[] =
	"kernel void add(global int *data) { data[get_global_id(0)]++; }\n"
	"kernel void touch(global char *data) { data[get_global_id(0) * 4096] = 1; }";

static struct native accel, host;

static void add_and_wait(struct native *device, char *data, int launches)
{
	for (int i = 1; i < launches; i++)
		native_start(device, "add", ITEMS(4 * MIB), ARGS(POINTER(data)), NULL);
	run(device, "add", data, 4 * MIB);
}

static double add_time(struct native *device, char *data, int launches)
{
	/* This takes the CPUs from the other device's threads, which spin for a while. */
	add_and_wait(device, data, 1);
	return best_of(2, add_and_wait(device, data, launches));
}

/*
 * A wait on accel changes address space, and an emulator then refills its whole TLB. With several
 * @launches for each wait, the figure is that of the kernel itself.
 */
static double mirrored_over_host(int launches)
{
	char *data = map(16 * MIB);
	double ratio;

	memset(data, 0, 16 * MIB);
	ratio = paired_ratio(41, add_time(&accel, data, launches), add_time(&host, data, launches));
	munmap(data, 16 * MIB);
	return ratio;
}

static void touch(volatile char *data, size_t size)
{
	for (size_t offset = 0; offset < size; offset += PAGE)
		data[offset] = 1;
}

/* Lowers the best times for a page: of the CPU's first touch, and then of the device's. */
static void first_touches(size_t size, double *cpu, double *device)
{
	size_t pages = size / PAGE;
	char *data = map(size);

	*cpu = fmin(*cpu, best_of(1, touch(data, size)) / pages);
	*device = fmin(*device, best_of(1, run(&accel, "touch", data, pages)) / pages);
	munmap(data, size);
}

static void map_and_unmap(void *address)
{
	for (int i = 0; i < 50; i++) {
		if (mmap(address, 16 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0) != address)
			errx(1, "the hole has been taken");
		munmap(address, 16 * PAGE);
	}
}

static double unmap_time(void *address)
{
	return best_of(5, map_and_unmap(address));
}

static double twins_unmap_time(int channel)
{
	double time = 0;

	if (write(channel, "", 1) != 1 || read(channel, &time, sizeof(time)) != sizeof(time))
		errx(1, "the twin has died");
	return time;
}

static void serve_as_twin(int channel, void *address)
{
	for (char go; read(channel, &go, 1) == 1;) {
		double time = unmap_time(address);

		if (write(channel, &time, sizeof(time)) < 0)
			break;
	}
	_exit(0);
}

/*
 * A forked twin has the same mappings, but not the driver's notifier. The two take turns on one
 * CPU, in a hole between pages that the device has entries for.
 */
static double unmap_over_a_twin(void)
{
	char *data = map(64 * PAGE), *hole = data + 24 * PAGE;
	cpu_set_t all, one = {};
	int channel[2];
	double ratio;
	pid_t twin;

	munmap(hole - PAGE, 18 * PAGE);
	CPU_SET(sched_getcpu(), &one);
	if (sched_getaffinity(0, sizeof(all), &all) || sched_setaffinity(0, sizeof(one), &one) ||
	    socketpair(AF_UNIX, SOCK_STREAM, 0, channel))
		err(1, "cannot prepare a twin");
	twin = fork();
	close(channel[!twin ? 0 : 1]);
	if (!twin)
		serve_as_twin(channel[1], hole);
	run(&accel, "touch", data, 16);
	run(&accel, "touch", data + 48 * PAGE, 16);
	ratio = paired_ratio(21, unmap_time(hole), twins_unmap_time(channel[0]));
	close(channel[0]);
	waitpid(twin, NULL, 0);
	sched_setaffinity(0, sizeof(all), &all);
	munmap(data, 64 * PAGE);
	return ratio;
}

/* Under emulation a process keeps a bias of a few percent, from where its memory happens to lie. */
static double unmap_with_context_over_without(void)
{
	double ratios[11];

	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++)
		ratios[i] = unmap_over_a_twin();
	return median(ratios, ARRAY_SIZE(ratios));
}

static void set_tracing(const char *file, const char *value)
{
	char path[128];
	int fd;

	snprintf(path, sizeof(path), TRACING "%s", file);
	fd = open(path, O_WRONLY | O_TRUNC);
	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		err(1, "%s", path);
	close(fd);
}

/* Counts every system call in the guest, the worker's too. */
static double calls_per_launch(void)
{
	struct svmdev_kernel *kernel = native_kernel(&accel, "add");
	const char *entries;
	int data = 0;

	run(&accel, "add", &data, 1);
	set_tracing("trace", "\n");
	set_tracing("events/raw_syscalls/sys_enter/enable", "1");
	for (int i = 0; i < BURST; i++)
		svmdev_launch(accel.context, kernel, ITEMS(1), ARGS(POINTER(&data)), NULL);
	svmdev_finish(accel.context);
	set_tracing("events/raw_syscalls/sys_enter/enable", "0");
	entries = strstr(text_of_file(TRACING "trace"), "entries-written: ");
	if (data != BURST + 1 || !entries)
		errx(1, "the burst went wrong");
	return atof(strchr(entries, '/') + 1) / BURST;
}

/* One turn of the how-to: the host gets the data, hands it over, and gets it back. */
static void howto_turn(struct opencl *cl, cl_kernel kernel, int *data, cl_mem buffer)
{
	if (buffer) {
		opencl_must(clEnqueueWriteBuffer(cl->queue, buffer, CL_TRUE, 0, MIB, data, 0, NULL,
						 NULL));
		launch(cl, kernel, MIB / 4);
		opencl_must(clEnqueueReadBuffer(cl->queue, buffer, CL_TRUE, 0, MIB, data, 0, NULL,
						NULL));
	} else {
		opencl_must(clEnqueueSVMUnmap(cl->queue, data, 0, NULL, NULL));
		launch(cl, kernel, MIB / 4);
		opencl_must(clEnqueueSVMMap(cl->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, data,
					    MIB, 0, NULL, NULL));
	}
}

static double svm_speed_over_buffers(void)
{
	struct opencl cl;
	cl_kernel kernel;
	cl_mem buffer;
	double shared = 1e9, copied = 1e9;
	int *data;

	bench_open(&cl);
	kernel = opencl_kernel(&cl, source, NULL, "add");
	data = opencl_svm(&cl, MIB);
	buffer = opencl_buffer(&cl, MIB, NULL);
	for (int round = 0; round < 10; round++) {
		opencl_must(clSetKernelArgSVMPointer(kernel, 0, data));
		shared = fmin(shared, best_of(10, howto_turn(&cl, kernel, data, NULL)));
		opencl_must(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer));
		copied = fmin(copied, best_of(10, howto_turn(&cl, kernel, data, buffer)));
	}
	if (data[MIB / 4 - 1] != 200)
		errx(1, "the how-to's result is wrong");
	return copied / shared;
}

int main(void)
{
	double cpu = 1e9, device = 1e9, cpu_large = 1e9, device_large = 1e9;

	native_open(&accel, source, NULL);
	host.context = svmdev_open("host");
	host.program = svmdev_build(host.context, source, NULL);
	if (!native_is_accel(&accel) || !host.program)
		errx(1, "both devices are needed");
	report("mmap and munmap", unmap_with_context_over_without());
	report("mirrored pages", mirrored_over_host(8));
	report("mirrored pages, with a wait", mirrored_over_host(1));
	for (int round = 0; round < 5; round++) {
		first_touches(10 * TOUCHED, &cpu_large, &device_large);
		first_touches(TOUCHED, &cpu, &device);
	}
	report("first touch", device / cpu);
	report("ten times the size", device_large / device);
	report("system calls", calls_per_launch());
	report("how-to", svm_speed_over_buffers());
	return 0;
}
