/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A command says what to do, and holds the resources for that. Its event (event.h) tracks the run.
 */
#ifndef SVMDEV_CORE_QUEUE_COMMAND_H
#define SVMDEV_CORE_QUEUE_COMMAND_H

#include <string.h>

#include "core/context.h"

#define COMMAND_INLINE_SIZE 192

struct buffer;
struct kernel;
struct owned_binary;

/* Work that runs on a thread of the host. It must be the first field of a block from malloc(). */
struct host_call {
	/* Returns NULL, or a reason from malloc() to fail the command with. */
	char *(*run)(struct host_call *call, const struct event *event);
	bool uses_svm; /* it may use any SVM, so frees wait for it as for a launch */
};

#define REQUEST_BLOCKING  (1 << 0) /* return when it has ended */
#define REQUEST_AFTER_ALL (1 << 1) /* follow all earlier commands, even out of order */
#define REQUEST_BARRIER	  (1 << 2) /* precede all later commands, even out of order */
#define REQUEST_PROFILE	  (1 << 3) /* collect times, whatever the queue's flags say */

/* If it fails, so does the next command of its in-order queue. */
#define REQUEST_FAILS_NEXT (1 << 4)

/* For profiling, it starts when the first event of its wait list does. */
#define REQUEST_STARTS_WITH_FIRST (1 << 5)

/* A command to enqueue, as a front end describes it. All zeros make a marker. */
struct request {
	cl_command_type type;
	unsigned int flags;
	unsigned int wait_count;
	struct event *const *waits; /* valid events of the queue's context */
	struct device_command command;
	const struct kernel *kernel; /* of a launch */
	struct owned_binary *binary; /* has the kernel's code for the queue's device */
	struct host_call *call; /* the command frees it, unless the request is refused */
	struct buffer *const *buffers; /* those that it uses, other than a kernel's arguments */
	unsigned int buffer_count;
};

/* It never changes once it is made. */
struct command {
	unsigned int hold_count;
	bool follows_pointers; /* its kernel may use SVM that is not among its arguments */
	struct resource **holds;
	struct host_call *call;

	void *overflow; /* has the holds and the arguments, if they do not fit in @room */

	SLIST_ENTRY(command) spare;
	struct device_command device;
	uint64_t room[COMMAND_INLINE_SIZE / sizeof(uint64_t)];
};

/* Hold the context's lock for both. The first returns NULL if there is no memory. */
struct command *command_create(struct context *context, const struct request *request);
void command_free(struct context *context, struct command *command);

/*
 * Whether the command may use @resource, whose memory is this range. It assumes that the program
 * declares the pointers that its kernels follow, as OpenCL requires.
 */
bool command_may_use(const struct command *command, const struct resource *resource,
		     const void *start, size_t size);

/* Whether it may reach any SVM, through pointers in data. */
static inline bool command_uses_any_svm(const struct command *command)
{
	return command->device.op == DEVICE_LAUNCH || (command->call && command->call->uses_svm);
}

/* Names the kind of command in a message: "a copy", for example. */
const char *command_noun(const struct device_command *command);

/* The first 64 bits of an argument: an address, or an offset in local memory. */
static inline uint64_t launch_arg_word(const struct device_launch *launch, unsigned int index)
{
	uint64_t word;

	memcpy(&word, (const char *)launch->args + launch->kernel->args[index].offset,
	       sizeof(word));
	return word;
}

/* transfer.c. Each validates its arguments and fills in a request's command. */
cl_int command_copy(struct context *context, struct device_command *command, void *dst,
		    const void *src, size_t size);
cl_int command_fill(struct context *context, struct device_command *command, void *dst,
		    const void *pattern, size_t pattern_size, size_t size);

/* Copies and fills of the program's own pointers, with the rules of the SVM calls. */
cl_int command_svm_copy(struct context *context, struct device_command *command, void *dst,
			const void *src, size_t size);
cl_int command_svm_fill(struct context *context, struct device_command *command, void *dst,
			const void *pattern, size_t pattern_size, size_t size);

cl_int command_validate_map(struct context *context, cl_map_flags flags, size_t size);

static inline struct device_command command_map(void *start, size_t size, cl_map_flags flags)
{
	return (struct device_command){ DEVICE_MAP, .map = { start, size, flags } };
}

static inline struct device_command command_unmap(void *start)
{
	return (struct device_command){ DEVICE_UNMAP, .map = { start } };
}

#endif
