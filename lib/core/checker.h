/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The hooks through which the core reaches the checker: see Documentation/internals/checker-design.md. Every context
 * has a table, so callers never ask whether the checker is on. Unless noted, hold no lock, as a
 * report runs the program's callback.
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

/* A kernel may be allowed to reach all memory of a class at once. */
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
	CHECK_FREE_AFTER_WORK, /* the call promises to outlast queued work */
	CHECK_FREE_IN_TURN, /* a command frees it */
};

struct checker_ops {
	/* Follows the device's target in the name of the code that programs are compiled to. */
	const char *target_suffix;
	/* A command may start only after the end() of each that it depends on. */
	bool sees_each_end;
	/* How many launches of one context it can follow at once. */
	unsigned int launches_max;

	cl_int (*open)(struct context *context);
	/* Reports what the program has left, as the context's last reference goes. */
	void (*release)(struct context *context);
	void (*close)(struct context *context);

	void (*capture)(struct check_stack *stack);

	/* Returns memory that both sides can reach, or NULL. @flags are the program's. */
	void *(*alloc)(struct context *context, const struct device_allocation *wanted,
		       enum memory_class class, cl_mem_flags flags);
	/* @type is a CL_MEM_TYPE value of cl_intel_unified_shared_memory. */
	void (*label_usm)(const void *memory, cl_uint type, const struct device *only_user);
	/* The program gives up live memory. @stack is NULL for here. */
	void (*free)(struct context *context, void *memory, enum check_free how,
		     const struct check_stack *stack);
	/* No command uses the memory any more. */
	void (*recycle)(struct context *context, void *memory);
	cl_int (*add_range)(struct context *context, const void *start, size_t size);
	void (*remove_range)(struct context *context, const void *start);

	/* Whether @pointer lies in or beside memory that it tracks, which may have been freed. */
	bool (*owns)(const void *pointer);
	/* These report a call that is being refused, and return @code; or they return 0. */
	cl_int (*refuse_free)(struct context *context, cl_int code, const void *pointer,
			      const struct check_stack *stack);
	cl_int (*refuse_range)(struct context *context, cl_int code, const char *user,
			       const void *pointer, size_t size);

	/* Makes the record of a command that uses memory, or leaves @record NULL. */
	cl_int (*attach)(const struct queue *queue, const struct request *request,
			 struct check_command **record);

	/* Any command has joined its queue. It is called under the context's lock. */
	void (*joined)(const struct event *event, const struct request *request);

	/* These are called only for a command that has a record, and under the context's lock. */
	void (*enqueued)(const struct event *event);
	/* Returns what the device should run, or NULL if the command must fail. */
	const struct device_command *(*start)(struct event *event);
	/* The command has run or failed. Returns whether report() must come before its end. */
	bool (*end)(struct event *event);
	void (*discard)(struct check_command *record);

	/* Returns NULL, or the report that fails the command, for the caller to free. */
	char *(*report)(struct check_command *record, cl_int status);

	/* The program has learnt that @queue's command with @ticket has ended. */
	void (*observe)(const struct queue *queue, uint64_t ticket);

	/* What works here, and is off the specification. @source may be NULL. */
	void (*warn)(struct context *context, const char *what, const char *source,
		     const char *fix);
	void (*warn_of_query)(struct platform *platform);
	void (*warn_of_build)(struct context *context, const struct binary *binary);
};

/* With SVMDEV_CHECK, and without. */
extern const struct checker_ops full_checker, no_checker;

#endif
