// SPDX-License-Identifier: GPL-2.0 OR MIT
/* An io_uring event loop keeps a timer going while it waits for a kernel. */
#include <err.h>
#include <liburing.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <svmdev.h>

#define TICKS 3

enum {
	TIMER,
	KERNEL
};

static const char source[] = "kernel void await(global atomic_int *ticks, int last)\n"
			     "{\n"
			     "	while (atomic_load(ticks) < last)\n"
			     "		;\n"
			     "}\n";

static void start_timer(struct io_uring *ring)
{
	static struct __kernel_timespec period = { .tv_nsec = 10000000 };
	struct io_uring_sqe *entry = io_uring_get_sqe(ring);

	io_uring_prep_timeout(entry, &period, 0, 0);
	io_uring_sqe_set_data64(entry, TIMER);
}

static void loop(int done, atomic_int *ticks)
{
	struct io_uring_sqe *entry;
	struct io_uring_cqe *result;
	struct io_uring ring;
	eventfd_t count;

	errno = -io_uring_queue_init(4, &ring, 0);
	if (errno)
		err(1, "cannot set up io_uring");
	entry = io_uring_get_sqe(&ring);
	io_uring_prep_read(entry, done, &count, sizeof(count), 0);
	io_uring_sqe_set_data64(entry, KERNEL);
	for (;;) {
		if (*ticks < TICKS)
			start_timer(&ring);
		if (io_uring_submit(&ring) < 0 || io_uring_wait_cqe(&ring, &result))
			errx(1, "cannot wait");
		if (io_uring_cqe_get_data64(result) == KERNEL)
			break;
		io_uring_cqe_seen(&ring, result);
		printf("tick %d\n", ++*ticks);
	}
	io_uring_queue_exit(&ring);
}

int main(void)
{
	struct svmdev_context *context = svmdev_open(NULL);
	struct svmdev_program *program = svmdev_build(context, source, "-cl-std=CL3.0");
	struct svmdev_kernel *kernel = svmdev_find_kernel(program, "await");
	int done = eventfd(0, EFD_CLOEXEC), last = TICKS;
	atomic_int ticks = 0, *shared = &ticks;
	struct svmdev_arg args[] = { SVMDEV_ARG(shared), SVMDEV_ARG(last) };
	struct svmdev_range one = { .global = { 1 } };
	struct svmdev_event *event;

	if (svmdev_register(context, &ticks, sizeof(ticks)) ||
	    svmdev_launch(context, kernel, &one, args, 2, &event) || svmdev_signal(event, done))
		errx(1, "%s", svmdev_reason());
	loop(done, &ticks);
	printf("the kernel ended after tick %d, with status %d\n", ticks, svmdev_wait(event));

	close(done);
	svmdev_release(event);
	svmdev_release(kernel);
	svmdev_release(program);
	svmdev_release(context);
	return 0;
}
