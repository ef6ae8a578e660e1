/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * cl_khr_command_buffer 0.9.8, with mutable dispatch 0.9.5. Debian 12's headers have an older form
 * of both, so the types and the newer constants are declared here.
 *
 * A clCommand call makes the matching clEnqueue call on the command buffer's recorder. That is a
 * queue which never runs: enqueue() hands its requests to command_buffer_record(). Enqueuing the
 * command buffer then gives each request to a real queue.
 */
#ifndef SVMDEV_OPENCL_COMMAND_BUFFER_H
#define SVMDEV_OPENCL_COMMAND_BUFFER_H

#include "opencl/enqueue.h"

#define COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES 0x129a
#define COMMAND_BUFFER_CONTEXT			  0x1299
#define COMMAND_BUFFER_ASSERTS			  0x12b7
#define MUTABLE_COMMAND_PROPERTIES		  0x12a2
#define MUTABLE_DISPATCH_ASSERTS		  0x12b8
#define ASSERT_NO_ADDITIONAL_GROUPS		  (1 << 0)

#define COMMAND_BUFFER_CAPABILITIES                       \
	(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | \
	 CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR)

#define MUTABLE_FIELDS                                                                 \
	(CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR | \
	 CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR |      \
	 CL_MUTABLE_DISPATCH_EXEC_INFO_KHR)

/* Room for two properties and the end of their list. */
#define PROPERTIES_MAX 5

struct properties {
	size_t size;
	cl_properties list[PROPERTIES_MAX];
};

/* What an update can change in a launch. */
struct dispatch {
	struct kernel *kernel; /* a clone; the dispatch holds references to its buffers */
	cl_uint dims;
	const struct member *member;
	bool has_local;
	size_t offset[3];
	size_t global[3];
	size_t local[3];
};

/* A recorded command. Its sync point is its index, plus one. */
struct recorded {
	struct object object; /* for the handle of a mutable command, which is not counted */
	struct command_buffer *owner;
	struct request request;
	struct buffer *buffers[2];

	/* For a launch. */
	struct dispatch dispatch;
	struct kernel *original;
	cl_bitfield updatable;
	struct properties properties;

	cl_uint wait_count;
	cl_uint waits[]; /* sync points */
};

struct command_buffer {
	struct object object;
	struct queue *queue;
	struct queue recorder;
	cl_bitfield flags;
	cl_bitfield asserts;
	struct properties properties;

	/* Guards all below, and the commands' dispatches. The context's lock nests in it. */
	pthread_mutex_t lock;
	bool is_finalized;
	cl_uint count;
	struct recorded **commands;
	struct recorded *pending; /* what command_buffer_record() fills in */
};

/*
 * Take the lock through these wherever a call may be refused under it. A refusal runs the context's
 * error callback, which may itself use the command buffer, so that is put off until the unlock.
 */
static inline void command_buffer_lock(struct command_buffer *buffer)
{
	pthread_mutex_lock(&buffer->lock);
	error_defer_begin();
}

static inline void command_buffer_unlock(struct command_buffer *buffer)
{
	pthread_mutex_unlock(&buffer->lock);
	error_defer_end();
}

/* command_buffer.c */
struct command_buffer *create_command_buffer(cl_uint queue_count, const cl_command_queue *queues,
					     const cl_properties *properties, cl_int *errcode_ret);
cl_int retain_command_buffer(struct command_buffer *buffer);
cl_int release_command_buffer(struct command_buffer *buffer);
cl_int finalize_command_buffer(struct command_buffer *buffer);
cl_int enqueue_command_buffer(cl_uint queue_count, cl_command_queue *queues,
			      struct command_buffer *buffer, cl_uint count, const cl_event *waits,
			      cl_event *event);
cl_int get_command_buffer_info(struct command_buffer *buffer, cl_uint name, size_t size,
			       void *value, size_t *size_ret);
void recorded_free(struct recorded *command);

/* command_record.c. The first returns one of the clCommand functions, or NULL. */
void *find_recording_function(const char *name);
cl_int command_buffer_record(struct command_buffer *buffer, const struct request *request);

/* command_dispatch.c. The copy gets its own clone of the kernel, which dispatch_free() releases. */
cl_int dispatch_copy(struct dispatch *to, const struct dispatch *from);
void dispatch_free(struct dispatch *dispatch);

/* Fills in @request, as clEnqueueNDRangeKernel() would. */
cl_int dispatch_request(const struct dispatch *dispatch, struct request *request);

/* Validates all but the arguments that are not set yet. */
cl_int dispatch_validate(const struct dispatch *dispatch);
void dispatch_set_range(struct dispatch *dispatch, const size_t *offset, const size_t *global,
			const size_t *local);
cl_int update_mutable_commands(struct command_buffer *buffer, cl_uint count, const cl_uint *types,
			       const void **configs);
cl_int get_mutable_command_info(struct recorded *command, cl_uint name, size_t size, void *value,
				size_t *size_ret);

#endif
