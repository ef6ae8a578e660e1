// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Gives a checked launch the bounds of its arguments, and a slot while it runs. */
#include <stdlib.h>
#include <string.h>

#include "checker/command.h"
#include "core/program/kernel.h"
#include "core/queue/queue.h"

/* A plain host pointer gets its bounds later, in bound_host_pointers(). */
static struct check_object bound_pointer(uint64_t address)
{
	const struct check_slab *slab = check_slab_at(check_directory, address);

	if (slab)
		return region_at(address) ? region_at(address)->shared.object : slab->stray;
	return (struct check_object){ .start = address };
}

static struct check_object bound_buffer(const struct buffer *buffer)
{
	const struct region *region = region_at((uintptr_t)buffer->address);
	struct check_object object =
		object_of(CHECK_OBJECT_MEMORY,
			  (struct check_range){ (uintptr_t)buffer->address, buffer->size },
			  buffer->flags & CL_MEM_READ_ONLY ||
				  (region && region->shared.object.read_only));

	object.shift = region ? region->shared.object.shift : 0;
	return object;
}

static void take_arguments(struct check_command *check, const struct kernel *kernel)
{
	const struct device_launch *launch = &check->command.launch;

	for (unsigned int i = 0; i < kernel->info->arg_count; i++) {
		if (kernel->info->args[i].kind == BINARY_ARG_LOCAL)
			check->arguments[i] =
				object_of(CHECK_OBJECT_LOCAL,
					  (struct check_range){ launch_arg_word(launch, i),
								kernel->args[i].local_size },
					  false);
		if (!binary_arg_has_address(&kernel->info->args[i]))
			continue;
		check->buffers[i] = kernel->args[i].buffer;
		if (check->buffers[i])
			buffer_get_weak(check->buffers[i]);
		check->arguments[i] = check->buffers[i] ? bound_buffer(check->buffers[i]) :
							  bound_pointer(launch_arg_word(launch, i));
		pin_region(check, (void *)launch_arg_word(launch, i));
	}
	for (int list = 0; list < KERNEL_LISTS; list++) {
		for (size_t i = 0; i < kernel->declared[list].count; i++)
			pin_region(check, kernel->declared[list].pointers[i]);
	}
}

/*
 * With system SVM a range need not be registered. If it is, it still gives the pointer its bounds.
 */
static void bound_registered(struct check_command *check)
{
	const struct checker *checker = check->context->checker_state;

	for (size_t i = 0; i < check->launch.argument_count; i++) {
		struct check_object *object = &check->arguments[i];

		for (size_t j = 0; j < checker->registered_count; j++) {
			struct check_range range = checker->registered[j];

			if (object->kind == CHECK_OBJECT_STRAY &&
			    object->start - range.start < range.size)
				*object = object_of(CHECK_OBJECT_MEMORY, range, false);
		}
	}
}

bool check_prepare_launch(struct check_command *check, const struct kernel *kernel)
{
	const struct checker *checker = check->context->checker_state;
	size_t count = kernel->info->arg_count;

	check->arguments = calloc(count + 1, sizeof(*check->arguments));
	check->buffers = calloc(count + 1, sizeof(struct buffer *));
	if (!check->arguments || !check->buffers)
		return false;
	check->launch = (struct check_launch){
		.directory = check_directory,
		.arguments = check->arguments,
		.argument_count = count,
		.owner = checker->number,
		.local_size = kernel->local_size,
		.reach = kernel->indirect_access,
		.device = device_bit(check),
		.in_process = check->context->common.in_process,
		.system = !kernel->system_svm_off &&
			  check->context->common.svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
	};
	check->command.launch.check = &check->launch;
	check->program = kernel->program;
	object_retain(&check->program->object);
	take_arguments(check, kernel);
	if (check_settings.monitor_kinds) {
		check->launch.monitor = calloc(1, sizeof(*check->launch.monitor));
		if (!check->launch.monitor)
			return false;
	}
	if (check->launch.system && check_wants(MONITOR_HOST_MEMORY))
		bound_registered(check);
	return check->launch.system || reach_registered(checker, &check->launch.host);
}

static bool is_host_pointer(const struct check_object *object)
{
	return object->kind == CHECK_OBJECT_STRAY && object->start;
}

/* Reading the program's mappings takes a while, so it is done only for a kernel that needs them. */
static void bound_host_pointers(struct check_command *check)
{
	struct check_launch *launch = &check->launch;
	bool needed = check->command.launch.kernel->flags & CHECK_KERNEL_LOOKS_UP;

	for (size_t i = 0; i < launch->argument_count; i++)
		needed |= is_host_pointer(&check->arguments[i]);
	if (needed && launch->system)
		reach_mapped(&launch->host);
	for (size_t i = 0; i < launch->argument_count; i++) {
		struct check_object *object = &check->arguments[i];
		const struct check_object *around = check_reach_at(&launch->host, object->start);

		if (!is_host_pointer(object) || !around)
			continue;
		*object = *around;
		/* Without system SVM this is a registered range, whose bounds are exact. */
		if (!launch->system)
			object->kind = CHECK_OBJECT_MEMORY;
	}
}

/*
 * If an argument's memory needs more than a bounds check, its allowed sizes are set to 0. The
 * kernel's inline check then fails, and the engine judges each access.
 */
void check_start_launch(struct check_command *check)
{
	struct checker *checker = check->context->checker_state;

	check->launch.slot = 1ULL << __builtin_ctzll(~checker->running);
	checker->running |= check->launch.slot;
	check->launch.ticket = check->ticket;
	bound_host_pointers(check);
	for (size_t i = 0; i < check->region_count; i++) {
		struct check_region *region = &check->regions[i]->shared;

		if (region->owner != check->launch.owner)
			continue;
		shared_store(region->given_to, region->given_to | check->launch.slot);
		host_protect(check->regions[i], 0, 0);
	}
	for (size_t i = 0; i < check->launch.argument_count; i++) {
		struct check_object *object = &check->arguments[i];
		const struct region *region =
			object->kind == CHECK_OBJECT_MEMORY ? region_at(object->start) : NULL;

		if (region && !check_is_plain(&check->launch, &region->shared))
			memset(object->allowed, 0, sizeof(object->allowed));
	}
	if (check->launch.monitor)
		watch_launch(check->launch.monitor, check->context, check->command.launch.kernel,
			     check->arguments, check->buffers);
}

void check_end_launch(struct check_command *check)
{
	struct checker *checker = check->context->checker_state;
	uint64_t slot = check->launch.slot;

	if (!slot)
		return;
	if (check->launch.fault.mapping)
		check->mapped = ((const struct mapping *)check->launch.fault.mapping)->made;
	for (size_t i = 0; i < check->region_count; i++) {
		struct check_region *region = &check->regions[i]->shared;

		if (region->owner == checker->number)
			shared_store(region->given_to, region->given_to & ~slot);
	}
	check->launch.slot = 0;
	checker->running &= ~slot;
	mappings_collect(checker, __builtin_ctzll(slot));
}
