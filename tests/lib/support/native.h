/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* For tests through <svmdev.h>. A helper that cannot do its job says why and fails the test. */
#ifndef SVMDEV_TESTS_NATIVE_H
#define SVMDEV_TESTS_NATIVE_H

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include <svmdev.h>

#define DEBUGFS "/sys/kernel/debug/accel/svmdev/"

/* Gives a launch's last arguments: the variables, and their count. */
#define ARGS(...)                             \
	(struct svmdev_arg[]){ __VA_ARGS__ }, \
		sizeof((struct svmdev_arg[]){ __VA_ARGS__ }) / sizeof(struct svmdev_arg)
#define POINTER(address)   { &(const volatile void *){ address }, sizeof(void *) }
#define VALUE(type, value) { &(type){ value }, sizeof(type) }
#define ITEMS(count)	   (&(struct svmdev_range){ .global = { count } })

/* Waits, for a generous time, until @condition holds. Its value is whether it does. */
#define eventually(condition)                                                      \
	({                                                                         \
		bool holds_;                                                       \
		for (int try_ = 0; !(holds_ = (condition)) && try_ < 4000; try_++) \
			usleep(5000);                                              \
		holds_;                                                            \
	})

/* One context, and the one program that a test file builds. */
struct native {
	struct svmdev_context *context;
	struct svmdev_program *program;
	struct svmdev_kernel *kernels[16];
	unsigned int kernel_count;

	/* What the kernels have printed, if native_capture() was called. */
	pthread_mutex_t lock;
	FILE *capture;
	char *text;
	size_t length;
	unsigned int statements;
	unsigned int cuts;
	struct svmdev_stream *last_stream;
};

/* @source may be NULL. */
void native_open(struct native *native, const char *source, const char *options);
void native_close(struct native *native);
bool native_is_accel(const struct native *native);
cl_ulong native_query(const struct native *native, enum svmdev_query what);

/* Returns @memory, which it has registered for good if the device has no system SVM. */
void *native_share(struct native *native, const volatile void *memory, size_t size);

/* The handle lasts until native_close(). */
struct svmdev_kernel *native_kernel(struct native *native, const char *name);

/* Queues a kernel. @event may be NULL. */
void native_start(struct native *native, const char *name, const struct svmdev_range *range,
		  const struct svmdev_arg *args, unsigned int arg_count,
		  struct svmdev_event **event);

/* Runs a kernel, and returns how it ended. */
cl_int native_run(struct native *native, const char *name, const struct svmdev_range *range,
		  const struct svmdev_arg *args, unsigned int arg_count);

void native_capture(struct native *native);

/* Returns the text since the last call, which is valid until the next. */
const char *native_output(struct native *native);

/* Returns a file's text, which is valid until the next call. */
const char *text_of_file(const char *path);

/* Returns the process that is the accel device of this process's only context, or 0. */
pid_t find_worker(void);

#endif
