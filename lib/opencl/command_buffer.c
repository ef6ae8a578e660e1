// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The life of a command buffer, and enqueuing it. */
#include <stdlib.h>

#include "opencl/command_buffer.h"
#include "opencl/info.h"

enum state {
	STATE_RECORDING,
	STATE_EXECUTABLE,
	STATE_FINALIZED, /* but some kernel arguments are not set */
};

void recorded_free(struct recorded *command)
{
	for (unsigned int i = 0; i < command->request.buffer_count; i++)
		object_release(&command->buffers[i]->object);
	dispatch_free(&command->dispatch);
	if (command->original)
		object_release(&command->original->object);
	command->object.type = 0;
	free(command);
}

static void command_buffer_destroy(struct object *object)
{
	struct command_buffer *buffer = container_of(object, struct command_buffer, object);

	for (cl_uint i = 0; i < buffer->count; i++)
		recorded_free(buffer->commands[i]);
	object_release(&buffer->queue->object);
	pthread_mutex_destroy(&buffer->lock);
	free(buffer->commands);
	free(buffer);
}

static cl_int create(struct queue *queue, const cl_properties *properties,
		     struct command_buffer **made)
{
	static const cl_uint names[] = { CL_COMMAND_BUFFER_FLAGS_KHR, COMMAND_BUFFER_ASSERTS };
	cl_properties values[ARRAY_SIZE(names)] = {};
	struct command_buffer *buffer;
	size_t size;
	cl_int err = read_properties(queue->context, properties, names, values, ARRAY_SIZE(names),
				     &size);

	if (err)
		return err;
	if (values[0] & ~(CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR) ||
	    values[1] & ~ASSERT_NO_ADDITIONAL_GROUPS)
		return refuse(queue->context, CL_INVALID_VALUE, "a property has unknown flags");
	buffer = calloc(1, sizeof(*buffer));
	if (!buffer)
		return refuse_no_memory(queue->context);
	*buffer =
		(struct command_buffer){ .queue = queue, .flags = values[0], .asserts = values[1] };
	object_init(&buffer->object, OBJECT_COMMAND_BUFFER, command_buffer_destroy);
	object_retain(&queue->object);
	object_init(&buffer->recorder.object, OBJECT_QUEUE, NULL);
	buffer->recorder.context = queue->context;
	buffer->recorder.member = queue->member;
	buffer->recorder.recording = buffer;
	buffer->properties.size = size;
	if (size)
		memcpy(buffer->properties.list, properties, size);
	pthread_mutex_init(&buffer->lock, NULL);
	*made = buffer;
	return CL_SUCCESS;
}

struct command_buffer *create_command_buffer(cl_uint queue_count, const cl_command_queue *queues,
					     const cl_properties *properties, cl_int *errcode_ret)
{
	struct command_buffer *buffer = NULL;
	struct queue *queue;
	cl_int err;

	if (queue_count != 1 || !queues)
		return failure(refuse(NULL, CL_INVALID_VALUE, "a command buffer takes one queue"),
			       errcode_ret);
	queue = handle_object(*queues, OBJECT_QUEUE);
	err = queue ? create(queue, properties, &buffer) : CL_INVALID_COMMAND_QUEUE;
	return outcome(err, buffer, errcode_ret);
}

cl_int retain_command_buffer(struct command_buffer *buffer)
{
	return handle_retain(buffer, OBJECT_COMMAND_BUFFER);
}

cl_int release_command_buffer(struct command_buffer *buffer)
{
	return handle_release(buffer, OBJECT_COMMAND_BUFFER);
}

cl_int finalize_command_buffer(struct command_buffer *buffer)
{
	bool was_finalized;

	if (!handle_object(buffer, OBJECT_COMMAND_BUFFER))
		return CL_INVALID_COMMAND_BUFFER_KHR;
	pthread_mutex_lock(&buffer->lock);
	was_finalized = buffer->is_finalized;
	buffer->is_finalized = true;
	pthread_mutex_unlock(&buffer->lock);
	if (was_finalized)
		return refuse(buffer->queue->context, CL_INVALID_OPERATION,
			      "the command buffer is finalized already");
	return CL_SUCCESS;
}

static enum state state_of(const struct command_buffer *buffer)
{
	if (!buffer->is_finalized)
		return STATE_RECORDING;
	for (cl_uint i = 0; i < buffer->count; i++) {
		const struct kernel *kernel = buffer->commands[i]->dispatch.kernel;

		if (kernel && kernel->unset_count)
			return STATE_FINALIZED;
	}
	return STATE_EXECUTABLE;
}

/*
 * One run of a command buffer. @events has the start marker, and then each command's by sync point.
 */
struct run {
	struct queue *queue;
	struct event **events;
	struct event **waits; /* room for one command's */
	cl_uint count; /* of events so far */
	cl_uint barrier; /* the latest event that all later commands follow */
};

static cl_int run_command(struct run *run, const struct recorded *command)
{
	bool is_barrier = command->request.type == CL_COMMAND_BARRIER;
	struct request request = command->request;
	cl_int err = command->dispatch.kernel ? dispatch_request(&command->dispatch, &request) :
						CL_SUCCESS;

	request.waits = run->waits;
	run->waits[request.wait_count++] = run->events[run->barrier];
	for (cl_uint i = 0; i < command->wait_count; i++)
		run->waits[request.wait_count++] = run->events[command->waits[i]];
	if (is_barrier && !command->wait_count) {
		request.waits = run->events;
		request.wait_count = run->count;
	}
	/* Commands that were recorded for an in-order queue keep their order on any other. */
	if (is_barrier || !(command->owner->queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
		run->barrier = run->count;
	err = err ?: queue_enqueue(run->queue, &request, &run->events[run->count]);
	run->count += !err;
	return err;
}

/* The commands lie between two markers. The second is the event that the program gets. */
static cl_int run_all(struct run *run, const struct command_buffer *buffer,
		      const struct request *start, cl_event *event)
{
	struct request end =
		REQUEST(CL_COMMAND_COMMAND_BUFFER_KHR, false, buffer->count + 1, run->events);
	cl_int err = enqueue(run->queue, start, (cl_event *)run->events);

	run->count = !err;
	for (cl_uint i = 0; !err && i < buffer->count; i++)
		err = run_command(run, buffer->commands[i]);
	end.flags = REQUEST_STARTS_WITH_FIRST;
	err = err ?: enqueue(run->queue, &end, event);
	while (run->count)
		object_release(&run->events[--run->count]->object);
	return err;
}

static cl_int enqueue_locked(struct queue *queue, const struct command_buffer *buffer,
			     const struct request *start, cl_event *event)
{
	size_t waits_max = 0;
	struct run run = { queue };
	cl_int err;

	if (state_of(buffer) != STATE_EXECUTABLE)
		return refuse(queue->context, CL_INVALID_OPERATION,
			      "the command buffer is not finalized, or lacks a kernel's arguments");
	for (cl_uint i = 0; i < buffer->count; i++)
		waits_max = MAX(waits_max, buffer->commands[i]->wait_count);
	run.events = calloc(buffer->count + waits_max + 2, sizeof(struct event *));
	if (!run.events)
		return refuse_no_memory(queue->context);
	run.waits = run.events + buffer->count + 1;
	err = run_all(&run, buffer, start, event);
	free(run.events);
	return err;
}

cl_int enqueue_command_buffer(cl_uint queue_count, cl_command_queue *queues,
			      struct command_buffer *buffer, cl_uint count, const cl_event *waits,
			      cl_event *event)
{
	const struct request start = REQUEST(CL_COMMAND_MARKER, false, count, waits);
	struct context *context;
	struct queue *queue;
	cl_int err;

	if (!handle_object(buffer, OBJECT_COMMAND_BUFFER))
		return CL_INVALID_COMMAND_BUFFER_KHR;
	context = buffer->queue->context;
	if (queue_count != !!queues)
		return refuse(context, CL_INVALID_VALUE,
			      "a command buffer takes one queue, or none");
	queue = queues ? handle_object(*queues, OBJECT_QUEUE) : buffer->queue;
	if (!queue)
		return CL_INVALID_COMMAND_QUEUE;
	if (queue->context != context)
		return refuse(context, CL_INVALID_CONTEXT, "the queue is of another context");
	if (queue->member != buffer->queue->member)
		return refuse(context, CL_INVALID_DEVICE, "the queue is on another device");
	command_buffer_lock(buffer);
	err = enqueue_locked(queue, buffer, &start, event);
	command_buffer_unlock(buffer);
	return err;
}

cl_int get_command_buffer_info(struct command_buffer *buffer, cl_uint name, size_t size,
			       void *value, size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };

	if (!handle_object(buffer, OBJECT_COMMAND_BUFFER))
		return CL_INVALID_COMMAND_BUFFER_KHR;
	pthread_mutex_lock(&buffer->lock);

	const struct info table[] = {
		INFO(CL_COMMAND_BUFFER_NUM_QUEUES_KHR, cl_uint, 1),
		INFO_HANDLE(CL_COMMAND_BUFFER_QUEUES_KHR, buffer->queue),
		INFO(CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, cl_uint, buffer->object.refs),
		INFO(CL_COMMAND_BUFFER_STATE_KHR, cl_uint, state_of(buffer)),
		{ CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, buffer->properties.list,
		  buffer->properties.size },
		INFO_HANDLE(COMMAND_BUFFER_CONTEXT, buffer->queue->context),
	};

	return info_answer_unlock(buffer->queue->context, &query, table, ARRAY_SIZE(table),
				  &buffer->lock);
}
