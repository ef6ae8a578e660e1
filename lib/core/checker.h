/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The hooks through which the core calls the checker. Documentation/internals/checker-design.md has
 * the design.
 *
 * A context that is not checked has a table too (no_checker.c), so callers never ask whether the
 * checker is on. A report runs the program's error callback, so hold no lock unless a hook's
 * comment says otherwise.
 */
#ifndef SVMDEV_CORE_CHECKER_H
#define SVMDEV_CORE_CHECKER_H

#include "device/device.h"

#define CHECK_STACK_DEPTH 24

struct check_command;
struct context;
struct event;
struct platform;
struct queue;
struct request;

/* These are bits, because a kernel may be given indirect access to whole classes of memory. */
enum memory_class {
	MEMORY_BUFFER = 1 << 0,
	MEMORY_SVM = 1 << 1,
	MEMORY_USM_HOST = 1 << 2,
	MEMORY_USM_DEVICE = 1 << 3,
	MEMORY_USM_SHARED = 1 << 4,
};

/* Where the program called the library, innermost first. Unused frames are NULL. */
struct check_stack {
	void *frames[CHECK_STACK_DEPTH];
};

enum check_free {
	CHECK_FREE_AT_ONCE, /* the program must have waited for the work that uses it */
	CHECK_FREE_AFTER_WORK, /* the library keeps the memory until that work has ended */
	CHECK_FREE_QUEUED, /* by clEnqueueSVMFree(), or with the context */
};

struct checker_ops {
	/* Appended to the device's target name, to make svmdev-cc add the checks. */
	const char *target_suffix;
	/* A command must not start until end() has run for all that it depends on. */
	bool forbids_chaining;
	/* How many launches of one context may run at once. */
	unsigned int launches_max;

	cl_int (*open)(struct context *context);
	/* Reports leaks. It is called when the context's last reference is dropped. */
	void (*release)(struct context *context);
	void (*close)(struct context *context);

	/* Records the program's call stack, for a later report. */
	void (*capture)(struct check_stack *stack);

	/* Allocates memory for a buffer or SVM, or returns NULL. @flags are the program's. */
	void *(*alloc)(struct context *context, const struct device_allocation *wanted,
		       enum memory_class class, cl_mem_flags flags);
	/* @type is a CL_MEM_TYPE value of cl_intel_unified_shared_memory. */
	void (*mark_usm)(const void *memory, cl_uint type, const struct device *only_user);
	/*
	 * The program frees a live allocation. @stack is where it asked for that, or NULL for the
	 * current stack. The memory must stay valid until recycle().
	 */
	void (*free)(struct context *context, void *memory, enum check_free how,
		     const struct check_stack *stack);
	/* No command uses the memory any more, so it can really be freed. */
	void (*recycle)(struct context *context, void *memory);
	/* These follow svm_register() and svm_unregister(). */
	cl_int (*add_range)(struct context *context, const void *start, size_t size);
	void (*remove_range)(struct context *context, const void *start);

	/* Whether @pointer lies in or beside memory that it tracks, which may have been freed. */
	bool (*owns)(const void *pointer);
	/*
	 * These explain why a call is being refused, and return @code. Without the checker they
	 * return 0, and the caller gives its own reason.
	 */
	cl_int (*refuse_free)(struct context *context, cl_int code, const void *pointer,
			      const struct check_stack *stack);
	cl_int (*refuse_range)(struct context *context, cl_int code, const char *user,
			       const void *pointer, size_t size);

	/* Makes the record of a command that uses memory, or leaves @record NULL. */
	cl_int (*attach)(const struct queue *queue, const struct request *request,
			 struct check_command **record);

	/* Called for every command as it is added to its queue, under the context's lock. */
	void (*joined)(const struct event *event, const struct request *request);

	/* These are called only for a command that has a record, and under the context's lock. */
	void (*enqueued)(const struct event *event);
	/* Returns what the device should run, or NULL if the command must fail. */
	const struct device_command *(*start)(struct event *event);
	/* The command has run or failed. Returns true if report() must be called. */
	bool (*end)(struct event *event);
	void (*discard)(struct check_command *record);

	/*
	 * Reports what was found. Returns NULL, or a reason from malloc() to fail the command with.
	 */
	char *(*report)(struct check_command *record, cl_int status);

	/* The program has learnt that @queue's command with @ticket has ended. */
	void (*observe)(const struct queue *queue, uint64_t ticket);

	/*
	 * These warn of usage that works here but breaks the OpenCL specification, and so may fail
	 * on other drivers. @source may be NULL.
	 */
	void (*warn)(struct context *context, const char *what, const char *source,
		     const char *fix);
	void (*warn_of_query)(struct platform *platform);
	void (*warn_of_build)(struct context *context, const struct binary *binary);
};

/* With SVMDEV_CHECK, and without. */
extern const struct checker_ops full_checker, no_checker;

#endif
