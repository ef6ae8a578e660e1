// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Follows each command from its enqueue to its end. Under the checker a command starts only when
 * all that it depends on have ended, so the records of memory are up to date for it. Commands that
 * do not depend on each other still run together.
 */
#include <stdlib.h>
#include <string.h>

#include "checker/command.h"
#include "core/program/kernel.h"
#include "core/queue/queue.h"

void command_describe(char *name, size_t size, const struct device_command *command)
{
	if (command->op == DEVICE_LAUNCH)
		snprintf(name, size, "kernel \"%.64s\"", command->launch.kernel->name);
	else
		snprintf(name, size, "%s", command_noun(command));
}

void pin_region(struct check_command *check, const void *pointer)
{
	struct region *region = region_at((uintptr_t)pointer);
	const struct device_command *command = &check->command;

	if (!region)
		return;
	check->regions[check->region_count++] = region;
	region->pins++;
	if (!uses_memory(check))
		return;
	region->users++;
	command_describe(region->last_user, sizeof(region->last_user), command);
}

static bool prepare(struct check_command *check, const struct kernel *kernel)
{
	const struct device_command *command = &check->command;

	switch (command->op) {
	case DEVICE_LAUNCH:
		return check_prepare_launch(check, kernel);
	case DEVICE_COPY:
		pin_region(check, command->copy.src);
		pin_region(check, command->copy.dst);
		return true;
	case DEVICE_FILL:
		pin_region(check, command->fill.dst);
		return true;
	case DEVICE_MAP:
		pin_region(check, command->map.start);
		check->mapping = calloc(1, sizeof(*check->mapping));
		return check->mapping;
	default:
		pin_region(check, command->map.start);
		return true;
	}
}

void check_discard(struct check_command *check)
{
	pthread_mutex_lock(&check_lock);
	check_end_launch(check);
	for (size_t i = 0; i < check->region_count; i++) {
		struct region *region = check->regions[i];

		region->pins--;
		region->users -= uses_memory(check);
		if (uses_memory(check) &&
		    region->shared.owner == check->context->checker_state->number &&
		    check->ticket > region->last_use) {
			region->last_use = check->ticket;
			region->last_queue = check->queue_slot;
		}
	}
	pthread_mutex_unlock(&check_lock);
	if (check->program)
		context_put(check->context, &check->program->object);
	for (size_t i = 0; i < check->launch.argument_count; i++) {
		if (check->buffers[i])
			buffer_put_weak(check->buffers[i]);
	}
	if (!check->mapping_is_added)
		free(check->mapping);
	free(check->race);
	free(check->launch.monitor);
	free(check->arguments);
	free(check->buffers);
	free(check->launch.host.objects);
	free(check);
}

/*
 * A map asks for a report too, because check_report() opens the mapping, later and on another
 * thread. So a program that does not wait for its map finds the memory still protected, as it might
 * on a GPU.
 */
bool check_end(struct event *event)
{
	struct check_command *check = event->check;
	const struct ended_command ended = { &check->command, check->member, &check->enqueued,
					     check->buffers };

	pthread_mutex_lock(&check_lock);
	check_end_launch(check);
	if (check->ticket && !event->error && uses_memory(check) && !check->race)
		check->race = history_end(check->context->checker_state, check->ticket, &ended);
	pthread_mutex_unlock(&check_lock);
	return check->bad.start || check->launch.fault.verdict || check->mapping_is_added ||
	       check->race || (check->launch.monitor && check->launch.monitor->finding_count);
}

/*
 * The engine lets an access to unknown host memory go ahead, and records it as unproven. If the
 * launch then failed, that access is to blame only if its address really is inaccessible.
 */
static bool is_proven(const struct check_fault *fault, cl_int status)
{
	struct check_reach now = {};
	bool proven;

	if (!fault->unproven || status == CL_COMPLETE)
		return !fault->unproven;
	reach_mapped(&now);
	proven = check_reach_judge(&now, fault->address, fault->size, fault->kind);
	free(now.objects);
	return proven;
}

char *check_report(struct check_command *check, cl_int status)
{
	const struct failed_launch failed = { check->member,  &check->command.launch,
					      check->program, &check->enqueued,
					      check->buffers, &check->mapped };
	char *stopped = check->launch.monitor ? findings_report(check->context, &failed) : NULL;

	if (stopped)
		return stopped;
	if (check->race)
		command_race_report(check->context, check->race);
	if (check->bad.start)
		return memory_report_range(check->context, command_noun(&check->command),
					   check->bad, &check->enqueued);
	if (check->launch.fault.verdict && is_proven(&check->launch.fault, status))
		return fault_report(check->context, &failed);
	if (check->mapping_is_added) {
		pthread_mutex_lock(&check_lock);
		mapping_open(check->regions[0], check->mapping);
		pthread_mutex_unlock(&check_lock);
	}
	return NULL;
}

static size_t regions_max(const struct request *request)
{
	size_t count = 0;

	if (request->command.op != DEVICE_LAUNCH)
		return 2;
	for (int list = 0; list < KERNEL_LISTS; list++)
		count += request->kernel->declared[list].count;
	return count + request->kernel->info->arg_count;
}

cl_int check_attach(const struct queue *queue, const struct request *request,
		    struct check_command **record)
{
	struct context *context = queue->context;
	struct check_command *check;
	bool prepared;

	for (unsigned int i = 0; i < request->wait_count; i++) {
		if (request->waits[i]->queue != queue)
			raise_to(&context->checker_state->linked, request->waits[i]->ticket);
	}
	for (unsigned int i = 0; request->call && i < request->buffer_count; i++)
		unwritten_expect_host(request->buffers[i]->address);
	if (request->command.op == DEVICE_NOP)
		return CL_SUCCESS;
	check = calloc(1, sizeof(*check) + regions_max(request) * sizeof(struct region *));
	if (!check)
		return refuse_no_memory(context);
	check->context = context;
	check->member = queue->member;
	check->queue_slot = queue_slot(queue);
	check->command = request->command;
	check_capture(&check->enqueued);
	pthread_mutex_lock(&check_lock);
	prepared = prepare(check, request->kernel);
	pthread_mutex_unlock(&check_lock);
	if (!prepared) {
		pthread_mutex_lock(&context->lock);
		check_discard(check);
		context_unlock(context);
		return refuse_no_memory(context);
	}
	*record = check;
	return CL_SUCCESS;
}

/* Returns the device's address for a range. Sets @bad if it is out of bounds or freed. */
static void *translate_range(struct check_command *check, const void *start, size_t size)
{
	const struct region *region = region_at((uintptr_t)start);
	const struct check_object *object = region ? &region->shared.object : NULL;

	if (!region)
		return (void *)start;
	if (!check_fits((uintptr_t)start - object->start, size, object->size) ||
	    region->freed_after < (region->shared.owner == check->context->checker_state->number ?
					   check->ticket :
					   CHECK_LIVE))
		check->bad = (struct check_range){ (uintptr_t)start, size };
	return (char *)start + object->shift;
}

/* A fill of another device's own memory is a mistake. A copy is not, as real drivers stage it. */
static void *translate_fill(struct check_command *check, const struct device_fill *fill)
{
	const struct region *region = region_at((uintptr_t)fill->dst);

	if (region && region->shared.owner == check->context->checker_state->number &&
	    region->shared.barred_devices & device_bit(check))
		check->bad = (struct check_range){ (uintptr_t)fill->dst, fill->size };
	return translate_range(check, fill->dst, fill->size);
}

/* Returns the command's region if its maps are tracked. Fine-grained memory needs no map. */
static struct region *mappable(const struct check_command *check)
{
	struct region *region = check->region_count ? check->regions[0] : NULL;

	return region && region->checker && !check->bad.start && !region->shared.fine_grained ?
		       region :
		       NULL;
}

static void start_map(struct check_command *check, const struct device_map *map)
{
	struct region *region;

	translate_range(check, map->start, map->size);
	region = mappable(check);
	if (!region)
		return;
	check->mapping->shared = (struct check_mapping){ NULL, (uintptr_t)map->start, map->size,
							 map->flags != CL_MAP_READ };
	check->mapping->made = check->enqueued;
	mapping_add(region, check->mapping);
	check->mapping_is_added = true;
}

/*
 * The host may not touch the memory once it has enqueued the unmap, however late that runs. The
 * exception is an unmap that waits for a user event: the host may go on until it sets that event.
 */
void check_enqueued(const struct event *event)
{
	const struct check_command *check = event->check;

	if (check->command.op != DEVICE_UNMAP || event->behind_user_event)
		return;
	pthread_mutex_lock(&check_lock);
	if (mappable(check))
		mapping_close(mappable(check), check->command.map.start);
	pthread_mutex_unlock(&check_lock);
}

static void start(struct check_command *check, struct device_command *command)
{
	struct device_copy *copy = &command->copy;

	switch (command->op) {
	case DEVICE_LAUNCH:
		check_start_launch(check);
		break;
	case DEVICE_COPY:
		copy->src =
			translate_range(check, copy->src, device_copy_span(copy, copy->src_pitch));
		copy->dst =
			translate_range(check, copy->dst, device_copy_span(copy, copy->dst_pitch));
		break;
	case DEVICE_FILL:
		command->fill.dst = translate_fill(check, &command->fill);
		break;
	case DEVICE_MAP:
		start_map(check, &command->map);
		break;
	default:
		translate_range(check, command->map.start, 0);
		if (mappable(check))
			mapping_remove(mappable(check), command->map.start);
	}
	if (!check->bad.start)
		unwritten_follow(&check->command);
}

const struct device_command *check_start(struct event *event)
{
	struct check_command *check = event->check;

	/* A command that is recalled from its device queue starts a second time. */
	if (!check->ticket) {
		check->ticket = event->ticket;
		check->translated = event->command->device;
		if (check->command.op == DEVICE_LAUNCH)
			check->translated.launch.check = &check->launch;
		pthread_mutex_lock(&check_lock);
		history_start(check->context->checker_state, check->ticket);
		start(check, &check->translated);
		pthread_mutex_unlock(&check_lock);
	}
	return check->bad.start ? NULL : &check->translated;
}
