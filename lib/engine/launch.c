// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Runs a launch's work-groups. */
#include "engine/internal.h"

/* A launch with fewer groups has too few to compare, so it is compared with other launches. */
#define TUNED_GROUPS_MIN 16

/* Such a trial may slow a whole launch, so it waits until a kernel has been launched this often. */
#define LAUNCHES_BEFORE_TRIAL 4

/* With fewer groups for each core, timing some with the other cores idle would cost too much. */
#define CONTENDED_GROUPS_MIN 8

struct range {
	const struct packet_launch *launch;
	abi_entry *entry;
	const void *args;
	uint64_t groups[3];
	uint64_t kernel; /* a number that no other kernel has had in this engine */
	bool is_tuned; /* each thread compares its groups */
	uint32_t alternatives; /* for all groups, if not */
};

static uint64_t group_count(const struct range *range)
{
	return range->groups[0] * range->groups[1] * range->groups[2];
}

static void place_group(struct abi_group *group, int dim, uint64_t id)
{
	uint64_t size = group->enqueued_local_size[dim];

	group->group_id[dim] = id;
	group->local_size[dim] = MIN(size, group->global_size[dim] - id * size);
}

static void run_tuned_group(struct abi_group *group, const struct range *range, struct tuner *tuner)
{
	uint32_t items = group->local_size[0] * group->local_size[1] * group->local_size[2];
	bool is_timed = tuner_is_timing(tuner);
	uint64_t start = is_timed ? ticks() : 0;

	group->alternatives = tuner_choice(tuner);
	range->entry(range->args, group);
	tuner_record(tuner, range->launch->alternatives, items, is_timed ? ticks() - start : 0);
}

/*
 * The inactive lanes of a vector may reach past the end of local memory. If the page there is not
 * present, the processor takes a hundred cycles each time to find that they do not fault.
 */
static void populate_local_memory(struct engine_thread *thread, unsigned int used_pages)
{
	unsigned int pages = MIN(used_pages + 1, ABI_LOCAL_SIZE_MAX / LOCAL_PAGE_SIZE);
	volatile char *memory = thread->group.local_memory;

	for (; used_pages && thread->local_pages < pages; thread->local_pages++)
		memory[thread->local_pages * LOCAL_PAGE_SIZE] = 0;
}

static void run_groups(struct engine_thread *thread, const void *data, uint64_t begin, uint64_t end)
{
	const struct range *range = data;
	struct tuner *tuner = range->is_tuned ? tuner_of(&thread->tuners, range->kernel) : NULL;
	struct abi_group *group = &thread->group;
	uint64_t rest = begin;

	if (thread->queue->check)
		check_begin_groups(thread, thread->queue->check, __builtin_frame_address(0));
	populate_local_memory(thread, range->launch->local_pages);
	group->alternatives = range->alternatives;
	group->work_dim = range->launch->dims;
	for (int dim = 0; dim < 3; dim++) {
		group->enqueued_local_size[dim] = range->launch->local[dim];
		group->num_groups[dim] = range->groups[dim];
		group->global_size[dim] = range->launch->global[dim];
		group->global_offset[dim] = range->launch->offset[dim];
		place_group(group, dim, rest ? rest % range->groups[dim] : 0);
		rest = rest ? rest / range->groups[dim] : 0;
	}
	/* This core may have fetched instructions from an older program at the same address. */
	fetch_code_again();
	enter_section(thread, SECTION_KERNEL);
	for (;;) {
		int dim = 0;

		if (thread->queue->monitor)
			monitor_run_group(thread, range->entry, range->args);
		else if (tuner)
			run_tuned_group(group, range, tuner);
		else
			range->entry(range->args, group);
		if (thread->stream_count) {
			enter_section(thread, SECTION_SERVICE);
			stream_end_group(thread);
			enter_section(thread, SECTION_KERNEL);
		}
		if (++begin == end)
			return;
		while (dim < 2 && group->group_id[dim] + 1 == range->groups[dim])
			place_group(group, dim++, 0);
		place_group(group, dim, group->group_id[dim] + 1);
	}
}

void launch_constructor(struct engine_queue *queue, abi_entry *constructor)
{
	static const struct packet_launch one = { .dims = 1,
						  .local = { 1, 1, 1 },
						  .global = { 1, 1, 1 } };
	struct range range = { .launch = &one, .entry = constructor, .groups = { 1, 1, 1 } };

	run_units(&queue->dispatcher, &(struct job){ run_groups, &range, 1 }, 0, 1);
}

static struct cost *cost_of(struct engine_queue *queue, const struct range *range)
{
	struct cost *cost = &queue->costs[(uintptr_t)range->entry / 16 % COST_SLOTS];

	if (cost->kernel != range->kernel)
		*cost = (struct cost){ range->kernel };
	return cost;
}

static void share_groups(struct engine_queue *queue, const struct range *range)
{
	const struct packet_launch *launch = range->launch;
	uint64_t cores = queue->dispatcher.engine->config.cores;
	float group_size = (float)(launch->local[0] * launch->local[1] * launch->local[2]);
	struct job job = { run_groups, range, group_count(range), !launch->small_stack,
			   .items_per_unit = group_size };
	struct cost *cost = cost_of(queue, range);
	float expected = cost->ticks_per_item * group_size * (float)job.count;
	bool brief = expected > 0 && expected < SOLO_TICKS;
	float ticks_per_group;

	/* A program that asks for no more groups than cores may expect them to run at once. */
	job.concurrent = launch->explicit_groups && job.count <= cores;
	if (launch->check && launch->check->monitor) {
		monitor_run(queue, &job, (uint32_t)group_size);
		return;
	}
	if (launch->has_global_atomics && !brief && job.count >= CONTENDED_GROUPS_MIN * cores &&
	    contention_begin_launch(&cost->contention))
		job.contention = &cost->contention;
	ticks_per_group = pool_run(queue, &job, brief && !job.concurrent);
	if (job.count > 1)
		cost->ticks_per_item = ticks_per_group / group_size;
}

/* The tuner takes the whole launch for one work-group. */
static void share_few_groups(struct engine_queue *queue, struct range *range)
{
	const struct packet_launch *launch = range->launch;
	uint32_t items = launch->global[0] * launch->global[1] * launch->global[2];
	struct cost *cost = cost_of(queue, range);
	uint64_t start = ticks();

	range->alternatives = tuner_choice(&cost->tuner);
	share_groups(queue, range);
	if (cost->launches < LAUNCHES_BEFORE_TRIAL)
		cost->launches++;
	else
		tuner_record(&cost->tuner, launch->alternatives, items, ticks() - start);
}

void launch_run(struct engine_queue *queue, const struct packet_launch *launch)
{
	struct range range = {
		.launch = launch,
		.entry = (abi_entry *)(launch->program->base + launch->entry),
		.args = launch->args ?: launch->inline_args,
	};

	queue->check = launch->check;
	if (shared_load(launch->program->loaded_by) != queue->dispatcher.engine->config.generation)
		load_program(queue, launch->program);
	happens_after(&launch->program->loaded_by);
	if (queue->error)
		return;
	for (int dim = 0; dim < 3; dim++)
		range.groups[dim] = (launch->global[dim] - 1) / launch->local[dim] + 1;
	range.kernel = launch->program->load_number << 32 | launch->entry;
	range.is_tuned = launch->alternatives && group_count(&range) >= TUNED_GROUPS_MIN;
	if (launch->alternatives && !range.is_tuned)
		share_few_groups(queue, &range);
	else
		share_groups(queue, &range);
}
