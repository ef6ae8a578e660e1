// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Recording commands in a command buffer. */
#include <stdlib.h>
#include <string.h>

#include "opencl/command_buffer.h"
#include "opencl/extension.h"

/* The parameters with which each clCommand function begins, and those with which it ends. */
#define TARGET \
	struct command_buffer *buffer, cl_command_queue queue, const cl_properties *properties
#define ORDER \
	cl_uint wait_count, const cl_uint *waits, cl_uint *sync_point, struct recorded **handle

#define RECORDER ((cl_command_queue)(&buffer->recorder))

/* Makes @call, which fills in the pending command, between the steps that all commands share. */
#define RECORD(call) \
	(begin(buffer, queue, wait_count, waits) ?: end(buffer, call, sync_point, handle))

/* Only a launch has properties, or can be mutable. */
#define RECORD_FIXED(call) RECORD(validate_fixed(buffer, properties, handle) ?: (call))

static cl_int validate_order(const struct command_buffer *buffer, cl_uint count,
			     const cl_uint *waits)
{
	struct context *context = buffer->queue->context;

	if (buffer->is_finalized)
		return refuse(context, CL_INVALID_OPERATION, "the command buffer is finalized");
	if (!count != !waits)
		return refuse(context, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
			      "the list of sync points is %p, but its count is %u", waits, count);
	for (cl_uint i = 0; i < count; i++) {
		if (!waits[i] || waits[i] > buffer->count)
			return refuse(context, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
				      "%u is no sync point of the command buffer", waits[i]);
	}
	return CL_SUCCESS;
}

static cl_int add_pending(struct command_buffer *buffer, cl_uint count, const cl_uint *waits)
{
	struct recorded **commands = buffer->commands;

	if (powerof2(buffer->count))
		commands = reallocarray(commands, 2 * (size_t)buffer->count + 1,
					sizeof(struct recorded *));
	if (!commands)
		return refuse_no_memory(buffer->queue->context);
	buffer->commands = commands;
	buffer->pending = calloc(1, sizeof(*buffer->pending) + count * sizeof(*waits));
	if (!buffer->pending)
		return refuse_no_memory(buffer->queue->context);
	object_init(&buffer->pending->object, OBJECT_MUTABLE_COMMAND, NULL);
	buffer->pending->owner = buffer;
	buffer->pending->wait_count = count;
	if (count)
		memcpy(buffer->pending->waits, waits, count * sizeof(*waits));
	return CL_SUCCESS;
}

/* On success it keeps the lock, for end(). */
static cl_int begin(struct command_buffer *buffer, cl_command_queue queue, cl_uint count,
		    const cl_uint *waits)
{
	cl_int err;

	if (!handle_object(buffer, OBJECT_COMMAND_BUFFER))
		return CL_INVALID_COMMAND_BUFFER_KHR;
	if (queue)
		return refuse(buffer->queue->context, CL_INVALID_COMMAND_QUEUE,
			      "a command cannot name a queue of its own");
	command_buffer_lock(buffer);
	err = validate_order(buffer, count, waits) ?: add_pending(buffer, count, waits);
	if (err)
		command_buffer_unlock(buffer);
	return err;
}

static cl_int end(struct command_buffer *buffer, cl_int err, cl_uint *sync_point,
		  struct recorded **handle)
{
	struct recorded *command = buffer->pending;

	if (!err) {
		buffer->commands[buffer->count++] = command;
		if (sync_point)
			*sync_point = buffer->count;
		if (handle)
			*handle = command;
	}
	command_buffer_unlock(buffer);
	if (err)
		recorded_free(command);
	return err;
}

static cl_int validate_fixed(const struct command_buffer *buffer, const cl_properties *properties,
			     struct recorded **handle)
{
	if ((properties && *properties) || handle)
		return refuse(buffer->queue->context, CL_INVALID_VALUE,
			      "only a kernel's command can have properties or be mutable");
	return CL_SUCCESS;
}

cl_int command_buffer_record(struct command_buffer *buffer, const struct request *request)
{
	struct recorded *command = buffer->pending;

	command->request = *request;
	command->request.buffers = command->buffers;
	for (unsigned int i = 0; i < request->buffer_count; i++) {
		command->buffers[i] = request->buffers[i];
		object_retain(&command->buffers[i]->object);
	}
	return CL_SUCCESS;
}

static cl_int barrier(TARGET, ORDER)
{
	return RECORD_FIXED(command_buffer_record(buffer, &(struct request){ CL_COMMAND_BARRIER }));
}

static cl_int copy_buffer(TARGET, cl_mem src, cl_mem dst, size_t src_offset, size_t dst_offset,
			  size_t size, ORDER)
{
	return RECORD_FIXED(clEnqueueCopyBuffer(RECORDER, src, dst, src_offset, dst_offset, size, 0,
						NULL, NULL));
}

static cl_int copy_rectangle(TARGET, cl_mem src, cl_mem dst, const size_t *src_origin,
			     const size_t *dst_origin, const size_t *region, size_t src_row_pitch,
			     size_t src_slice_pitch, size_t dst_row_pitch, size_t dst_slice_pitch,
			     ORDER)
{
	return RECORD_FIXED(clEnqueueCopyBufferRect(RECORDER, src, dst, src_origin, dst_origin,
						    region, src_row_pitch, src_slice_pitch,
						    dst_row_pitch, dst_slice_pitch, 0, NULL, NULL));
}

static cl_int copy_to_image(TARGET, cl_mem src, cl_mem dst, size_t offset, const size_t *origin,
			    const size_t *region, ORDER)
{
	return RECORD_FIXED(clEnqueueCopyBufferToImage(RECORDER, src, dst, offset, origin, region,
						       0, NULL, NULL));
}

static cl_int copy_image(TARGET, cl_mem src, cl_mem dst, const size_t *src_origin,
			 const size_t *dst_origin, const size_t *region, ORDER)
{
	return RECORD_FIXED(clEnqueueCopyImage(RECORDER, src, dst, src_origin, dst_origin, region,
					       0, NULL, NULL));
}

static cl_int copy_from_image(TARGET, cl_mem src, cl_mem dst, const size_t *origin,
			      const size_t *region, size_t offset, ORDER)
{
	return RECORD_FIXED(clEnqueueCopyImageToBuffer(RECORDER, src, dst, origin, region, offset,
						       0, NULL, NULL));
}

static cl_int fill_buffer(TARGET, cl_mem dst, const void *pattern, size_t pattern_size,
			  size_t offset, size_t size, ORDER)
{
	return RECORD_FIXED(clEnqueueFillBuffer(RECORDER, dst, pattern, pattern_size, offset, size,
						0, NULL, NULL));
}

static cl_int fill_image(TARGET, cl_mem dst, const void *colour, const size_t *at,
			 const size_t *size, ORDER)
{
	return RECORD_FIXED(clEnqueueFillImage(RECORDER, dst, colour, at, size, 0, NULL, NULL));
}

static cl_int copy_svm(TARGET, void *dst, const void *src, size_t size, ORDER)
{
	return RECORD_FIXED(clEnqueueSVMMemcpy(RECORDER, false, dst, src, size, 0, NULL, NULL));
}

static cl_int fill_svm(TARGET, void *dst, const void *pattern, size_t step, size_t size, ORDER)
{
	return RECORD_FIXED(clEnqueueSVMMemFill(RECORDER, dst, pattern, step, size, 0, NULL, NULL));
}

static cl_int set_properties(struct recorded *command, const cl_properties *properties,
			     bool has_local)
{
	static const cl_uint names[] = { CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR,
					 MUTABLE_DISPATCH_ASSERTS };
	struct context *context = command->owner->queue->context;
	cl_properties values[] = { MUTABLE_FIELDS, 0 };
	cl_int err = read_properties(context, properties, names, values, ARRAY_SIZE(names),
				     &command->properties.size);

	if (err)
		return err;
	if (values[0] & ~MUTABLE_FIELDS || values[1] & ~ASSERT_NO_ADDITIONAL_GROUPS)
		return refuse(context, CL_INVALID_VALUE, "a property has unknown flags");
	if ((values[1] | command->owner->asserts) && !has_local)
		return refuse(context, CL_INVALID_VALUE,
			      "an assertion about the number of groups needs a local size");
	if (properties)
		memcpy(command->properties.list, properties, command->properties.size);
	command->updatable = command->owner->flags & CL_COMMAND_BUFFER_MUTABLE_KHR ? values[0] : 0;
	return CL_SUCCESS;
}

static cl_int record_launch(struct recorded *command, struct dispatch *given, const size_t *offset,
			    const size_t *global, const size_t *local)
{
	cl_int err = validate_kernel(command->owner->queue, given->kernel);
	struct request unused;

	if (err)
		return err;
	given->member = command->owner->queue->member;
	dispatch_set_range(given, offset, global, local);
	command->request.type = CL_COMMAND_NDRANGE_KERNEL;
	command->original = given->kernel;
	object_retain(&given->kernel->object);
	err = command->updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR ?
		      dispatch_validate(given) :
		      dispatch_request(given, &unused);
	return err ?: dispatch_copy(&command->dispatch, given);
}

static cl_int launch(TARGET, struct kernel *kernel, cl_uint dims, const size_t *offset,
		     const size_t *global, const size_t *local, ORDER)
{
	struct dispatch given = { kernel, dims };

	return RECORD(set_properties(buffer->pending, properties, local) ?:
			      record_launch(buffer->pending, &given, offset, global, local));
}

void *find_recording_function(const char *name)
{
	static const struct named_function functions[] = {
		{ "clCommandBarrierWithWaitListKHR", barrier },
		{ "clCommandCopyBufferKHR", copy_buffer },
		{ "clCommandCopyBufferRectKHR", copy_rectangle },
		{ "clCommandCopyBufferToImageKHR", copy_to_image },
		{ "clCommandCopyImageKHR", copy_image },
		{ "clCommandCopyImageToBufferKHR", copy_from_image },
		{ "clCommandFillBufferKHR", fill_buffer },
		{ "clCommandFillImageKHR", fill_image },
		{ "clCommandNDRangeKernelKHR", launch },
		{ "clCommandSVMMemFillKHR", fill_svm },
		{ "clCommandSVMMemcpyKHR", copy_svm },
	};

	return function_named(name, functions, ARRAY_SIZE(functions));
}
