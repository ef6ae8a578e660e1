// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <string.h>

#include "core/memory/svm.h"
#include "core/program/kernel.h"
#include "core/queue/command.h"

/* Besides its buffers, a launch holds its binary, and a transfer up to two SVM allocations. */
#define OTHER_HOLDS_MAX 2

static struct command *command_alloc(struct schedule *schedule)
{
	struct command *command = SLIST_FIRST(&schedule->spare_commands);

	if (!command)
		return malloc(sizeof(*command));
	SLIST_REMOVE_HEAD(&schedule->spare_commands, spare);
	schedule->spare_command_count--;
	return command;
}

static void hold(struct command *command, struct resource *resource)
{
	if (resource_hold(resource))
		command->holds[command->hold_count++] = resource;
}

static void take_arguments(struct command *command, const struct request *request, void *room)
{
	const struct kernel *kernel = request->kernel;

	command->device.launch.args = memcpy(room, kernel->block, kernel->info->args_size);
	command->follows_pointers = kernel->indirect_access ||
				    kernel->declared[KERNEL_SVM_POINTERS].count ||
				    kernel->declared[KERNEL_USM_POINTERS].count;
	hold(command, &request->binary->resource);
	for (unsigned int i = 0, found = 0; found < kernel->buffer_count; i++) {
		if (kernel->args[i].buffer) {
			hold(command, &kernel->args[i].buffer->resource);
			found++;
		}
	}
}

/*
 * Holds the SVM allocation that a range starts in, if any. Returns whether the range is foreign:
 * not wholly in memory that the library allocated, and so perhaps not mapped.
 */
static bool take_range(struct context *context, const struct request *request,
		       struct command *command, const void *start, size_t size)
{
	struct svm_owner owner;

	for (unsigned int i = 0; i < request->buffer_count; i++) {
		if (buffer_owns(request->buffers[i], start, size))
			return false;
	}
	owner = svm_owner_of(context, start, size);
	if (owner.resource)
		hold(command, owner.resource);
	return !owner.owns_range;
}

static void take_memory(struct context *context, const struct request *request,
			struct command *command)
{
	struct device_copy *copy = &command->device.copy;
	struct device_fill *fill = &command->device.fill;

	for (unsigned int i = 0; i < request->buffer_count; i++)
		hold(command, &request->buffers[i]->resource);
	switch (command->device.op) {
	case DEVICE_COPY:
		copy->dst_is_foreign = take_range(context, request, command, copy->dst,
						  device_copy_span(copy, copy->dst_pitch));
		copy->src_is_foreign = take_range(context, request, command, copy->src,
						  device_copy_span(copy, copy->src_pitch));
		break;
	case DEVICE_FILL:
		fill->dst_is_foreign = take_range(context, request, command, fill->dst, fill->size);
		break;
	case DEVICE_MAP:
	case DEVICE_UNMAP:
		take_range(context, request, command, command->device.map.start, 1);
		break;
	default:
		break;
	}
}

struct command *command_create(struct context *context, const struct request *request)
{
	const struct kernel *kernel = request->command.op == DEVICE_LAUNCH ? request->kernel : NULL;
	size_t holds = OTHER_HOLDS_MAX + (kernel ? kernel->buffer_count : request->buffer_count);
	size_t size = holds * sizeof(struct resource *) + (kernel ? kernel->info->args_size : 0);
	void *overflow = size > COMMAND_INLINE_SIZE ? malloc(size) : NULL;
	struct command *command =
		overflow || size <= COMMAND_INLINE_SIZE ? command_alloc(&context->schedule) : NULL;

	if (!command) {
		free(overflow);
		return NULL;
	}
	command->hold_count = 0;
	command->follows_pointers = false;
	command->holds = overflow ?: (void *)command->room;
	command->call = request->call;
	command->overflow = overflow;
	command->device = request->command;
	if (kernel)
		take_arguments(command, request, command->holds + holds);
	else
		take_memory(context, request, command);
	return command;
}

void command_free(struct context *context, struct command *command)
{
	struct schedule *schedule = &context->schedule;

	for (unsigned int i = 0; i < command->hold_count; i++)
		resource_drop(command->holds[i]);
	free(command->call);
	free(command->overflow);
	if (schedule->spare_command_count == SPARES_MAX) {
		free(command);
		return;
	}
	SLIST_INSERT_HEAD(&schedule->spare_commands, command, spare);
	schedule->spare_command_count++;
}

const char *command_noun(const struct device_command *command)
{
	static const char *const nouns[] = {
		[DEVICE_NOP] = "a marker", [DEVICE_LAUNCH] = "kernel", [DEVICE_COPY] = "a copy",
		[DEVICE_FILL] = "a fill",  [DEVICE_MAP] = "a map",     [DEVICE_UNMAP] = "an unmap",
	};

	return nouns[command->op];
}

static bool has_argument_in(const struct device_launch *launch, const void *start, size_t size)
{
	for (uint32_t i = 0; i < launch->kernel->arg_count; i++) {
		if (binary_arg_has_address(&launch->kernel->args[i]) &&
		    launch_arg_word(launch, i) - (uintptr_t)start <= size)
			return true;
	}
	return false;
}

bool command_may_use(const struct command *command, const struct resource *resource,
		     const void *start, size_t size)
{
	if (command->device.op == DEVICE_LAUNCH)
		return command->follows_pointers ||
		       has_argument_in(&command->device.launch, start, size);
	for (unsigned int i = 0; i < command->hold_count; i++) {
		if (command->holds[i] == resource)
			return true;
	}
	return command_uses_any_svm(command);
}
