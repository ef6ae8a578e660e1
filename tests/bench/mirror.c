// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the driver costs, as ratios inside one guest. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"
#include "support/native.h"

#define MIB	(1UL << 20)
#define PAGE	4096UL
#define TOUCHED (32 * MIB)
#define BURST	20000
#define TRACING "/sys/kernel/tracing/"

static const char source[] =
	"kernel void add(global int *data) { data[get_global_id(0)]++; }\n"
	"kernel void touch(global char *data) { data[get_global_id(0) * 4096] = 1; }";

static struct native accel, host;

static char *map(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static void run(struct native *device, const char *kernel, void *data, size_t items)
{
	if (native_run(device, kernel, ITEMS(items), ARGS(POINTER(data))))
		errx(1, "%s", svmdev_reason());
}

static double mirrored_over_host(void)
{
	double times[2] = { 1e9, 1e9 };
	char *data = map(16 * MIB);

	for (int i = 0; i < 40; i++)
		times[i % 2] = fmin(times[i % 2],
				    best_of(2, run(i % 2 ? &accel : &host, "add", data, 4 * MIB)));
	munmap(data, 16 * MIB);
	return times[1] / times[0];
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

static void map_and_unmap(void)
{
	for (int i = 0; i < 100; i++) {
		char *data = mmap(NULL, 16 * PAGE, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		munmap(data, 16 * PAGE);
	}
}

/* Both have the same threads and nearly the same mappings. Only one has the driver's notifier. */
static double unmap_time(const char *device)
{
	struct svmdev_context *context = svmdev_open(device);
	double time;

	if (!context)
		errx(1, "%s", svmdev_reason());
	time = best_of(40, map_and_unmap());
	svmdev_release(context);
	return time;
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
	double with = 1e9, without = 1e9;

	for (int round = 0; round < 5; round++) {
		without = fmin(without, unmap_time("host"));
		with = fmin(with, unmap_time("accel"));
	}
	report("mmap and munmap", with / without);

	native_open(&accel, source, NULL);
	host.context = svmdev_open("host");
	host.program = svmdev_build(host.context, source, NULL);
	if (!native_is_accel(&accel) || !host.program)
		errx(1, "both devices are needed");
	report("mirrored pages", mirrored_over_host());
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
