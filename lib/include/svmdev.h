/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * svmdev's native interface. Link with -lsvmdev.
 *
 * Flags and error codes are OpenCL's. A call that returns a pointer fails with NULL, and one that
 * returns cl_int with a negative code. svmdev_reason() then says why. A call that is given a NULL
 * handle fails too, and keeps that code and reason, so one check can follow several calls.
 */
#ifndef SVMDEV_H
#define SVMDEV_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Codes of svmdev's own: see svmdev_wait_for() and svmdev_cancel(). */
#define SVMDEV_TIMED_OUT (-9001)
#define SVMDEV_CANCELLED (-9002)

/* Any thread may use any handle, but only one at a time may launch a given kernel handle. */
struct svmdev_context;
struct svmdev_program;
struct svmdev_kernel;
struct svmdev_event;
struct svmdev_stream;

/**
 * svmdev_error() - Returns the code of this thread's last failure.
 */
cl_int svmdev_error(void);

/**
 * svmdev_reason() - Returns the reason for this thread's last failure.
 *
 * For a failed build it holds the log. It is valid until the thread's next failure.
 */
const char *svmdev_reason(void);

/**
 * svmdev_open() - Makes a context, with one queue that runs its commands in order.
 * @device: "accel", "cuda" or "host", or NULL for the first that there is.
 *
 * Where there are several devices of that kind, it opens number 0.
 */
struct svmdev_context *svmdev_open(const char *device);

/**
 * svmdev_device_count() - Returns how many devices of a kind there are. They are numbered from 0.
 * @device: The kind, as for svmdev_open().
 *
 * For 0, svmdev_reason() says why there is none.
 */
unsigned int svmdev_device_count(const char *device);

/**
 * svmdev_open_devices() - Makes a context on one or more devices of a kind.
 * @device: The kind, as for svmdev_open().
 * @numbers: The devices. The handle that is returned has its queue on the first of them.
 * @count: How many there are.
 *
 * The devices share the context's memory, streams and events. A program is built for all of them,
 * and each has its own copy of the program's variables.
 */
struct svmdev_context *svmdev_open_devices(const char *device, const unsigned int *numbers,
					   unsigned int count);

/**
 * svmdev_open_queue() - Returns another handle, with a queue of its own on the same device.
 * @context: Any of the context's handles.
 *
 * The handles share memory, programs, streams and output, and any call takes any of them. A command
 * goes to the queue of the handle that it is given. Each queue runs its commands in order, and
 * different queues run side by side.
 */
struct svmdev_context *svmdev_open_queue(struct svmdev_context *context);

/**
 * svmdev_open_queue_on() - As svmdev_open_queue(), but on any of the context's devices.
 * @context: Any of the context's handles.
 * @number: One of those that were given to svmdev_open_devices().
 *
 * Launches, migrations and advice that are given the new handle are for that device.
 */
struct svmdev_context *svmdev_open_queue_on(struct svmdev_context *context, unsigned int number);

/**
 * svmdev_release() - Gives up a handle. Queued work keeps what it needs.
 * @handle: A context, program, kernel, event or stream, or NULL.
 *
 * A context lasts until its other handles are released too. Its allocations end with it,
 * though the checker reports them as leaks.
 */
void svmdev_release(void *handle);

/**
 * svmdev_device_name() - Returns the kind of the context's devices, as svmdev_open() takes it.
 * @context: The context.
 */
const char *svmdev_device_name(struct svmdev_context *context);

/**
 * enum svmdev_query - What svmdev_query() can tell. Counters are totals for the context.
 * @SVMDEV_QUERY_SVM_CAPABILITIES: CL_DEVICE_SVM_COARSE_GRAIN_BUFFER and its like.
 * @SVMDEV_QUERY_MAX_ALLOC_SIZE: The largest allocation, in bytes.
 * @SVMDEV_QUERY_COMPUTE_UNITS: How many work-groups run at once.
 * @SVMDEV_QUERY_PAGE_FAULTS: Page faults that the device took. Only accel has any.
 * @SVMDEV_QUERY_BYTES_COPIED: Bytes moved by copy, read and write commands and into new buffers.
 * @SVMDEV_QUERY_STATEMENTS_CUT: Statements of output that passed their limit.
 * @SVMDEV_QUERY_DOORBELLS: Times that the library rang the driver's doorbell. Only accel has any.
 * @SVMDEV_QUERY_VRAM_SIZE: Bytes of device memory that pages can migrate to. 0 if there is none.
 * @SVMDEV_QUERY_BYTES_TO_VRAM: Bytes that migrated to device memory.
 * @SVMDEV_QUERY_BYTES_TO_RAM: Bytes that migrated back, for any reason.
 * @SVMDEV_QUERY_BYTES_BETWEEN_DEVICES: Bytes that migrated from one device's memory to another's.
 */
enum svmdev_query {
	SVMDEV_QUERY_SVM_CAPABILITIES = 1,
	SVMDEV_QUERY_MAX_ALLOC_SIZE = 2,
	SVMDEV_QUERY_COMPUTE_UNITS = 3,
	SVMDEV_QUERY_PAGE_FAULTS = 4,
	SVMDEV_QUERY_BYTES_COPIED = 5,
	SVMDEV_QUERY_STATEMENTS_CUT = 6,
	SVMDEV_QUERY_DOORBELLS = 7,
	SVMDEV_QUERY_VRAM_SIZE = 8,
	SVMDEV_QUERY_BYTES_TO_VRAM = 9,
	SVMDEV_QUERY_BYTES_TO_RAM = 10,
	SVMDEV_QUERY_BYTES_BETWEEN_DEVICES = 11,
};

/**
 * svmdev_query() - Reads a capability or a counter.
 * @context: The context.
 * @what: Which one.
 * @value: Gets the answer.
 */
cl_int svmdev_query(struct svmdev_context *context, enum svmdev_query what, cl_ulong *value);

/**
 * svmdev_alloc() - Allocates shared memory, as clSVMAlloc() does.
 * @context: The context.
 * @flags: CL_MEM_READ_WRITE, CL_MEM_SVM_FINE_GRAIN_BUFFER and their like.
 * @size: From 1 to SVMDEV_QUERY_MAX_ALLOC_SIZE.
 * @alignment: A power of two up to 2 MiB, or 0 for 128.
 */
void *svmdev_alloc(struct svmdev_context *context, cl_bitfield flags, size_t size,
		   size_t alignment);

/**
 * svmdev_free() - Frees shared memory, once the work queued so far has ended. It does not wait.
 * @context: The context.
 * @memory: From svmdev_alloc(), or NULL.
 */
cl_int svmdev_free(struct svmdev_context *context, void *memory);

/**
 * svmdev_register() - Lets kernels use the program's own memory in place, without system SVM.
 * @context: The context. Its device must have fine-grained SVM.
 * @memory: The start of the range, which overlaps no allocation and no other such range.
 * @size: Its length.
 */
cl_int svmdev_register(struct svmdev_context *context, void *memory, size_t size);

/**
 * svmdev_unregister() - Waits for queued work, and takes a range back. Do so before freeing it.
 * @context: The context.
 * @memory: As it was given to svmdev_register().
 */
cl_int svmdev_unregister(struct svmdev_context *context, void *memory);

/**
 * svmdev_map() - Waits for the handle's queue, and gives the host access to coarse-grained memory.
 * @context: The context.
 * @memory: The start of the range.
 * @size: Its length.
 * @flags: CL_MAP_READ, CL_MAP_WRITE, or CL_MAP_WRITE_INVALIDATE_REGION.
 *
 * Without system SVM the range must lie in an allocation, or be registered.
 */
cl_int svmdev_map(struct svmdev_context *context, void *memory, size_t size, cl_map_flags flags);

/**
 * svmdev_unmap() - Gives a mapped range back to the device.
 * @context: The context.
 * @memory: As it was given to svmdev_map().
 */
cl_int svmdev_unmap(struct svmdev_context *context, void *memory);

/**
 * svmdev_copy() - Queues a copy between any two ranges that do not overlap.
 * @context: The context.
 * @dst: Where to.
 * @src: Where from.
 * @size: How many bytes.
 * @event: NULL, or gets the command's event.
 */
cl_int svmdev_copy(struct svmdev_context *context, void *dst, const void *src, size_t size,
		   struct svmdev_event **event);

/**
 * svmdev_fill() - Queues a fill.
 * @context: The context.
 * @dst: The start of the range, aligned to @pattern_size.
 * @pattern: What to repeat. It is read before the call returns.
 * @pattern_size: A power of two up to 128.
 * @size: The range's length, a multiple of @pattern_size.
 * @event: NULL, or gets the command's event.
 *
 * Without system SVM the range must lie in an allocation, or be registered.
 */
cl_int svmdev_fill(struct svmdev_context *context, void *dst, const void *pattern,
		   size_t pattern_size, size_t size, struct svmdev_event **event);

/**
 * svmdev_migrate() - Queues a move of pages to the device's memory, or back to RAM.
 * @context: The context.
 * @memory: The start of the range, which may be any of the program's memory.
 * @size: Its length. Every page that the range touches is included.
 * @flags: 0 for the handle's device, or CL_MIGRATE_MEM_OBJECT_HOST.
 * @event: NULL, or gets the command's event.
 *
 * It is a hint: pages that cannot move stay, as all do on a device with no memory of its own.
 */
cl_int svmdev_migrate(struct svmdev_context *context, const void *memory, size_t size,
		      cl_mem_migration_flags flags, struct svmdev_event **event);

/**
 * enum svmdev_advice - Where pages should live.
 * @SVMDEV_ADVICE_NONE: They move only when asked to. This is the default.
 * @SVMDEV_ADVICE_STAY_IN_RAM: They move to RAM now, and stay there even if asked to leave.
 * @SVMDEV_ADVICE_PREFER_DEVICE: They move to the device now, and whenever a kernel faults on them.
 *                               A CPU access moves only its own page back. The context's other
 *                               devices use them where they are.
 * @SVMDEV_ADVICE_MIGRATE_ON_FAULT: They move to any of the context's devices that faults on them.
 */
enum svmdev_advice {
	SVMDEV_ADVICE_NONE = 0,
	SVMDEV_ADVICE_STAY_IN_RAM = 1,
	SVMDEV_ADVICE_PREFER_DEVICE = 2,
	SVMDEV_ADVICE_MIGRATE_ON_FAULT = 3,
};

/**
 * svmdev_advise() - Says, with effect at once, where a range's pages should live.
 * @context: The context.
 * @memory: The start of the range.
 * @size: Its length. Every page that the range touches is included.
 * @advice: Replaces any earlier advice for those pages.
 *
 * It lasts until they are unmapped, or until svmdev_free() frees the whole of them.
 */
cl_int svmdev_advise(struct svmdev_context *context, const void *memory, size_t size,
		     enum svmdev_advice advice);

/**
 * svmdev_locate() - Tells where a range lives now, without moving it.
 * @context: The context.
 * @memory: The start of the range.
 * @size: Its length.
 * @pages_in_vram: Gets how many of the range's pages are in the memory of the handle's device.
 */
cl_int svmdev_locate(struct svmdev_context *context, const void *memory, size_t size,
		     size_t *pages_in_vram);

/**
 * svmdev_build() - Builds a program.
 * @context: The context.
 * @source: OpenCL C, or C++ for OpenCL with -cl-std=CLC++.
 * @options: As for clBuildProgram(), or NULL.
 */
struct svmdev_program *svmdev_build(struct svmdev_context *context, const char *source,
				    const char *options);

/**
 * struct svmdev_constant - The value of one of a SPIR-V module's specialization constants.
 * @id: Its SpecId.
 * @value: Points to the value. A bool has one byte.
 * @size: The size of that.
 */
struct svmdev_constant {
	cl_uint id;
	const void *value;
	size_t size;
};

/**
 * svmdev_build_spirv() - Builds a program from a SPIR-V module.
 * @context: The context.
 * @module: The module.
 * @size: Its length in bytes.
 * @constants: Values in place of the module's own, or NULL.
 * @constant_count: How many there are.
 * @options: As for clBuildProgram(), or NULL.
 */
struct svmdev_program *svmdev_build_spirv(struct svmdev_context *context, const void *module,
					  size_t size, const struct svmdev_constant *constants,
					  unsigned int constant_count, const char *options);

/**
 * svmdev_build_log() - Returns the warnings and remarks of a program's build, or an empty text.
 * @program: The program. The text lasts as long as it does.
 */
const char *svmdev_build_log(struct svmdev_program *program);

/**
 * svmdev_find_kernel() - Returns a new handle for one of a program's kernels.
 * @program: The program.
 * @name: The kernel's name.
 */
struct svmdev_kernel *svmdev_find_kernel(struct svmdev_program *program, const char *name);

/**
 * struct svmdev_range - The work-items of a launch.
 * @dims: 1, 2 or 3. 0 counts as 1.
 * @global: How many there are in each dimension.
 * @local: The size of a work-group, or zeros to leave that to the library.
 * @offset: The first global id.
 */
struct svmdev_range {
	unsigned int dims;
	size_t global[3];
	size_t local[3];
	size_t offset[3];
};

/**
 * struct svmdev_arg - One argument of a launch.
 * @value: Points to the value, pointer or stream handle. It is NULL for local memory.
 * @size: The size of that, or of the local memory.
 */
struct svmdev_arg {
	const void *value;
	size_t size;
};

/* The initialiser that passes a variable. */
#define SVMDEV_ARG(variable) { &(variable), sizeof(__typeof__(variable)) }

/**
 * svmdev_launch() - Queues a kernel.
 * @context: The context that built it.
 * @kernel: The kernel.
 * @range: Its work-items.
 * @args: All its arguments. They are read before the call returns.
 * @arg_count: How many there are.
 * @event: NULL, or gets the command's event.
 */
cl_int svmdev_launch(struct svmdev_context *context, struct svmdev_kernel *kernel,
		     const struct svmdev_range *range, const struct svmdev_arg *args,
		     unsigned int arg_count, struct svmdev_event **event);

/**
 * svmdev_bind() - Lets a program's later kernels call a host function, or a host class's objects.
 * @context: The context that built it.
 * @program: The program, which has made @name bindable through <svmdev/indirect.h>.
 * @name: The function or class.
 * @host: The host's function, or any of its objects of exactly that class.
 *
 * It waits for queued work. For a class the device reads the host's vtable, so it needs system SVM.
 */
cl_int svmdev_bind(struct svmdev_context *context, struct svmdev_program *program, const char *name,
		   const void *host);

/**
 * svmdev_depend() - Makes a queue's later commands wait for a command of any queue.
 * @context: The handle of the queue that waits.
 * @event: The awaited command's event. It may be released straight away.
 *
 * If that command fails, the queue's next command fails too, without running.
 */
cl_int svmdev_depend(struct svmdev_context *context, struct svmdev_event *event);

/**
 * svmdev_wait() - Waits for a command and its output, and returns how it ended.
 * @event: The command's event.
 */
cl_int svmdev_wait(struct svmdev_event *event);

/**
 * svmdev_wait_for() - Waits as svmdev_wait() does, but no longer than a time limit.
 * @event: The command's event.
 * @timeout_ns: The limit. With 0 the call only looks.
 *
 * At the limit it fails with SVMDEV_TIMED_OUT, and the command goes on.
 */
cl_int svmdev_wait_for(struct svmdev_event *event, cl_ulong timeout_ns);

/**
 * svmdev_cancel() - Ends a command early, with the status SVMDEV_CANCELLED. It does not wait.
 * @event: The command's event.
 *
 * A command that has not started never runs. A running kernel is stopped wherever it is. Any other
 * command that has started, and one that has ended, keeps its own status, so wait to learn which.
 * The cuda device refuses, with CL_INVALID_OPERATION, once the GPU has been given the command.
 */
cl_int svmdev_cancel(struct svmdev_event *event);

/**
 * svmdev_finish() - Waits for all commands of the handle's queue.
 * @context: The context.
 *
 * It fails if one of them failed since the last call, unless that was cancelled, and gives the
 * first reason.
 */
cl_int svmdev_finish(struct svmdev_context *context);

/**
 * svmdev_signal() - Adds 1 to an eventfd when a command ends, for poll() or io_uring to see.
 * @event: The command's event. It may be released straight away.
 * @eventfd: The descriptor, which the caller may close at any time.
 */
cl_int svmdev_signal(struct svmdev_event *event, int eventfd);

/**
 * svmdev_profile() - Reads one of a completed command's times.
 * @event: The command's event.
 * @what: CL_PROFILING_COMMAND_QUEUED, _SUBMIT, _START or _END.
 * @time_ns: Gets the time, on CLOCK_MONOTONIC.
 */
cl_int svmdev_profile(struct svmdev_event *event, cl_profiling_info what, cl_ulong *time_ns);

/**
 * svmdev_create_stream() - Makes a stream, which a kernel takes as an argument and writes to.
 * @context: The context.
 * @buffer_size: Writers wait while more than this is undelivered. From @statement_size to 1 MiB.
 * @statement_size: A longer statement is cut, marked and counted. From 1 to 8192.
 */
struct svmdev_stream *svmdev_create_stream(struct svmdev_context *context, size_t buffer_size,
					   size_t statement_size);

/* For an output callback: the statement passed its limit, and this is its start. */
#define SVMDEV_OUTPUT_CUT (1 << 0)

/**
 * svmdev_set_output() - Sends what kernels print to a function, in place of stdout.
 * @context: The context.
 * @output: Gets each statement, unterminated, and its stream, which is NULL for printf. It runs on
 *          a thread of the library and must not wait for a command. NULL restores stdout.
 * @data: Passed to @output.
 */
cl_int svmdev_set_output(struct svmdev_context *context,
			 void (*output)(void *data, struct svmdev_stream *stream, const char *text,
					size_t length, unsigned int flags),
			 void *data);

#ifdef __cplusplus
}
#endif

#endif
