// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The launches in a command buffer, and updates of them. */
#include <stdlib.h>

#include "opencl/command_buffer.h"
#include "opencl/info.h"

/* cl_mutable_dispatch_config_khr, the one type of update. */
struct config {
	struct recorded *command;
	cl_uint arg_count;
	cl_uint svm_arg_count;
	cl_uint exec_info_count;
	cl_uint dims;
	const cl_mutable_dispatch_arg_khr *args;
	const cl_mutable_dispatch_arg_khr *svm_args;
	const cl_mutable_dispatch_exec_info_khr *exec_infos;
	const size_t *offset;
	const size_t *global;
	const size_t *local;
};

static void apply_to_buffers(const struct kernel *kernel, void (*act)(struct object *object))
{
	for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
		if (kernel->args[i].buffer)
			act(&kernel->args[i].buffer->object);
	}
}

static cl_int validate_buffers_live(const struct kernel *kernel)
{
	for (uint32_t i = 0; i < kernel->info->arg_count; i++) {
		if (kernel->args[i].buffer && !object_is(kernel->args[i].buffer, OBJECT_BUFFER))
			return refuse(kernel->program->context, CL_INVALID_KERNEL_ARGS,
				      "argument %u of kernel \"%s\" has been released", i,
				      kernel->info->name);
	}
	return CL_SUCCESS;
}

cl_int dispatch_copy(struct dispatch *to, const struct dispatch *from)
{
	struct kernel *clone = NULL;
	cl_int err = validate_buffers_live(from->kernel) ?: kernel_clone(from->kernel, &clone);

	if (err)
		return err;
	*to = *from;
	to->kernel = clone;
	apply_to_buffers(clone, object_retain);
	return CL_SUCCESS;
}

void dispatch_free(struct dispatch *dispatch)
{
	if (!dispatch->kernel)
		return;
	apply_to_buffers(dispatch->kernel, object_release);
	object_release(&dispatch->kernel->object);
}

void dispatch_set_range(struct dispatch *dispatch, const size_t *offset, const size_t *global,
			const size_t *local)
{
	dispatch->has_local |= !!local;
	for (cl_uint i = 0; dispatch->dims <= 3 && i < dispatch->dims; i++) {
		dispatch->offset[i] = offset ? offset[i] : dispatch->offset[i];
		dispatch->global[i] = global ? global[i] : dispatch->global[i];
		dispatch->local[i] = local ? local[i] : dispatch->local[i];
	}
}

cl_int dispatch_request(const struct dispatch *dispatch, struct request *request)
{
	return request_launch(request, dispatch->member, dispatch->kernel, dispatch->dims,
			      dispatch->offset, dispatch->global,
			      dispatch->has_local ? dispatch->local : NULL);
}

cl_int dispatch_validate(const struct dispatch *dispatch)
{
	struct request unused;

	return request_range(&unused, dispatch->member, dispatch->kernel, dispatch->dims,
			     dispatch->offset, dispatch->global,
			     dispatch->has_local ? dispatch->local : NULL);
}

static cl_int validate_config(const struct command_buffer *buffer, cl_uint type,
			      const struct config *config)
{
	struct context *context = buffer->queue->context;
	cl_bitfield fields;

	if (type || !config)
		return refuse(context, CL_INVALID_VALUE,
			      "an update is NULL, or of an unknown type");
	if (!object_is(config->command, OBJECT_MUTABLE_COMMAND) || config->command->owner != buffer)
		return refuse(context, CL_INVALID_MUTABLE_COMMAND_KHR,
			      "%p is no command of the command buffer", config->command);
	fields = (config->offset ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
		 (config->global ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
		 (config->local ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
		 (config->arg_count || config->svm_arg_count ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR :
							       0) |
		 (config->exec_info_count ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
	if (fields & ~config->command->updatable ||
	    (config->dims && config->dims != config->command->dispatch.dims))
		return refuse(context, CL_INVALID_OPERATION,
			      "the update changes the dimensions, or a fixed field");
	return first_error(validate_list(context, config->arg_count, config->args, "arg_list"),
			   validate_list(context, config->svm_arg_count, config->svm_args,
					 "arg_svm_list"),
			   validate_list(context, config->exec_info_count, config->exec_infos,
					 "exec_info_list"));
}

static cl_int set_arguments(cl_kernel kernel, const struct config *config)
{
	const cl_mutable_dispatch_exec_info_khr *infos = config->exec_infos;
	const cl_mutable_dispatch_arg_khr *args = config->args, *svm_args = config->svm_args;
	cl_int err = CL_SUCCESS;

	for (cl_uint i = 0; !err && i < config->arg_count; i++)
		err = clSetKernelArg(kernel, args[i].arg_index, args[i].arg_size,
				     args[i].arg_value);
	for (cl_uint i = 0; !err && i < config->svm_arg_count; i++)
		err = clSetKernelArgSVMPointer(kernel, svm_args[i].arg_index,
					       svm_args[i].arg_value);
	for (cl_uint i = 0; !err && i < config->exec_info_count; i++)
		err = clSetKernelExecInfo(kernel, infos[i].param_name, infos[i].param_value_size,
					  infos[i].param_value);
	return err;
}

/* Gives the command a changed dispatch, and leaves the one that it had in @old. */
static cl_int update(const struct config *config, struct dispatch *old)
{
	struct dispatch *current = &config->command->dispatch, draft = *current;
	cl_int err = kernel_clone(current->kernel, &draft.kernel);

	if (err)
		return err;
	*old = *current;
	dispatch_set_range(&draft, config->offset, config->global, config->local);
	err = first_error(set_arguments((cl_kernel)draft.kernel, config), dispatch_validate(&draft),
			  dispatch_copy(current, &draft));
	object_release(&draft.kernel->object);
	return err;
}

/* If one update fails, the earlier ones are undone. @spare gets the dispatches to free. */
static cl_int update_all(struct command_buffer *buffer, cl_uint count, const cl_uint *types,
			 const struct config *const *configs, struct dispatch *spare)
{
	cl_int err = CL_SUCCESS;
	cl_uint done = 0;

	if (!buffer->is_finalized || !(buffer->flags & CL_COMMAND_BUFFER_MUTABLE_KHR))
		return refuse(buffer->queue->context, CL_INVALID_OPERATION,
			      "the command buffer is not finalized, or not mutable");
	while (!err && done < count) {
		err = validate_config(buffer, types[done], configs[done]) ?:
			      update(configs[done], &spare[done]);
		done += !err;
	}
	if (err)
		spare[done].kernel = NULL;
	while (err && done--) {
		struct dispatch changed = configs[done]->command->dispatch;

		configs[done]->command->dispatch = spare[done];
		spare[done] = changed;
	}
	return err;
}

cl_int update_mutable_commands(struct command_buffer *buffer, cl_uint count, const cl_uint *types,
			       const void **configs)
{
	struct dispatch *spare;
	cl_int err;

	err = first_error(handle_validate(buffer, OBJECT_COMMAND_BUFFER),
			  validate_list(buffer->queue->context, count, types, "config_types"),
			  validate_list(buffer->queue->context, count, configs, "configs"));
	if (err)
		return err;
	spare = calloc((size_t)count + 1, sizeof(*spare));
	if (!spare)
		return refuse_no_memory(buffer->queue->context);
	command_buffer_lock(buffer);
	err = update_all(buffer, count, types, (const struct config *const *)configs, spare);
	command_buffer_unlock(buffer);
	/* This may run the program's destructor callbacks, so the lock is not held. */
	for (cl_uint i = 0; i < count; i++)
		dispatch_free(&spare[i]);
	free(spare);
	return err;
}

cl_int get_mutable_command_info(struct recorded *command, cl_uint name, size_t size, void *value,
				size_t *size_ret)
{
	struct query query = { name, size, value, size_ret };

	if (!handle_object(command, OBJECT_MUTABLE_COMMAND))
		return CL_INVALID_MUTABLE_COMMAND_KHR;
	pthread_mutex_lock(&command->owner->lock);

	const struct dispatch *dispatch = &command->dispatch;
	const size_t range_size = dispatch->dims * sizeof(size_t);
	const struct info table[] = {
		INFO_HANDLE(CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR, command->owner->queue),
		INFO_HANDLE(CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR, command->owner),
		INFO(CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR, cl_command_type, command->request.type),
		{ MUTABLE_COMMAND_PROPERTIES, command->properties.list, command->properties.size },
		INFO_HANDLE(CL_MUTABLE_DISPATCH_KERNEL_KHR, command->original),
		INFO(CL_MUTABLE_DISPATCH_DIMENSIONS_KHR, cl_uint, dispatch->dims),
		{ CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR, dispatch->offset, range_size },
		{ CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR, dispatch->global, range_size },
		{ CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR, dispatch->local, range_size },
	};

	return info_answer_unlock(command->owner->queue->context, &query, table, ARRAY_SIZE(table),
				  &command->owner->lock);
}
